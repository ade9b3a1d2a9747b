package optimized

import (
	"github.com/tfl-go/tfl/internal/base/half"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A lookupOp is a GATHER or an EMBEDDING_LOOKUP from the DEQUANTIZE of a constant, or the second from
// integers into floats. It dequantizes only what it picks, so that the table stays as small as the file has it.
type lookupOp struct {
	table, indices int // inputs
	stored         *tensor.Tensor
	reals          gemm.Reals
}

func (s Set) lookupKernel(n *kernels.Node) (kernels.Op, error) {
	w := operator.Of(n.Code).Weights
	o, table := &lookupOp{table: w.Input, indices: w.Indices}, n.Inputs[w.Input]
	switch stored := s.program.StoredForm(table); {
	case stored != nil:
		o.stored, o.reals = stored.Constant, realsOf(stored)
	case n.Code == op.CodeEmbeddingLookup && n.Outputs[0].Type == tensor.Float32 && isScaledByRows(table):
		o.stored, o.reals = table.Constant, realsOf(table)
		o.reals.Zeros = nil // which the operator ignores
	default:
		return nil, kernels.ErrDeclined
	}
	return o, nil
}

// isScaledByRows reports whether t is a constant of signed integers, whose scales change along no later axis but in blocks.
func isScaledByRows(t *model.Tensor) bool {
	q := t.Quantization
	isSigned := t.Type == tensor.Int8 || t.Type == tensor.Int4
	return isSigned && t.Constant != nil && t.Shape.Len() > 0 && q != nil && q.Scale() != 0 && (q.Axis == 0 || q.BlockSize > 0)
}

// ReadsStoredWeights says that the Op has no use for the floats that its table stands for.
func (o *lookupOp) ReadsStoredWeights() {}

func (o *lookupOp) Prepare(p kernels.Prep) (kernels.Step, error) {
	g, err := operator.NewGather(p.Input(o.table).Shape(), p.Input(o.indices).Shape(), gatherOptions(p.Node()))
	if err != nil {
		return nil, err
	}
	const costOfAValue = 16 // in bytes read
	run := newCallSweep(p, g.Batches*g.Outer*g.Picks, costOfAValue*g.Inner, func(c kernels.Call, first, end int) {
		indices, out := c.Input(o.indices), view.As[float32](c.Output(0).Bytes())
		for pick := first; pick < end; pick++ {
			row := pick / g.Picks
			index := operator.IntAt(indices, row/g.Outer*g.Picks+pick%g.Picks)
			o.dequantize(out[pick*g.Inner:][:g.Inner], (row*g.Size+index)*g.Inner)
		}
	})
	return &lookupStep{indices: o.indices, size: g.Size, run: run}, nil
}

// dequantize fills dst with the real numbers of the table's elements, from the one at that index on.
func (o *lookupOp) dequantize(dst []float32, at int) {
	data := o.stored.Bytes()
	if o.stored.Type() == tensor.Float16 {
		for i, bits := range view.As[uint16](data)[at:][:len(dst)] {
			dst[i] = half.ToFloat32(bits)
		}
		return
	}
	for len(dst) > 0 {
		group := at / o.reals.Run % o.reals.Len()
		run := dst[:min(len(dst), o.reals.Run-at%o.reals.Run)] // they share a scale
		scale, zero := o.reals.Scale(group), int64(0)
		if o.reals.Zeros != nil {
			zero = int64(o.reals.Zeros[group])
		}
		switch o.stored.Type() {
		case tensor.Int8:
			dequantizeRun(run, view.As[int8](data)[at:], scale, zero)
		case tensor.Uint8:
			dequantizeRun(run, data[at:], scale, zero)
		default:
			for i := range run {
				run[i] = scale * float32(int4At(data, at+i)-zero)
			}
		}
		dst, at = dst[len(run):], at+len(run)
	}
}

func dequantizeRun[T int8 | uint8](dst []float32, src []T, scale float32, zero int64) {
	for i, q := range src[:len(dst)] {
		dst[i] = scale * float32(int64(q)-zero)
	}
}

// int4At returns element i of packed data, in which the low half of a byte comes first.
func int4At(data []byte, i int) int64 {
	atTop := data[i/2] << (4 - i%2*4)
	return int64(int8(atTop) >> 4)
}

type lookupStep struct {
	indices, size int
	run           func(c kernels.Call, dst, src []byte)
}

func (s *lookupStep) Kernel() string { return "lookup in a stored table" }

func (s *lookupStep) Run(c kernels.Call) error {
	indices := c.Input(s.indices)
	for i := range indices.Len() {
		if _, err := operator.Index(indices, i, s.size); err != nil {
			return err
		}
	}
	s.run(c, nil, nil)
	return nil
}
