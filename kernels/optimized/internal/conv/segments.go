package conv

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// segments are the pieces of an image of one long row. Bands cannot cut that, so it would be neither in cache
// nor on several cores. Each piece is a plan of one image, and those in the middle are all the same one.
// The phases of a dilated layer are segments too.
type segments struct {
	list  []segment
	plans []*Plan
	// known has each of plans by its layers' windows.
	known map[[MaxLayers][2]operator.Window]*Plan
	batch int
}

func newSegments(batch int) *segments {
	return &segments{batch: batch, known: map[[MaxLayers][2]operator.Window]*Plan{}}
}

// A segment is a task of a plan that starts at these bytes of an image's input and results.
type segment struct {
	plan    *Plan
	task    int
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
	last := &layers[len(layers)-1]
	p := &Plan{segments: newSegments(last.Batch), out: last.placement(), imageBytes: layers[0].Cols.In * layers[0].inPixel()}
	for first := 0; first < last.Cols.Out; first += width {
		var parts [MaxLayers]Layer
		start, stop := first, min(first+width, last.Cols.Out)
		for i := len(layers) - 1; i >= 0; i-- {
			parts[i] = layers[i].segment(start, stop)
			start, stop = layers[i].inputsOf(start, stop)
		}
		plan, err := p.segmentPlan(parts[:len(layers)], 1, reserve)
		if err != nil {
			p.Close()
			return nil, err
		}
		p.segments.list = append(p.segments.list, segment{plan, 0, start * layers[0].inPixel(), first * p.out.Pixel})
	}
	p.shareSegments(threads)
	return p, nil
}

// segmentPlan returns the plan of a segment's layers for that many workers. Segments that are alike share one.
func (p *Plan) segmentPlan(layers []Layer, workers int, reserve gemm.Reserver) (*Plan, error) {
	var windows [MaxLayers][2]operator.Window
	for i := range layers {
		windows[i] = [2]operator.Window{layers[i].Rows, layers[i].Cols}
	}
	if known := p.segments.known[windows]; known != nil {
		return known, nil
	}
	part := new(Plan)
	err := part.addStages(layers, reserve)
	p.packed = append(p.packed, part.packed...)
	if err != nil {
		return nil, err
	}
	part.last.fetchResults()
	part.placeScratch()
	part.share(workers, workers)
	p.segments.plans, p.segments.known[windows] = append(p.segments.plans, part), part
	p.Scratch, p.Held = max(p.Scratch, part.Scratch), p.Held+part.Held
	return part, nil
}

// shareSegments completes a plan whose segments are listed.
func (p *Plan) shareSegments(threads int) {
	const tasksPerWorker = 8
	p.last = p.segments.plans[0].last
	p.Held += len(p.segments.list) * int(unsafe.Sizeof(segment{}))
	p.Tasks = 1
	if threads > 1 {
		p.Tasks = min(p.segments.batch*len(p.segments.list), tasksPerWorker*threads)
	}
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
		part.RunID = 0 // the rows that the last segment left are of no use
		s.plan.runTask(s.task, &part, scratch)
	}
}
