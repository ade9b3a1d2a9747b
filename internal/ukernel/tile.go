package ukernel

import (
	"fmt"
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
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
	kept                 int // of the columns, which are all read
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
	return fmt.Sprintf("transpose %dx%d of %dB %v", t.rows, t.kept, t.size, t.tier)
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
	switch {
	case tier.Has(isa.AVX512BW):
		return 64
	case tier.Has(isa.AVX2):
		return 32
	}
	return 16
}

// A Loop repeats something Extent times, at these strides in bytes.
type Loop struct{ Extent, Src, Dst int }

// InnerLoops is how many loops a Nest has within its outermost.
const InnerLoops = 3

// loopExtents has the extent of each loop of a Nest, innermost first. Those beyond its outer loop are 1.
type loopExtents [InnerLoops + 1]int

// A Nest is a tile inside a few loops, of which Run sets the outermost's extent. It is immutable.
type Nest struct {
	Tile
	extents loopExtents
	// steps has the strides of each loop, which apply where the loop within it has ended.
	steps [InnerLoops + 1]struct{ src, dst int }

	depth         int   // the place of outer
	outer         Loop  // with its strides as they were given
	reads, writes Reach // of one turn of outer
}

// Nested puts t inside up to InnerLoops loops, outermost first, and those inside outer.
// Their extents are at least 1.
func (t Tile) Nested(outer Loop, inner ...Loop) Nest {
	n := Nest{Tile: t, extents: loopExtents{1, 1, 1, 1}, depth: len(inner), outer: outer, reads: t.Reads, writes: t.Writes}
	var within Loop
	for i := range n.depth + 1 {
		l := outer
		if i < n.depth {
			l = inner[n.depth-1-i]
			n.reads, n.writes = n.reads.Repeated(l.Extent, l.Src), n.writes.Repeated(l.Extent, l.Dst)
		}
		n.steps[i].src, n.steps[i].dst = l.Src-within.Extent*within.Src, l.Dst-within.Extent*within.Dst
		n.extents[i], within = l.Extent, l
	}
	return n
}

// Run makes count turns of the outer loop, at least one, with the first tile's origins at dst[to] and
// src[from]. Dst and src must not overlap.
func (n *Nest) Run(dst []byte, to int, src []byte, from, count int) {
	reads, writes := n.reads.Repeated(count, n.outer.Src), n.writes.Repeated(count, n.outer.Dst)
	_, _ = src[from+reads.Lo:from+reads.Hi:len(src)], dst[to+writes.Lo:to+writes.Hi:len(dst)]
	extents := n.extents
	extents[n.depth] = count
	switch d, s := &dst[to], &src[from]; n.kind {
	case copyKind:
		copyTiles(n.tier, d, s, n, &extents)
	case shuffleKind:
		shuffleTiles(n.tier, d, s, n, &extents)
	default:
		transposeTiles(n.tier, d, s, n, &extents)
	}
}

// eachRow calls row with the origins of each run of the innermost loop.
func (n *Nest) eachRow(dst, src *byte, extents *loopExtents, row func(dst, src unsafe.Pointer)) {
	to, from, steps := 0, 0, &n.steps
	for range extents[3] {
		for range extents[2] {
			for range extents[1] {
				row(unsafe.Add(unsafe.Pointer(dst), to), unsafe.Add(unsafe.Pointer(src), from))
				to, from = to+extents[0]*steps[0].dst+steps[1].dst, from+extents[0]*steps[0].src+steps[1].src
			}
			to, from = to+steps[2].dst, from+steps[2].src
		}
		to, from = to+steps[3].dst, from+steps[3].src
	}
}

// eachTile calls tile with the origins of each tile.
func (n *Nest) eachTile(dst, src *byte, extents *loopExtents, tile func(dst, src unsafe.Pointer)) {
	n.eachRow(dst, src, extents, func(dst, src unsafe.Pointer) {
		for i := range extents[0] {
			tile(unsafe.Add(dst, i*n.steps[0].dst), unsafe.Add(src, i*n.steps[0].src))
		}
	})
}

func bytesAt(origin unsafe.Pointer, offset, n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(origin, offset)), n)
}

// copyTilesGo moves the common short sizes as values, since a call to copy costs more than they do.
func copyTilesGo(dst, src *byte, n *Nest, extents *loopExtents) {
	switch n.size {
	case 1:
		copyValues[[1]byte](dst, src, n, extents)
	case 2:
		copyValues[[2]byte](dst, src, n, extents)
	case 3:
		copyValues[[3]byte](dst, src, n, extents)
	case 4:
		copyValues[[4]byte](dst, src, n, extents)
	case 6:
		copyValues[[6]byte](dst, src, n, extents)
	case 8:
		copyValues[[8]byte](dst, src, n, extents)
	case 12:
		copyValues[[12]byte](dst, src, n, extents)
	case 16:
		copyValues[[16]byte](dst, src, n, extents)
	default:
		n.eachTile(dst, src, extents, func(dst, src unsafe.Pointer) { copy(bytesAt(dst, 0, n.size), bytesAt(src, 0, n.size)) })
	}
}

func copyValues[T any](dst, src *byte, n *Nest, extents *loopExtents) {
	n.eachRow(dst, src, extents, func(dst, src unsafe.Pointer) {
		step := n.steps[0]
		for i := range extents[0] {
			*(*T)(unsafe.Add(dst, i*step.dst)) = *(*T)(unsafe.Add(src, i*step.src))
		}
	})
}
