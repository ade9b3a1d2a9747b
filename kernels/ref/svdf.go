package ref

import (
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/svdf"
	"github.com/tfl-go/tfl/tensor"
)

func prepareSVDF(p kernels.Prep) (kernels.Step, error) {
	l := svdf.NewLayer(p)
	switch p.Input(svdf.State).Type() {
	case tensor.Int8:
		return integerSVDF[int8](l, p), nil
	case tensor.Int16:
		return integerSVDF[int16](l, p), nil
	default:
		return floatSVDF(l, p), nil
	}
}

// remember drops the oldest value of a memory and appends a new one.
func remember[T any](memory []T, value T) { memory[copy(memory, memory[1:])] = value }

func floatSVDF(l svdf.Layer, p kernels.Prep) kernels.StepFunc {
	activate := cellActivation(l.Activation)
	p.Scratch(scratchFor[[2]float32](max(l.Filters, l.Width)), 0)
	return func(c kernels.Call) error {
		scratch, state := view.As[float32](c.Scratch()), c.Input(svdf.State)
		responses := scratch[:l.Filters]
		for b := range l.Batches {
			clear(responses)
			addTransformed(responses, c.Input(svdf.Features), rowOf[float32](c.Input(svdf.Input), b, l.Width), scratch[l.Filters:], l.AsymmetricQuantizeInputs)
			out := rowOf[float32](c.Output(0), b, l.Units)
			clear(out)
			copy(out, data[float32](c.Input(svdf.Bias)))
			for f, response := range responses {
				memory := rowOf[float32](state, b*l.Filters+f, l.Memory)
				remember(memory, response)
				for t, x := range memory {
					out[f/l.Rank] += x * weightAt(c.Input(svdf.Time), f*l.Memory+t)
				}
			}
			for i, sum := range out {
				out[i] = activate(sum)
			}
		}
		return nil
	}
}

func integerSVDF[State int8 | int16](l svdf.Layer, p kernels.Prep) kernels.StepFunc {
	scales, inZero := svdf.NewScales(p), p.Input(svdf.Input).Quantization().ZeroPoint()
	return func(c kernels.Call) error {
		out, bias := data[int8](c.Output(0)), data[int32](c.Input(svdf.Bias))
		for i := range out {
			b, unit := i/l.Units, i%l.Units
			var sum int64
			if bias != nil {
				sum = int64(bias[unit])
			}
			for f := unit * l.Rank; f < (unit+1)*l.Rank; f++ {
				response := centeredDot(c.Input(svdf.Features), f, rowOf[int8](c.Input(svdf.Input), b, l.Width), inZero)
				memory := rowOf[State](c.Input(svdf.State), b*l.Filters+f, l.Memory)
				remember(memory, State(scales.Remembered(response)))
				for t, w := range rowOf[State](c.Input(svdf.Time), f, l.Memory) {
					sum += int64(w) * (int64(memory[t]) - int64(scales.StateZero))
				}
			}
			out[i] = scales.Output(sum)
		}
		return nil
	}
}
