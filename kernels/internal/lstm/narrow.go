package lstm

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/portable"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// A Narrow is the integer LSTM whose gates round each product to 8 bits. It always has layer
// normalization and a projection, and its cell state is in Q0.15.
//
// Two oddities are TFLite's: one less the forget gate stands in for the input gate, whether or not that
// has weights, and the output gate has no recurrent term.
type Narrow struct {
	pass       *operator.Pass
	hiddenZero int32
	gates      [4]narrowGate
	projection quant.Multiplier
	clips      Scales
}

type narrowGate struct {
	input, recurrent narrowTerm
	gain             float32 // the scale of the normalization's weights
}

// A narrowTerm takes a product to int8, and from there to the scale of its gate's sum.
type narrowTerm struct {
	toByte, toSum quant.Multiplier
	zero          int32
}

func (t narrowTerm) of(product int64) int64 {
	stored := quant.TypeRange(tensor.Int8).Offset(t.toByte.ApplySum(product), t.zero)
	return int64(t.toSum.Apply(stored - t.zero))
}

// NewNarrow reads the constants of a node whose rule has passed.
func NewNarrow(n *kernels.Node, r *operator.Recurrence) *Narrow {
	scale := func(input int) float32 { return n.Inputs[input].Quantization.Scale() }
	p := &r.Passes[0]
	f := &Narrow{pass: p, hiddenZero: n.Inputs[p.Hidden].Quantization.ZeroPoint()}
	for i := operator.ForgetGate; i <= operator.OutputGate; i++ {
		own := n.Intermediates[operator.NarrowIntermediates*i:] // the sum, and then each term
		term := func(weights, operand int, t *model.Tensor) narrowTerm {
			return narrowTerm{
				toByte: quant.NewMultiplier(float64(scale(weights) * scale(operand) / t.Quantization.Scale())),
				toSum:  quant.NewMultiplier(float64(t.Quantization.Scale() / own[0].Quantization.Scale())),
				zero:   t.Quantization.ZeroPoint(),
			}
		}
		g := p.Gates[i]
		f.gates[i] = narrowGate{term(g.Input, p.Input, own[1]), term(g.Recurrent, p.Hidden, own[2]), scale(g.Norm)}
	}
	f.projection = quant.NewMultiplier(float64(scale(p.Projection) * 0x1p-15 / scale(p.Hidden)))
	f.clips.CellRange = quant.TypeRange(tensor.Int16)
	if r.CellClip < 1 {
		f.clips.CellRange = ClipRange(r.CellClip/scale(p.Cell), math.MaxInt16)
	}
	f.clips.ProjectedRange = ClipRange(r.ProjClip/n.Outputs[0].Quantization.Scale(), math.MaxInt8)
	return f
}

// truncatedQ15 keeps TFLite's rounding towards zero.
func truncatedQ15(x float32) int16 { return quant.Saturate[int16](int64(x * (1 << 15))) }

func narrowLogistic(x float32) float32 { return 1 / (1 + float32(portable.Exp(float64(-x)))) }

func narrowTanh(x float32) float32 { return float32(portable.Tanh(float64(x))) }

// Sum returns that of one cell's gate, given the products of its weights with the input and with the hidden state.
func (f *Narrow) Sum(gate int, fromInput, fromHidden int64) int16 {
	sum := f.gates[gate].input.of(fromInput)
	if gate != operator.OutputGate {
		sum += f.gates[gate].recurrent.of(fromHidden)
	}
	return quant.Saturate[int16](sum)
}

// Advance takes both states one step on, and spoils the sums of each gate. Input returns the bytes of one of the
// node's inputs.
func (f *Narrow) Advance(hidden []int8, cell []int16, sums *[4][]int16, input func(int) []byte) {
	forget := f.activate(operator.ForgetGate, sums, input, narrowLogistic)
	candidate := f.activate(operator.CellGate, sums, input, narrowTanh)
	output := f.activate(operator.OutputGate, sums, input, narrowLogistic)
	for i := range cell {
		cell[i] = f.clips.NextCell(cell[i], math.MaxInt16-forget[i], forget[i], candidate[i])
		squashed := truncatedQ15(narrowTanh(float32(cell[i]) * 0x1p-15))
		output[i] = int16(quant.RoundingShift(int32(output[i])*int32(squashed), 15))
	}
	weights := view.As[int8](input(f.pass.Projection))
	var bias []int32
	if f.pass.ProjectionBias != model.Absent {
		bias = view.As[int32](input(f.pass.ProjectionBias))
	}
	for i := range hidden {
		var sum int64
		if bias != nil {
			sum = int64(bias[i])
		}
		for j, weight := range weights[i*len(cell):][:len(cell)] {
			sum += int64(weight) * int64(output[j])
		}
		hidden[i] = int8(f.clips.ProjectedRange.Offset(f.projection.ApplyWide(sum), f.hiddenZero))
	}
}

// activate turns one gate's sums into its activations, in Q0.15.
func (f *Narrow) activate(which int, all *[4][]int16, input func(int) []byte, activate func(float32) float32) []int16 {
	g, scales, sums := f.pass.Gates[which], &f.gates[which], all[which]
	mean, inverse := meanAndInverseDeviation(sums)
	gains, bias := view.As[int16](input(g.Norm)), view.As[int32](input(g.Bias))
	for i, sum := range sums {
		normalized := (float32(sum) - mean) * inverse
		gained := float32(normalized*float32(gains[i])*scales.gain) + float32(float32(bias[i])*(scales.gain*0x1p-10))
		stored := min(max(math.Round(float64(gained)*(1<<12)), math.MinInt16), math.MaxInt16)
		sums[i] = truncatedQ15(activate(float32(stored) * 0x1p-12))
	}
	return sums
}

// meanAndInverseDeviation rounds to float32 after every operation, which decides the last bit of a gate.
func meanAndInverseDeviation(values []int16) (mean, inverse float32) {
	const leastVariance = 1e-8
	var total, squares float32
	for _, x := range values {
		total += float32(x)
		squares += float32(float32(x) * float32(x))
	}
	n := float32(len(values))
	mean = total / n
	variance := squares/n - float32(mean*mean)
	if variance <= 0 {
		variance = leastVariance
	}
	return mean, 1 / float32(math.Sqrt(float64(variance)))
}
