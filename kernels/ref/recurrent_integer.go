package ref

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// An integerCell is floatCell's LSTM in fixed point. Its activation is always tanh.
type integerCell struct {
	cellLayout
	scales  lstm.Scales
	batches int
}

func newIntegerCell(n *kernels.Node, layout cellLayout, batches int) *integerCell {
	return &integerCell{layout, lstm.NewScales(n, layout.Recurrence), batches}
}

// centeredDot returns row i of weights times x less its zero point.
func centeredDot(weights *tensor.Tensor, i int, x []int8, zero int32) int64 {
	var sum int64
	for j, w := range rowOf[int8](weights, i, len(x)) {
		sum += int64(w) * (int64(x[j]) - int64(zero))
	}
	return sum
}

func (f *integerCell) advance(c kernels.Call, row, batch int) {
	s, cell := &f.scales, rowOf[int16](c.Input(f.Cell), batch, f.cells)
	input, forget := f.gate(c, operator.InputGate, row, batch, quant.Logistic), f.gate(c, operator.ForgetGate, row, batch, quant.Logistic)
	for i, candidate := range f.gate(c, operator.CellGate, row, batch, quant.Tanh) {
		admitted := math.MaxInt16 - forget[i]
		if input != nil {
			admitted = input[i]
		}
		cell[i] = s.NextCell(cell[i], admitted, forget[i], candidate)
	}
	output := f.gate(c, operator.OutputGate, row, batch, quant.Logistic)
	hidden := rowOf[int8](c.Input(f.Hidden), batch, f.units)
	result := hidden
	if f.Projection != model.Absent {
		result = view.As[int8](c.Scratch())[:f.cells]
	}
	for i, x := range cell {
		result[i] = s.Result(output[i], quant.Tanh(x, s.CellBits))
	}
	if f.Projection == model.Absent {
		return
	}
	bias := data[int32](inputOrNil(c, f.ProjectionBias))
	for i := range hidden {
		sum := centeredDot(c.Input(f.Projection), i, result, s.ResultZero)
		if bias != nil {
			sum += int64(bias[i])
		}
		hidden[i] = s.Projected(sum)
	}
}

// gate is like floatCell's. The sum saturates after each term.
func (f *integerCell) gate(c kernels.Call, which, row, batch int, activate func(int16, int) int16) []int16 {
	g, s := f.Gates[which], &f.scales.Gates[which]
	if g.Input == model.Absent {
		return nil
	}
	in, hidden := rowOf[int8](c.Input(f.Input), row, rowWidth(c.Input(f.Input))), rowOf[int8](c.Input(f.Hidden), batch, f.units)
	sums, bias := view.As[int16](c.Scratch())[which*f.cells:][:f.cells], data[int32](c.Input(g.Bias))
	cell, peephole := rowOf[int16](c.Input(f.Cell), batch, f.cells), data[int16](inputOrNil(c, g.Peephole))
	for i := range sums {
		add := func(term int32) { sums[i] = quant.Saturate[int16](int64(sums[i]) + int64(term)) }
		fromInput := centeredDot(c.Input(g.Input), i, in, f.scales.InputZero)
		if g.Norm == model.Absent {
			fromInput += int64(bias[i])
		}
		sums[i] = 0
		add(s.Input.ApplySum(fromInput))
		add(s.Recurrent.ApplySum(centeredDot(c.Input(g.Recurrent), i, hidden, f.scales.HiddenZero)))
		if peephole != nil {
			add(s.Peephole.Apply(f.peepholeWeight(peephole, batch, i) * int32(cell[i])))
		}
	}
	if g.Norm != model.Absent {
		s.Normalize(sums, data[int16](c.Input(g.Norm)), bias)
	}
	for i, sum := range sums {
		sums[i] = activate(sum, lstm.GateBits)
	}
	return sums
}

// peepholeWeight returns the weight of cell i. TFLite lays the weights over the batches that it runs
// together as if each had as many cells as outputs. That differs from weights[i] only where a
// projection changes the width; cells and weights that it does not reach count as zero.
func (f *integerCell) peepholeWeight(weights []int16, batch, i int) int32 {
	together := f.batches
	if f.Sequence && !f.TimeMajor {
		together, batch = 1, 0
	}
	at := batch*f.cells + i
	if at >= together*f.units || at%f.units >= len(weights) {
		return 0
	}
	return int32(weights[at%f.units])
}
