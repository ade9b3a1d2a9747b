package optimized_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

type lstmModel struct {
	activations, weights        tensor.Type
	batches, time, width, cells int
	timeMajor, both             bool
	lstmForm
}

// An lstmForm departs from the LSTM that Keras exports.
type lstmForm struct {
	coupled, peepholes, norms, diagonal, relu bool
	projectTo, auxWidth                       int
}

func randomWeights(g *modeltest.Graph, typ tensor.Type, shape ...int) *modeltest.Value {
	seed := uint64(len(g.Tensors))
	v := g.Constant(optest.Random(seed, typ, shape...))
	switch typ {
	case tensor.Float32:
		return v
	case tensor.Int16:
		return v.Quantized(0.00001*float32(1+seed%5), 0)
	}
	return v.Quantized(0.001*float32(1+seed%5), 0)
}

// lstmInputs are those of one direction.
type lstmInputs struct{ weights, states, norms, aux []*modeltest.Value }

func (m lstmModel) pass(g *modeltest.Graph) lstmInputs {
	units := cmp.Or(m.projectTo, m.cells)
	in := lstmInputs{
		weights: make([]*modeltest.Value, 17), norms: make([]*modeltest.Value, 4), aux: make([]*modeltest.Value, 4),
		states: []*modeltest.Value{g.Variable(m.activations, m.batches, units), g.Variable(m.activations, m.batches, m.cells)},
	}
	bias, gain, peephole := tensor.Float32, tensor.Float32, m.weights
	if m.activations == tensor.Int8 {
		bias, gain, peephole = tensor.Int32, tensor.Int16, tensor.Int16
		in.states[0].Quantized(1.0/128, -3)
		in.states[1].As(tensor.Int16).Quantized(1.0/2048, 0)
	}
	recurrent := []int{m.cells, units}
	if m.diagonal {
		recurrent = recurrent[:1]
	}
	for gate, peepholeAt := range []int{8, 9, 0, 10} {
		if gate == 0 && m.coupled {
			continue
		}
		in.weights[gate] = randomWeights(g, m.weights, m.cells, m.width)
		in.weights[4+gate] = randomWeights(g, m.weights, recurrent...)
		in.weights[11+gate] = randomWeights(g, bias, m.cells)
		if m.peepholes && peepholeAt != 0 {
			in.weights[peepholeAt] = randomWeights(g, peephole, m.cells)
		}
		if m.norms {
			in.norms[gate] = randomWeights(g, gain, m.cells)
		}
		if m.auxWidth > 0 {
			in.aux[gate] = randomWeights(g, m.weights, m.cells, m.auxWidth)
		}
	}
	if m.projectTo > 0 {
		in.weights[15], in.weights[16] = randomWeights(g, m.weights, units, m.cells), randomWeights(g, bias, units)
	}
	return in
}

func (m lstmModel) shape(width int) tensor.Shape {
	if m.timeMajor {
		return tensor.Shape{m.time, m.batches, width}
	}
	return tensor.Shape{m.batches, m.time, width}
}

func (m lstmModel) graph() *modeltest.Graph {
	g, activation := modeltest.New(), op.ActivationTanh
	if m.relu {
		activation = op.ActivationRelu6
	}
	in, pass := g.Input(m.activations, m.shape(m.width)...), m.pass(g)
	if m.both {
		back, aux := m.pass(g), []*modeltest.Value{nil}
		if m.auxWidth > 0 {
			aux[0] = g.Constant(optest.Random(3, m.activations, m.shape(m.auxWidth)...))
		}
		inputs := slices.Concat([]*modeltest.Value{in}, pass.weights, back.weights, pass.states, back.states, aux, pass.aux, back.aux)
		options := &op.BidirectionalSequenceLSTM{Activation: activation, TimeMajor: m.timeMajor, MergeOutputs: true, AsymmetricQuantizeInputs: true}
		return g.Output(g.Op(op.CodeBidirectionalSequenceLSTM, options, inputs...))
	}
	options := &op.UnidirectionalSequenceLSTM{
		Activation: activation, TimeMajor: m.timeMajor, CellClip: 1.5, ProjClip: 0.75, DiagonalRecurrentTensors: m.diagonal,
	}
	out := g.Op(op.CodeUnidirectionalSequenceLSTM, options, slices.Concat([]*modeltest.Value{in}, pass.weights, pass.states, pass.norms)...)
	if m.activations == tensor.Int8 {
		in.Quantized(0.02, 11)
		out.Quantization = pass.states[0].Quantization
		for range 5 {
			out.Node.Intermediates = append(out.Node.Intermediates, g.Declare(out.Info).Index)
		}
	}
	return g.Output(out)
}

var recurrentSchemes = []struct {
	activations, weights tensor.Type
	tolerance            optest.Tolerance
}{
	{tensor.Float32, tensor.Float32, optest.DefaultTolerance},
	{tensor.Float32, tensor.Int8, optest.Tolerance{Absolute: 0.02}}, // a hidden value may round to the next of 127 steps
	{tensor.Int8, tensor.Int8, optest.Tolerance{}},
}

// followsTheReference checks a tuned kernel with state over several invocations.
func followsTheReference(t *testing.T, g *modeltest.Graph, kernel string, tolerance optest.Tolerance, input *tensor.Tensor) {
	t.Helper()
	require.Contains(t, optest.Steps(t, g)[0], kernel)
	in, other := []*tensor.Tensor{input}, []*tensor.Tensor{optest.Random(10, input.Type(), input.Shape()...)}
	tolerance.Series(t, g, in, other, in)
	optest.NoAllocs(t, g)
}

func TestLSTMsFollowTheReference(t *testing.T) {
	for _, scheme := range recurrentSchemes {
		models := []lstmModel{
			{batches: 1, time: 1, width: 1, cells: 1},
			{batches: 3, time: 4, width: 7, cells: 21},
			{batches: 2, time: 5, width: 32, cells: 16, timeMajor: true},
			{batches: 16, time: 2, width: 257, cells: 130},
		}
		forms := []lstmForm{
			{coupled: true}, {peepholes: true}, {norms: true}, {projectTo: 6}, {projectTo: 40},
			{coupled: true, peepholes: true, norms: true, projectTo: 19},
		}
		if scheme.activations == tensor.Float32 {
			forms = append(forms, lstmForm{relu: true}, lstmForm{diagonal: true}, lstmForm{peepholes: true, projectTo: 6})
			for _, form := range []lstmForm{{}, {auxWidth: 4}, {auxWidth: 18, coupled: true, projectTo: 3}} {
				models = append(models, lstmModel{batches: 2, time: 3, width: 5, cells: 9, both: true, lstmForm: form})
			}
		}
		for _, form := range forms {
			models = append(models, lstmModel{batches: 3, time: 3, width: 7, cells: 19, lstmForm: form})
		}
		for _, m := range models {
			m.activations, m.weights = scheme.activations, scheme.weights
			t.Run(fmt.Sprintf("%+v", m), func(t *testing.T) {
				followsTheReference(t, m.graph(), "lstm", scheme.tolerance, optest.Random(9, m.activations, m.shape(m.width)...))
			})
		}
	}
}

func TestAnLSTMWithNarrowGatesFollowsTheReference(t *testing.T) {
	for _, form := range []lstmForm{{norms: true, projectTo: 6}, {norms: true, projectTo: 40, coupled: true}} {
		m, g := lstmModel{activations: tensor.Int8, weights: tensor.Int8, batches: 3, width: 7, cells: 19, lstmForm: form}, modeltest.New()
		in, pass := g.Input(tensor.Int8, m.batches, m.width).Quantized(0.02, 11), m.pass(g)
		pass.states[1].Quantized(0x1p-15, 0)
		inputs := slices.Concat([]*modeltest.Value{in}, pass.weights, pass.states, pass.norms)
		out := g.Op(op.CodeLSTM, &op.LSTM{Activation: op.ActivationTanh}, inputs...)
		out.Quantization = pass.states[0].Quantization
		for range 12 {
			out.Node.Intermediates = append(out.Node.Intermediates, g.Declare(out.Info).Index)
		}
		followsTheReference(t, g.Output(out), "lstm", optest.Tolerance{}, optest.Random(9, tensor.Int8, m.batches, m.width))
	}
}

func TestBasicLSTMsFollowTheReference(t *testing.T) {
	const batches, width, cells = 3, 10, 21
	for _, types := range [][3]tensor.Type{{tensor.Float32, tensor.Float32, tensor.Float32}, {tensor.Uint8, tensor.Int16, tensor.Int32}} {
		g, narrow, wide := modeltest.New(), types[0], types[1]
		in := []*modeltest.Value{
			g.Input(narrow, batches, width), g.Variable(narrow, batches, cells),
			randomWeights(g, narrow, 4*cells, width+cells), randomWeights(g, types[2], 4*cells), g.Variable(wide, batches, cells),
		}
		out := g.OpN(4, op.CodeLSTM, &op.LSTM{Activation: op.ActivationTanh, KernelType: op.LSTMKernelBasic}, in...)
		out[1].As(wide)
		out[3].As(wide)
		if narrow == tensor.Uint8 {
			for _, v := range []*modeltest.Value{in[0], in[1], out[0], out[2]} {
				v.Quantized(1.0/128, 128)
			}
			for _, v := range []*modeltest.Value{in[4], out[1], out[3]} {
				v.Quantized(0x1p-11, 0)
			}
			in[2].Quantized(0.01, 120)
			in[3].Quantized(0.01/128, 0)
		}
		followsTheReference(t, g.Output(out...), "lstm", optest.DefaultTolerance, optest.Random(9, narrow, batches, width))
	}
}

func TestAnIntegerLSTMWhoseSumsCouldWrapIsNotTuned(t *testing.T) {
	g := lstmModel{activations: tensor.Int8, weights: tensor.Int8, batches: 1, time: 2, width: 3, cells: 4}.graph()
	for _, v := range g.Tensors {
		if v.Type == tensor.Int32 {
			optest.Values[int32](t, v.Constant)[0] = math.MaxInt32
		}
	}
	followsTheReference(t, g, "reference", optest.Tolerance{}, optest.Random(9, tensor.Int8, 1, 2, 3))
}

func rnnGraph(weights tensor.Type, activation op.Activation, code op.Code, cells int, shape ...int) *modeltest.Graph {
	g := modeltest.New()
	inputs := []*modeltest.Value{g.Input(tensor.Float32, shape...)}
	addPass := func() {
		inputs = append(inputs, randomWeights(g, weights, cells, shape[len(shape)-1]), randomWeights(g, weights, cells, cells),
			randomWeights(g, tensor.Float32, cells), g.Variable(tensor.Float32, shape[0], cells))
	}
	addPass()
	switch code {
	case op.CodeRNN:
		return g.Output(g.Op(code, &op.RNN{Activation: activation}, inputs...))
	case op.CodeUnidirectionalSequenceRNN:
		return g.Output(g.Op(code, &op.SequenceRNN{Activation: activation, AsymmetricQuantizeInputs: true}, inputs...))
	}
	addPass()
	inputs = append(inputs, randomWeights(g, tensor.Float32, shape[0], shape[1], 2),
		randomWeights(g, weights, cells, 2), randomWeights(g, weights, cells, 2))
	return g.Output(g.Op(code, &op.BidirectionalSequenceRNN{Activation: activation, MergeOutputs: true}, inputs...))
}

func TestRNNsFollowTheReference(t *testing.T) {
	for _, scheme := range recurrentSchemes[:2] {
		for _, activation := range []op.Activation{op.ActivationTanh, op.ActivationReluN1To1} {
			for code, shape := range map[op.Code][]int{
				op.CodeRNN: {3, 20}, op.CodeUnidirectionalSequenceRNN: {2, 3, 5}, op.CodeBidirectionalSequenceRNN: {2, 2, 7},
			} {
				t.Run(fmt.Sprint(scheme.weights, activation, code), func(t *testing.T) {
					g := rnnGraph(scheme.weights, activation, code, 11, shape...)
					followsTheReference(t, g, "rnn", scheme.tolerance, optest.Random(9, tensor.Float32, shape...))
				})
			}
		}
	}
}

type svdfModel struct {
	activations, weights, state         tensor.Type
	batches, width, units, rank, memory int
	unbiased                            bool
}

func (m svdfModel) graph() *modeltest.Graph {
	g, filters := modeltest.New(), m.units*m.rank
	in, state := g.Input(m.activations, m.batches, m.width), g.Variable(m.state, m.batches, filters*m.memory)
	time, biasType := m.weights, tensor.Float32
	if m.activations == tensor.Int8 {
		time, biasType = m.state, tensor.Int32
	}
	var bias *modeltest.Value
	if !m.unbiased {
		bias = randomWeights(g, biasType, m.units)
	}
	out := g.Op(op.CodeSVDF, &op.SVDF{Rank: m.rank, Activation: op.ActivationRelu},
		in, randomWeights(g, m.weights, filters, m.width), randomWeights(g, time, filters, m.memory), bias, state)
	if m.activations == tensor.Int8 {
		in.Quantized(0.02, 11)
		state.Quantized(0.03, map[tensor.Type]int32{tensor.Int8: -5}[m.state])
		out.Quantized(0.02, 7)
	}
	return g.Output(out)
}

func TestSVDFsFollowTheReference(t *testing.T) {
	for _, scheme := range recurrentSchemes {
		states := []tensor.Type{scheme.activations}
		if scheme.activations == tensor.Int8 {
			states = append(states, tensor.Int16)
		}
		for _, m := range []svdfModel{
			{batches: 1, width: 1, units: 1, rank: 1, memory: 1},
			{batches: 3, width: 21, units: 5, rank: 2, memory: 3},
			{batches: 2, width: 40, units: 33, rank: 1, memory: 20, unbiased: true},
		} {
			for _, state := range states {
				m.activations, m.weights, m.state = scheme.activations, scheme.weights, state
				t.Run(fmt.Sprintf("%+v", m), func(t *testing.T) {
					followsTheReference(t, m.graph(), "svdf", scheme.tolerance, optest.Random(9, m.activations, m.batches, m.width))
				})
			}
		}
	}
}

func BenchmarkRecurrent(b *testing.B) {
	const float, bytes = tensor.Float32, tensor.Int8
	speech := lstmForm{coupled: true, norms: true, projectTo: 160}
	for name, g := range map[string]*modeltest.Graph{
		"small float LSTM":       lstmModel{activations: float, weights: float, batches: 1, time: 28, width: 28, cells: 20}.graph(),
		"dynamic range LSTM":     lstmModel{activations: float, weights: bytes, batches: 1, time: 50, width: 128, cells: 128}.graph(),
		"integer LSTM step":      lstmModel{activations: bytes, weights: bytes, batches: 1, time: 1, width: 257, cells: 128}.graph(),
		"projected float LSTM":   lstmModel{activations: float, weights: float, batches: 1, time: 20, width: 160, cells: 512, lstmForm: speech}.graph(),
		"projected integer LSTM": lstmModel{activations: bytes, weights: bytes, batches: 1, time: 20, width: 160, cells: 512, lstmForm: speech}.graph(),
		"float RNN":              rnnGraph(float, op.ActivationTanh, op.CodeUnidirectionalSequenceRNN, 128, 1, 50, 64),
		"float SVDF":             svdfModel{activations: float, weights: float, state: float, batches: 1, width: 120, units: 256, rank: 1, memory: 16}.graph(),
		"integer SVDF":           svdfModel{activations: bytes, weights: bytes, state: tensor.Int16, batches: 1, width: 120, units: 256, rank: 1, memory: 16}.graph(),
	} {
		b.Run(name, func(b *testing.B) { optest.Benchmark(b, g) })
	}
}
