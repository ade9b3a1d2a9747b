package conv

import (
	"context"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A pass is one worker's way down one image.
type pass struct {
	ctx            context.Context
	terms          []ukernel.RowTerm
	zero           byte
	image, scratch []byte
	unquantizable  []float32     // as in Buffers
	operands       gemm.Operands // for weights or biases that arrive with the run
	// held gives the input rows that each stage's frame holds; none at first.
	held [MaxLayers]rowRange
}

// A rowRange is the rows from top up to end, in a frame whose memory starts at row origin.
type rowRange struct{ top, end, origin int }

// compute writes output rows first to end, from the start of to, in bands of nearly equal heights.
func (s *stage) compute(p *pass, first, end int, to target, panels []gemm.Panel) {
	for y := first; y < end; {
		rows := end - y
		if rows > s.schedule.Band {
			rows = roundUp(sizes.CeilDiv(rows, sizes.CeilDiv(rows, s.schedule.Band)), s.method.rowUnit())
		}
		band := to.from((y - first) * s.out.row)
		// The calls are direct, since p would escape through the interface.
		switch m := s.method.(type) {
		case *product:
			m.computeBand(p, y, rows, band, panels)
		case *wide:
			m.computeBand(p, y, rows, band, panels)
		case *window:
			m.computeBand(p, y, rows, band, panels)
		case *winograd:
			m.computeBand(p, y, rows, band, panels)
		}
		if p.unquantizable != nil {
			s.markUnquantizable(p.unquantizable, y, rows, band.results, panels)
		}
		if s.After != nil {
			s.after(p.scratch, band, rows, panels)
		}
		y += rows
		if y < end && ended(p.ctx) {
			return
		}
	}
}

// after calls After on the results of some rows and panels, in stretches as long as can be.
func (s *stage) after(scratch []byte, to target, rows int, panels []gemm.Panel) {
	apply := func(at, size int) {
		var added []byte
		if to.residual != nil {
			added = to.residual[at:][:size]
		}
		for _, f := range s.After {
			f.Finish(to.results[at:][:size], added, scratch[:s.AfterScratch])
		}
	}
	start, size := 0, s.outPixel()
	if len(panels) < len(s.Panels) {
		last := panels[len(panels)-1]
		element := s.Weights.OutputType.Size()
		start, size = panels[0].Col*element, (last.Col+last.Cols-panels[0].Col)*element
	}
	if size == s.out.pixel && s.out.phases == 1 && s.Cols.Out*size == s.out.row {
		apply(0, rows*s.out.row)
		return
	}
	for y := range rows {
		for _, r := range s.results {
			at := y*s.out.row + s.out.at(r.first)
			if size == s.out.pixel {
				apply(at, r.count*size)
				continue
			}
			for x := range r.count {
				apply(at+x*s.out.pixel+start, size)
			}
		}
	}
}

// input returns the input of that many output rows from y, starting at their first tap's row.
func (s *stage) input(p *pass, y, rows int) []byte {
	top := y*s.Rows.Stride - s.Rows.Pad
	if s.source == inPlace {
		return p.image[top*s.in.row:]
	}
	f, memory, held := s.frame, p.scratch[s.frameAt:], &p.held[s.index]
	zero := byte(s.Weights.InputZero) + p.zero
	first, end := top, top+reach(s.Rows, rows)
	switch {
	case held.top == held.end:
		held.origin = top
		if f.hasMargin {
			f.padMargins(memory, zero)
		}
	case s.before != nil && held.end > top: // what was computed for the last band is kept
		first = min(held.end, end)
		if end-held.origin > f.rows { // and moves up once there is no room below it
			copy(memory, memory[(top-held.origin)*f.row:(first-held.origin)*f.row])
			held.origin = top
		}
	default:
		held.origin = top
	}
	held.top, held.end = top, end
	memory = memory[(top-held.origin)*f.row:]

	lo := min(max(first, 0), end)
	hi := max(min(end, s.Rows.In), lo)
	f.padRows(memory, first-top, lo-top, zero)
	f.padRows(memory, hi-top, end-top, zero)
	switch inside := memory[(lo-top)*f.row:]; {
	case lo == hi:
	case s.source == copied:
		f.copyIn(inside, p.image[lo*f.image.row:], hi-lo)
	case s.source == viaBuffer:
		s.before.compute(p, lo, hi, target{results: p.scratch[s.bufferAt:]}, s.before.Panels)
		f.copyIn(inside, p.scratch[s.bufferAt:], hi-lo)
	default:
		s.before.compute(p, lo, hi, target{results: inside}, s.before.Panels)
	}
	return memory
}
