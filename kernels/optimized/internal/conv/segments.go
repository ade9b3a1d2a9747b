package conv

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// segments are the pieces of an image of one long row. Bands cannot cut that, so it would be neither in cache
// nor on several cores. Each piece is a plan of one image, and those in the middle are all the same one.
type segments struct {
	list  []segment
	plans []*Plan
	batch int
}

// A segment starts at these bytes of an image's input and results.
type segment struct {
	plan    *Plan
	in, out int
}

// segmentWidth returns how many outputs of a chain each segment has, or 0 if its row is not to be cut.
func segmentWidth(layers []Layer) int {
	const segmentBytes = secondCache / 4
	const unit = 48        // which the tiles and the usual counts of pixels divide
	const leastPerHalo = 4 // neighbours both read, and in a chain compute, what lies between them
	last := &layers[len(layers)-1]
	if last.WholeRows || len(layers) == 1 && last.Pointwise() { // the second is straightened instead
		return 0
	}
	perOutput, inputs, halo := float64(last.outPixel()), 1.0, 0.0
	for i := len(layers) - 1; i >= 0; i-- {
		l := &layers[i]
		if l.Rows.In != 1 || l.Rows.Out != 1 {
			return 0
		}
		inputs *= float64(l.Cols.Stride)
		perOutput += inputs * float64(l.inPixel())
		halo += float64(l.Cols.Span()-1) / inputs
	}
	width := max(segmentBytes/perOutput, leastPerHalo*halo, float64(last.blockRows(1)))
	if 2*width > float64(last.Cols.Out) {
		return 0
	}
	return roundUp(int(width), unit)
}

// segment returns the layer for some outputs of one image, which reads only the inputs that those need.
func (l *Layer) segment(first, end int) Layer {
	part, out := *l, l.placement()
	start, stop := l.inputsOf(first, end)
	part.Batch, part.isSegment = 1, true
	part.Cols.In, part.Cols.Out = stop-start, end-first
	part.Cols.Pad = start - (first*l.Cols.Stride - l.Cols.Pad)
	if l.Out != nil {
		row := part.Cols.Out * out.Pixel
		part.Out = &Placement{Image: row, Row: row, Pixel: out.Pixel}
	}
	return part
}

// inputsOf returns at least one column, even for outputs that read only padding.
func (l *Layer) inputsOf(first, end int) (start, stop int) {
	tap := first*l.Cols.Stride - l.Cols.Pad
	start = min(max(tap, 0), l.Cols.In-1)
	return start, min(max(tap+reach(l.Cols, end-first), start+1), l.Cols.In)
}

func newSegmentedPlan(layers []Layer, width, threads int, reserve gemm.Reserver) (*Plan, error) {
	const tasksPerWorker = 8
	last := &layers[len(layers)-1]
	p := &Plan{segments: &segments{batch: last.Batch}, out: last.placement(), imageBytes: layers[0].Cols.In * layers[0].inPixel()}
	known := map[[MaxLayers]operator.Window]*Plan{}
	for first := 0; first < last.Cols.Out; first += width {
		var parts [MaxLayers]Layer
		var windows [MaxLayers]operator.Window
		start, stop := first, min(first+width, last.Cols.Out)
		for i := len(layers) - 1; i >= 0; i-- {
			parts[i] = layers[i].segment(start, stop)
			windows[i] = parts[i].Cols
			start, stop = layers[i].inputsOf(start, stop)
		}
		if known[windows] == nil {
			plan, err := p.addSegmentPlan(parts[:len(layers)], reserve)
			if err != nil {
				p.Close()
				return nil, err
			}
			known[windows] = plan
		}
		p.segments.list = append(p.segments.list, segment{known[windows], start * layers[0].inPixel(), first * p.out.Pixel})
	}
	p.last = p.segments.plans[0].last
	p.Held += len(p.segments.list) * int(unsafe.Sizeof(segment{}))
	p.Tasks = 1
	if threads > 1 {
		p.Tasks = min(last.Batch*sizes.CeilDiv(last.Cols.Out, width), tasksPerWorker*threads)
	}
	return p, nil
}

func (p *Plan) addSegmentPlan(layers []Layer, reserve gemm.Reserver) (*Plan, error) {
	part := new(Plan)
	err := part.addStages(layers, reserve)
	p.packed = append(p.packed, part.packed...)
	if err != nil {
		return nil, err
	}
	part.last.fetchResults()
	part.placeScratch()
	part.share(1, 1)
	p.segments.plans = append(p.segments.plans, part)
	p.Scratch, p.Held = max(p.Scratch, part.Scratch), p.Held+part.Held
	return part, nil
}

func (p *Plan) runSegments(task int, b *Buffers, scratch []byte) {
	list := p.segments.list
	first, end := shareOf(task, p.Tasks, p.segments.batch*len(list))
	for i := first; i < end && !ended(b.Context); i++ {
		image, s, part := i/len(list), list[i%len(list)], *b
		out := target{b.Out, b.Residual}.from(p.out.Start + image*p.out.Image + s.out)
		part.In, part.Out, part.Residual = b.In[image*p.imageBytes+s.in:], out.results, out.residual
		if b.Unquantizable != nil { // which has a float for each byte
			part.Unquantizable = b.Unquantizable[s.in:]
		}
		s.plan.runTask(0, &part, scratch)
	}
}
