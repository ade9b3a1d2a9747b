package lstm

import (
	"math"

	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// The inputs and outputs of an LSTM with the basic kernel. It multiplies one matrix by the input and the last
// activation side by side. The sums are those of the input gate, the candidate, the forget gate and the output gate.
const (
	BasicInput, BasicActivation, BasicWeights, BasicBias, BasicState = 0, 1, 2, 3, 4
	BasicNewActivation, BasicNewState, BasicJoined, BasicSums        = 0, 1, 2, 3
)

// Its integer form has activations in Q0.7 around BasicZero, and a state in Q4.11.
const BasicZero, basicStateBits = 128, 4

// A BasicScale takes a product with its bias to a gate's sum.
type BasicScale quant.Multiplier

// NewBasicScale takes the quantization of the bias.
func NewBasicScale(bias *tensor.Quantization) BasicScale {
	return BasicScale(quant.NewMultiplier(float64(4096 * bias.Scale())))
}

// Of returns the gate's sum.
func (s BasicScale) Of(product int32) int16 {
	return quant.Saturate[int16](int64(quant.Multiplier(s).ApplyTiesUp(product)))
}

// Curves are the activations of a gate's sum.
type Curves struct{ logistic, tanh func(int16) int16 }

// ComputedCurves work each result out.
func ComputedCurves() Curves {
	return Curves{
		func(x int16) int16 { return quant.Logistic(x, GateBits) },
		func(x int16) int16 { return quant.Tanh(x, GateBits) },
	}
}

// TabledCurves look each result up.
func TabledCurves() Curves { return Curves{LogisticTable().At, TanhTable(GateBits).At} }

// AdvanceBasic takes one batch of the integer form a step on. State may be old.
func (c Curves) AdvanceBasic(activation []uint8, state, old, sums []int16) {
	cells := len(old)
	for i := range old {
		added := quant.Scale(quant.FixedMul(c.logistic(sums[i]), c.tanh(sums[cells+i])), -basicStateBits)
		state[i] = quant.Saturate[int16](int64(added) + int64(quant.FixedMul(c.logistic(sums[2*cells+i]), old[i])))
		squashed := c.tanh(quant.Scale(state[i], basicStateBits-GateBits))
		activation[i] = uint8(min(BasicZero+quant.Scale(quant.FixedMul(c.logistic(sums[3*cells+i]), squashed), -8), math.MaxUint8))
	}
}

// KeepBasicStates copies the new activation and state to those of the node's inputs that are variables.
func KeepBasicStates(c kernels.Call, inputs []*model.Tensor) {
	for out, in := range [...]int{BasicNewActivation: BasicActivation, BasicNewState: BasicState} {
		if inputs[in].Variable {
			copy(c.Input(in).Bytes(), c.Output(out).Bytes())
		}
	}
}
