"""The layers of a network: convolutions, matrix products, pools, resizes and normalizations."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from suite.draw import Draw, recipe
from suite.graph import FLOAT, INT, LONG, Kind, schema

# The suffix 4 means int4 weights, and float16 means float16 weights behind DEQUANTIZE.
WEIGHTED = "float32 float16 dynamic q8 qu8 q16"
SAME, VALID = 0, 1


class Weighted:
    """The kinds of a layer's tensors, with scales that keep most results in range."""

    def __init__(self, d: Draw, shape: list[int], axis: int = 0, *, per_channel: bool = True) -> None:
        self.d, self.shape, self.channels = d, shape, shape[axis]
        scheme = d.scheme.partition("_")[0]
        scheme = scheme if scheme.startswith("q") else "float32"
        self.input, self.output = d.kind(2, scheme), d.kind(4, scheme)
        self.top = 7 if d.scheme.endswith("_4") else 127
        self.reach = 2 / math.sqrt(math.prod(shape) / self.channels)
        scale: Any = self.reach / self.top
        if d.scheme == "qu8":
            self.filter = Kind("uint8", scale, d.between(100, 156))
        elif d.scheme.startswith("float"):
            self.filter = Kind(d.scheme)
        else:
            scale = scale * d.numpy.uniform(0.3, 1.5, self.channels) if per_channel else scale
            self.filter = Kind("int4" if self.top == 7 else "int8", scale, 0, axis)

    def weights(self) -> int:
        d, kind = self.d, self.filter
        if kind.scale is not None:
            values = d.numpy.integers(-self.top, self.top + 1, self.shape) + 128 * (kind.type == "uint8")
            return d.constant(values, kind)
        values = d.values(kind, self.shape, (-self.reach, self.reach))
        return d.given(values, kind) if kind == FLOAT else d.apply("DEQUANTIZE", [d.constant(values, kind)], FLOAT)

    def bias(self) -> int:
        values = self.d.numpy.uniform(-1, 1, self.channels)
        if self.input == FLOAT:
            return self.d.constant(values, FLOAT)
        scale = np.float32(self.input.scale) * np.asarray(self.filter.scale, np.float32)
        return self.d.constant(values / scale, replace(LONG if self.d.scheme == "q16" else INT, scale=scale))

    def options(self) -> dict[str, int]:
        return {"quantizedBiasType": INT.code} if self.d.scheme == "q16_bias32" else {}


def sliding(d: Draw, axes: str = "HW", *, dilated: bool = False) -> dict[str, int]:
    fields = {"padding": d.pick(SAME, VALID), "fusedActivationFunction": d.activation()}
    stride, dilation = d.pick(1, 1, 2, 0), d.pick(1, 1, 1, 2, 0)  # 0: each axis has its own
    fields |= {f"stride{axis}": stride or d.between(1, 3) for axis in axes}
    return fields | {f"dilation{axis}Factor": dilation or d.between(1, 3) for axis in axes if dilated}


def window_size(d: Draw) -> list[int]:
    return list(d.pick([1, 1], [3, 3], [3, 3], [5, 5], [2, 2], [d.between(1, 4), d.between(1, 4)]))


def image(d: Draw, channels: int, window: list[int], fields: dict[str, int]) -> list[int]:
    """Draws a shape that the window fits, if it must."""
    spans = [(n - 1) * fields.get(f"dilation{axis}Factor", 1) for n, axis in zip(window, "HW", strict=True)]
    height, width = (span * fields["padding"] + d.between(1, most) for span, most in zip(spans, (6, 12), strict=True))
    return [d.pick(1, 1, 2), height, width, channels]


@recipe("CONV_2D", f"{WEIGHTED} q8_4 q16_bias32")
def convolution(d: Draw) -> None:
    window, fields = window_size(d), sliding(d, dilated=True)
    groups = d.pick(1, 1, 1, 2, 3) if d.scheme in ("float32", "q8") else 1
    depth, count = min(d.width(), 24), max(1, d.width() // groups) * groups
    layer = Weighted(d, [count, *window, depth], per_channel=d.chance(0.8))
    x = d.input(layer.input, image(d, depth * groups, window, fields))
    d.finish([x, layer.weights(), layer.bias()], layer.output, "Conv2D", **fields, **layer.options())


@recipe("DEPTHWISE_CONV_2D", f"{WEIGHTED} q8_4")
def depthwise(d: Draw) -> None:
    window, fields, depth, times = window_size(d), sliding(d, dilated=True), d.width(), d.pick(1, 1, 1, 2, 3)
    layer = Weighted(d, [1, *window, depth * times], 3, per_channel=d.scheme == "dynamic" or d.chance(0.8))
    inputs = [d.input(layer.input, image(d, depth, window, fields)), layer.weights(), layer.bias()]
    d.finish(inputs, layer.output, "DepthwiseConv2D", depthMultiplier=times, **fields)


@recipe("TRANSPOSE_CONV", f"{WEIGHTED} q16_bias32")
def transposed(d: Draw) -> None:
    window, fields, depth, count = window_size(d), sliding(d), min(d.width(), 24), min(d.width(), 24)
    layer, target = Weighted(d, [count, *window, depth]), image(d, count, window, fields)
    height, width = (
        math.ceil((size - (n - 1) * fields["padding"]) / fields[f"stride{axis}"])
        for size, n, axis in zip(target[1:3], window, "HW", strict=True)
    )
    inputs = [d.given(target), layer.weights(), d.input(layer.input, [target[0], height, width, depth])]
    d.finish(
        inputs + ([layer.bias()] if d.chance() else []), layer.output, "TransposeConv", **fields, **layer.options()
    )


@recipe("FULLY_CONNECTED", f"{WEIGHTED} q8_4 dynamic_4 q16_bias32")
def dense(d: Draw) -> None:
    depth = d.width() * (2 if d.scheme.endswith("_4") else d.between(1, 3))
    layer = Weighted(d, [d.width(), depth], per_channel=d.chance())
    x = d.input(layer.input, [*(d.between(1, 5) for _ in range(d.between(1, 3))), depth])
    inputs = [x, layer.weights(), layer.bias() if d.chance(0.8) else -1]
    fields = {"keepNumDims": d.chance(), "asymmetricQuantizeInputs": d.chance(), **layer.options()}
    d.finish(inputs, layer.output, "FullyConnected", fusedActivationFunction=d.activation(), **fields)


@recipe("BATCH_MATMUL", "float32 dynamic q8 q16")
def product(d: Draw) -> None:
    rows, depth, columns, adj_x, adj_y = d.between(1, 14), d.width(), d.width(), d.chance(0.3), d.chance()
    dynamic = d.scheme == "dynamic"
    batch = [d.between(1, 3) for _ in range(d.between(0, 1 if dynamic else 3))]
    left = d.narrowed(batch) + ([depth, rows] if adj_x else [rows, depth])
    right = (batch if adj_x else d.narrowed(batch)) + ([columns, depth] if adj_y else [depth, columns])
    scheme = "float32" if dynamic else d.scheme
    y = d.constant(d.numpy.integers(-127, 128, right), Kind("int8", 0.01)) if dynamic else d.operand(d.kind(1), right)
    fields = {"adjX": adj_x, "adjY": adj_y, "asymmetricQuantizeInputs": d.chance()}
    d.finish([d.input(d.kind(2, scheme), left), y], d.kind(3 * math.sqrt(depth), scheme), "BatchMatMul", **fields)


@recipe("CONV_3D CONV_3D_TRANSPOSE", "float32")
def volume(d: Draw) -> None:
    forward = d.operator == "CONV_3D"
    fields, window = sliding(d, "DHW", dilated=True), [d.between(1, 2) for _ in range(3)]
    large = [d.between(1, 2), *(d.between(4, 6) for _ in range(3)), d.between(1, 4)]
    count = d.between(1, 5)
    weights = d.operand(FLOAT, [*window, large[4], count])
    if forward:
        d.finish([d.input(FLOAT, large), weights, d.operand(FLOAT, [count])], FLOAT, "Conv3D", **fields)
        return
    small = [
        math.ceil((size - (n - 1) * fields[f"dilation{axis}Factor"] * fields["padding"]) / fields[f"stride{axis}"])
        for size, n, axis in zip(large[1:4], window, "DHW", strict=True)
    ]
    x = d.input(FLOAT, [large[0], *small, count])
    d.finish([d.given(large), weights, x, d.operand(FLOAT, large[4:])], FLOAT, "Conv3D", **fields)


@recipe("AVERAGE_POOL_2D MAX_POOL_2D", "float32 q8 qu8 q16")
@recipe("L2_POOL_2D", "float32")
def pool(d: Draw) -> None:
    kind, window, fields = d.kind(), window_size(d), sliding(d)
    x = d.input(kind, image(d, d.width(), window, fields))
    d.finish([x], kind, "Pool2D", filterHeight=window[0], filterWidth=window[1], **fields)


@recipe("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "float32 q8 qu8 q16")
def resize(d: Draw) -> None:
    kind, size, bilinear = d.kind(), [d.between(1, 6), d.between(1, 8)], d.operator == "RESIZE_BILINEAR"
    target = d.pick([2 * n for n in size], [d.between(1, 11), d.between(1, 13)])
    d.steps_off = int(bilinear and d.scheme == "qu8")  # TensorFlow Lite computes it in floats
    inputs = [d.input(kind, [d.between(1, 2), *size, d.width()]), d.given(target)]
    fields = d.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    d.finish(inputs, kind, "ResizeBilinear" if bilinear else "ResizeNearestNeighbor", **fields)


@recipe("SOFTMAX", "float32 q8 qu8 q16")
def softmax(d: Draw) -> None:
    eight = d.pick(Kind("int8", 1 / 256, -128), Kind("int8", 1 / 256, -128), Kind("int16", 2**-16, -32768))
    output = {"q8": eight, "qu8": Kind("uint8", 1 / 256), "q16": Kind("int16", 2**-15)}.get(d.scheme, FLOAT)
    d.finish([d.input(d.kind(d.pick(2, 12)), d.shape())], output, "Softmax", beta=d.pick(1, d.spread(0.3, 3)))


@recipe("LOG_SOFTMAX", "float32 q8 qu8")
def log_softmax(d: Draw) -> None:
    output = {"q8": Kind("int8", 1 / 16, 127), "qu8": Kind("uint8", 1 / 16, 255)}.get(d.scheme, FLOAT)
    d.finish([d.input(d.kind(8), d.shape())], output)


@recipe("L2_NORMALIZATION", "float32 q8 qu8")
def unit_length(d: Draw) -> None:
    output = {"q8": Kind("int8", 1 / 128), "qu8": Kind("uint8", 1 / 128, 128)}.get(d.scheme, FLOAT)
    d.finish([d.input(d.kind(), d.shape())], output, "L2Norm")


@recipe("LOCAL_RESPONSE_NORMALIZATION", "float32")
def local_response(d: Draw) -> None:
    d.kernel_sets = ["builtin"]  # the reference kernel leaves the last channel out
    fields = {"bias": d.spread(0.5, 2), "alpha": d.spread(0.01, 1), "beta": d.pick(0.5, 0.75, 1)}
    d.finish([d.input(FLOAT, d.shape(4, 4))], FLOAT, "LocalResponseNormalization", radius=d.between(0, 4), **fields)


def int_vector(values: Any) -> tuple[int, Any]:
    vector = schema.Int32VectorT()
    vector.values = [int(value) for value in values]
    return schema.SparseIndexVector.Int32Vector, vector


def sparse_matrix(d: Draw, kind: Kind, shape: list[int]) -> int:
    kept = d.values(Kind("bool"), shape)
    kept[0, 0] = True
    rows, columns = schema.DimensionMetadataT(), schema.DimensionMetadataT()
    rows.denseSize, columns.format = len(kept), schema.DimensionType.SPARSE_CSR
    columns.arraySegmentsType, columns.arraySegments = int_vector([0, *np.cumsum(kept.sum(1))])
    columns.arrayIndicesType, columns.arrayIndices = int_vector(np.nonzero(kept)[1])
    stored = d.constant(d.values(kind, [int(kept.sum())]), kind)
    tensor = d.table.tensors[stored]
    tensor.shape, tensor.sparsity = list(kept.shape), schema.SparsityParametersT()
    tensor.sparsity.traversalOrder, tensor.sparsity.dimMetadata = [0, 1], [rows, columns]
    return stored


@recipe("DENSIFY", "float32 float16 int8", exact=True)
def densify(d: Draw) -> None:
    d.finish([sparse_matrix(d, d.kind(), [d.between(1, 6), d.width()])], d.kind())


@recipe("FULLY_CONNECTED", "float32")
def sparse(d: Draw) -> None:
    units, depth = d.width(), d.width()
    inputs = [d.input(FLOAT, [d.between(1, 5), depth]), sparse_matrix(d, FLOAT, [units, depth])]
    d.slack = 1e-6
    d.finish([*inputs, d.operand(FLOAT, [units])], FLOAT, "FullyConnected", fusedActivationFunction=d.activation())


@recipe("CONV_2D", "float32 q8 qu8")
def block(d: Draw) -> None:
    """A padded convolution and a few operators behind it, any of whose results may be outputs: bait for fusions."""
    depth, window, fields = min(d.width(), 24), window_size(d), sliding(d)
    depthwise = d.chance(0.4)
    layer = Weighted(d, [1, *window, depth], 3) if depthwise else Weighted(d, [d.width(), *window, depth])
    x = d.input(layer.input, image(d, depth, window, fields))
    if d.chance():
        pads = [[0, 0], [d.between(0, 2), d.between(0, 2)], [d.between(0, 2), d.between(0, 2)], [0, 0]]
        x = d.apply("PAD", [x, d.constant(pads)], layer.input)
    operator, table = ("DEPTHWISE_CONV_2D", "DepthwiseConv2D") if depthwise else ("CONV_2D", "Conv2D")
    fields |= {"depthMultiplier": 1} if depthwise else {}
    results = [d.apply(operator, [x, layer.weights(), layer.bias()], layer.output, table, **fields)]
    for _ in range(d.between(1, 3)):
        results.append(follower(d, results, layer.channels))
    d.returns(*(result for result in results[:-1] if d.chance(0.15)), results[-1])
    d.slack = 1e-6


def follower(d: Draw, results: list[int], channels: int) -> int:
    operator = d.pick("ADD", "ADD", "MUL", "SUB", "RELU", "RELU6", "HARD_SWISH", "PRELU")
    if operator in ("RELU", "RELU6", "HARD_SWISH"):
        return d.apply(operator, results[-1:], d.kind())
    kind = d.kind(1)
    constant = d.constant(d.values(kind, d.pick([channels], [1], [1, 1, channels]), (-1, 1)), kind)
    if operator == "PRELU":
        return d.apply(operator, [results[-1], constant], d.kind())
    inputs = d.random.sample([results[-1], d.pick(constant, d.pick(*results))], 2)
    return d.apply(operator, inputs, d.kind(), operator.title(), fusedActivationFunction=d.activation())
