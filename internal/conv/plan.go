package conv

import (
	"context"
	"fmt"
	"strings"
	"unsafe"

	"github.com/tfl-go/tfl/internal/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/internal/view"
)

// MaxLayers is the longest chain that one plan runs.
const MaxLayers = 4

// Buffers is the memory of one run of a plan.
type Buffers struct {
	// Context, unless nil, cuts the run short when it ends: one task can take hours.
	Context context.Context

	In, Out, Residual []byte
	// Weights and Biases stand in for those of a last layer whose Filter has no Data.
	Weights, Biases []byte
	// For DynamicRange: how the input was quantized, as DynamicTerm gives it, and its zero point.
	Terms []ukernel.RowTerm
	Zero  byte
}

// DynamicTerm returns the entry of Buffers.Terms for input that was quantized with d.
func (w *Weights) DynamicTerm(d quant.Dynamic) ukernel.RowTerm {
	_, shift := w.inputFlip(w.format)
	return ukernel.RowTerm{Term: d.Zero + shift, Scale: d.Scale}
}

// A Plan runs a chain of layers, each reading the one before, as independent tasks. Only if its
// weights arrive with the Buffers may it run for several of those at once.
type Plan struct {
	// Tasks is how many there are, and Scratch the bytes that each needs.
	Tasks, Scratch int
	// Held is about the bytes that the plan itself takes, without the packed weights.
	Held int

	last       *stage
	direct     direct // or nil
	out        Placement
	imageBytes int
	// The tasks are rowParts shares of the rows, for each of panelParts shares of the panels.
	rowParts, panelParts int
	units                int // of rows, in an image
}

// NewPlan plans layers for that many workers. Only the last may have a residual or a placement, and
// only the first may be DynamicRange. Each Fits, and has no empty tensor.
func NewPlan(layers []Layer, threads int, reserve Reserver) (*Plan, error) {
	var cost float64
	for i := range layers {
		cost += layers[i].Cost()
	}
	l, pixels := layers[len(layers)-1], 1
	if len(layers) == 1 {
		pixels = l.straighten()
	} else if l.placement().Pixel == l.outPixel() {
		pixels = l.choosePixels(l.Cols.Out, true)
	}
	p := &Plan{out: l.placement()}
	band := max(1, l.blockRows(pixels)/ceilDiv(l.Cols.Out, pixels))
	if len(layers) > 1 || l.Depthwise() {
		band = chainBand(layers)
	} else if padded(l.Rows) || padded(l.Cols) { // rows that two bands share are copied for both
		band = max(band, min(4*(l.Rows.Span()-1), secondCache/4/(l.Cols.In*l.inPixel()*l.Rows.Stride)))
	}
	band = min(band, max(1, (1<<28)/max(p.out.Row, l.Cols.In*l.inPixel()*l.Rows.Stride)))
	var err error
	if p.last, err = newStage(l, pixels, band, plainGrid(p.out.Row, p.out.Pixel), 0, len(layers) > 1, reserve); err != nil {
		return nil, err
	}
	first := p.last
	for i := len(layers) - 2; i >= 0; i-- {
		if first, err = first.feedFrom(layers[i], i > 0, reserve); err != nil {
			return nil, err
		}
	}
	p.imageBytes = first.Rows.In * first.Cols.In * first.inPixel()
	for s := p.last; s != nil; s = s.before {
		p.Scratch = max(p.Scratch, roundUp(s.AfterScratch, view.Alignment))
	}
	for s := p.last; s != nil; s = s.before {
		p.Scratch = s.place(p.Scratch)
		p.Held += s.heldBytes()
	}
	p.share(int(min(cost/TaskCost, 1<<20)), threads)
	if p.Tasks == 1 {
		p.direct = newDirect(p.last)
		p.Held += len(p.direct) * int(unsafe.Sizeof(p.direct[0]))
	}
	return p, nil
}

// chainBand returns how many rows of a chain's output keep all of its frames in cache.
func chainBand(layers []Layer) int {
	perRow, rows := 0, 1
	for i := len(layers) - 1; i >= 0; i-- {
		l := &layers[i]
		rows *= l.Rows.Stride
		perRow += rows * l.Cols.In * l.inPixel()
	}
	return max(2, secondCache/2/perRow)
}

// feedFrom plans l as the stage before s.
func (s *stage) feedFrom(l Layer, fed bool, reserve Reserver) (*stage, error) {
	out, flip := s.frame.grid, s.frame.flip
	if s.relayed = s.frame.widen || flip != 0 && l.After != nil; s.relayed {
		out, flip = s.frame.image, 0
	}
	pixels := 1
	if out.phases == 1 {
		pixels = l.choosePixels(l.Cols.Out, true)
	}
	before, err := newStage(l, pixels, s.frame.rows, out, flip, fed, reserve)
	if err != nil {
		return nil, err
	}
	s.before, before.index = before, s.index+1
	return before, nil
}

// share divides the work into at most that many tasks. Workers split whichever is larger, the
// weights or the input, so that each reads only its own share of it.
func (p *Plan) share(most, threads int) {
	s := p.last
	p.units = ceilDiv(s.Rows.Out, s.rowUnit())
	rows := s.Batch * p.units
	p.rowParts, p.panelParts = 1, 1
	if workers := min(most, threads); workers > 1 {
		const panelRatio = 12
		if s.before == nil && s.pixels == 1 && !s.WholeRows && !s.depthwise && (rows < workers || s.WeightBytes() > panelRatio*s.Batch*p.imageBytes+firstCache) {
			p.panelParts = min(workers, len(s.panels))
		}
		p.rowParts = min(rows, ceilDiv(workers, p.panelParts))
		// Smaller tasks even out workers that run at different speeds, where they cost little.
		const spare = 4
		switch {
		case most < 4*spare*workers:
		case p.panelParts > 1 && s.frame == nil:
			p.panelParts = min(len(s.panels), spare*p.panelParts)
		case p.panelParts == 1 && s.before == nil && s.repack == nil:
			p.rowParts *= min(spare, max(1, rows*s.rowUnit()/(p.rowParts*s.band)))
		}
	}
	p.Tasks = p.rowParts * p.panelParts
}

// Run computes one task.
func (p *Plan) Run(task int, b *Buffers, scratch []byte) {
	if p.direct == nil {
		p.runTask(task, b, scratch)
		return
	}
	s, out := p.last, b.Out[p.out.Start:]
	if p.direct.run(s, b.In, out, b.Residual); s.After != nil {
		s.after(scratch, out, b.Residual, s.Rows.Out, s.panels)
	}
}

func (p *Plan) runTask(task int, b *Buffers, scratch []byte) {
	s, panels := p.last, p.last.panels
	unit, end := 0, s.Batch*p.units
	if p.Tasks > 1 {
		first, last := shareOf(task/p.rowParts, p.panelParts, len(panels))
		panels = panels[first:last]
		unit, end = shareOf(task%p.rowParts, p.rowParts, end)
	}
	if s.repack != nil {
		filter := s.Weights.Filter
		filter.Data, filter.Biases = b.Weights, b.Biases
		data, params, temp := s.weights(scratch)
		s.repack.fill(&filter, panels, data, params, temp)
	}
	image := 0
	if unit >= p.units {
		image = unit / p.units
	}
	for ; unit < end; image++ {
		start := image * p.units
		y, last := (unit-start)*s.rowUnit(), min((end-start)*s.rowUnit(), s.Rows.Out)
		at := p.out.Start + image*p.out.Image + y*p.out.Row
		var residual []byte
		if b.Residual != nil {
			residual = b.Residual[at:]
		}
		s.compute(&pass{ctx: b.Context, terms: b.Terms, zero: b.Zero, image: b.In[image*p.imageBytes:], scratch: scratch}, y, last, b.Out[at:], residual, panels)
		if unit = start + p.units; unit < end && ended(b.Context) {
			return
		}
	}
}

func ended(ctx context.Context) bool { return ctx != nil && ctx.Err() != nil }

// shareOf returns share i of n things, out of that many even ones.
func shareOf(i, shares, n int) (first, end int) {
	return int(int64(n) * int64(i) / int64(shares)), int(int64(n) * int64(i+1) / int64(shares))
}

// MayOverwriteResidual reports whether Out may be Residual.
func (p *Plan) MayOverwriteResidual() bool {
	return p.last.Residual && p.last.Cols.Out%p.last.pixels == 0
}

// String names the micro-kernels.
func (p *Plan) String() string {
	var names []string
	for s := p.last; s != nil; s = s.before {
		name := "gemm"
		if s.depthwise {
			name = "depthwise"
		} else if s.winograd != nil {
			name = "winograd"
		}
		names = append([]string{name}, names...)
	}
	return fmt.Sprintf("%s %v %v", strings.Join(names, "+"), p.last.Weights.InputType, p.last.format.Tier)
}
