package conv

import (
	"math/rand/v2"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A sharing divides a plan into tasks: shares of the rows by shares of the panels. Each worker starts
// with a run of successive tasks.
type sharing struct {
	rowParts, panelParts int
	byPanels             bool // successive tasks share their panels, and not their rows
	units                int  // of rows, in an image
	bookmarkAt           int  // in a worker's scratch
}

// share divides the work into at most that many tasks. Workers split the rows, so that a core reads
// what it wrote in the layer before, unless the weights are so large that each should read only a part.
func (p *Plan) share(most, threads int) {
	const heavyWeights = 12 // times the input
	s, workers := p.last, min(most, threads)
	p.units = sizes.CeilDiv(s.Rows.Out, s.method.rowUnit())
	p.rowParts, p.panelParts = 1, 1
	if workers > 1 {
		rows := s.Batch * p.units
		canSplitPanels := s.before == nil && s.schedule.Pixels == 1 && !s.WholeRows && !s.isDepthwise()
		p.byPanels = canSplitPanels && (rows < workers || s.weightBytes() > heavyWeights*s.Batch*p.imageBytes)
		if p.byPanels {
			p.panelParts = min(workers, len(s.Panels))
		}
		p.rowParts = min(rows, sizes.CeilDiv(workers, p.panelParts))
		p.refine(min(most/workers/2, 8), rows)
	}
	p.Tasks = p.rowParts * p.panelParts
}

// refine cuts each share of the rows into at most that many, where it costs little. Cores seldom run
// at one speed, and the faster can then take over the end of the other's share.
func (p *Plan) refine(pieces, rows int) {
	const leastRows = 144 // of the product, to repay reading the weights
	s := p.last
	least := sizes.CeilDiv(leastRows, s.perLine)
	if w, isWinograd := s.method.(*winograd); isWinograd {
		least = w.tileRows
	} else if s.source == copied {
		least = max(least, s.Rows.Span()-1)
	}
	if s.Weights.IsConstant() && !p.byPanels {
		p.rowParts *= max(1, min(pieces, rows/p.rowParts/least))
	}
}

// A bookmark says where a worker's last task ended, and what it left in the frames.
type bookmark struct {
	runID uint64
	unit  int
	held  [MaxLayers]rowRange
}

// NewRunID returns a number for Buffers.RunID. Other steps leave anything in the scratch, so a count would
// not do: their leftovers could pass for a bookmark.
func NewRunID() uint64 { return rand.Uint64() }

func (p *Plan) runTask(task int, b *Buffers, scratch []byte) {
	s, panels := p.last, p.last.Panels
	unit, end := 0, s.Batch*p.units
	if p.Tasks > 1 {
		rowPart, panelPart := task/p.panelParts, task%p.panelParts
		if p.byPanels {
			rowPart, panelPart = task%p.rowParts, task/p.rowParts
		}
		first, last := shareOf(panelPart, p.panelParts, len(panels))
		panels = panels[first:last]
		unit, end = shareOf(rowPart, p.rowParts, end)
	}
	down := pass{ctx: b.Context, terms: b.Terms, zero: b.Zero, unquantizable: b.Unquantizable, scratch: scratch}
	if !s.Weights.IsConstant() {
		down.operands = s.PackInto(scratch[s.method.(*product).weightsAt:], b.Weights, b.Biases, panels)
	}
	if s.TakesBiases {
		down.operands = gemm.Operands{Data: s.operands.Data, Params: b.Biases}
	}
	mark := &view.As[bookmark](scratch[p.bookmarkAt:])[0]
	for image := unit / p.units; unit < end; image++ {
		start := image * p.units
		y, last := (unit-start)*s.method.rowUnit(), min((end-start)*s.method.rowUnit(), s.Rows.Out)
		at := p.out.Start + image*p.out.Image + y*p.out.Row
		down.image, down.held = b.In[image*p.imageBytes:], [MaxLayers]rowRange{}
		if y > 0 && b.RunID != 0 && mark.runID == b.RunID && mark.unit == unit {
			down.held = mark.held
		}
		s.compute(&down, y, last, target{b.Out, b.Residual}.from(at), panels)
		unit = min(start+p.units, end)
		*mark = bookmark{b.RunID, unit, down.held}
		if unit < end && ended(b.Context) {
			return
		}
	}
}

// shareOf returns share i of n things, out of that many even ones.
func shareOf(i, shares, n int) (first, end int) {
	return int(int64(n) * int64(i) / int64(shares)), int(int64(n) * int64(i+1) / int64(shares))
}
