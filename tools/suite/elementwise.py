"""Operators that compute each element from the elements at the same place."""

import numpy as np

from suite.draw import Draw, recipe
from suite.graph import BOOL, FLOAT, INT, Kind

FUSING = {"ADD": "Add", "SUB": "Sub", "MUL": "Mul", "DIV": "Div"}
SMALL = (-100, 100)  # the products fit 16 bits


def pair_of_shapes(d: Draw) -> tuple[list[int], list[int]]:
    shape = d.shape(0, d.pick(4, 4, 5))
    return d.narrowed(shape), d.narrowed(shape)


@recipe("CEIL FLOOR ROUND SIN COS SQUARE", "float32")
@recipe("ELU", "float32 q8")
@recipe("NEG", "float32 int32 int64")
@recipe("SIGN", "float32 float64 int32")
@recipe("ABS", "float32 int16 int32 q8 q16")
@recipe("EXP", "float32 q8 q16")
@recipe("RELU RELU6", "float32 q8 qu8 q16")
@recipe("RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH", "float32 q8 qu8")
@recipe("LOGICAL_NOT", "bool")
def unary(d: Draw) -> None:
    kind = d.kind()
    reach = d.pick(1, 4, 30)
    d.finish([d.input(kind, d.shape(0, 5, empty=True), None if kind.scale else (-reach, reach))], d.kind())


@recipe("CEIL FLOOR ROUND ELU SIGN ABS EXP LOG SQRT RSQRT TANH LOGISTIC HARD_SWISH", "float32")
def extremes(d: Draw) -> None:
    """Ties, zeros and magnitudes at which approximations give way."""
    ties = [0, -0.0, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 3, -3, 1e-3]
    large = [17, -17, 88, -88, 100, -104, 1e10, -1e10, 1e-30]
    d.finish([d.feed(FLOAT, d.numpy.choice([*ties, d.pick(*large)], d.shape()))], FLOAT)


@recipe("SQRT", "float32")
@recipe("LOG RSQRT", "float32 q8 q16")
def positive(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape(0, 5), (0.1, 9))], d.kind())


@recipe("LOGISTIC TANH", "float32 q8 qu8 q16")
def curve(d: Draw) -> None:
    tanh = d.operator == "TANH"
    scale = 1 / 128 if tanh else 1 / 256
    fixed = {
        "q8": Kind("int8", scale, 0 if tanh else -128),
        "qu8": Kind("uint8", scale, 128 * tanh),
        "q16": Kind("int16", 2**-15),
    }
    kind = Kind("int16", 2.0 ** -d.between(10, 13)) if d.scheme == "q16" and d.chance() else d.kind(d.pick(2, 8))
    d.finish([d.input(kind, d.shape(0, 5))], fixed.get(d.scheme, FLOAT))


@recipe("GELU", "float32 q8 qu8")
def gelu(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape())], d.kind(), "Gelu", approximate=d.chance())


@recipe("LEAKY_RELU", "float32 q8 qu8 q16")
def leaky(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape())], d.kind(), "LeakyRelu", alpha=d.spread(0.01, 2))


@recipe("PRELU", "float32 q8 qu8")
def prelu(d: Draw) -> None:
    shape = d.shape()
    d.finish([d.input(d.kind(), shape), d.operand(d.kind(1), d.narrowed(shape))], d.kind())


@recipe("ADD MUL", "float32 int16 int32 int64 q8 qu8 q16")
@recipe("SUB", "float32 int32 int64 q8 qu8 q16")
@recipe("MUL", "uint32 complex64")
@recipe("SQUARED_DIFFERENCE", "float32 int32 q8")
def arithmetic(d: Draw) -> None:
    (left, right), kind = pair_of_shapes(d), d.kind()
    bounds = SMALL if "int" in d.scheme else None
    inputs = [d.input(kind, left, bounds), d.operand(d.kind(), right, bounds)]
    fuses = d.operator in FUSING and d.scheme not in ("int16", "uint32", "complex64")
    fields: dict[str, int] = {"fusedActivationFunction": d.activation()} if fuses else {}
    if d.operator in ("ADD", "SUB"):
        fields["potScaleInt16"] = False
    d.finish(inputs, d.kind(8), FUSING.get(d.operator, ""), **fields)


@recipe("ADD SUB", "q16")
def powers_of_two(d: Draw) -> None:
    """The older form of int16, in which one input has the output's scale."""
    output, shape = Kind("int16", 2**-10), d.shape()
    kinds = d.random.sample([output, Kind("int16", 2.0 ** -d.between(10, 14))], 2)
    fields = {"potScaleInt16": True, "fusedActivationFunction": d.activation()}
    d.finish([d.input(kind, shape) for kind in kinds], output, FUSING[d.operator], **fields)


@recipe("DIV", "float32 int32")
@recipe("FLOOR_DIV", "float32 int8 int16 int32")
@recipe("FLOOR_MOD", "float32 int8 int16 int32 int64")
def division(d: Draw) -> None:
    (left, right), kind = pair_of_shapes(d), d.kind()
    divisor = d.given(d.values(kind, right, (1, 9)) * d.numpy.choice([-1, 1], right), kind)
    fields = {"fusedActivationFunction": d.activation()} if d.operator == "DIV" else {}
    d.finish([d.input(kind, left, SMALL), divisor], d.kind(), FUSING.get(d.operator, ""), **fields)


@recipe("DIV", "qu8")
def quotient(d: Draw) -> None:
    """Operands keep away from zero: for a tiny quotient TensorFlow Lite shifts by 32 bits or more."""
    inputs = []
    for shape in pair_of_shapes(d):
        steps = d.numpy.integers(16, 100, shape) * d.numpy.choice([-1, 1], shape)
        kind = Kind("uint8", d.spread(0.02, 0.05), d.between(100, 156))
        inputs.append(d.feed(kind, np.asarray(steps + kind.zero)))
    d.finish(inputs, d.kind(), "Div", fusedActivationFunction=d.activation())


@recipe("POW", "float32 int32")
def power(d: Draw) -> None:
    (left, right), kind = pair_of_shapes(d), d.kind()
    exponent = d.constant(d.pick(2, 3, 1), kind) if d.chance(0.3) else d.operand(kind, right, (1, 4))
    d.finish([d.input(kind, left, (0.1, 6) if kind == FLOAT else (-6, 6)), exponent], kind)


@recipe("MAXIMUM MINIMUM", "float32 int32 int64 q8 qu8 q16", exact=True)
@recipe("LOGICAL_AND LOGICAL_OR", "bool")
@recipe("BITWISE_XOR", "int8 uint8 int16 uint16 int32 uint32")
def choice(d: Draw) -> None:
    (left, right), kind = pair_of_shapes(d), d.kind()
    d.finish([d.input(kind, left), d.operand(kind, right)], kind)


@recipe("RIGHT_SHIFT", "int8 uint8 int16 uint16 int32 uint32")
def shift(d: Draw) -> None:
    (left, right), kind = pair_of_shapes(d), d.kind()
    d.finish([d.input(kind, left), d.operand(kind, right, (-2, 35))], kind)


@recipe("EQUAL NOT_EQUAL", "float32 int32 int64 q8 qu8 bool string")
@recipe("LESS LESS_EQUAL GREATER GREATER_EQUAL", "float32 int32 int64 q8 qu8")
@recipe("EQUAL LESS GREATER_EQUAL", "int16")
def comparison(d: Draw) -> None:
    (left, right), kind = pair_of_shapes(d), d.kind()
    bounds = (-0.1, 0.1) if kind.scale else (-2, 2)
    a, b = (d.values(kind, shape, bounds) for shape in (left or [1], right or [1]))
    if kind == FLOAT:
        a, b = np.round(a), np.round(b)
    d.finish([d.feed(kind, a), d.given(b, d.pick(kind, d.kind()))], BOOL)


@recipe("ATAN2", "float32 float64")
@recipe("STABLEHLO_ADD STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_MINIMUM", "float32 float16 int8 int32 int64")
@recipe("STABLEHLO_AND", "bool int8 int16 int32")
@recipe("STABLEHLO_SHIFT_LEFT", "int8 int16 int32")
def same_shapes(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    second = (0, 3) if d.operator == "STABLEHLO_SHIFT_LEFT" else (-11, 11)
    d.finish([d.input(kind, shape, (-11, 11)), d.operand(kind, shape, second)], kind)


@recipe("ADD_N", "float32 int32")
def many(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(0)
    d.finish([d.input(kind, shape, SMALL) for _ in range(d.between(2, 6))], kind)


@recipe("REAL IMAG COMPLEX_ABS", "complex64 complex128")
def part(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape())], FLOAT if d.scheme == "complex64" else Kind("float64"))


def per_channel(d: Draw, kind: Kind, shape: list[int]) -> Kind:
    axis = d.axis(shape) % len(shape)
    return Kind(kind.type, kind.scale * d.numpy.uniform(0.5, 2, shape[axis]), kind.zero, axis)


@recipe("QUANTIZE", "q8 qu8 q16")
def from_float(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    d.finish([d.input(FLOAT, shape)], per_channel(d, kind, shape) if d.chance(0.3) else kind)


@recipe("QUANTIZE", "q8 qu8 q16")
def rescale(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape())], d.kind(scheme=d.pick("q8", "qu8", "q16")))


@recipe("DEQUANTIZE", "q8 qu8 q16 float16")
def to_float(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    channels = d.scheme in ("q8", "qu8") and d.chance(0.3)
    d.finish([d.operand(per_channel(d, kind, shape) if channels else kind, shape)], FLOAT)


@recipe("FAKE_QUANT", "float32")
def fake(d: Draw) -> None:
    low, high = -d.spread(0.1, 4), d.spread(0.1, 4)
    d.finish([d.input(FLOAT, d.shape())], FLOAT, "FakeQuant", min=low, max=high, numBits=d.between(2, 16))


CASTABLE = "float32 float16 float64 int8 uint8 int16 uint16 int32 uint32 int64 bool complex64"


@recipe("CAST", CASTABLE, exact=True)
def cast(d: Draw) -> None:
    source, target = d.kind(), Kind(d.pick(*CASTABLE.split()))
    bounds = None  # floats stay in the target's range, outside which C++ defines nothing
    if source.dtype.kind in "fc" or target.type == "float16":
        bounds = (0, 100) if target.dtype.kind == "u" else SMALL
    d.finish([d.input(source, d.shape(0, empty=True), bounds)], target)


@recipe("BUCKETIZE", "float32 float64 int32 int64")
def buckets(d: Draw) -> None:
    edges = sorted(d.between(-8, 8) / 2 for _ in range(d.between(1, 6)))
    d.finish([d.input(d.kind(), d.shape(), (-5, 5))], INT, "Bucketize", boundaries=edges)
