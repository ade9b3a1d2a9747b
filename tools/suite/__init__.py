"""Draws conformance cases at random and has TensorFlow Lite answer them. See __main__.py."""
