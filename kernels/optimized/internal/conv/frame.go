package conv

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
)

// A grid places pixels in memory. With several phases, each row holds its columns sorted by their
// remainder, so that the inputs of a strided window's neighbours lie side by side.
type grid struct {
	row, pixel    int // bytes
	phases, phase int // how many, and the bytes in each
	origin        int // the place of column 0 among the row's columns
}

func plainGrid(row, pixel int) grid { return grid{row: row, pixel: pixel, phases: 1} }

// at returns the offset of column x in a row.
func (g *grid) at(x int) int {
	x += g.origin
	if g.phases == 1 { // a division takes as long as copying a small frame
		return x * g.pixel
	}
	return x%g.phases*g.phase + x/g.phases*g.pixel
}

// A stretch is the columns of the image that lie side by side in a row of a grid.
type stretch struct{ first, count int }

// stretches returns those of an image that is so wide, in the order of memory.
func (g *grid) stretches(width int) []stretch {
	var list []stretch
	for phase := range g.phases {
		first := max(phase-g.origin, ((phase-g.origin)%g.phases+g.phases)%g.phases)
		if first < width {
			list = append(list, stretch{first, sizes.CeilDiv(width-first, g.phases)})
		}
	}
	return list
}

// A frame holds a band of a layer's input rows with their padding, in the form that its format reads.
type frame struct {
	grid
	tier      isa.Tier
	image     grid // of the rows that it is filled from
	inside    []stretch
	flip      byte
	widen     bool
	hasMargin bool
	rows      int
}

// overread is the room after a frame, since micro-kernels read whole vectors and words.
const overread = 2 * view.Alignment

func newFrame(tier isa.Tier, cols operator.Window, image grid, phases int, flip byte, widen bool) *frame {
	f := &frame{tier: tier, image: image, flip: flip, widen: widen, hasMargin: padded(cols)}
	pixel := image.pixel
	if widen {
		pixel *= 2
	}
	width := max(reach(cols, cols.Out), cols.Pad+cols.In)
	f.grid = grid{pixel: pixel, phases: phases, phase: sizes.CeilDiv(width, phases) * pixel, origin: cols.Pad}
	if f.row = phases * f.phase; f.hasMargin && f.row > 4*view.Alignment {
		f.row = view.Padded(f.row)
	}
	f.inside = f.stretches(cols.In)
	return f
}

func (f *frame) bytes() int { return view.Padded((f.rows+1)*f.row + overread) }

// pattern returns padding that stands for the stored value zero, repeated to fill 32 bits.
func (f *frame) pattern(zero byte) uint32 {
	if f.widen {
		return uint32(zero^f.flip) * 0x00010001
	}
	return uint32(zero^f.flip) * 0x01010101
}

// padRows fills whole rows with padding.
func (f *frame) padRows(memory []byte, first, end int, zero byte) {
	if first < end {
		ukernel.FillRuns(f.tier, memory[first*f.row:], ukernel.Runs{Count: 1, Size: (end - first) * f.row}, f.pattern(zero))
	}
}

// padMargins fills what lies beside the image in every row. Nothing else writes there.
func (f *frame) padMargins(memory []byte, zero byte) {
	const quickerWhole = 4 << 10
	if f.rows*f.row <= quickerWhole || len(f.inside) == 0 {
		f.padRows(memory, 0, f.rows, zero)
		return
	}
	lead := f.at(f.inside[0].first)
	ukernel.FillRuns(f.tier, memory, ukernel.Runs{Count: 1, Size: lead}, f.pattern(zero))
	for i, s := range f.inside {
		start, end := f.at(s.first)+s.count*f.pixel, f.row+lead
		if i+1 < len(f.inside) {
			end = f.at(f.inside[i+1].first)
		}
		ukernel.FillRuns(f.tier, memory[start:], ukernel.Runs{Count: f.rows, Size: end - start, DstStride: f.row}, f.pattern(zero))
	}
}

// copyIn fills the first rows of memory from those of image.
func (f *frame) copyIn(memory, image []byte, rows int) {
	for _, s := range f.inside {
		c, count := f.copyOf(s, rows)
		for y := range count {
			c.run(memory[y*f.row:], image[y*f.image.row:])
		}
	}
}

// A frameCopy is one call that fills a part of a frame.
type frameCopy struct {
	ukernel.Runs
	to, from int
	tier     isa.Tier
	flip     byte
	widen    bool
}

// copyOf returns the call for a stretch of some rows, and for how many rows in turn it must be made.
func (f *frame) copyOf(s stretch, rows int) (c frameCopy, count int) {
	c = frameCopy{to: f.at(s.first), from: s.first * f.image.pixel, tier: f.tier, flip: f.flip, widen: f.widen}
	switch size := s.count * f.image.pixel; {
	case f.phases > 1:
		c.Runs = ukernel.Runs{Count: s.count, Size: f.image.pixel, DstStride: f.pixel, SrcStride: f.phases * f.image.pixel}
		return c, rows
	case size == f.image.row && s.count*f.pixel == f.row:
		c.Runs = ukernel.Runs{Count: 1, Size: rows * size}
	default:
		c.Runs = ukernel.Runs{Count: rows, Size: size, DstStride: f.row, SrcStride: f.image.row}
	}
	return c, 1
}

func (c *frameCopy) run(memory, image []byte) {
	if c.widen {
		ukernel.WidenRuns(c.tier, memory[c.to:], image[c.from:], c.Runs, c.flip)
	} else {
		ukernel.FlipRuns(c.tier, memory[c.to:], image[c.from:], c.Runs, c.flip)
	}
}
