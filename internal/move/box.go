package move

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel"
)

// A box is a piece measured in bytes, whose innermost step is a run of adjacent ones.
type box struct {
	Piece
	run int
	// tail is constants that end each run, and count in its length. Only a shuffle can write them.
	tail []byte
}

// maxPattern is the most bytes of a fill that are kept ready, as the source that it is copied from.
const maxPattern = 2048

// boxOf measures p in bytes. A fill becomes a copy from Fill, which then repeats its element.
func boxOf(p Piece, size int) box {
	b := box{Piece: p, run: size}
	b.Src, b.Dst, b.Axes = p.Src*size, p.Dst*size, make([]Axis, 0, len(p.Axes))
	for _, a := range p.Axes {
		if a.Dst == 1 && (a.Src == 1 || p.Fill != nil) {
			b.run *= a.Extent
		} else {
			b.Axes = append(b.Axes, Axis{a.Extent, a.Src * size, a.Dst * size})
		}
	}
	if p.Fill != nil {
		b.Fill = slices.Repeat(p.Fill, min(b.run, maxPattern)/size)
	}
	return b
}

func (b box) bytes() int { return b.run * b.Len() }

// reach returns the source offsets that p touches, if each of its steps touches those of step.
func (p Piece) reach(step ukernel.Reach) ukernel.Reach {
	r := ukernel.Reach{Lo: p.Src + step.Lo, Hi: p.Src + step.Hi}
	for _, a := range p.Axes {
		r = r.Repeated(a.Extent, a.Src)
	}
	return r
}

// stepped returns the part of p that takes count indices of one axis, step apart, from first on.
func (p Piece) stepped(axis, first, count, step int) Piece {
	a := p.Axes[axis]
	p.Src, p.Dst, p.Axes = p.Src+first*a.Src, p.Dst+first*a.Dst, slices.Clone(p.Axes)
	p.Axes[axis] = Axis{count, a.Src * step, a.Dst * step}
	return p
}

// from returns what is left of b along an axis, from index first on. It may be empty.
func (b box) from(axis, first int) box {
	b.Piece = b.stepped(axis, first, b.Axes[axis].Extent-first, 1)
	if b.Axes[axis].Extent == 1 {
		b.Axes = slices.Delete(b.Axes, axis, axis+1)
	}
	return b
}

// chunked cuts b's runs into those of a shorter length, and what is left of each.
func (b box) chunked(length int) (chunks, rest box) {
	step := Axis{b.run / length, length, length}
	if b.Fill != nil {
		step.Src = 0
	}
	chunks, rest = b, b
	chunks.run, chunks.Axes = length, append(slices.Clone(b.Axes), step)
	rest.run, rest.Src, rest.Dst = b.run%length, b.Src+step.Extent*step.Src, b.Dst+step.Extent*step.Dst
	return chunks, rest
}
