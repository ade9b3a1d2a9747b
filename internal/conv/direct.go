package conv

import "github.com/tfl-go/tfl/internal/ukernel"

// A direct is a small layer as calls that lack only their buffers. Streaming models multiply a few
// rows at a time, and cutting those into tasks, bands and blocks would take as long as the product.
type direct []struct {
	ukernel.Product
	in, out int
}

// newDirect returns nil unless s is one block that reads its input where it lies.
func newDirect(s *stage) direct {
	if s.frame != nil || s.winograd != nil || s.repack != nil || s.Batch > 1 || s.Rows.Out > s.band || s.rows.Len() > s.block || s.flags&ukernel.AddRowTerms != 0 {
		return nil
	}
	d := make(direct, len(s.panels))
	for i := range d {
		p := &s.panels[i]
		d[i].Product = ukernel.Product{Rows: s.rows, Taps: s.offsets, Run: s.run, Slide: s.slide, Finish: &s.finish}
		s.load(&d[i].Product, s.data, s.params, s.panels[i:])
		d[i].in, d[i].out = s.inputOffset(p)-s.Rows.Pad*s.in.row, p.col*s.finish.Size()
	}
	return d
}

func (d direct) run(s *stage, in, out, residual []byte) {
	for i := range d {
		call := &d[i]
		if call.A, call.C = in[call.in:], out[call.out:]; s.Residual {
			call.Residual = residual[call.out:]
		}
		s.call(&call.Product)
	}
}
