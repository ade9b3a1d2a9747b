// Package lstm derives the fixed-point constants of a fully integer LSTM, for every kernel set.
// Its gates sum in Q3.12, and come out of their activations in Q0.15.
package lstm

import (
	"math"

	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
)

// GateBits is the number of integer bits in a gate's sum.
const GateBits = 3

// Epsilon is added to the variance where a float cell normalizes a gate.
const Epsilon = 1e-8

// Scales holds the constants of one node.
type Scales struct {
	Gates [4]GateScales
	// CellBits is the number of integer bits in the cell state.
	CellBits int
	// Product takes the output gate times the squashed cell state to int8, around ResultZero.
	Product, Projection               quant.Multiplier
	InputZero, HiddenZero, ResultZero int32
	// CellRange and ProjectedRange clip the states.
	CellRange, ProjectedRange quant.Range
}

// GateScales holds a multiplier for each term of a gate.
type GateScales struct {
	Input, Recurrent, Peephole, Norm quant.Multiplier
	// LeastVariance stands in for a variance that rounds to zero.
	LeastVariance int32
}

// NewScales reads the constants of a node whose rule has passed. It rounds to float32 where TFLite does.
func NewScales(n *kernels.Node, r *operator.Recurrence) Scales {
	p := &r.Passes[0]
	scale := func(i int) float32 {
		if i == model.Absent {
			return 1
		}
		return n.Inputs[i].Quantization.Scale()
	}
	multiplier := func(x float32) quant.Multiplier { return quant.NewMultiplier(float64(x)) }
	product := n.Intermediates[operator.HiddenIntermediate].Quantization
	cellPower, _ := quant.PowerOfTwo(scale(p.Cell))
	s := Scales{
		CellBits:       15 + cellPower,
		Product:        multiplier(float32(0x1p-30 / float64(product.Scale()))),
		Projection:     multiplier(scale(p.Projection) * product.Scale() / scale(p.Hidden)),
		InputZero:      n.Inputs[p.Input].Quantization.ZeroPoint(),
		HiddenZero:     n.Inputs[p.Hidden].Quantization.ZeroPoint(),
		ResultZero:     product.ZeroPoint(),
		CellRange:      ClipRange(r.CellClip/scale(p.Cell), math.MaxInt16),
		ProjectedRange: ClipRange(r.ProjClip/n.Outputs[0].Quantization.Scale(), math.MaxInt8),
	}
	if p.Projection != model.Absent { // TFLite negates it, where it is added and where it is subtracted
		s.ResultZero = -s.ResultZero
	}
	for i, g := range p.Gates {
		sum := float32(0x1p-12)
		if g.Norm != model.Absent {
			sum = n.Intermediates[i].Quantization.Scale()
		}
		norm := multiplier(scale(g.Norm))
		norm.Shift += 12
		s.Gates[i] = GateScales{
			Input:         multiplier(scale(g.Input) * scale(p.Input) / sum),
			Recurrent:     multiplier(scale(g.Recurrent) * scale(p.Hidden) / sum),
			Peephole:      multiplier(float32(math.Ldexp(float64(scale(g.Peephole)), cellPower) / float64(sum))),
			Norm:          norm,
			LeastVariance: max(1, int32(min(10000*scale(g.Norm), 1<<30))),
		}
	}
	return s
}

// ClipRange returns the stored values within a clip. One that truncates to zero clips nothing.
func ClipRange(clip float32, highest int32) quant.Range {
	if clip >= 1 {
		bound := int32(min(clip, float32(highest)))
		return quant.Range{Min: -bound, Max: bound}
	}
	return quant.Range{Min: -highest - 1, Max: highest}
}

// NextCell returns forget*cell + input*candidate. The gates are in Q0.15.
func (s *Scales) NextCell(cell, input, forget, candidate int16) int16 {
	kept := int16(quant.RoundingShift(int32(forget)*int32(cell), 15))
	added := int16(quant.RoundingShift(int32(input)*int32(candidate), 15+s.CellBits))
	return int16(s.CellRange.Clamp(int32(kept) + int32(added)))
}

// Result returns the output gate times the squashed cell state.
func (s *Scales) Result(output, squashed int16) int8 {
	stored := quant.Range{Min: math.MinInt8, Max: math.MaxInt8}
	return int8(stored.Offset(s.Product.Apply(int32(output)*int32(squashed)), s.ResultZero))
}

// Projected returns the hidden state for a sum of the projection.
func (s *Scales) Projected(sum int64) int8 {
	return int8(s.ProjectedRange.Offset(s.Projection.ApplySum(sum), s.HiddenZero))
}

// Normalize gives sums a mean of 0 and a variance of 1, and applies the gains and the bias, with ten more bits
// of precision in between.
func (s *GateScales) Normalize(sums, gains []int16, bias []int32) {
	var total, squares int64
	for _, x := range sums {
		total, squares = total+int64(x), squares+int64(x)*int64(x)
	}
	n := max(int64(len(sums)), 1)
	mean := total << 10 / n
	variance := int32((squares*(1<<20/n) - mean*mean) / (1 << 20))
	if variance < 1 {
		variance = s.LeastVariance
	}
	inverse := quant.InverseSqrt(variance)
	for i, x := range sums {
		gained := inverse.Apply(int32(x)<<10-int32(mean))*int32(gains[i]) + bias[i]
		sums[i] = quant.Saturate[int16](int64(s.Norm.Apply(quant.RoundingShift(gained, 10))))
	}
}
