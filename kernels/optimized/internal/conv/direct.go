package conv

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/ukernel"
)

// A direct is a small layer as calls that lack only their buffers. Streaming models multiply a few
// rows at a time, and cutting those into tasks, bands and blocks would take as long as the product.
type direct struct {
	// What every run needs comes first, since a small model's plans do not fit the first-level cache.
	aimedAt places // buffers seldom move, and then the calls need no change
	calls   []directCall
	kernel  *ukernel.Kernel
	frame   []byte // in the scratch, or nil
	fill    frameCopy
	// spreadsNaN and finishes say that the product has a lone packing, and the layer an After.
	spreadsNaN, finishes bool

	product *product
}

type directCall struct {
	ukernel.Product
	in, out int
}

// mostDirectPanels bounds the memory of the calls. Past it, preparing each is nothing beside its work.
const mostDirectPanels = 64

// newDirect returns nil unless s is one block, whose input needs no padding.
func newDirect(s *stage) *direct {
	p, isProduct := s.method.(*product)
	switch {
	case !isProduct || s.before != nil || !s.Weights.IsConstant() || s.sumsRows() || p.halves || len(s.Panels) > mostDirectPanels:
		return nil
	case s.TakesBiases || s.source == copied && s.frame.phases > 1:
		return nil
	case padded(s.Rows) || padded(s.Cols) || s.Batch > 1 || s.Rows.Out > s.schedule.Band || p.rows.Len() > s.schedule.Block:
		return nil
	}
	d, top := &direct{product: p, kernel: s.Kernel, spreadsNaN: p.lone.Packed != nil, finishes: s.After != nil}, 0
	if s.source == inPlace {
		top = -s.Rows.Pad * s.in.row
	} else {
		d.fill, _ = s.frame.copyOf(s.frame.inside[0], s.frame.rows)
		d.fill.from -= s.Rows.Pad * s.frame.image.row
	}
	for panels := s.Panels; len(panels) > 0; {
		call := directCall{p.start(), top + p.inputOffset(&panels[0]), panels[0].Col * s.finish.Size()}
		panels = panels[s.load(&call.Product, s.packedWeights, panels):]
		if !s.isDepthwise() {
			s.Kernel.Prepare(&call.Product)
		}
		d.calls = append(d.calls, call)
	}
	return d
}

// takes reports whether the input has no infinity or NaN that needs care.
func (d *direct) takes(b *Buffers, imageBytes int) bool {
	return b.Unquantizable == nil && (!d.spreadsNaN || ukernel.AllFinite(d.kernel.Tier, b.In, 1, 0, imageBytes/4))
}

// run writes its results from that offset in the output.
func (d *direct) run(b *Buffers, start int, scratch []byte) {
	isAimed := d.aimedAt.are(b, scratch)
	if !isAimed {
		d.aim(b, start, scratch)
	}
	if d.frame != nil {
		d.fill.run(d.frame, b.In)
	}
	if b.Terms != nil {
		d.product.rowTerms(b.Terms, scratch, 0, d.product.rows.Len())
	}
	for i := range d.calls {
		switch call := &d.calls[i].Product; {
		case isAimed:
			d.kernel.Again(call)
		case d.product.isDepthwise():
			d.kernel.Depthwise(call)
		default:
			d.kernel.MultiplyPrepared(call)
		}
	}
	if !isAimed { // only now have the calls passed their checks
		d.aimedAt = placesOf(b, scratch)
	}
	if p := d.product; d.finishes {
		p.after(scratch, target{b.Out[start:], b.Residual}, p.Rows.Out, p.Panels)
	}
}

// places are where the buffers of a run start.
type places struct {
	in, out, residual, scratch *byte
	terms                      *ukernel.RowTerm
}

func placesOf(b *Buffers, scratch []byte) places {
	return places{startOf(b.In), startOf(b.Out), startOf(b.Residual), startOf(scratch), unsafe.SliceData(b.Terms)}
}

// are is quicker than comparing with placesOf, which would pass through the stack.
func (p *places) are(b *Buffers, scratch []byte) bool {
	return p.in == startOf(b.In) && p.out == startOf(b.Out) && p.residual == startOf(b.Residual) &&
		p.scratch == startOf(scratch) && p.terms == unsafe.SliceData(b.Terms)
}

func startOf(b []byte) *byte { return unsafe.SliceData(b) }

func (d *direct) aim(b *Buffers, start int, scratch []byte) {
	p, in := d.product, b.In
	d.aimedAt = places{}
	if p.source == copied {
		d.frame = scratch[p.frameAt:]
		in = d.frame
	}
	terms := p.rowTerms(b.Terms, scratch, 0, p.rows.Len())
	for i := range d.calls {
		call := &d.calls[i]
		call.A, call.RowTerms, call.Spare = in[call.in:], terms, scratch[p.spareAt:]
		p.aim(&call.Product, target{b.Out[start:], b.Residual}, call.out)
	}
}
