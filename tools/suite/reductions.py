"""Operators that combine elements along axes, in windows or by segment."""

import numpy as np

from suite.draw import Draw, recipe
from suite.graph import INT, LONG, Graph, Kind


def axes_of(d: Draw, shape: list[int]) -> int:
    if len(shape) == 4 and d.chance(0.4):
        return d.constant([1, 2])
    return d.given([d.axis(shape) for _ in range(d.between(1, len(shape)))])


@recipe("MEAN SUM", "float32 int32 int64 q8 qu8 q16")
def total(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 5)
    if d.operator == "SUM" and kind.scale:  # the reference kernel is wrong
        d.kernel_sets, d.steps_off = ["builtin"], 1
    output = d.pick(kind, d.kind(8 if d.operator == "SUM" else 3))
    d.slack = 1e-6
    d.finish([d.input(kind, shape, (-99, 99)), axes_of(d, shape)], output, "Reducer", keepDims=d.chance())


@recipe("REDUCE_MAX REDUCE_MIN", "float32 int32 int64 q8 qu8 q16", exact=True)
@recipe("REDUCE_ANY REDUCE_ALL", "bool")
def extreme(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 5)
    d.finish([d.input(kind, shape), axes_of(d, shape)], kind, "Reducer", keepDims=d.chance())


@recipe("REDUCE_PROD", "float32 int32 int64 q8 q16")
def product(d: Draw) -> None:
    shape = [d.between(1, 3) for _ in range(d.between(1, 3))]
    d.finish([d.input(d.kind(2), shape, (-2, 2)), axes_of(d, shape)], d.kind(), "Reducer", keepDims=d.chance())


@recipe("ARG_MAX ARG_MIN", "float32 int32 q8 qu8 bool")
def place(d: Draw) -> None:
    shape, index = d.shape(), d.index_kind()
    inputs = [d.input(d.kind(), shape, (-3, 3)), d.given([d.axis(shape)], d.index_kind())]
    d.finish(inputs, index, "ArgMax" if d.operator == "ARG_MAX" else "ArgMin", outputType=index.code)


@recipe("CUMSUM", "float32 int32 int64")
def running(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    inputs = [d.input(kind, shape, (-99, 99)), d.given(d.axis(shape))]
    d.finish(inputs, kind, "Cumsum", exclusive=d.chance(), reverse=d.chance())


@recipe("SEGMENT_SUM", "float32 int32")
def sorted_segments(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    ids = np.cumsum([0, *d.numpy.integers(0, 2, shape[0] - 1)])
    d.finish([d.input(kind, shape, (-9, 9)), d.given(ids)], kind)


@recipe("UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN", "float32 int32")
def segments(d: Draw) -> None:
    kind, shape, count = d.kind(), [d.between(1, 5), *d.shape(0, 2)], d.between(1, 5)
    d.finish([d.input(kind, shape, (-3, 3)), d.operand(INT, shape[:1], (-1, count - 1)), d.given([count])], kind)


def combiner(d: Draw, kind: Kind, operator: str) -> int:
    """Adds the subgraph that combines two scalars, and returns its index."""
    body = Graph(d.file)
    body.returns(body.apply(operator, [body.argument(kind), body.argument(kind)], kind))
    return body.index


def per_axis(d: Draw, shape: list[int], low: int, high: int) -> list[int]:
    return [d.between(low, high) for _ in shape]


@recipe("REDUCE_WINDOW", "float32 int8 int32 int64")
def window(d: Draw) -> None:
    kind, shape = d.kind(), [size + 2 for size in d.shape(1, 3)]
    geometry = [d.constant(per_axis(d, shape, 1, 2), LONG) for _ in range(3)]
    inputs = [d.input(kind, shape, (-1.5, 1)), d.constant(1, kind), *geometry]
    d.finish(inputs, kind, "ReduceWindow", reduceFunction=d.between(1, 4))


@recipe("STABLEHLO_REDUCE_WINDOW", "float32 int8 int32 int64")
def padded_window(d: Draw) -> None:
    kind, shape = d.kind(), [size + 2 for size in d.shape(1, 3)]
    names = "windowDimensions", "windowStrides", "baseDilations", "windowDilations"
    fields = {name: per_axis(d, shape, 1, 2) for name in names} | {"padding": per_axis(d, shape * 2, 0, 2)}
    body = combiner(d, kind, "STABLEHLO_" + d.pick("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"))
    inputs = [d.input(kind, shape, (-1.5, 1)), d.constant([1], kind)]
    d.finish(inputs, kind, "StablehloReduceWindow", bodySubgraphIndex=body, **fields)
