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
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

var (
	unbounded     = float32(math.Inf(1))
	floatAdd      = ukernel.FloatBinary(op.CodeAdd, -unbounded, unbounded)
	floatMul      = ukernel.FloatBinary(op.CodeMul, -unbounded, unbounded)
	floatLogistic = ukernel.FloatUnary(op.CodeLogistic, nil)
	floatTanh     = ukernel.FloatUnary(op.CodeTanh, nil)
	floatOne      = view.Bytes([]float32{1})
)

// combine fills dst, a row of floats, from two others.
func combine(tier isa.Tier, kernel *ukernel.Binary, dst, a, b []byte) {
	kernel.Run(tier, dst, a, b, 1, len(dst)/4)
}

// A rowFunction maps a row of floats. Dst may be src.
type rowFunction func(dst, src []byte)

func unaryRows(tier isa.Tier, kernel *ukernel.Unary) rowFunction {
	return func(dst, src []byte) { kernel.Run(tier, dst, src, len(dst)/4) }
}

// rowsWithOne returns the function that combines the number 1 with each value, and clamps the result.
func rowsWithOne(tier isa.Tier, code op.Code, lo, hi float32) rowFunction {
	kernel := ukernel.FloatBinary(code, lo, hi)
	kernel.A.Repeats = true
	return func(dst, src []byte) { combine(tier, kernel, dst, floatOne, src) }
}

// cellActivation covers all but the sign bit.
func cellActivation(tier isa.Tier, a op.Activation) rowFunction {
	if a == op.ActivationTanh {
		return unaryRows(tier, floatTanh)
	}
	lo, hi := quant.FloatBounds(a)
	return rowsWithOne(tier, op.CodeMul, lo, hi)
}

// clipBound takes a clip of 0 for none.
func clipBound(clip float32) float32 {
	if clip > 0 {
		return clip
	}
	return unbounded
}

// realWeights returns the values of constants one after another. TFLite reads uint8 weights as signed.
func realWeights(constants ...*model.Tensor) (values []float32) {
	for _, t := range constants {
		switch {
		case t == nil:
		case t.Type == tensor.Float32:
			values = append(values, view.As[float32](t.Constant.Bytes())...)
		default:
			for _, stored := range t.Constant.Bytes() {
				values = append(values, float32(int8(stored))*t.Quantization.Scale())
			}
		}
	}
	return values
}

// A floatCell serves the float and dynamic-range schemes.
type floatCell struct {
	tier     isa.Tier
	gates    [4]*floatGate // nil for those that it lacks
	norm     ukernel.Norm
	cellClip float32
	isPlain  bool // it has four gates, tanh and nothing else, so one micro-kernel does it all

	activate, logistic, complement, clipProjection rowFunction
	addClipped                                     *ukernel.Binary
}

type floatGate struct {
	place                   int // among the sums
	peephole, gains, biases []float32
}

func (o *recurrentOp) newFloatCell(pass *operator.Pass, cells int) *floatCell {
	tier, cellClip, projectionClip := o.set.Tier, clipBound(o.CellClip), clipBound(o.ProjClip)
	f := &floatCell{
		tier: tier, cellClip: cellClip, isPlain: o.Activation == op.ActivationTanh,
		norm: ukernel.Norm{
			Rows: 1, Length: cells, Count: float32(cells), SquareScale: 1 / float32(cells),
			Epsilon: lstm.Epsilon, Gain: 1, Lo: -unbounded, Hi: unbounded,
		},
		activate:       cellActivation(tier, o.Activation),
		logistic:       unaryRows(tier, floatLogistic),
		complement:     rowsWithOne(tier, op.CodeSub, -unbounded, unbounded),
		clipProjection: rowsWithOne(tier, op.CodeMul, -projectionClip, projectionClip),
		addClipped:     ukernel.FloatBinary(op.CodeAdd, -cellClip, cellClip),
	}
	weights := func(input int) []float32 { return realWeights(o.def.Input(input)) }
	for i, g := range pass.Gates {
		f.isPlain = f.isPlain && g.Input != model.Absent && g.Peephole == model.Absent && g.Norm == model.Absent
		if g.Input != model.Absent {
			f.gates[i] = &floatGate{place: pass.Place(i), peephole: weights(g.Peephole)}
		}
		if g.Norm != model.Absent { // otherwise the biases go with the input's product
			f.gates[i].gains, f.gates[i].biases = weights(g.Norm), weights(g.Bias)
		}
	}
	return f
}

func (f *floatCell) advance(result, state, fromInput, fromHidden []byte) {
	if f.isPlain {
		floats := view.As[float32]
		ukernel.AdvanceCells(f.tier, floats(result), floats(state), floats(fromInput), floats(fromHidden), f.cellClip)
		return
	}
	sums, spare := fromHidden, fromInput[:len(result)]
	combine(f.tier, floatAdd, sums, sums, fromInput)
	if len(state) == 0 { // a plain RNN
		f.activate(result, sums)
		return
	}
	forget := f.gate(operator.ForgetGate, f.logistic, sums, state, spare)
	candidate := f.gate(operator.CellGate, f.activate, sums, state, spare)
	admitted := spare
	if f.gates[operator.InputGate] == nil {
		f.complement(admitted, forget)
	} else {
		admitted = f.gate(operator.InputGate, f.logistic, sums, state, spare)
	}
	combine(f.tier, floatMul, candidate, candidate, admitted)
	combine(f.tier, floatMul, state, state, forget)
	combine(f.tier, f.addClipped, state, state, candidate)
	output := f.gate(operator.OutputGate, f.logistic, sums, state, spare) // its peephole sees the new state
	f.activate(result, state)
	combine(f.tier, floatMul, result, result, output)
}

// gate finishes a gate's part of the sums in place, and returns it.
func (f *floatCell) gate(which int, activate rowFunction, sums, state, spare []byte) []byte {
	g := f.gates[which]
	own := rowOf(sums, g.place, len(state))
	if g.peephole != nil {
		combine(f.tier, floatMul, spare, view.Bytes(g.peephole), state)
		combine(f.tier, floatAdd, own, own, spare)
	}
	if g.gains != nil {
		ukernel.NormalizeRows(f.tier, view.As[float32](own), view.As[float32](own), g.gains, g.biases, &f.norm)
	}
	activate(own, own)
	return own
}

func (f *floatCell) project(hidden, sums []byte) { f.clipProjection(hidden, sums) }

// A narrowCell has gates of 8 bits.
type narrowCell struct {
	*lstm.Narrow
	def  *kernels.Node
	pass *operator.Pass
}

func (f narrowCell) advance(result, state, fromInput, fromHidden []byte) {
	cell := view.As[int16](state)
	var sums [4][]int16
	for gate := operator.ForgetGate; gate <= operator.OutputGate; gate++ {
		ofInput, ofHidden := rowOf(fromInput, f.pass.Place(gate), 4*len(cell)), rowOf(fromHidden, f.pass.Place(gate), 4*len(cell))
		sums[gate] = view.As[int16](ofInput)[:len(cell)] // each replaces a product that has been read
		for i, product := range view.As[int32](ofInput) {
			sums[gate][i] = f.Sum(gate, int64(product), int64(view.As[int32](ofHidden)[i]))
		}
	}
	f.Advance(view.As[int8](result), cell, &sums, func(i int) []byte { return f.def.Inputs[i].Constant.Bytes() })
}
