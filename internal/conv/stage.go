package conv

import (
	"context"

	"github.com/tfl-go/tfl/internal/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/internal/view"
)

// A stage is one layer of a plan, ready to compute any of its output rows.
type stage struct {
	Layer
	*packed
	format    ukernel.Format
	depthwise bool
	winograd  *winograd // or nil
	index     int

	// The input comes from the stage before, or else from the plan's. It is read where it lies
	// unless there is a frame.
	before *stage
	frame  *frame
	// relayed has the stage before write to a buffer first, since the frame takes another form.
	relayed bool
	in, out grid
	// results lists the stretches of a row of out.
	results []stretch

	pixels, perLine int // pixels in a row of the product, and such rows in a row of the image
	band, block     int // image rows, and rows of the product, at a time
	rows            ukernel.Rows
	offsets         ukernel.Taps
	slide           ukernel.Slide
	finish          ukernel.Finish
	slopes          []float32
	groupBytes      int
	sumsRows        bool

	frameAt, relayAt, termsAt, weightsAt int // in a worker's scratch
}

// newStage plans l to write that many pixels at a time to out, XORed with flip, at most band rows
// in a go. If fed, a stage before it will make its input.
func newStage(l Layer, pixels, band int, out grid, flip byte, fed bool, reserve Reserver) (*stage, error) {
	w := l.Weights
	s := &stage{Layer: l, format: w.format, depthwise: l.Depthwise(), out: out, pixels: pixels, perLine: ceilDiv(l.Cols.Out, pixels)}
	how := packing{groups: l.Groups, pixels: pixels, wholeRows: l.Groups == 1 && (l.Cols.Dilation == 1 || l.Cols.Size == 1)}
	switch tile := l.winogradSize(); {
	case s.depthwise:
		how.method = byChannel
	case tile > 1:
		how.method, how.tile = byWinograd, tile
	case pixels > 1:
		how.stride = l.Cols.Stride
	}
	var err error
	if s.packed, err = w.pack(how, reserve); err != nil {
		return nil, err
	}
	s.band, s.block, s.results = min(band, l.Rows.Out), l.blockRows(pixels), out.stretches(l.Cols.Out)
	s.finish = w.finish(s.flags, flip)
	l.addTo(&s.finish)
	s.slopes = l.Epilogue.slopes(pixels*w.channels(), s.format.Lanes())
	s.sumsRows = s.flags&ukernel.AddRowTerms != 0 && w.Scheme != quant.DynamicRange
	if how.method == byWinograd {
		s.in, s.winograd = plainGrid(l.Cols.In*l.inPixel(), l.inPixel()), newWinograd(s, how.tile)
		s.band = s.winograd.tileRows * how.tile
		return s, nil
	}
	s.chooseInput(fed)
	s.listOffsets()
	if s.depthwise && l.slides(pixels) {
		s.slide = ukernel.Slide{Line: s.perLine, Width: l.Cols.Size, Stride: l.Cols.Stride, Pitch: s.in.pixel}
		s.block = roundUp(s.block, s.perLine)
	}
	return s, nil
}

// rowUnit returns the multiple of rows that bands start on.
func (s *stage) rowUnit() int {
	if s.winograd != nil {
		return s.winograd.Size
	}
	return 1
}

// chooseInput decides whether the product can read its input where it lies.
func (s *stage) chooseInput(fed bool) {
	flip, _ := s.Weights.inputFlip(s.format)
	widen, phases, whole := s.format.Wide(), 1, s.used == s.run
	if s.depthwise {
		widen, whole = false, s.pixels*s.Weights.channels()%s.format.DepthwiseCols() == 0
		if s.pixels > 1 {
			phases = s.Cols.Stride
		}
	} else if s.format.FlipsInput() {
		s.finish.SetInputFlip(flip)
		flip = 0
	}
	if fed || widen || flip != 0 || phases > 1 || !whole || padded(s.Rows) || padded(s.Cols) {
		s.frame = newFrame(s.format.Tier, s.Cols, s.inPixel(), phases, flip, widen)
		s.frame.rows = reach(s.Rows, s.band)
		s.in = s.frame.grid
	} else {
		s.in = plainGrid(s.Cols.In*s.inPixel(), s.inPixel())
		s.in.origin = s.Cols.Pad
	}
	s.groupBytes = s.in.pixel / s.Groups
}

func (s *stage) listOffsets() {
	taps := make([]int32, len(s.taps))
	for i, tap := range s.taps {
		taps[i] = int32(tap.y*s.Rows.Dilation*s.in.row + s.in.at(tap.x*s.Cols.Dilation-s.Cols.Pad))
	}
	rows := make([]ukernel.Row, s.band*s.perLine)
	for i := range s.perLine {
		x := min(i*s.pixels, s.Cols.Out-s.pixels) // the last may overlap the one before
		in, out := s.in.at(x*s.Cols.Stride-s.Cols.Pad), s.out.at(x)
		for y := range s.band {
			rows[y*s.perLine+i] = ukernel.Row{In: int32(in + y*s.Rows.Stride*s.in.row), Out: int32(out + y*s.out.row)}
		}
	}
	s.offsets, s.rows = ukernel.NewTaps(taps), ukernel.NewRows(rows)
}

// heldBytes is about the memory of the stage and its tables.
func (s *stage) heldBytes() int {
	const perStage, perEntry = 2048, 16
	return perStage + perEntry*(s.rows.Len()+len(s.taps)+len(s.results)) + 4*len(s.slopes)
}

// place gives the stage its parts of a worker's scratch from offset at, and returns their end.
func (s *stage) place(at int) int {
	take := func(bytes int) int {
		at += roundUp(bytes, view.Alignment)
		return at - roundUp(bytes, view.Alignment)
	}
	if s.frame != nil {
		s.frameAt = take(s.frame.bytes())
	}
	if s.winograd != nil {
		s.winograd.place(take)
	}
	if s.relayed {
		s.relayAt = take(s.frame.rows * s.frame.image.row)
	}
	if s.repack != nil {
		data, params, temp := s.repack.sizes()
		s.weightsAt = take(roundUp(params, view.Alignment) + data + temp)
	}
	if s.flags&ukernel.AddRowTerms != 0 {
		s.termsAt = take(8 * s.block)
	}
	return at
}

// weights returns where a task finds the packed weights, and room for packing them.
func (s *stage) weights(scratch []byte) (data, params, temp []byte) {
	if s.repack == nil {
		return s.data, s.params, nil
	}
	dataSize, paramsSize, tempSize := s.repack.sizes()
	params = scratch[s.weightsAt:]
	data = params[roundUp(paramsSize, view.Alignment):]
	return data[:dataSize], params[:paramsSize], data[dataSize:][:tempSize]
}

// A pass is one worker's way down one image.
type pass struct {
	ctx            context.Context
	terms          []ukernel.RowTerm
	zero           byte
	image, scratch []byte
	// held gives the input rows that each stage's frame holds; none at first.
	held [MaxLayers]rowRange
}

type rowRange struct{ top, end int }

// compute writes output rows first to end, from the start of dst.
func (s *stage) compute(p *pass, first, end int, dst, residual []byte, panels []panel) {
	for y := first; y < end; {
		rows := end - y
		if rows > s.band {
			rows = roundUp(ceilDiv(rows, ceilDiv(rows, s.band)), s.rowUnit())
		}
		at := (y - first) * s.out.row
		var added []byte
		if residual != nil {
			added = residual[at:]
		}
		if s.winograd != nil {
			s.winograd.compute(p.image, dst[at:], added, p.scratch, y, rows, panels)
		} else {
			s.computeBand(p, y, rows, s.input(p, y, rows), dst[at:], added, panels)
		}
		if s.After != nil {
			s.after(p.scratch, dst[at:], added, rows, panels)
		}
		if y += rows; y < end && ended(p.ctx) {
			return
		}
	}
}

func (s *stage) computeBand(p *pass, y, rows int, input, dst, residual []byte, panels []panel) {
	product := ukernel.Product{A: input, Taps: s.offsets, Run: s.run, Slide: s.slide, Finish: &s.finish}
	for i, n := 0, rows*s.perLine; i < n; {
		j := n
		if n-i > s.block+s.block/2 || s.flags&ukernel.AddRowTerms != 0 {
			j = min(n, i+s.block)
		}
		product.Rows = s.rows.Slice(i, j)
		if s.flags&ukernel.AddRowTerms != 0 {
			product.RowTerms = s.rowTerms(p, y+i, j-i)
		}
		s.multiply(&product, dst, residual, p.scratch, panels)
		if i = j; i < n && ended(p.ctx) {
			return
		}
	}
}

// rowTerms returns those of n rows of the product. With TermPerRow, the first is row first.
func (s *stage) rowTerms(p *pass, first, n int) []ukernel.RowTerm {
	if s.TermPerRow {
		return p.terms[first:]
	}
	terms := view.As[ukernel.RowTerm](p.scratch[s.termsAt:])[:n]
	if !s.sumsRows {
		for i := range terms {
			terms[i] = p.terms[0]
		}
	}
	return terms
}

func (s *stage) multiply(product *ukernel.Product, dst, residual, scratch []byte, panels []panel) {
	data, params, _ := s.weights(scratch)
	a, size, group := product.A, s.finish.Size(), -1
	for i := range panels {
		panel := &panels[i]
		if product.A = a[s.inputOffset(panel):]; s.sumsRows && panel.group != group {
			s.format.SumRows(product, s.used)
			group = panel.group
		}
		s.load(product, data, params, panels[i:])
		s.aim(product, dst, residual, panel.col*size)
		s.call(product)
	}
	product.A = a
}

// inputOffset returns where a panel starts reading within a pixel.
func (s *stage) inputOffset(p *panel) int {
	if s.depthwise {
		return p.col * s.finish.Size()
	}
	return p.group * s.groupBytes
}

// load gives a product the weights of the first of panels.
func (s *stage) load(product *ukernel.Product, data, params []byte, panels []panel) {
	p := &panels[0]
	product.B, product.BStride, product.Params, product.Cols, product.Ahead = data[p.data:], p.stride, params[p.params:], p.cols, 0
	if len(data) > firstCache && len(panels) > 1 {
		product.Ahead = panels[1].data - p.data
	}
	if s.slopes != nil {
		product.Slopes = s.slopes[p.col:]
	}
}

// aim has a product write its results from offset at.
func (s *stage) aim(product *ukernel.Product, dst, residual []byte, at int) {
	if product.C = dst[at:]; s.Residual {
		product.Residual = residual[at:]
	}
}

func (s *stage) call(product *ukernel.Product) {
	if s.depthwise {
		s.format.Depthwise(product)
	} else {
		s.format.Multiply(product)
	}
}

// after calls After on the results of some rows and panels, in stretches as long as can be.
func (s *stage) after(scratch, dst, residual []byte, rows int, panels []panel) {
	apply := func(at, size int) {
		var added []byte
		if residual != nil {
			added = residual[at:][:size]
		}
		s.After(dst[at:][:size], added, scratch[:s.AfterScratch])
	}
	start, size := 0, s.outPixel()
	if len(panels) < len(s.panels) {
		last := panels[len(panels)-1]
		start, size = panels[0].col*s.finish.Size(), (last.col+last.cols-panels[0].col)*s.finish.Size()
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
	if s.frame == nil {
		return p.image[top*s.in.row:]
	}
	f, memory, held := s.frame, p.scratch[s.frameAt:], &p.held[s.index]
	zero := byte(s.Weights.InputZero) + p.zero
	first, end := top, top+reach(s.Rows, rows)
	switch {
	case held.top == held.end:
		if f.hasMargin {
			f.padMargins(memory, zero)
		}
	case s.before != nil && held.end > top: // what was computed for the last band moves up
		first = min(held.end, end)
		copy(memory, memory[(top-held.top)*f.row:(first-held.top)*f.row])
	}
	held.top, held.end = top, end

	lo := min(max(first, 0), end)
	hi := max(min(end, s.Rows.In), lo)
	f.padRows(memory, first-top, lo-top, zero)
	f.padRows(memory, hi-top, end-top, zero)
	switch inside := memory[(lo-top)*f.row:]; {
	case lo == hi:
	case s.before == nil:
		f.copyIn(inside, p.image[lo*f.image.row:], hi-lo)
	case s.relayed:
		s.before.compute(p, lo, hi, p.scratch[s.relayAt:], nil, s.before.panels)
		f.copyIn(inside, p.scratch[s.relayAt:], hi-lo)
	default:
		s.before.compute(p, lo, hi, inside, nil, s.before.panels)
	}
	return memory
}
