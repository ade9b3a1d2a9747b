"""The random choices that a case is made of, and the list of recipes that make them."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from suite.graph import INT, Array, File, Graph, Kind, Shape

# A scheme is the name of a plain type, one of these, or a word that its recipe knows.
QUANTIZED = {"q8": "int8", "qu8": "uint8", "q16": "int16"}
WORDS = [b"", b"a", b"ab", b"pear", b"plum tree", "\N{SNOWMAN}".encode()]
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)


class Draw(Graph):
    """The main graph of a case in the making, with its inputs."""

    def __init__(self, operator: str, scheme: str, seed: str) -> None:
        super().__init__(File())
        self.operator, self.scheme = operator, scheme
        self.random = random.Random(seed)
        self.numpy = np.random.default_rng(self.random.getrandbits(64))
        self.feeds: list[list[Array]] = [[], []]
        self.steps = 1  # 2 where state carries over
        self.slack = 0.0  # the share of an output's largest value that it may be off by, beyond rounding
        self.steps_off = 0  # how far integers may be off
        self.kernel_sets = ["reference", "builtin"]  # the first that runs the model is believed

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def chance(self, share: float = 0.5) -> bool:
        return self.random.random() < share

    def spread(self, low: float, high: float) -> float:
        """Draws evenly on a logarithmic scale."""
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def width(self) -> int:
        """Draws a length on either side of the vector widths."""
        return self.between(1, self.pick(4, 9, 20, 40, 70))

    def shape(self, low: int = 1, high: int = 4, *, empty: bool = False) -> list[int]:
        shape = [self.between(1, 4) for _ in range(self.between(low, high))]
        if shape:
            shape[self.pick(-1, -1, self.between(0, len(shape) - 1))] = self.width() if len(shape) < 5 else 5
            if empty and self.chance(0.05):
                shape[self.axis(shape)] = 0
        return shape

    def axis(self, shape: Shape) -> int:
        return self.between(-len(shape), len(shape) - 1)

    def narrowed(self, shape: Shape) -> list[int]:
        """Draws a shape that broadcasts to the given one."""
        if self.chance(0.4):
            return list(shape)
        return [self.pick(1, size, size) for size in shape[self.pick(0, self.between(0, len(shape))) :]]

    def activation(self) -> int:
        return int(self.pick(NONE, NONE, RELU, RELU_N1_TO_1, RELU6))

    def kind(self, reach: float = 4, scheme: str = "") -> Kind:
        """Draws the scheme's kind of tensor. A quantized one holds values of about that size."""
        scheme = scheme or self.scheme
        if scheme not in QUANTIZED:
            return Kind(scheme)
        reach *= self.spread(0.5, 2)
        if scheme == "q16":
            return Kind("int16", reach / 32768)
        zero = self.pick(0, -128, self.between(-128, 127), self.between(-30, 30))
        return Kind(QUANTIZED[scheme], reach / 128, zero + 128 * (scheme == "qu8"))

    def values(self, kind: Kind, shape: Shape, bounds: tuple[float, float] | None = None) -> Array:
        """The bounds are real values. Without any, integers fill their type and floats lie within 4."""
        dtype = kind.dtype
        if dtype.kind == "S":
            return np.asarray(self.numpy.choice(WORDS, shape))
        if dtype.kind == "b":
            return np.asarray(self.numpy.random(shape) < 0.5)
        if dtype.kind in "fc":
            real, imaginary = self.numpy.uniform(*(bounds or (-4, 4)), size=(2, *shape))
            return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        if bounds:
            low, high = (max(low, min(high, math.ceil(b / (kind.scale or 1)) + kind.zero)) for b in bounds)
        return np.asarray(self.numpy.integers(low, high, shape, dtype, endpoint=True))

    def feed(self, kind: Kind, *steps: Array) -> int:
        for feed, values in zip(self.feeds, (steps[0], steps[-1]), strict=True):
            feed.append(np.asarray(values).astype(kind.dtype))
        return self.argument(kind, steps[0].shape)

    def input(self, kind: Kind, shape: Shape, bounds: tuple[float, float] | None = None) -> int:
        return self.feed(kind, self.values(kind, shape, bounds), self.values(kind, shape, bounds))

    def given(self, values: Any, kind: Kind = INT) -> int:
        """Adds the values as a constant or, less often, as an input."""
        array = np.asarray(values)
        return self.constant(array, kind) if array.size and self.chance(0.65) else self.feed(kind, array)

    def operand(self, kind: Kind, shape: Shape, bounds: tuple[float, float] | None = None) -> int:
        return self.given(self.values(kind, shape, bounds), kind)

    def index_kind(self) -> Kind:
        return Kind(self.pick("int32", "int32", "int64"))

    def finish(self, inputs: Sequence[int], kinds: Kind | Sequence[Kind], table: str = "", **fields: Any) -> Any:
        """Adds the case's operator, whose outputs are the model's. TensorFlow Lite supplies their shapes."""
        outputs = [self.tensor(kind) for kind in ([kinds] if isinstance(kinds, Kind) else kinds)]
        self.returns(*outputs)
        return self.node(self.operator, inputs, outputs, table, **fields)


Build = Callable[[Draw], None]


@dataclass(frozen=True)
class Recipe:
    family: str
    operator: str
    scheme: str
    build: Build
    exact: bool  # floats too must keep their bits

    @property
    def name(self) -> str:
        return f"{self.operator.lower()}/{self.build.__name__}_{self.scheme}"


RECIPES: list[Recipe] = []


def recipe(operators: str, schemes: str, *, exact: bool = False) -> Callable[[Build], Build]:
    """Registers a function as the way to draw each of the operators in each of the schemes."""

    def register(build: Build) -> Build:
        family = build.__module__.rpartition(".")[2]
        RECIPES.extend(Recipe(family, o, s, build, exact) for o in operators.split() for s in schemes.split())
        return build

    return register
