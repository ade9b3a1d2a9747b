package optimized

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A gatherStep checks the indices once, then moves slices with a loop made for their size.
type gatherStep struct {
	*sweepStep
	tier isa.Tier
	size int
}

func (s Set) prepareGather(p kernels.Prep) (kernels.Step, error) {
	g, err := operator.NewGather(p.Input(0).Shape(), p.Input(1).Shape(), p.Node().Options.(*op.Gather))
	bytes := g.Inner * p.Input(0).Type().Size()
	if err != nil || bytes == 0 || p.Output(0).Len() == 0 || p.Input(1).Type() == tensor.Int16 {
		return nil, kernels.ErrDeclined
	}
	if p.Input(1).Type() == tensor.Int32 {
		return newGatherStep[int32](p, s.Tier, g, bytes), nil
	}
	return newGatherStep[int64](p, s.Tier, g, bytes), nil
}

// pickerOf returns the loop that copies the slices, of so many bytes, that some indices name.
func pickerOf[I int32 | int64](bytes int) func(dst, src []byte, indices []I) {
	pick := map[int]func(dst, src []byte, indices []I){
		1: pickWords[uint8, I], 2: pickWords[[2]byte, I], 4: pickWords[[4]byte, I], 8: pickWords[[8]byte, I],
		16: pickWords[[16]byte, I], 32: pickWords[[32]byte, I], 64: pickWords[[64]byte, I],
	}[bytes]
	if pick != nil {
		return pick
	}
	return func(dst, src []byte, indices []I) {
		for i, index := range indices {
			copy(dst[i*bytes:], src[int(index)*bytes:][:bytes])
		}
	}
}

func newGatherStep[I int32 | int64](p kernels.Prep, tier isa.Tier, g operator.Gather, bytes int) gatherStep {
	pick := pickerOf[I](bytes)
	run := newCallSweep(p, g.Batches*g.Outer*g.Picks, 2*bytes+32, func(c kernels.Call, first, end int) {
		in, indices, out := c.Input(0).Bytes(), view.As[I](c.Input(1).Bytes()), c.Output(0).Bytes()
		for row, skip := first/g.Picks, first%g.Picks; first < end; row, skip = row+1, 0 {
			n := min(g.Picks-skip, end-first)
			pick(out[first*bytes:], in[row*g.Size*bytes:], indices[row/g.Outer*g.Picks+skip:][:n])
			first += n
		}
	})
	return gatherStep{&sweepStep{"gather", run}, tier, g.Size}
}

func pickWords[W any, I int32 | int64](dst, src []byte, indices []I) {
	out, in := view.As[W](dst)[:len(indices)], view.As[W](src)
	for i, index := range indices {
		out[i] = in[index]
	}
}

func (g gatherStep) Run(c kernels.Call) error {
	indices, bad := c.Input(1), -1
	switch {
	case indices.Type() == tensor.Int64:
		bad = firstOutside(view.As[int64](indices.Bytes()), g.size)
	case !ukernel.AllBelow(g.tier, view.As[int32](indices.Bytes()), g.size):
		bad = firstOutside(view.As[int32](indices.Bytes()), g.size)
	}
	if bad >= 0 {
		_, err := operator.Index(indices, bad, g.size)
		return err
	}
	return g.sweepStep.Run(c)
}

// firstOutside returns the position of the first index that is not below size, or -1.
func firstOutside[I int32 | int64](indices []I, size int) int {
	for i, index := range indices {
		if uint64(index) >= uint64(size) {
			return i
		}
	}
	return -1
}
