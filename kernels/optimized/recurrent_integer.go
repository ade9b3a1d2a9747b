package optimized

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
	"github.com/tfl-go/tfl/model"
)

// An integerCell has 8-bit activations, and gates of 16 bits, whose curves it looks up. It is immutable.
type integerCell struct {
	lstm.Scales
	tier   isa.Tier
	gates  [4]*integerGate // the input gate may be nil
	squash *lstm.Table
	// These multiply a gate by the old state, by the candidate, and by the squashed state.
	keep, admit, emit *ukernel.Binary
}

type integerGate struct {
	*lstm.GateScales
	place           int // among the sums
	sum             *ukernel.Binary
	activation      *lstm.Table
	peephole, gains []int16
	biases          []int32
}

// newIntegerCell returns nil if a scale is so extreme that the micro-kernels' sums could overflow.
func (o *recurrentOp) newIntegerCell(pass *operator.Pass) *integerCell {
	f := &integerCell{Scales: lstm.NewScales(o.def, &o.Recurrence), tier: o.set.Tier}
	f.squash = lstm.TanhTable(f.CellBits)
	f.keep, f.admit = ukernel.ShiftedProduct(15), ukernel.ShiftedProduct(15+f.CellBits)
	if f.emit = ukernel.ScaledProduct(f.Product); f.emit == nil {
		return nil
	}
	for i, inputs := range pass.Gates {
		if inputs.Input == model.Absent {
			continue
		}
		scales := &f.Gates[i]
		f.gates[i] = &integerGate{
			GateScales: scales, place: pass.Place(i), activation: lstm.LogisticTable(),
			sum:      ukernel.GateSum(scales.Recurrent, scales.Input),
			peephole: constantOf[int16](o.def, inputs.Peephole),
			gains:    constantOf[int16](o.def, inputs.Norm),
			biases:   constantOf[int32](o.def, inputs.Bias),
		}
		if f.gates[i].sum == nil {
			return nil
		}
	}
	f.gates[operator.CellGate].activation = lstm.TanhTable(lstm.GateBits)
	return f
}

func constantOf[T int16 | int32](n *kernels.Node, input int) []T {
	if input == model.Absent {
		return nil
	}
	return view.As[T](n.Inputs[input].Constant.Bytes())
}

func (f *integerCell) advance(result, state, fromInput, fromHidden []byte) {
	cell := view.As[int16](state)
	gate := func(which int) []int16 { return f.gates[which].finish(f.tier, cell, fromInput, fromHidden) }
	multiply := func(kernel *ukernel.Binary, a, b []int16) {
		kernel.Run(f.tier, view.Bytes(a), view.Bytes(a), view.Bytes(b), 1, len(a))
	}
	kept, added := gate(operator.ForgetGate), gate(operator.CellGate)
	admitted := view.As[int16](fromHidden)[:len(cell)] // without an input gate, these are the forget gate's, and free by now
	if f.gates[operator.InputGate] == nil {
		for i, forget := range kept {
			admitted[i] = math.MaxInt16 - forget
		}
	} else {
		admitted = gate(operator.InputGate)
	}
	multiply(f.keep, kept, cell)
	multiply(f.admit, added, admitted)
	squashed := kept
	f.addStates(cell, squashed, added)
	output := gate(operator.OutputGate) // its peephole sees the new state
	multiply(f.emit, output, squashed)
	for i, x := range output[:len(result)] {
		result[i] = byte(min(max(int32(x)+f.ResultZero, math.MinInt8), math.MaxInt8))
	}
}

// addStates sets the new cell state, and replaces kept by that state squashed.
func (f *integerCell) addStates(cell, kept, added []int16) {
	stored, squash := f.CellRange, f.squash
	kept, added = kept[:len(cell)], added[:len(cell)]
	for i := range cell {
		state := int16(stored.Clamp(int32(kept[i]) + int32(added[i])))
		cell[i], kept[i] = state, squash.At(state)
	}
}

// finish adds up a gate's terms, saturating after each, and returns their activations in its part of fromInput.
func (g *integerGate) finish(tier isa.Tier, cell []int16, fromInput, fromHidden []byte) []int16 {
	fromInput, fromHidden = rowOf(fromInput, g.place, 4*len(cell)), rowOf(fromHidden, g.place, 4*len(cell))
	g.sum.Run(tier, fromHidden, fromHidden, fromInput, 1, len(cell))
	sums, results, activation := view.As[int32](fromHidden)[:len(cell)], view.As[int16](fromInput)[:len(cell)], g.activation
	if g.peephole == nil && g.gains == nil {
		for i, sum := range sums {
			results[i] = activation.At(int16(sum))
		}
		return results
	}
	for i, sum := range sums {
		results[i] = int16(sum)
	}
	for i, weight := range g.peephole {
		results[i] = quant.Saturate[int16](int64(results[i]) + int64(g.Peephole.Apply(int32(weight)*int32(cell[i]))))
	}
	if g.gains != nil {
		g.Normalize(results, g.gains, g.biases)
	}
	for i, sum := range results {
		results[i] = activation.At(sum)
	}
	return results
}

func (f *integerCell) project(hidden, sums []byte) {
	for i, sum := range view.As[int32](sums[:4*len(hidden)]) {
		hidden[i] = byte(f.Projected(int64(sum)))
	}
}
