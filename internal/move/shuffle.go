package move

import (
	"slices"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/ukernel"
)

// shuffled makes each vector of the destination from the runs that land in it: those of some steps
// along one axis, and of all the axes within that one.
func (t tiler) shuffled(b box) (tiling, bool) {
	width, masked := ukernel.ShuffleWidth(t.tier)
	outermost := len(b.Axes) - 1
	for outermost > 0 && b.span(outermost) < width {
		outermost--
	}
	if masked {
		return t.shuffledMasked(b, outermost, width)
	}
	return t.withinSource(b, outermost+1, func(part box) []sweep { return t.wholeVectors(part, outermost, width) })
}

// shuffledMasked takes the most steps, along the outermost axis, whose sources lie near enough together.
func (t tiler) shuffledMasked(b box, outermost, width int) (tiling, bool) {
	for axis := outermost; axis < len(b.Axes); axis++ {
		a := b.Axes[axis]
		for steps := min((width-b.span(axis+1))/a.Dst+1, a.Extent); steps > 1; steps = (steps + 1) / 2 {
			part := box{Piece: b.stepped(axis, 0, steps, 1), run: b.run}
			lead := b.Dst % width // untouched bytes that align the stores, where there is room for them
			if lead+part.span(axis) > width {
				lead = 0
			}
			if tile, ok := ukernel.ShuffleTile(t.tier, part.sources(axis, -lead, width)); ok {
				count := a.Extent / steps
				body := b.shuffleSweep(tile, axis, count, steps)
				body.Dst -= lead
				return tiling{[]sweep{body}, b.from(axis, count*steps)}, true
			}
		}
	}
	return tiling{}, false
}

// wholeVectors covers a destination that has no gaps from axis inwards, or returns nil. Each vector runs
// on into the steps of the next, and the last ends with the axis.
func (t tiler) wholeVectors(b box, axis, width int) []sweep {
	a, length := b.Axes[axis], b.span(axis)
	if length < width || length != b.run*volume(b.Axes[axis:]) || b.span(axis+1) != a.Dst {
		return nil
	}
	tile, ok := ukernel.ShuffleTile(t.tier, b.sources(axis, 0, width))
	if !ok {
		return nil
	}
	steps := width / a.Dst
	body := b.shuffleSweep(tile, axis, (length-width)/(steps*a.Dst)+1, steps)
	if (length-width)%(steps*a.Dst) == 0 {
		return []sweep{body}
	}
	if tile, ok = ukernel.ShuffleTile(t.tier, b.sources(axis, length-width, width)); !ok {
		return nil
	}
	last := b.shuffleSweep(tile, axis, 1, 1)
	last.Dst += length - width
	return []sweep{body, last}
}

// shuffleSweep repeats a tile that takes in steps indices of an axis, and all the axes within it.
func (b box) shuffleSweep(tile ukernel.Tile, axis, count, steps int) sweep {
	p := b.stepped(axis, 0, count, steps)
	p.Axes = p.Axes[:axis+1]
	return sweep{p, tile}
}

// span returns the bytes of the destination from the first to the last that this axis and those within it write.
func (b box) span(axis int) int {
	span := b.run
	for _, a := range b.Axes[axis:] {
		span += (a.Extent - 1) * a.Dst
	}
	return span
}

// sources returns where each of width bytes of the destination, from first on, comes from as this axis
// and those within it run.
func (b box) sources(axis, first, width int) []int {
	from := make([]int, width)
	for i := range from {
		offset, left := 0, first+i
		for _, a := range b.Axes[axis:] {
			index := min(left/a.Dst, a.Extent-1)
			offset, left = offset+index*a.Src, left-index*a.Dst
		}
		switch copied := b.run - len(b.tail); {
		case first+i < 0 || left >= b.run:
			from[i] = ukernel.Untouched
		case left >= copied:
			from[i] = ukernel.Constant(b.tail[left-copied])
		default:
			from[i] = offset + left
		}
	}
	return from
}

// tileWithFill covers b and fill together, if that pads each of its short runs, as with a fourth channel. Without
// masks, neither could be written a vector at a time. It returns nil otherwise.
func tileWithFill(tier isa.Tier, b, fill box) []sweep {
	width, masked := ukernel.ShuffleWidth(tier)
	samePlaces := func(x, y Axis) bool { return x.Extent == y.Extent && x.Dst == y.Dst }
	follows := fill.Out == b.Out && fill.Dst == b.Dst+b.run && slices.EqualFunc(b.Axes, fill.Axes, samePlaces)
	if masked || b.Fill != nil || fill.Fill == nil || !follows || b.run+fill.run > width/2 || b.Len() <= fewRuns {
		return nil
	}
	both := box{b.Piece, b.run + fill.run, fill.Fill[:fill.run]}
	joint, ok := newTiler(tier, b).shuffled(both)
	if !ok {
		return nil
	}
	if joint.rest.bytes() == 0 {
		return joint.sweeps
	}
	b.Piece = joint.rest.Piece
	fill.Dst, fill.Axes = b.Dst+b.run, slices.Clone(b.Axes)
	for i := range fill.Axes {
		fill.Axes[i].Src = 0
	}
	return tile(tile(joint.sweeps, tier, b), tier, fill)
}
