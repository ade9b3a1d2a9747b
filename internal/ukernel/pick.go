package ukernel

import "github.com/tfl-go/tfl/internal/base/isa"

// AllBelow reports whether every index is at least 0, and less than size.
func AllBelow(tier isa.Tier, indices []int32, size int) bool {
	if len(indices) == 0 {
		return true
	}
	largest := largestUnsigned(tier, indices)
	return largest >= 0 && int(largest) < size
}

// SumPicked sets dst to scale times the sum of the rows that indices name, in a table of so many rows as long as dst.
func SumPicked(tier isa.Tier, dst, table []float32, rows int, indices []int32, scale float32) {
	_ = table[: rows*len(dst) : len(table)]
	if !AllBelow(tier, indices, rows) {
		panic("ukernel: an index names no row")
	}
	sumPicked(tier, dst, table, indices, scale)
}

func largestUnsignedGo(values []int32) int32 {
	var largest uint32
	for _, x := range values {
		largest = max(largest, uint32(x))
	}
	return int32(largest)
}

func sumPickedGo(dst, table []float32, indices []int32, scale float32) {
	clear(dst)
	for _, index := range indices {
		for j, x := range table[int(index)*len(dst):][:len(dst)] {
			dst[j] += x
		}
	}
	for j := range dst {
		dst[j] *= scale
	}
}
