"""Operators whose input values decide where elements go, and those that make tensors from nothing."""

import numpy as np

from suite.draw import Draw, recipe
from suite.graph import BOOL, FLOAT, INT, LONG, Array, Kind
from suite.movement import ALL, COMMON, WIDE
from suite.reductions import combiner


def places(d: Draw, shape: list[int], count: int) -> Array:
    """Draws rows of coordinates."""
    return d.numpy.integers(0, shape, (count, len(shape)))


@recipe("GATHER", ALL, exact=True)
def gather(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    axis = d.axis(shape)
    batch = d.pick(0, d.between(0, axis % len(shape)))
    picks = shape[:batch] + [d.between(1, 4) for _ in range(d.between(0, 2))]
    indices = d.operand(Kind(d.pick("int16", "int32", "int64")), picks, (0, shape[axis] - 1))
    d.finish([d.input(kind, shape), indices], kind, "Gather", axis=axis, batchDims=batch)


@recipe("GATHER_ND", f"{ALL} string", exact=True)
def gather_nd(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    indices = places(d, shape[: d.between(1, len(shape))], d.between(1, 6))
    d.finish([d.input(kind, shape), d.given(indices, d.index_kind())], kind)


@recipe("SCATTER_ND", "float32 int8 uint8 int32 int64 bool")
def scatter_nd(d: Draw) -> None:
    kind, shape, count = d.kind(), d.shape(), d.between(1, 6)
    depth = d.between(1, len(shape))
    updates = d.input(kind, [count, *shape[depth:]], (-9, 9))
    d.finish([d.given(places(d, shape[:depth], count)), updates, d.given(shape)], kind)


@recipe("STABLEHLO_GATHER", "float32 int32", exact=True)
def windows(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(2, 3)
    sizes = [1] + [d.between(1, size) for size in shape[1:]]
    inputs = [d.input(kind, shape), d.given(places(d, shape[:2], d.between(1, 4)), d.index_kind())]
    axes = {"offsetDims": list(range(1, len(shape))), "collapsedSliceDims": [0], "startIndexMap": [0, 1]}
    node = d.finish(inputs, kind, "StablehloGather", indexVectorDim=1, sliceSizes=sizes, **axes)
    d.table.tensors[node.outputs[0]].shape = sizes  # TensorFlow Lite takes the result's rank from the file


@recipe("STABLEHLO_SCATTER", "float32 int32")
def rows(d: Draw) -> None:
    kind, shape, count = d.kind(), d.shape(2, 3), d.between(1, 4)
    indices = d.given(places(d, shape[:1], count), d.index_kind())
    inputs = [d.input(kind, shape, (-9, 9)), indices, d.input(kind, [count, *shape[1:]], (-9, 9))]
    body = combiner(d, kind, "STABLEHLO_" + d.pick("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"))
    axes = {"updateWindowDims": list(range(1, len(shape))), "insertedWindowDims": [0], "scatterDimsToOperandDims": [0]}
    d.finish(inputs, kind, "StablehloScatter", indexVectorDim=1, updateComputationSubgraphIndex=body, **axes)


@recipe("DYNAMIC_UPDATE_SLICE", "float32 float16 int8 int32 int64 bool", exact=True)
def update(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    patch = d.input(kind, [d.between(1, size) for size in shape])
    d.finish([d.input(kind, shape), patch, d.operand(d.index_kind(), [len(shape)], (-1, 5))], kind)


@recipe("SELECT SELECT_V2", ALL, exact=True)
def select(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    shapes = [d.pick(shape, shape[:1]), shape, shape] if d.operator == "SELECT" else map(d.narrowed, [shape] * 3)
    d.finish([d.input(k, s) for k, s in zip((BOOL, kind, kind), shapes, strict=True)], kind)


@recipe("WHERE", "bool float32 int8 int32 int64")
def where(d: Draw) -> None:
    d.finish([d.feed(d.kind(), d.numpy.integers(-1, 2, d.shape()))], LONG)


@recipe("ONE_HOT", "float32 int32 int64 bool", exact=True)
def one_hot(d: Draw) -> None:
    kind, shape, depth = d.kind(), d.shape(0, 3), d.between(1, 6)
    inputs = [d.input(d.index_kind(), shape, (-1, depth)), d.given(depth), d.operand(kind, []), d.operand(kind, [])]
    d.finish(inputs, kind, "OneHot", axis=d.between(-1, len(shape)))


@recipe("SPARSE_TO_DENSE", "float32 int8 uint8 int32 int64", exact=True)
def to_dense(d: Draw) -> None:
    kind, shape, index = d.kind(), d.shape(), d.index_kind()
    indices = np.unique(places(d, shape, 5), axis=0)
    values = d.input(kind, [len(indices)])
    d.finish([d.given(indices, index), d.given(shape, index), values, d.operand(kind, [])], kind, "SparseToDense")


@recipe("TOPK_V2", WIDE, exact=True)
def top(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    d.finish([d.input(kind, shape, (-3, 3)), d.given(d.between(1, shape[-1]))], [kind, INT])


@recipe("UNIQUE", WIDE, exact=True)
def unique(d: Draw) -> None:
    kind, index = d.kind(), d.index_kind()
    values = d.numpy.choice(d.values(kind, [6]), d.width())
    d.finish([d.feed(kind, values)], [kind, index], "Unique", idxOutType=index.code)


@recipe("REVERSE_SEQUENCE", "float32 uint8 int16 int32 int64", exact=True)
def prefixes(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(2)
    sequence, batch = d.random.sample(range(len(shape)), 2)
    lengths = d.operand(d.index_kind(), [shape[batch]], (0, shape[sequence]))
    d.finish([d.input(kind, shape), lengths], kind, "ReverseSequence", seqDim=sequence, batchDim=batch)


@recipe("MATRIX_DIAG", COMMON, exact=True)
def diagonal(d: Draw) -> None:
    kind = d.kind()
    d.finish([d.input(kind, [*d.shape(0, 2), d.between(1, 5)])], kind)


@recipe("MATRIX_SET_DIAG", COMMON, exact=True)
def set_diagonal(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(2)
    d.finish([d.input(kind, shape), d.input(kind, [*shape[:-2], min(shape[-2:])])], kind)


@recipe("FILL", "float32 float16 int8 int16 int32 int64 bool string", exact=True)
def fill(d: Draw) -> None:
    kind = d.kind()
    d.finish([d.given(d.shape(), d.index_kind()), d.constant(d.values(kind, []), kind)], kind)


@recipe("ZEROS_LIKE", "float32 int32 int64", exact=True)
def zeros(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape(0, empty=True))], d.kind())


@recipe("RANGE", "float32 int32 int64")
def count_up(d: Draw) -> None:
    kind, start, step = d.kind(), d.random.uniform(-9, 9), d.pick(-1, 1) * d.spread(1, 4)
    d.finish([d.given(value, kind) for value in (start, start + step * d.spread(1, 30), step)], kind)


@recipe("EMBEDDING_LOOKUP", "float32 dynamic dynamic4")
def embedding(d: Draw) -> None:
    shape = [d.between(2, 9), 2 * d.width()]
    scale = d.pick(0.02, d.numpy.uniform(0.01, 0.1, shape[0]))
    kind = {"dynamic": Kind("int8", scale), "dynamic4": Kind("int4", scale)}.get(d.scheme, FLOAT)
    table = d.constant(d.numpy.uniform(-7, 7, shape), kind)
    d.finish([d.input(INT, [d.between(1, 6)], (0, shape[0] - 1)), table], FLOAT)


@recipe("EMBEDDING_LOOKUP_SPARSE", "float32")
def bags(d: Draw) -> None:
    dense = [d.between(1, 4) for _ in range(d.between(2, 3))]
    indices = np.unique(places(d, dense, 7), axis=0)
    ids, weights = d.input(INT, [len(indices)], (0, 4)), d.input(FLOAT, [len(indices)], (0.5, 2))
    inputs = [ids, d.given(indices), d.given(dense), weights, d.operand(FLOAT, [5, d.width()])]
    d.finish(inputs, FLOAT, "EmbeddingLookupSparse", combiner=d.between(0, 2))


@recipe("HASHTABLE_LOOKUP", "float32 int32", exact=True)
def lookup(d: Draw) -> None:
    kind, keys = d.kind(), sorted(d.random.sample(range(-5, 6), 6))
    inputs = [d.input(INT, [d.between(1, 9)], (-5, 5)), d.given(keys), d.operand(kind, [6, d.width()])]
    d.finish(inputs, [kind, Kind("uint8")])


@recipe("LSH_PROJECTION", "float32 int32")
def hashed(d: Draw) -> None:
    shape = [d.between(1, 6), d.width()]
    inputs = [d.operand(FLOAT, [d.between(1, 4), d.between(1, 8)]), d.input(d.kind(), shape)]
    weights = [d.input(FLOAT, shape[:1])] if d.chance() else []
    d.finish(inputs + weights, INT, "LSHProjection", type=d.between(1, 2))


@recipe("SKIP_GRAM", "string")
def grams(d: Draw) -> None:
    kind, sentence = d.kind(), " ".join(d.random.choices(["red", "fox", "a", "runs"], k=d.between(3, 7)))
    fields = {"ngramSize": d.between(1, 3), "maxSkipSize": d.between(0, 2), "includeAllNgrams": d.chance()}
    d.finish([d.feed(kind, np.array([sentence]))], kind, "SkipGram", **fields)


@recipe("RANDOM_UNIFORM RANDOM_STANDARD_NORMAL", "float32")
def noise(d: Draw) -> None:
    d.steps = 2
    d.finish([d.given(d.shape())], FLOAT, "Random", seed=d.between(1, 999), seed2=d.between(0, 999))


@recipe("MULTINOMIAL", "float32")
def samples(d: Draw) -> None:
    d.steps = 2
    inputs = [d.input(FLOAT, d.shape(2, 2)), d.given(d.between(1, 9))]
    d.finish(inputs, d.index_kind(), "Random", seed=d.between(1, 999), seed2=d.between(0, 999))


@recipe("STABLEHLO_RNG_BIT_GENERATOR", "int32 int64 uint32 uint64")
def bits(d: Draw) -> None:
    algorithm, state = d.between(0, 2), Kind("uint64")
    shape = [2 if algorithm == 2 else d.between(2, 3)]
    outputs = [d.tensor(state, shape), d.tensor(d.kind(), d.shape())]
    d.node(d.operator, [d.input(state, shape)], outputs, "StablehloRngBitGenerator", algorithm=algorithm)
    d.returns(*outputs)
