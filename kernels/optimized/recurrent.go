package optimized

import (
	"math"
	"slices"
	"sync"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A recurrentOp runs an RNN or an LSTM whose weights are constant. One matrix product takes the whole sequence
// to every gate. Each step then needs only the product of the hidden state, and a pass over the cells.
type recurrentOp struct {
	operator.Recurrence
	def *kernels.Node
	set Set

	// layers is first called once the node's shapes have been checked. It has nil for a pass that is not covered.
	layers func() []*recurrentLayer
}

// A recurrentLayer is what a pass needs at any size. Its products give the sums of one gate after another.
type recurrentLayer struct {
	*operator.Pass
	cell
	cells, units, gates int
	resultWidth         int // what the cell gives: the hidden state, or the row that is projected to it

	input, aux, hidden, projection *gemm.Weights // nil for those that the pass lacks
	diagonal                       []float32     // in place of hidden
}

// A cell is the part of a step that is no matrix product.
type cell interface {
	// advance takes one batch's cell state a step on, and may spoil the sums. Result is the hidden state, or the row
	// that is projected to it.
	advance(result, state, fromInput, fromHidden []byte)
}

// A projector is a cell whose result a matrix product takes further.
type projector interface {
	// project makes the hidden state of the projection's sums.
	project(hidden, sums []byte)
}

func (s Set) recurrentKernel(n *kernels.Node) (kernels.Op, error) {
	if operator.IsBasicLSTM(n.Options) {
		return s.basicLSTMKernel(n)
	}
	o := &recurrentOp{Recurrence: operator.NewRecurrence(n.Options, n.Inputs), def: n, set: s}
	if o.Activation == op.ActivationSignBit {
		return nil, kernels.ErrDeclined
	}
	for _, pass := range o.Passes {
		weights := []int{pass.Projection, pass.ProjectionBias}
		for _, g := range pass.Gates {
			weights = append(weights, g.Input, g.Aux, g.Recurrent, g.Peephole, g.Norm, g.Bias)
		}
		if !areConstant(n, weights...) {
			return nil, kernels.ErrDeclined
		}
	}
	o.layers = sync.OnceValue(func() (layers []*recurrentLayer) {
		for i := range o.Passes {
			layers = append(layers, o.newLayer(&o.Passes[i]))
		}
		return layers
	})
	return o, nil
}

// areConstant reports whether each of those inputs is constant or absent.
func areConstant(n *kernels.Node, inputs ...int) bool {
	return !slices.ContainsFunc(inputs, func(i int) bool {
		t := n.Input(i)
		return t != nil && t.Constant == nil
	})
}

// ofGates returns one of the inputs of each gate that has it.
func (o *recurrentOp) ofGates(pass *operator.Pass, input func(operator.Gate) int) (found []*model.Tensor) {
	for _, g := range pass.Gates {
		if t := o.def.Input(input(g)); t != nil {
			found = append(found, t)
		}
	}
	return found
}

func (o *recurrentOp) newLayer(pass *operator.Pass) *recurrentLayer {
	l, n, covered := &recurrentLayer{Pass: pass}, o.def, true
	stack := func(zero int32, matrices, biases []*model.Tensor) *gemm.Weights {
		w := o.set.stackWeights(n.Inputs[0].Type, zero, matrices, biases)
		covered = covered && w != nil
		return w
	}
	ofInput := o.ofGates(pass, func(g operator.Gate) int { return g.Input })
	ofHidden := o.ofGates(pass, func(g operator.Gate) int { return g.Recurrent })
	biases := o.ofGates(pass, func(g operator.Gate) int { return g.Bias })
	if pass.Gates[operator.CellGate].Norm != model.Absent { // they then come after the normalization
		biases = nil
	}
	l.gates = len(ofInput)
	l.cells, l.units = pass.Sizes(func(i int) *tensor.Tensor { return n.Inputs[i].Constant })
	l.input = stack(n.Inputs[pass.Input].Quantization.ZeroPoint(), ofInput, biases)
	if pass.Aux != model.Absent {
		l.aux = stack(0, o.ofGates(pass, func(g operator.Gate) int { return g.Aux }), nil)
	}
	if len(ofHidden[0].Shape) == 1 {
		l.diagonal = realWeights(ofHidden...)
	} else {
		l.hidden = stack(n.Inputs[pass.Hidden].Quantization.ZeroPoint(), ofHidden, nil)
	}

	var resultZero int32
	l.resultWidth = l.cells
	projection := n.Input(pass.Projection)
	switch {
	case n.Inputs[0].Type != tensor.Int8:
		l.cell = o.newFloatCell(pass, l.cells)
	case operator.HasNarrowGates(n.Code, len(n.Intermediates)): // which projects by itself
		l.cell, l.resultWidth, projection = narrowCell{lstm.NewNarrow(n, &o.Recurrence), n, pass}, l.units, nil
	default:
		// TFLite lays peepholes over the cells by the projection's width, which only the reference kernel follows.
		hasPeepholes := len(o.ofGates(pass, func(g operator.Gate) int { return g.Peephole })) > 0
		integer := o.newIntegerCell(pass)
		if integer == nil || hasPeepholes && l.cells != l.units {
			return nil
		}
		l.cell, resultZero = integer, integer.ResultZero
	}
	if projection != nil {
		l.projection = stack(resultZero, []*model.Tensor{projection}, []*model.Tensor{n.Input(pass.ProjectionBias)})
	}
	if !covered {
		return nil
	}
	return l
}

func (o *recurrentOp) Prepare(p kernels.Prep) (kernels.Step, error) {
	if p.Output(0).Len() == 0 || slices.Contains(o.layers(), nil) {
		return nil, kernels.ErrDeclined
	}
	s := &recurrentStep{recurrentOp: o, steps: o.Steps(p.Input(0).Shape())}
	for _, l := range o.layers() {
		if err := s.addPass(p, l); err != nil {
			_ = s.Close() // which cannot fail
			return nil, err
		}
	}
	return s, nil
}

type recurrentStep struct {
	*recurrentOp
	steps  operator.Steps
	passes []*recurrentPass
	opened []*rowProduct
}

// A recurrentPass is a layer at one size.
type recurrentPass struct {
	*recurrentLayer
	ofInput, ofAux, ofHidden, ofResults *rowProduct
	// Where each of these starts in the scratch memory. The hidden state's sums come first.
	fromInput, fromAux, results, projected int
}

func (s *recurrentStep) addPass(p kernels.Prep, l *recurrentLayer) (err error) {
	batches, rows, sumBytes := s.steps.Batches, s.steps.Time*s.steps.Batches, 4*l.gates*l.cells
	if rows > math.MaxInt32/8/max(sumBytes, 4*l.units) { // the sums of every step must fit in scratch memory
		return kernels.ErrDeclined
	}
	pass := &recurrentPass{recurrentLayer: l, fromInput: view.Padded(batches * sumBytes)}
	pass.fromAux = pass.fromInput + view.Padded(rows*sumBytes)
	pass.results = pass.fromAux
	if l.aux != nil {
		pass.results += view.Padded(rows * sumBytes)
	}
	pass.projected = pass.results + view.Padded(4*batches*l.cells)
	taken := pass.projected + 4*batches*l.units
	open := func(w *gemm.Weights, rows int) (product *rowProduct) {
		if w == nil || err != nil {
			return nil
		}
		if product, err = s.set.newRowProduct(p, w, rows, taken, s.Asymmetric); err == nil {
			s.opened = append(s.opened, product)
		}
		return product
	}
	pass.ofInput, pass.ofAux = open(l.input, rows), open(l.aux, rows)
	pass.ofHidden, pass.ofResults = open(l.hidden, batches), open(l.projection, batches)
	s.passes = append(s.passes, pass)
	return err
}

func (s *recurrentStep) Kernel() string {
	if s.Passes[0].Cell == model.Absent {
		return "rnn, " + s.opened[0].Kernel()
	}
	return "lstm, " + s.opened[0].Kernel()
}

func (s *recurrentStep) Close() error {
	for _, product := range s.opened {
		product.plan.Close()
	}
	return nil
}

func (s *recurrentStep) Run(c kernels.Call) error {
	for i, pass := range s.passes {
		pass.ofInput.multiply(c, c.Scratch()[pass.fromInput:], c.Input(pass.Input).Bytes())
		if pass.ofAux != nil {
			pass.ofAux.multiply(c, c.Scratch()[pass.fromAux:], c.Input(pass.Aux).Bytes())
		}
		output, column, width := s.Destination(i, pass.units, c.Output(0).Shape())
		out, hidden, size := c.Output(output).Bytes(), c.Input(pass.Hidden).Bytes(), c.Output(0).Type().Size()
		for step := range s.steps.Time {
			s.advance(c, pass, step)
			for b := range s.steps.Batches {
				row := s.steps.Row(pass.Pass, step, b)
				copy(out[(row*width+column)*size:], rowOf(hidden, b, pass.units*size))
			}
			if err := c.Context().Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance takes the states of every batch one step on.
func (s *recurrentStep) advance(c kernels.Call, pass *recurrentPass, step int) {
	scratch, hidden, batches := c.Scratch(), c.Input(pass.Hidden).Bytes(), s.steps.Batches
	size, sumBytes := c.Output(0).Type().Size(), 4*pass.gates*pass.cells
	var states []byte
	var stateBytes int // of one batch
	if pass.Cell != model.Absent {
		states, stateBytes = c.Input(pass.Cell).Bytes(), pass.cells*c.Input(pass.Cell).Type().Size()
	}
	results := hidden
	if pass.ofResults != nil {
		results = scratch[pass.results:][:batches*pass.cells*size]
	}
	if pass.ofHidden != nil {
		pass.ofHidden.multiply(c, scratch, hidden)
	}
	for b := range batches {
		row := s.steps.Row(pass.Pass, step, b)
		fromInput, fromHidden := rowOf(scratch[pass.fromInput:], row, sumBytes), rowOf(scratch, b, sumBytes)
		if pass.ofAux != nil {
			combine(s.set.Tier, floatAdd, fromInput, fromInput, rowOf(scratch[pass.fromAux:], row, sumBytes))
		}
		for g := 0; g*pass.cells < len(pass.diagonal); g++ {
			weights := view.Bytes(rowOf(pass.diagonal, g, pass.cells))
			combine(s.set.Tier, floatMul, rowOf(fromHidden, g, len(weights)), weights, rowOf(hidden, b, len(weights)))
		}
		pass.advance(rowOf(results, b, pass.resultWidth*size), rowOf(states, b, stateBytes), fromInput, fromHidden)
	}
	if pass.ofResults != nil {
		pass.ofResults.multiply(c, scratch[pass.projected:], results)
		pass.cell.(projector).project(hidden, scratch[pass.projected:])
	}
}

// rowOf returns row i of values with rows of that width.
func rowOf[T any](values []T, i, width int) []T { return values[i*width:][:width] }
