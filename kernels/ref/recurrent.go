package ref

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/portable"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A recurrentCell advances one batch's state by one row of the input.
type recurrentCell interface {
	advance(c kernels.Call, row, batch int)
}

// cellLayout is what every cell knows of its pass.
type cellLayout struct {
	*operator.Recurrence
	*operator.Pass
	cells, units int
}

// recurrent runs the cell of each pass over the sequence. The output is the hidden state after each step.
func recurrent(p kernels.Prep) (kernels.Step, error) {
	if operator.IsBasicLSTM(p.Node().Options) {
		return basicLSTM(p), nil
	}
	r := operator.NewRecurrence(p.Node().Options, p.Node().Inputs)
	steps, cells, units, scratch := r.Steps(p.Input(0).Shape()), []recurrentCell{}, []int{}, 0
	for i := range r.Passes {
		layout := cellLayout{Recurrence: &r, Pass: &r.Passes[i]}
		layout.cells, layout.units = layout.Sizes(p.Input)
		units = append(units, layout.units)
		scratch = max(scratch, layout.cells, layout.units, rowWidth(p.Input(layout.Input)), rowWidth(p.Input(max(layout.Aux, 0))))
		switch n := p.Node(); {
		case p.Input(0).Type() != tensor.Int8:
			cells = append(cells, &floatCell{layout, cellActivation(r.Activation)})
		case operator.HasNarrowGates(n.Code, len(n.Intermediates)):
			cells = append(cells, narrowCell{layout, lstm.NewNarrow(n, &r)})
		default:
			cells = append(cells, newIntegerCell(n, layout, steps.Batches))
		}
	}
	p.Scratch(scratchFor[[5]float32](scratch), 0) // four gates and a vector to multiply
	return kernels.StepFunc(func(c kernels.Call) error {
		for i, cell := range cells {
			pass := &r.Passes[i]
			output, column, width := r.Destination(i, units[i], c.Output(0).Shape())
			for step := range steps.Time {
				for batch := range steps.Batches {
					row := steps.Row(pass, step, batch)
					cell.advance(c, row, batch)
					copyElements(c.Output(output), row*width+column, c.Input(pass.Hidden), batch*units[i], units[i])
				}
			}
		}
		return nil
	}), nil
}

func rowWidth(t *tensor.Tensor) int { return t.Shape()[len(t.Shape())-1] }

// rowOf returns row i of a tensor with rows of that width. A nil t has none.
func rowOf[T any](t *tensor.Tensor, i, width int) []T {
	if t == nil {
		return nil
	}
	return data[T](t)[i*width:][:width]
}

// inputOrNil returns input i, which may be model.Absent.
func inputOrNil(c kernels.Call, i int) *tensor.Tensor {
	if i == model.Absent {
		return nil
	}
	return c.Input(i)
}

func cellLogistic(x float32) float32 { return float32(portable.Logistic(float64(x))) }

func cellTanh(x float32) float32 { return float32(portable.Tanh(float64(x))) }

func cellActivation(a op.Activation) func(float32) float32 {
	switch a {
	case op.ActivationTanh:
		return cellTanh
	case op.ActivationSignBit:
		return func(x float32) float32 { return float32(math.Float32bits(x) >> 31) }
	}
	lo, hi := quant.FloatBounds(a)
	return func(x float32) float32 { return min(max(x, lo), hi) }
}

func clipTo(x, bound float32) float32 {
	if bound > 0 {
		return min(max(x, -bound), bound)
	}
	return x
}

// weightAt returns one weight as a real number. TFLite reads uint8 weights as signed.
func weightAt(weights *tensor.Tensor, i int) float32 {
	if weights.Type() == tensor.Float32 {
		return data[float32](weights)[i]
	}
	return float32(int8(weights.Bytes()[i])) * weights.Quantization().Scale()
}

// addTransformed adds weights times x to sums. Weights may be nil, or a vector for a diagonal matrix.
// For a quantized matrix, x is first rounded as the dynamic-range scheme does it, in spare.
func addTransformed(sums []float32, weights *tensor.Tensor, x, spare []float32, asymmetric bool) {
	switch {
	case weights == nil:
	case len(weights.Shape()) == 1:
		for i := range sums {
			sums[i] += weightAt(weights, i) * x[i]
		}
	case weights.Type() == tensor.Float32:
		addRowProducts(sums, data[float32](weights), 1, x)
	default:
		rounded := spare[:copy(spare, x)]
		quant.RoundToDynamic(rounded, asymmetric)
		addRowProducts(sums, data[int8](weights), weights.Quantization().Scale(), rounded)
	}
}

func addRowProducts[W float32 | int8](sums []float32, weights []W, scale float32, x []float32) {
	for i := range sums {
		var sum float32
		for j, w := range weights[i*len(x):][:len(x)] {
			sum += float32(w) * x[j]
		}
		sums[i] += sum * scale
	}
}

// A floatCell serves the float and dynamic-range schemes.
type floatCell struct {
	cellLayout
	activate func(float32) float32
}

// advance computes
//
//	cell   = clip(forget*cell + input*candidate)
//	hidden = clip(project(output * activate(cell)))
//
// or for a plain RNN, hidden = candidate.
func (f *floatCell) advance(c kernels.Call, row, batch int) {
	hidden, candidate := rowOf[float32](c.Input(f.Hidden), batch, f.units), f.gate(c, operator.CellGate, row, batch, f.activate)
	if f.Cell == model.Absent {
		copy(hidden, candidate)
		return
	}
	cell := rowOf[float32](c.Input(f.Cell), batch, f.cells)
	input, forget := f.gate(c, operator.InputGate, row, batch, cellLogistic), f.gate(c, operator.ForgetGate, row, batch, cellLogistic)
	for i := range cell {
		admitted := 1 - forget[i]
		if input != nil {
			admitted = input[i]
		}
		cell[i] = clipTo(forget[i]*cell[i]+admitted*candidate[i], f.CellClip)
	}
	output := f.gate(c, operator.OutputGate, row, batch, cellLogistic) // its peephole sees the new cell state
	for i, x := range cell {
		output[i] *= f.activate(x)
	}
	if f.Projection == model.Absent {
		copy(hidden, output)
		return
	}
	clear(hidden)
	copy(hidden, data[float32](inputOrNil(c, f.ProjectionBias)))
	addTransformed(hidden, c.Input(f.Projection), output, candidate, f.Asymmetric)
	for i, x := range hidden {
		hidden[i] = clipTo(x, f.ProjClip)
	}
}

// gate computes one gate in its part of the scratch memory. It returns nil if the cell lacks it.
func (f *floatCell) gate(c kernels.Call, which, row, batch int, activate func(float32) float32) []float32 {
	g, scratch := f.Gates[which], view.As[float32](c.Scratch())
	if g.Input == model.Absent {
		return nil
	}
	sums, spare := scratch[which*f.cells:][:f.cells], scratch[4*f.cells:]
	add := func(weights, source, row, width int) {
		addTransformed(sums, inputOrNil(c, weights), rowOf[float32](inputOrNil(c, source), row, width), spare, f.Asymmetric)
	}
	clear(sums)
	add(g.Input, f.Input, row, rowWidth(c.Input(f.Input)))
	add(g.Aux, f.Aux, row, rowWidth(c.Input(max(f.Aux, 0))))
	add(g.Recurrent, f.Hidden, batch, f.units)
	add(g.Peephole, f.Cell, batch, f.cells)
	if g.Norm != model.Absent {
		normalizeGate(sums, data[float32](c.Input(g.Norm)))
	}
	for i, bias := range data[float32](c.Input(g.Bias)) {
		sums[i] = activate(sums[i] + bias)
	}
	return sums
}

// normalizeGate gives sums a mean of 0 and a variance of 1, then multiplies them by gains.
func normalizeGate(sums, gains []float32) {
	var mean, variance float32
	for _, x := range sums {
		mean += x
	}
	mean /= float32(len(sums))
	for _, x := range sums {
		variance += (x - mean) * (x - mean)
	}
	inverse := 1 / float32(math.Sqrt(float64(variance/float32(len(sums))+lstm.Epsilon)))
	for i, x := range sums {
		sums[i] = (x - mean) * inverse * gains[i]
	}
}
