package conv

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/ukernel"
)

// A direct is a small layer as calls that lack only their buffers. Streaming models multiply a few
// rows at a time, and cutting those into tasks, bands and blocks would take as long as the product.
type direct struct {
	*product
	calls   []directCall
	aimedAt places // buffers seldom move, and then the calls need no change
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
	case padded(s.Rows) || padded(s.Cols) || s.Batch > 1 || s.Rows.Out > s.schedule.Band || p.rows.Len() > s.schedule.Block:
		return nil
	}
	d, top := &direct{product: p}, 0
	if s.source == inPlace {
		top = -s.Rows.Pad * s.in.row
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
	return b.Unquantizable == nil && (d.lone.Packed == nil || ukernel.AllFinite(d.Kernel.Tier, b.In, 1, 0, imageBytes/4))
}

func (d *direct) run(b *Buffers, to target, scratch []byte) {
	in := b.In
	if d.source == copied {
		in = scratch[d.frameAt:]
		d.frame.copyIn(in, b.In[-d.Rows.Pad*d.frame.image.row:], d.frame.rows)
	}
	terms := d.rowTerms(b.Terms, scratch, 0, d.rows.Len())
	now := placesOf(in, to, terms, scratch)
	isAimed := now == d.aimedAt
	if !isAimed {
		d.aimedAt = places{} // until the calls have passed their checks
		d.aimCalls(in, to, terms, scratch)
	}
	for i := range d.calls {
		switch call := &d.calls[i].Product; {
		case d.isDepthwise():
			d.Kernel.Depthwise(call)
		case isAimed && call.Rows.Len() <= ukernel.FewRows:
			d.Kernel.MultiplyAgain(call)
		default:
			d.Kernel.MultiplyPrepared(call)
		}
	}
	if !isAimed {
		d.aimedAt = now
	}
	if d.After != nil {
		d.after(scratch, to, d.Rows.Out, d.Panels)
	}
}

// places are where the buffers of a run start.
type places struct {
	in, results, residual, scratch *byte
	terms                          *ukernel.RowTerm
}

func placesOf(in []byte, to target, terms []ukernel.RowTerm, scratch []byte) places {
	start := func(b []byte) *byte { return unsafe.SliceData(b) }
	return places{start(in), start(to.results), start(to.residual), start(scratch), unsafe.SliceData(terms)}
}

func (d *direct) aimCalls(in []byte, to target, terms []ukernel.RowTerm, scratch []byte) {
	for i := range d.calls {
		call := &d.calls[i]
		call.A, call.RowTerms, call.Spare = in[call.in:], terms, scratch[d.spareAt:]
		d.aim(&call.Product, to, call.out)
	}
}
