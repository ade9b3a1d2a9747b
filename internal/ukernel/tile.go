package ukernel

import (
	"fmt"
	"unsafe"

	"github.com/tfl-go/tfl/internal/isa"
)

type tileKind int

const (
	copyKind tileKind = iota
	shuffleKind
	transposeKind
)

// A Tile is the innermost step of a rearrangement: a copy, a shuffle or a transposition of some
// bytes. A Nest repeats it.
type Tile struct {
	// Cycles estimates the time of one tile whose memory is in the first-level cache.
	Cycles float64
	// Bytes is how many the tile writes.
	Bytes int
	// Reads and Writes bound what the tile touches, from its origin in the source and the destination.
	Reads, Writes Reach

	tier isa.Tier
	kind tileKind
	size int // of a copy, a shuffle's loads, or a transposition's elements

	shuffle *shuffle

	rows, columns        int // of a transposition's source
	srcStride, dstStride int
}

// String says what the tile does, and on which tier.
func (t Tile) String() string {
	switch t.kind {
	case copyKind:
		return fmt.Sprintf("copy %dB %v", t.size, t.tier)
	case shuffleKind:
		return fmt.Sprintf("shuffle %dB from %d %v", t.Bytes, t.shuffle.windows, t.tier)
	}
	return fmt.Sprintf("transpose %dx%d of %dB %v", t.rows, t.columns, t.size, t.tier)
}

// A Reach is the offsets from Lo up to, but not including, Hi.
type Reach struct{ Lo, Hi int }

// Repeated returns the reach of count repetitions, stride apart.
func (r Reach) Repeated(count, stride int) Reach {
	last := (count - 1) * stride
	return Reach{r.Lo + min(last, 0), r.Hi + max(last, 0)}
}

// CopyTile copies size adjacent bytes, at least one.
func CopyTile(tier isa.Tier, size int) Tile {
	t := Tile{tier: tier, kind: copyKind, size: size, Bytes: size, Reads: Reach{0, size}, Writes: Reach{0, size}}
	switch vector := tileVectorBytes(tier); {
	case size > 2*vector:
		t.Cycles = 2 + float64(size)/float64(vector)
	case size <= vector && size&(size-1) == 0:
		t.Cycles = 1.5
	default:
		t.Cycles = 2
	}
	return t
}

func tileVectorBytes(tier isa.Tier) int {
	switch tier {
	case isa.AVX512:
		return 64
	case isa.AVX2:
		return 32
	}
	return 16
}

// A Loop repeats something Extent times, at these strides in bytes.
type Loop struct{ Extent, Src, Dst int }

// A Nest is a tile inside three loops, of which Run sets the outermost's extent. It is immutable.
type Nest struct {
	Tile
	inner Loop
	// The strides of these two apply where the loop within them has ended, not where it began.
	middle, outer Loop

	outerSrc, outerDst int
	reads, writes      Reach // of one turn of the outer loop
}

// Nested puts t inside three loops, whose extents are at least 1.
func (t Tile) Nested(outer, middle, inner Loop) Nest {
	after := func(l, within Loop) Loop {
		return Loop{l.Extent, l.Src - within.Extent*within.Src, l.Dst - within.Extent*within.Dst}
	}
	return Nest{
		Tile: t, inner: inner, middle: after(middle, inner), outer: after(outer, middle),
		outerSrc: outer.Src, outerDst: outer.Dst,
		reads:  t.Reads.Repeated(inner.Extent, inner.Src).Repeated(middle.Extent, middle.Src),
		writes: t.Writes.Repeated(inner.Extent, inner.Dst).Repeated(middle.Extent, middle.Dst),
	}
}

// Run makes count turns of the outer loop, at least one, with the first tile's origins at dst[to] and
// src[from]. Dst and src must not overlap.
func (n *Nest) Run(dst []byte, to int, src []byte, from, count int) {
	reads, writes := n.reads.Repeated(count, n.outerSrc), n.writes.Repeated(count, n.outerDst)
	_, _ = src[from+reads.Lo:from+reads.Hi:len(src)], dst[to+writes.Lo:to+writes.Hi:len(dst)]
	switch d, s := &dst[to], &src[from]; n.kind {
	case copyKind:
		copyTiles(n.tier, d, s, n, count)
	case shuffleKind:
		shuffleTiles(n.tier, d, s, n, count)
	default:
		transposeTiles(n.tier, d, s, n, count)
	}
}

// eachRow calls row with the origins of each run of the inner loop.
func (n *Nest) eachRow(dst, src *byte, count int, row func(dst, src unsafe.Pointer)) {
	to, from := 0, 0
	for range count {
		for range n.middle.Extent {
			row(unsafe.Add(unsafe.Pointer(dst), to), unsafe.Add(unsafe.Pointer(src), from))
			to += n.inner.Extent*n.inner.Dst + n.middle.Dst
			from += n.inner.Extent*n.inner.Src + n.middle.Src
		}
		to, from = to+n.outer.Dst, from+n.outer.Src
	}
}

// eachTile calls tile with the origins of each tile.
func (n *Nest) eachTile(dst, src *byte, count int, tile func(dst, src unsafe.Pointer)) {
	n.eachRow(dst, src, count, func(dst, src unsafe.Pointer) {
		for i := range n.inner.Extent {
			tile(unsafe.Add(dst, i*n.inner.Dst), unsafe.Add(src, i*n.inner.Src))
		}
	})
}

func bytesAt(origin unsafe.Pointer, offset, n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(origin, offset)), n)
}

// copyTilesGo moves the common short sizes as values, since a call to copy costs more than they do.
func copyTilesGo(dst, src *byte, n *Nest, count int) {
	switch n.size {
	case 1:
		copyValues[[1]byte](dst, src, n, count)
	case 2:
		copyValues[[2]byte](dst, src, n, count)
	case 3:
		copyValues[[3]byte](dst, src, n, count)
	case 4:
		copyValues[[4]byte](dst, src, n, count)
	case 6:
		copyValues[[6]byte](dst, src, n, count)
	case 8:
		copyValues[[8]byte](dst, src, n, count)
	case 12:
		copyValues[[12]byte](dst, src, n, count)
	case 16:
		copyValues[[16]byte](dst, src, n, count)
	default:
		n.eachTile(dst, src, count, func(dst, src unsafe.Pointer) { copy(bytesAt(dst, 0, n.size), bytesAt(src, 0, n.size)) })
	}
}

func copyValues[T any](dst, src *byte, n *Nest, count int) {
	n.eachRow(dst, src, count, func(dst, src unsafe.Pointer) {
		inner := n.inner
		for i := range inner.Extent {
			*(*T)(unsafe.Add(dst, i*inner.Dst)) = *(*T)(unsafe.Add(src, i*inner.Src))
		}
	})
}
