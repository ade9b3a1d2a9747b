package ref

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// rowStep applies f to each run along the last axis.
func rowStep[In, Out any](p kernels.Prep, f func(out []Out, in []In)) kernels.Step {
	s := p.Input(0).Shape()
	width := s[len(s)-1]
	return kernels.StepFunc(func(c kernels.Call) error {
		in, out := data[In](c.Input(0)), data[Out](c.Output(0))
		for at := 0; at < len(in); at += width {
			if err := c.Context().Err(); err != nil {
				return err
			}
			f(out[at:][:width], in[at:][:width])
		}
		return nil
	})
}

// softmax computes exp(beta * (x - max)) / the sum of those, along the last axis.
func softmax(p kernels.Prep) (kernels.Step, error) {
	beta, in := p.Node().Options.(*op.Softmax).Beta, p.Input(0)
	switch in.Type() {
	case tensor.Int8:
		return byteSoftmax[int8](p, beta), nil
	case tensor.Uint8:
		return byteSoftmax[uint8](p, beta), nil
	case tensor.Int16:
		return rowStep(p, wideSoftmax(beta*in.Quantization().Scale())), nil
	}
	return rowStep(p, func(out, in []float32) {
		top, sum := slices.Max(in), float32(0)
		for i, x := range in {
			out[i] = float32(math.Exp(float64((x - top) * beta)))
			sum += out[i]
		}
		for i := range out {
			out[i] /= sum
		}
	}), nil
}

func byteSoftmax[In int8 | uint8](p kernels.Prep, beta float32) kernels.Step {
	table := quant.NewSoftmax(beta, p.Input(0).Quantization().Scale())
	if out := p.Output(0).Type(); out != tensor.Int16 {
		return rowStep(p, tableSoftmax[In, In](table, out))
	}
	return rowStep(p, tableSoftmax[In, int16](table, tensor.Int16))
}

// tableSoftmax spreads probabilities over the whole range of the output's type.
func tableSoftmax[In int8 | uint8, Out int8 | uint8 | int16](table *quant.Softmax, t tensor.Type) func([]Out, []In) {
	stored := quant.TypeRange(t)
	return func(out []Out, in []In) {
		top, sum := sumOfExps(table, in)
		normalizer := quant.Normalizer(sum, t.Bits())
		for i, x := range in {
			out[i] = Out(stored.Clamp(normalizer.Apply(table.Exps[uint8(top-x)]) + stored.Min))
		}
	}
}

func sumOfExps[T int8 | uint8](table *quant.Softmax, row []T) (top T, sum int64) {
	top = slices.Max(row)
	for _, x := range row {
		sum += int64(table.Terms[uint8(top-x)])
	}
	return top, sum
}

// wideSoftmax is the int16 form, in which one input step adds scale to the exponent.
func wideSoftmax(scale float32) func(out, in []int16) {
	form := quant.NewWideSoftmax(scale)
	return func(out, in []int16) {
		top, sum := slices.Max(in), int64(0)
		for i, x := range in {
			out[i] = form.Exp(int32(top) - int32(x))
			sum += int64(out[i])
		}
		form.Normalize(out, sum)
	}
}

// logSoftmax computes x - max - log(the sum of exp(x - max)), along the last axis.
func logSoftmax(p kernels.Prep) (kernels.Step, error) {
	switch p.Input(0).Type() {
	case tensor.Int8:
		return byteLogSoftmax[int8](p), nil
	case tensor.Uint8:
		return byteLogSoftmax[uint8](p), nil
	}
	return rowStep(p, func(out, in []float32) {
		top, sum := slices.Max(in), float32(0)
		for _, x := range in {
			sum += float32(math.Exp(float64(x - top)))
		}
		log := float32(math.Log(float64(sum)))
		for i, x := range in {
			out[i] = x - top - log
		}
	}), nil
}

func byteLogSoftmax[T int8 | uint8](p kernels.Prep) kernels.Step {
	table, zero := quant.NewSoftmax(1, p.Input(0).Quantization().Scale()), p.Output(0).Quantization().ZeroPoint()
	return rowStep(p, func(out, in []T) {
		top, sum := sumOfExps(table, in)
		log, floorGap := table.LogOfSum(sum)
		for i, x := range in {
			out[i] = T(table.LogProbability(int32(top)-int32(x), log, floorGap) + zero)
		}
	})
}
