// Package media puts pictures and sound into a model's inputs, and reads ranked classes, detections
// and pictures from its outputs. It is what tfl-run itself uses.
//
// Functions that take a tensor use it only during the call. Everything is safe for concurrent use on
// distinct tensors.
package media
