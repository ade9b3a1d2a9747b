package optimized

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// lastAxis splits a tensor that is neither empty nor a scalar into rows.
func lastAxis(t *tensor.Tensor) (rows, length int) {
	length = t.Shape()[len(t.Shape())-1]
	return t.Len() / length, length
}

func (s Set) prepareSoftmax(p kernels.Prep) (kernels.Step, error) {
	in, beta := p.Input(0), p.Node().Options.(*op.Softmax).Beta
	_, length := lastAxis(in)
	if p.Output(0).Type() != in.Type() || !(beta > 0) || length > ukernel.MaxSearchLength {
		return nil, kernels.ErrDeclined
	}
	if in.Type() == tensor.Int16 {
		return s.prepareWideSoftmax(p, beta)
	}
	if in.Type() != tensor.Float32 {
		p.MayOverwrite(0, 0)
		return s.newSweepStep(p, "softmax", s.byteSoftmax(p, beta).run), nil
	}
	return s.newExpRowsStep(p, "softmax", func(dst, src []float32, rows int) { ukernel.SoftmaxRows(s.Tier, dst, src, rows, length, beta) }), nil
}

func (s Set) prepareLogSoftmax(p kernels.Prep) (kernels.Step, error) {
	_, length := lastAxis(p.Input(0))
	if p.Input(0).Type() != tensor.Float32 || length > maxRowElements {
		return nil, kernels.ErrDeclined
	}
	return s.newExpRowsStep(p, "log softmax", func(dst, src []float32, rows int) { ukernel.LogSoftmaxRows(s.Tier, dst, src, rows, length) }), nil
}

// newExpRowsStep runs a kernel, which may work in place, that takes an exponential of each element of its rows.
func (s Set) newExpRowsStep(p kernels.Prep, name string, kernel func(dst, src []float32, rows int)) kernels.Step {
	p.MayOverwrite(0, 0)
	rows, length := lastAxis(p.Input(0))
	return s.newSweepStep(p, name, newSweep(p, rows, length*24+2*rowOverhead, func(dst, src []byte, first, end int, _ []byte) {
		kernel(view.As[float32](dst)[first*length:], view.As[float32](src)[first*length:], end-first)
	}).run)
}

// byteSoftmax takes a block of rows at a time, so that their reciprocals overlap.
func (s Set) byteSoftmax(p kernels.Prep, beta float32) *sweep {
	const blockElements, mostRows = 2048, 64
	in := p.Input(0)
	table, flip := quant.NewSoftmax(beta, in.Quantization().Scale()), orderFlip(in.Type(), true)
	rows, length := lastAxis(in)
	if length > ukernel.MaxByteExps {
		return newSweep(p, rows, length*96, func(dst, src []byte, first, end int, _ []byte) {
			for row := first; row < end; row++ {
				s.longByteSoftmax(rowOf(dst, row, length), rowOf(src, row, length), table, flip)
			}
		})
	}
	together := min(max(blockElements/length, 1), mostRows)
	p.Scratch(0, 4*(together*length+ukernel.ByteExpsSlack))
	return newSweep(p, rows, length*32+4*rowOverhead, func(dst, src []byte, first, end int, scratch []byte) {
		var sums [mostRows]int32
		var shares [mostRows]ukernel.Share
		for exps := view.As[int32](scratch); first < end; first += together {
			n := min(together, end-first)
			from, to := first*length, (first+n)*length
			ukernel.ByteExps(s.Tier, exps, sums[:n], src[from:to], &table.Exps, length, byte(flip))
			for i, sum := range sums[:n] {
				shares[i] = ukernel.NewShare(quant.Normalizer(int64(sum), 8))
			}
			ukernel.ByteShares(s.Tier, dst[from:to], exps, shares[:n], length, byte(flip))
		}
	}).withScratch()
}

// longByteSoftmax is for a row whose sum may pass 32 bits.
func (s Set) longByteSoftmax(out, in []byte, table *quant.Softmax, flip uint32) {
	var top [1]byte
	s.pickLargestBytes(top[:], in, len(in), flip)
	var sum int64
	for _, x := range in {
		sum += int64(table.Terms[top[0]-x])
	}
	normalizer := quant.Normalizer(sum, 8)
	var results [256]byte
	for x := range results {
		results[x] = byte(min(normalizer.Apply(table.Exps[top[0]-byte(x)]), math.MaxUint8)) ^ byte(flip)
	}
	ukernel.Lookup(s.Tier, out, in, &results)
}

// prepareWideSoftmax looks each term up by its gap below the row's largest input, where the tensor repays a table.
func (s Set) prepareWideSoftmax(p kernels.Prep, beta float32) (kernels.Step, error) {
	in := p.Input(0)
	form := quant.NewWideSoftmax(beta * in.Quantization().Scale())
	var terms []int16
	if in.Len() >= leastTabulated {
		if err := p.Hold(ukernel.ShortTableBytes); err != nil {
			return nil, err
		}
		terms = make([]int16, ukernel.ShortTableBytes/2)
	}
	for gap := range terms {
		terms[gap] = form.Exp(int32(gap))
	}
	p.MayOverwrite(0, 0)
	rows, length := lastAxis(in)
	return s.newSweepStep(p, "softmax", newSweep(p, rows, length*96, func(dst, src []byte, first, end int, _ []byte) {
		for row := first; row < end; row++ {
			wideSoftmax(rowOf(view.As[int16](dst), row, length), rowOf(view.As[int16](src), row, length), form, terms)
		}
	}).run), nil
}

func wideSoftmax(out, in []int16, form *quant.WideSoftmax, terms []int16) {
	top, sum := int(slices.Max(in)), int64(0)
	for i, x := range in {
		if gap := top - int(x); gap < len(terms) {
			out[i] = terms[gap]
		} else {
			out[i] = form.Exp(int32(gap))
		}
		sum += int64(out[i])
	}
	form.Normalize(out, sum)
}
