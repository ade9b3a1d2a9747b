package ukernel

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
)

// Untouched, in a shuffle, marks a byte of the destination that is not written.
const Untouched = math.MinInt

// Constant, in a shuffle that is not masked, marks a byte of the destination that gets this value.
func Constant(value byte) int { return Untouched + 1 + int(value) }

func isConstant(offset int) bool { return offset != Untouched && offset <= Constant(math.MaxUint8) }
func isRead(offset int) bool     { return offset > Constant(math.MaxUint8) }

// sortedReads returns the offsets that from reads.
func sortedReads(from []int) []int {
	reads := slices.DeleteFunc(slices.Clone(from), func(offset int) bool { return !isRead(offset) })
	slices.Sort(reads)
	return reads
}

// A shuffle with constants has fewer windows, since only those variants add them.
const maxWindows, maxWindowsBesideConstants = 8, 2

// A shuffle makes one vector of the destination from a few windows on the source.
type shuffle struct {
	from                []int
	windows             int
	perVector           int // on AVX2: 2 if each half of a vector has a window of its own
	starts              [maxWindows]int
	tables              []byte // the permutations, a vector each
	loadMask, storeMask uint64
	constants           [32]byte // and 0 where the source is read
}

// ShuffleWidth returns the bytes in a shuffle on that tier, or 0 if it has none. A masked shuffle may
// leave bytes Untouched, and reads only between the first and the last byte that it needs.
func ShuffleWidth(tier isa.Tier) (width int, masked bool) {
	switch {
	case tier.Has(isa.AVX512VBMI):
		return 64, true
	case tier.Has(isa.AVX2):
		return 32, false
	case tier.Has(isa.NEON):
		return 16, false
	}
	return 0, false
}

// ShuffleTile sets dst[i] = src[from[i]], for the tier's ShuffleWidth of bytes. Each half of
// a vector with constants reads something, as does any other vector. It reports false if the source bytes lie too far apart.
func ShuffleTile(tier isa.Tier, from []int) (Tile, bool) {
	s, written := &shuffle{from: from}, 0
	needed, most := sortedReads(from), maxWindows
	for i, offset := range from {
		if offset != Untouched {
			written = i + 1
			s.storeMask |= 1 << i
		}
		if isConstant(offset) {
			s.constants[i], most = byte(offset-Constant(0)), maxWindowsBesideConstants
		}
	}
	size, starts := chooseWindows(needed, tier.Has(isa.AVX512VBMI))
	if len(starts) > most {
		return Tile{}, false
	}
	s.tables = permutations(tier, from, starts, size)
	perLoad := 0.6
	if size > 32 { // most such loads straddle two cache lines
		perLoad = 1
	}
	if tier.Has(isa.AVX2) && !tier.Has(isa.AVX512VBMI) {
		if halves, tables := halfWindows(from, needed); len(halves) <= len(starts) {
			starts, s.perVector, perLoad = halves, 2, 0.5
			copy(s.tables, tables)
		}
	}
	s.windows, s.loadMask = copy(s.starts[:], starts), 1<<size-1
	return Tile{
		tier: tier, kind: shuffleKind, size: size, shuffle: s,
		Cycles: 1.2 + perLoad*float64(len(starts)), Bytes: bits.OnesCount64(s.storeMask),
		Reads: Reach{slices.Min(starts), slices.Max(starts) + size}, Writes: Reach{0, written},
	}, true
}

// chooseWindows covers sorted offsets with the fewest windows, and then with the smallest.
func chooseWindows(needed []int, masked bool) (size int, starts []int) {
	size, starts = 16, windowStarts(needed, needed, 16)
	if !masked {
		return size, starts
	}
	for _, wider := range [...]int{32, 64} {
		if fewer := windowStarts(needed, needed, wider); len(fewer) < len(starts) {
			size, starts = wider, fewer
		}
	}
	return min(size, needed[len(needed)-1]+1-needed[0]), starts
}

// halfWindows gives the halves of an AVX2 vector windows of their own, in turns, which halves the
// lookups where they read different places.
func halfWindows(from, needed []int) (starts []int, tables []byte) {
	const half = 16
	low := windowStarts(sortedReads(from[:half]), needed, half)
	high := windowStarts(sortedReads(from[half:]), needed, half)
	for len(low) < len(high) {
		low = append(low, low[0])
	}
	for len(high) < len(low) {
		high = append(high, high[0])
	}
	lowTables, highTables := permutations(isa.AVX2, from[:half], low, half), permutations(isa.AVX2, from[half:], high, half)
	for i := range low {
		starts = append(starts, low[i], high[i])
		tables = slices.Concat(tables, lowTables[i*half:][:half], highTables[i*half:][:half])
	}
	return starts, tables
}

// windowStarts covers some of the needed offsets. It keeps the windows between the first of all and
// the last, if a window fits there.
func windowStarts(some, needed []int, size int) []int {
	latest := max(needed[len(needed)-1]+1-size, needed[0])
	starts := append(make([]int, 0, maxWindows), min(some[0], latest))
	for _, offset := range some {
		if offset >= starts[len(starts)-1]+size {
			starts = append(starts, min(offset, latest))
		}
	}
	return starts
}

// permutations returns the index vectors in the form that the tier's instruction takes.
//
// AVX-512 starts from the first window and merges in each further one, with VPERMT2B. The others look
// up each window (AVX2) or pair of windows (NEON) with zeros elsewhere, and OR the results.
func permutations(tier isa.Tier, from, starts []int, size int) []byte {
	const zero = 0x80
	width := len(from)
	tables := slices.Repeat([]byte{zero}, len(starts)*width)
	for i, offset := range from {
		if !isRead(offset) {
			continue
		}
		window := slices.IndexFunc(starts, func(start int) bool { return offset < start+size })
		at := offset - starts[window]
		switch {
		case tier.Has(isa.AVX512VBMI):
			step := max(window-1, 0)
			tables[step*width+i] = byte(min(window, 1)*width + at)
			for step++; step < len(starts); step++ {
				tables[step*width+i] = byte(i)
			}
		case tier.Has(isa.NEON):
			tables[window/2*width+i] = byte(window%2*size + at)
		default:
			tables[window*width+i] = byte(at)
		}
	}
	return tables
}

func shuffleTilesGo(dst, src *byte, n *Nest, extents *loopExtents) {
	n.eachTile(dst, src, extents, func(dst, src unsafe.Pointer) {
		for i, offset := range n.shuffle.from {
			switch {
			case isRead(offset):
				bytesAt(dst, i, 1)[0] = bytesAt(src, offset, 1)[0]
			case isConstant(offset):
				bytesAt(dst, i, 1)[0] = n.shuffle.constants[i]
			}
		}
	})
}
