// Package svdf reads the sizes and the fixed-point constants of an SVDF node, for every kernel set.
package svdf

import (
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// The inputs of the node.
const (
	Input = iota
	Features
	Time
	Bias
	State
)

// A Layer remembers each filter's last responses to the input. An output is the weighted sum of
// the memories of Rank filters.
type Layer struct {
	*op.SVDF
	Batches, Width, Filters, Memory, Units int
}

// NewLayer reads the node's sizes.
func NewLayer(p kernels.Prep) Layer {
	in, time := p.Input(Input).Shape(), p.Input(Time).Shape()
	return Layer{p.Node().Options.(*op.SVDF), in[0], in[1], time[0], time[1], p.Output(0).Shape()[1]}
}

// Scales holds the constants of an integer layer.
type Scales struct {
	StateZero int32

	toState, toOutput       quant.Multiplier
	stateRange, outputRange quant.Range
	outputZero              int32
}

// NewScales rounds to float32 where TFLite does.
func NewScales(p kernels.Prep) *Scales {
	scale := func(i int) float32 { return p.Input(i).Quantization().Scale() }
	state, out := p.Input(State), p.Output(0).Quantization()
	return &Scales{
		StateZero:   state.Quantization().ZeroPoint(),
		toState:     quant.NewMultiplier(float64(scale(Input) * scale(Features) / scale(State))),
		toOutput:    quant.NewMultiplier(float64(scale(State) * scale(Time) / out.Scale())),
		stateRange:  quant.TypeRange(state.Type()),
		outputRange: quant.TypeRange(tensor.Int8),
		outputZero:  out.ZeroPoint(),
	}
}

// Remembered returns what the state keeps of a filter's response.
func (s *Scales) Remembered(response int64) int32 {
	return s.stateRange.Offset(s.toState.ApplySum(response), s.StateZero)
}

// Output only saturates a weighted sum: like TFLite's, it does not apply the activation.
func (s *Scales) Output(sum int64) int8 {
	return int8(s.outputRange.Offset(s.toOutput.ApplySum(sum), s.outputZero))
}
