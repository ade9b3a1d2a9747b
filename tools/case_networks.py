"""Small networks with random weights, written in plain TensorFlow, for make_cases.py."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

Tensor = Any  # TensorFlow ships no types


class Networks:
    """Each public method is a network. Its weights come from the generator, in order of use."""

    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator

    def _weights(self, *shape: int, fan_in: int = 0) -> Tensor:
        """Scaled so that activations keep their size from layer to layer."""
        deviation = math.sqrt(2 / (fan_in or math.prod(shape[:-1])))
        return tf.constant(self._generator.normal(0, deviation, shape), tf.float32)

    def _biased(self, x: Tensor) -> Tensor:
        return x + self._weights(x.shape[-1], fan_in=100)

    def _conv(self, x: Tensor, channels: int, size: int = 1, stride: int = 1, dilation: int = 1) -> Tensor:
        weights = self._weights(size, size, x.shape[-1], channels)
        return self._biased(tf.nn.conv2d(x, weights, stride, "SAME", dilations=dilation))

    def _depthwise(self, x: Tensor, size: int, stride: int = 1) -> Tensor:
        weights = self._weights(size, size, x.shape[-1], 1, fan_in=size * size)
        return self._biased(tf.nn.depthwise_conv2d(x, weights, [1, stride, stride, 1], "SAME"))

    def _dense(self, x: Tensor, units: int) -> Tensor:
        return self._biased(x @ self._weights(x.shape[-1], units))

    def _layer_norm(self, x: Tensor) -> Tensor:
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        return self._biased((x - mean) * tf.math.rsqrt(variance + 1e-5))

    def _bottleneck(self, x: Tensor, channels: int, size: int, stride: int) -> Tensor:
        wide = tf.nn.relu6(self._conv(x, 3 * x.shape[-1]))
        y = self._conv(tf.nn.relu6(self._depthwise(wide, size, stride)), channels)
        return x + y if x.shape == y.shape else y

    def mobilenet(self, image: Tensor) -> Sequence[Tensor]:
        x = tf.nn.relu6(self._conv(image, 8, size=3, stride=2))
        for channels, size, stride in ((8, 3, 1), (20, 3, 2), (20, 5, 1)):
            x = self._bottleneck(x, channels, size, stride)
        logits = self._dense(tf.reduce_mean(x, [1, 2]), 53)
        return logits, tf.nn.softmax(logits)

    def gated(self, x: Tensor) -> Tensor:
        x = self._conv(x, 19)
        x = self._depthwise(x * tf.nn.relu6(x + 3) * (1 / 6), 3)
        squeezed = tf.nn.relu(self._conv(tf.reduce_mean(x, [1, 2], keepdims=True), 6))
        x = self._conv(x * tf.sigmoid(self._conv(squeezed, 19)), 7)
        return x * tf.sigmoid(x)

    def segmenter(self, image: Tensor) -> Tensor:
        fine = tf.nn.leaky_relu(self._conv(image, 8, size=3))
        coarse = tf.nn.relu(self._conv(tf.nn.max_pool2d(fine, 2, 2, "VALID"), 16, size=3, dilation=2))
        learned = tf.nn.conv2d_transpose(coarse, self._weights(2, 2, 8, 16), fine.shape, 2, "SAME")
        resized = tf.image.resize(self._conv(tf.nn.avg_pool2d(coarse, 3, 1, "SAME"), 8), fine.shape[1:3])
        return self._conv(tf.concat([fine, learned + resized], -1), 3)

    def attention(self, tokens: Tensor) -> Tensor:
        _, length, width = tokens.shape
        heads, x = 4, self._layer_norm(tokens)
        query, key, value = (
            tf.transpose(tf.reshape(self._dense(x, width), [1, length, heads, -1]), [0, 2, 1, 3]) for _ in range(3)
        )
        shares = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * math.sqrt(heads / width))
        x = tokens + tf.reshape(tf.transpose(shares @ value, [0, 2, 1, 3]), tokens.shape)
        return x + self._dense(tf.nn.gelu(self._dense(x, 40)), width)

    def lstm(self, sequence: Tensor) -> Tensor:
        batch, _, width = sequence.shape
        units = 33  # the converter quantizes only matrices of 1024 weights or more
        zeros = tf.zeros([batch, units])
        weights = self._weights(width, 4 * units), self._weights(units, 4 * units), self._weights(4 * units, fan_in=100)
        return _lstm_layer(sequence, zeros, zeros, *weights)[1]

    def loop(self, state: Tensor) -> Sequence[Tensor]:
        """Runs until the state has shrunk, so the count of rounds depends on the input."""
        mix = self._weights(state.shape[-1], state.shape[-1], fan_in=8 * state.shape[-1])
        rounds, state = tf.while_loop(
            lambda _, x: tf.reduce_max(tf.abs(x)) > 0.05, lambda i, x: (i + 1, tf.tanh(x @ mix)), (0, state)
        )
        return rounds, state


# These attributes, and Keras's order of arguments and results, make the converter emit one fused operator.
@tf.function(experimental_attributes={"api_implements": "lstm_layer", "time_major": False})  # type: ignore[untyped-decorator]
def _lstm_layer(
    sequence: Tensor, hidden: Tensor, cell: Tensor, kernel: Tensor, recurrent: Tensor, bias: Tensor
) -> Sequence[Tensor]:
    outputs = []
    for x in tf.unstack(sequence, axis=1):
        admit, forget, update, emit = tf.split(x @ kernel + hidden @ recurrent + bias, 4, axis=1)
        cell = tf.sigmoid(forget) * cell + tf.sigmoid(admit) * tf.tanh(update)
        hidden = tf.sigmoid(emit) * tf.tanh(cell)
        outputs.append(hidden)
    return hidden, tf.stack(outputs, axis=1), hidden, cell, tf.constant(0.0)
