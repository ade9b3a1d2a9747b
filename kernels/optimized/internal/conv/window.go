package conv

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A window computes a 3x3 depthwise layer of floats with a micro-kernel of its own. Where the layer comes first, and
// has no more than one pixel of padding, that spares it a frame.
type window struct{ *stage }

// takesWindow reports whether a window can compute the stage. Its twin in Go is slower than a product's.
func (s *stage) takesWindow() bool {
	isPlain := s.isDepthwise() && s.schedule.Pixels == 1 && s.out.phases == 1 && s.Weights.IsConstant()
	hasEvenTaps := s.Rows.Size == 3 && s.Cols.Size == 3 && (s.Cols.Dilation == 1 || s.Cols.Stride == 1)
	return isPlain && hasEvenTaps && s.Kernel.Tier != isa.Go && s.Kernel.TakesWindow(s.Weights.Channels(), s.Cols.Stride, &s.finish)
}

// padsItself reports whether a window's outermost taps are the only ones that lie outside its input.
func padsItself(w operator.Window) bool {
	return !padded(w) || w.Dilation == 1 && w.Pad <= 1 && reach(w, w.Out)-w.Pad <= w.In+1
}

func newWindow(s *stage, isFed bool) *window {
	s.chooseInput(isFed)
	if !isFed && padsItself(s.Rows) && padsItself(s.Cols) && s.source == copied {
		s.source, s.in, s.frame = inPlace, s.frame.image, nil
	}
	return &window{s}
}

func (w *window) rowUnit() int        { return 1 }
func (w *window) heldBytes() int      { return 0 }
func (w *window) place(func(int) int) {}

func (w *window) computeBand(down *pass, y, rows int, to target, panels []gemm.Panel) {
	input, middle := down.image, (y*w.Rows.Stride-w.Rows.Pad+w.Rows.Dilation)*w.in.row
	if w.source != inPlace {
		input, middle = w.input(down, y, rows), w.Rows.Dilation*w.in.row
	}
	args := ukernel.Window{
		Finish: &w.finish, Stride: w.Cols.Stride, InPixel: w.Cols.Dilation * w.in.pixel, InTap: w.Rows.Dilation * w.in.row,
		InLine: w.Rows.Stride * w.in.row, OutPixel: w.Cols.Dilation * w.out.pixel, OutLine: w.out.row,
	}
	for first, most := 0, max(w.schedule.Block/w.Cols.Out, 1); first < rows && !ended(down.ctx); first += most {
		args.Lines = min(most, rows-first)
		args.Padded = w.paddedSides(y+first, args.Lines)
		for i := range panels {
			panel := &panels[i]
			args.In, args.Cols = input[4*panel.Col:], panel.Cols
			args.B, args.Params = w.operands.Data[panel.Data:], w.operands.Params[panel.Params:]
			// The columns that leave one remainder by the dilation are a line without it.
			for x := range min(w.Cols.Dilation, w.Cols.Out) {
				args.Width = sizes.CeilDiv(w.Cols.Out-x, w.Cols.Dilation)
				args.Middle = middle + first*args.InLine + w.in.at(x-w.Cols.Pad+w.Cols.Dilation)
				args.Out = to.results[first*w.out.row+w.out.at(x)+4*panel.Col:]
				w.Kernel.DepthwiseWindow(&args)
			}
		}
	}
}

// paddedSides returns those at which so many rows from y read outside the image, unless a frame has the padding.
func (w *window) paddedSides(y, rows int) (sides ukernel.Sides) {
	if w.source != inPlace {
		return 0
	}
	along := func(axis operator.Window, first, count int, before, after ukernel.Sides) {
		if first*axis.Stride < axis.Pad {
			sides |= before
		}
		if reach(axis, first+count)-axis.Pad > axis.In {
			sides |= after
		}
	}
	along(w.Rows, y, rows, ukernel.Top, ukernel.Bottom)
	along(w.Cols, 0, w.Cols.Out, ukernel.Left, ukernel.Right)
	return sides
}
