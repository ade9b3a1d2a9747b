package conv

import (
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// spreadFloats transforms a row of tiles whose first output is at y and x: down the columns of the image,
// which tiles share, then across.
func (w *winograd) spreadFloats(inputs, image, scratch []byte, y, x, tiles int) {
	s, tier, lines := w.stage, w.stage.Kernel.Tier, scratch[w.linesAt:]
	top, left, width := y-s.Rows.Pad, x-s.Cols.Pad, tiles*w.size+2
	// The image fills these bytes of each line, and padding the rest.
	start := min(max(-left, 0), width) * s.in.pixel
	end := max(min(s.Cols.In-left, width)*s.in.pixel, start)
	if start < end {
		down := ukernel.Lines{Count: 1, Size: roundUp(end-start, 4*s.Kernel.Lanes), DstPoint: w.inLine, SrcPoint: s.in.row}
		at, rows := top*s.in.row+left*s.in.pixel+start, image
		if top < 0 || top+w.side > s.Rows.In || at+(w.side-1)*s.in.row+down.Size > len(image) {
			rows, down.SrcPoint = scratch[w.spareAt:][:w.side*w.inLine], w.inLine
			clear(rows)
			for i := max(-top, 0); i < min(w.side, s.Rows.In-top); i++ {
				copy(rows[i*w.inLine:], image[at+i*s.in.row:][:end-start])
			}
			at = 0
		}
		w.floats.Spread(tier, lines[start:], rows[at:], down)
	}
	ukernel.FillRuns(tier, lines, ukernel.Runs{Count: w.side, Size: start, DstStride: w.inLine}, 0)
	ukernel.FillRuns(tier, lines[end:], ukernel.Runs{Count: w.side, Size: width*s.in.pixel - end, DstStride: w.inLine}, 0)
	for line := range w.side {
		w.floats.Spread(tier, inputs[line*w.side*w.inPoint:], lines[line*w.inLine:], w.acrossInputs(tiles))
	}
}

// finishFloats transforms a row of tiles back, across and then down, and has last write that many
// rows of a panel's results from offset at.
func (w *winograd) finishFloats(last *ukernel.Product, products []byte, to target, scratch []byte, at, rows int, p *gemm.Panel) {
	s, tiles := w.stage, sizes.CeilDiv(last.Rows.Len(), w.size)
	last.A = scratch[w.linesAt:]
	for line := range w.side {
		w.floats.Collect(s.Kernel.Tier, last.A[line*w.outLine:], products[line*w.side*w.outPoint:], w.acrossProducts(tiles, p))
	}
	isOnlyClamped := !s.Residual && s.Slopes == nil && s.First == Unbounded()
	if isOnlyClamped && rows == 4 && 4*p.Cols == p.Stride { // whole tiles of whole vectors have a shorter way
		down := ukernel.Lines{
			Count: last.Rows.Len(), Size: p.Stride, DstStep: s.out.pixel, SrcStep: w.outTile, DstPoint: s.out.row, SrcPoint: w.outLine,
		}
		w.floats.Conclude(s.Kernel.Tier, to.results[at:], last.A, down, last.Params, s.Last.Min, s.Last.Max)
		return
	}
	for y, b := range w.outputRows[:rows] {
		last.Taps, last.B = b.Taps, b.Weights
		s.aim(last, to, at+y*s.out.row)
		s.Kernel.Depthwise(last)
	}
}
