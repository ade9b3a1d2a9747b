// Package move describes every rearranging operator as a few strided copies and fills, and runs such
// descriptions at the speed of a plain copy. It knows the size of an element, never its type.
//
// Lower makes the description of a node, Compose joins two of them, and NewPlan picks the loops that
// carry one out.
package move

import (
	"cmp"
	"slices"
)

// A Move writes every element of its outputs exactly once. Its pieces may run in any order.
type Move []Piece

// A Piece copies a box of elements: for every index i within the extents of Axes,
//
//	output Out [Dst + sum(i[k]*Axes[k].Dst)] = input In [Src + sum(i[k]*Axes[k].Src)]
//
// With no axes it copies one element. Offsets and strides count elements.
type Piece struct {
	In, Out  int // positions in the node's lists of inputs and outputs
	Src, Dst int
	Axes     []Axis
	// Fill, unless nil, is the one element to write everywhere. In, Src and the source strides are then 0.
	Fill []byte
}

// An Axis is one dimension of a piece. In a Move, every extent is at least 2 and the destination
// strides are positive and descend. A source stride of 0 broadcasts, and a negative one reverses.
type Axis struct{ Extent, Src, Dst int }

// Len returns the number of elements that p writes.
func (p Piece) Len() int { return volume(p.Axes) }

func volume(axes []Axis) int {
	n := 1
	for _, a := range axes {
		n *= a.Extent
	}
	return n
}

// IsRun reports whether p copies elements that are adjacent on both sides.
func (p Piece) IsRun() bool {
	return p.Fill == nil && (len(p.Axes) == 0 || len(p.Axes) == 1 && p.Axes[0].Src == 1 && p.Axes[0].Dst == 1)
}

// Len returns the number of elements that m writes.
func (m Move) Len() (n int) {
	for _, p := range m {
		n += p.Len()
	}
	return n
}

// IsOneRun reports whether m is a single plain copy.
func (m Move) IsOneRun() bool { return len(m) == 1 && m[0].IsRun() }

// Inputs returns the inputs that m reads, ascending.
func (m Move) Inputs() []int {
	var inputs []int
	for _, p := range m {
		if p.Fill == nil {
			inputs = append(inputs, p.In)
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// add appends p in its simplest form, unless it is empty.
func (m Move) add(p Piece) Move {
	if p.Len() == 0 {
		return m
	}
	return append(m, p.simplified())
}

// simplified returns p with its axes in destination order, and as few of them as can be.
func (p Piece) simplified() Piece {
	axes := make([]Axis, 0, len(p.Axes))
	if p.Fill != nil {
		p.In, p.Src = 0, 0
	}
	for _, a := range p.Axes {
		if p.Fill != nil {
			a.Src = 0
		}
		if a.Dst < 0 {
			a = p.flip(a)
		}
		if a.Extent != 1 {
			axes = append(axes, a)
		}
	}
	slices.SortFunc(axes, func(a, b Axis) int { return cmp.Compare(b.Dst, a.Dst) })
	p.Axes = merged(axes)
	return p
}

// flip moves p's origin to the far end of a, and returns the axis that leads back from there.
func (p *Piece) flip(a Axis) Axis {
	p.Src += (a.Extent - 1) * a.Src
	p.Dst += (a.Extent - 1) * a.Dst
	return Axis{a.Extent, -a.Src, -a.Dst}
}

// merged joins, in place, each axis to the next where the two step as one on both sides.
func merged(axes []Axis) []Axis {
	kept := axes[:0]
	for _, a := range axes {
		if last := len(kept) - 1; last >= 0 && kept[last].Src == a.Src*a.Extent && kept[last].Dst == a.Dst*a.Extent {
			kept[last] = Axis{kept[last].Extent * a.Extent, a.Src, a.Dst}
		} else {
			kept = append(kept, a)
		}
	}
	return kept
}
