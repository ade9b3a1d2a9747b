"""Operators that rearrange elements in a way that shapes alone decide."""

import math

from suite.draw import Draw, recipe
from suite.graph import INT, Kind

COMMON = "float32 int32 int64 q8 qu8"
WIDE = f"{COMMON} q16"
ALL = f"{WIDE} bool"


@recipe("RESHAPE", f"{ALL} string", exact=True)
def reshape(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 5)
    target = d.random.sample(shape, len(shape)) + [1] * d.between(0, 1)
    target[d.axis(target)] = -1
    if d.chance():
        d.finish([d.input(kind, shape), d.given(target)], kind)
    else:
        d.finish([d.input(kind, shape)], kind, "Reshape", newShape=target)


@recipe("SQUEEZE", ALL, exact=True)
def squeeze(d: Draw) -> None:
    kind, shape = d.kind(), [d.pick(1, size) for size in d.shape(1, 5)]
    axes = [axis - d.pick(0, len(shape)) for axis, size in enumerate(shape) if size == 1 and d.chance()]
    d.finish([d.input(kind, shape)], kind, "Squeeze", squeezeDims=axes)


@recipe("EXPAND_DIMS", ALL, exact=True)
def expand(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(0, empty=True)
    d.finish([d.input(kind, shape), d.given(d.axis([*shape, 1]), d.index_kind())], kind)


@recipe("SPACE_TO_DEPTH DEPTH_TO_SPACE", COMMON, exact=True)
def depth(d: Draw) -> None:
    kind, block = d.kind(), d.between(1, 4)
    n, h, w, c = d.between(1, 2), d.between(1, 3), d.pick(1, 3, 8, 19), d.pick(1, 2, 3, 4, 9)
    if d.operator == "SPACE_TO_DEPTH":
        d.finish([d.input(kind, [n, h * block, w * block, c])], kind, "SpaceToDepth", blockSize=block)
    else:
        d.finish([d.input(kind, [n, h, w, c * block**2])], kind, "DepthToSpace", blockSize=block)


@recipe("SPACE_TO_BATCH_ND", WIDE, exact=True)
def to_batch(d: Draw) -> None:
    kind, blocks = d.kind(), [d.between(1, 3) for _ in range(d.between(1, 2))]
    sizes, before = [d.between(1, 7) for _ in blocks], [d.between(0, 3) for _ in blocks]
    pads = [[low, -(size + low) % block] for size, low, block in zip(sizes, before, blocks, strict=True)]
    d.finish([d.input(kind, [d.between(1, 2), *sizes, d.width()]), d.given(blocks), d.given(pads)], kind)


@recipe("BATCH_TO_SPACE_ND", WIDE, exact=True)
def from_batch(d: Draw) -> None:
    kind, blocks = d.kind(), [d.between(1, 3) for _ in range(d.between(1, 2))]
    shape = [d.between(1, 2) * math.prod(blocks), *(d.between(2, 4) for _ in blocks), d.width()]
    crops = [[d.between(0, block), d.between(0, block - 1)] for block in blocks]
    d.finish([d.input(kind, shape), d.given(blocks), d.given(crops)], kind)


@recipe("BROADCAST_TO", ALL, exact=True)
def broadcast(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 6)
    d.finish([d.input(kind, d.narrowed(shape)), d.given(shape, d.index_kind())], kind)


@recipe("TRANSPOSE", ALL, exact=True)
def transpose(d: Draw) -> None:
    kind, shape = d.kind(), d.pick(d.shape(1, 6), [d.between(1, 2), d.width(), d.width()])
    d.finish([d.input(kind, shape), d.given(d.numpy.permutation(len(shape)))], kind)


@recipe("SLICE", f"{ALL} string", exact=True)
def box(d: Draw) -> None:
    kind, shape, index = d.kind(), d.shape(1, 5), d.index_kind()
    begin = [d.between(0, size - 1) for size in shape]
    sizes = [d.pick(-1, d.between(1, size - first)) for size, first in zip(shape, begin, strict=True)]
    d.finish([d.input(kind, shape), d.given(begin, index), d.given(sizes, index)], kind)


@recipe("STRIDED_SLICE", f"{ALL} string", exact=True)
def strided(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 5)
    strides = [d.pick(1, 1, 1, 2, 3, -1, -2) for _ in shape]
    spans = [sorted((d.between(0, n - 1), d.between(0, n))) for n in shape]
    begin = [span[step < 0] - d.pick(0, n) for span, step, n in zip(spans, strides, shape, strict=True)]
    end = [span[step > 0] + step for span, step in zip(spans, strides, strict=True)]
    masks = {name: d.random.getrandbits(len(shape)) for name in ("beginMask", "endMask")}
    if strides[axis := d.between(0, len(shape) - 1)] == 1 and len(shape) < 5:
        masks[d.pick("shrinkAxisMask", "newAxisMask", "ellipsisMask")] = 1 << axis
    d.finish([d.input(kind, shape), *map(d.given, (begin, end, strides))], kind, "StridedSlice", **masks)


@recipe("PAD PADV2", WIDE, exact=True)
def pad(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 5)
    pads = d.given([[d.pick(0, 0, 1, 2), d.pick(0, 0, 1, 3)] for _ in shape], d.index_kind())
    d.finish([d.input(kind, shape), pads, *([d.operand(kind, [1])] if d.operator == "PADV2" else [])], kind)


@recipe("MIRROR_PAD", WIDE, exact=True)
def mirror(d: Draw) -> None:
    kind, shape, symmetric = d.kind(), d.shape(), d.between(0, 1)
    pads = [[d.between(0, min(3, size - 1 + symmetric)) for _ in range(2)] for size in shape]
    d.finish([d.input(kind, shape), d.given(pads, d.index_kind())], kind, "MirrorPad", mode=symmetric)


@recipe("STABLEHLO_PAD", "float32 int8 int32", exact=True)
def interior(d: Draw) -> None:
    kind, shape = d.kind(), [size + 2 for size in d.shape(1, 3)]
    lowest = {"edgePaddingLow": -1, "edgePaddingHigh": -1, "interiorPadding": 0}
    fields = {name: [d.between(low, 1) for _ in shape] for name, low in lowest.items()}
    d.finish([d.input(kind, shape), d.operand(kind, [1])], kind, "StablehloPad", **fields)


@recipe("DILATE", "float32 int8 int64", exact=True)
def dilate(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 3)
    d.finish([d.input(kind, shape), d.given([d.between(1, 3) for _ in shape]), d.operand(kind, [])], kind)


@recipe("TILE", f"{COMMON} bool string", exact=True)
def tile(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 3)
    d.finish([d.input(kind, shape), d.given([d.between(1, 3) for _ in shape], d.index_kind())], kind)


@recipe("CONCATENATION", ALL, exact=True)
def join(d: Draw) -> None:
    kind, shape = d.kind(), d.shape(1, 5)
    axis, inputs = d.axis(shape), []
    for _ in range(d.between(1, 4)):
        shape[axis] = d.between(1, 9)
        inputs.append(d.input(d.kind() if d.scheme == "qu8" and d.chance() else kind, shape))
    d.finish(inputs, kind, "Concatenation", axis=axis)


@recipe("SPLIT", WIDE, exact=True)
def evenly(d: Draw) -> None:
    kind, shape, count = d.kind(), d.shape(), d.between(1, 4)
    shape[axis := d.axis(shape)] *= count
    d.finish([d.given(axis), d.input(kind, shape)], [kind] * count, "Split", numSplits=count)


@recipe("SPLIT_V", WIDE, exact=True)
def unevenly(d: Draw) -> None:
    kind, shape, sizes = d.kind(), d.shape(), [d.between(1, 6) for _ in range(d.between(1, 4))]
    shape[axis := d.axis(shape)] = sum(sizes)
    if d.chance():
        sizes[d.axis(sizes)] = -1
    d.finish([d.input(kind, shape), d.given(sizes), d.given(axis)], [kind] * len(sizes), "SplitV", numSplits=len(sizes))


@recipe("PACK", WIDE, exact=True)
def pack(d: Draw) -> None:
    kind, shape, count = d.kind(), d.shape(0), d.between(1, 4)
    d.finish([d.input(kind, shape) for _ in range(count)], kind, "Pack", valuesCount=count, axis=d.axis([*shape, 1]))


@recipe("UNPACK", "float32 int32 q8 qu8 q16 bool", exact=True)
def unpack(d: Draw) -> None:
    kind, shape, count = d.kind(), d.shape(), d.between(1, 4)
    shape[axis := d.axis(shape)] = count
    d.finish([d.input(kind, shape)], [kind] * count, "Unpack", num=count, axis=axis)


@recipe("REVERSE_V2", ALL, exact=True)
def reverse(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    first = d.between(0, len(shape) - 1)
    d.finish([d.input(kind, shape), d.given(list(range(first, d.between(first + 1, len(shape)))))], kind)


@recipe("BITCAST", "float32 int8 uint16 int32 int64")
def bitcast(d: Draw) -> None:
    kind, target = d.kind(), Kind(d.pick("uint8", "int16", "uint32", "int64"))
    ratio = target.dtype.itemsize // kind.dtype.itemsize
    d.finish([d.input(kind, d.shape(1, 3) + [ratio] * (ratio > 1))], target)


@recipe("SHAPE", "float32 q8")
def shape_of(d: Draw) -> None:
    index = d.index_kind()
    d.finish([d.input(d.kind(), d.shape(0, 5, empty=True))], index, "Shape", outType=index.code)


@recipe("RANK", "float32 q8")
def rank_of(d: Draw) -> None:
    d.finish([d.input(d.kind(), d.shape(0, 5, empty=True))], INT)


@recipe("BROADCAST_ARGS", "int32 int64")
def common_shape(d: Draw) -> None:
    kind, shape = d.kind(), d.shape()
    d.finish([d.given(d.narrowed(shape) or [1], kind) for _ in range(2)], kind)
