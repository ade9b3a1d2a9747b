package operator

import (
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A Recurrence describes any operator of the RNN and LSTM families, but for the basic LSTM kernel.
// It names tensors by their position among the node's inputs, or as model.Absent.
type Recurrence struct {
	Passes             []Pass
	Activation         op.Activation
	CellClip, ProjClip float32 // 0 for none
	// Sequence says that the input has an axis of time, which TimeMajor puts before the batch.
	Sequence, TimeMajor bool
	// Merged puts the outputs of both passes side by side in one tensor.
	Merged bool
	// Asymmetric is how the dynamic-range scheme quantizes activations.
	Asymmetric bool
}

// A Pass runs one cell over the sequence. A plain RNN is a cell with only the CellGate and no Cell.
type Pass struct {
	Input, Aux                 int
	Gates                      [4]Gate
	Projection, ProjectionBias int
	Hidden, Cell               int // the state
	Backward                   bool
}

// The gates of a cell. Without an InputGate, one less the ForgetGate takes its place.
const (
	InputGate = iota
	ForgetGate
	CellGate
	OutputGate
)

// A Gate holds the weights for each term of its sum. Recurrent may be a vector: a diagonal matrix.
type Gate struct{ Input, Aux, Recurrent, Peephole, Norm, Bias int }

const absent = model.Absent

var noGate = Gate{absent, absent, absent, absent, absent, absent}

// Place returns how many of the gates before that one the pass has.
func (p *Pass) Place(gate int) (place int) {
	for _, g := range p.Gates[:gate] {
		if g.Input != absent {
			place++
		}
	}
	return place
}

// NewRecurrence describes a node, given its options and which inputs it has.
func NewRecurrence[T any](options any, inputs []*T) Recurrence {
	at := inputPlaces(func(i int) int {
		if i < 0 || i >= len(inputs) || inputs[i] == nil {
			return absent
		}
		return i
	})
	r := Recurrence{Sequence: true}
	switch o := options.(type) {
	case *op.RNN:
		r = Recurrence{Activation: o.Activation, Asymmetric: o.AsymmetricQuantizeInputs, Passes: []Pass{at.rnn(1, absent)}}
	case *op.SequenceRNN:
		r.Activation, r.Asymmetric, r.TimeMajor = o.Activation, o.AsymmetricQuantizeInputs, o.TimeMajor
		r.Passes = []Pass{at.rnn(1, absent)}
	case *op.BidirectionalSequenceRNN:
		r.Activation, r.Asymmetric, r.TimeMajor, r.Merged = o.Activation, o.AsymmetricQuantizeInputs, o.TimeMajor, o.MergeOutputs
		r.Passes = bothWays(at.rnn(1, 10), at.rnn(5, 11), at(9))
	case *op.LSTM:
		r = Recurrence{Activation: o.Activation, Asymmetric: o.AsymmetricQuantizeInputs, CellClip: o.CellClip, ProjClip: o.ProjClip}
		r.Passes = []Pass{at.lstm(1, 18, 20, noInputs)}
	case *op.UnidirectionalSequenceLSTM:
		r.Activation, r.Asymmetric, r.TimeMajor = o.Activation, o.AsymmetricQuantizeInputs, o.TimeMajor
		r.CellClip, r.ProjClip, r.Passes = o.CellClip, o.ProjClip, []Pass{at.lstm(1, 18, 20, noInputs)}
	case *op.BidirectionalSequenceLSTM:
		r.Activation, r.Asymmetric, r.TimeMajor, r.Merged = o.Activation, o.AsymmetricQuantizeInputs, o.TimeMajor, o.MergeOutputs
		r.CellClip, r.ProjClip = o.CellClip, o.ProjClip
		r.Passes = bothWays(at.lstm(1, 35, noInputs, 40), at.lstm(18, 37, noInputs, 44), at(39))
	}
	return r
}

// inputPlaces maps a position to itself if the node has that input, and else to absent.
type inputPlaces func(int) int

// noInputs is where a group of four inputs starts that an operator does not have.
const noInputs = -4

func (at inputPlaces) rnn(weights, aux int) Pass {
	cell := Gate{Input: at(weights), Recurrent: at(weights + 1), Bias: at(weights + 2), Aux: at(aux), Peephole: absent, Norm: absent}
	return Pass{
		Gates: [4]Gate{noGate, noGate, cell, noGate}, Hidden: at(weights + 3),
		Aux: absent, Cell: absent, Projection: absent, ProjectionBias: absent,
	}
}

func (at inputPlaces) lstm(weights, state, norms, aux int) Pass {
	p := Pass{Aux: absent, Projection: at(weights + 15), ProjectionBias: at(weights + 16), Hidden: at(state), Cell: at(state + 1)}
	peepholes := [4]int{weights + 8, weights + 9, absent, weights + 10}
	for g := range p.Gates {
		p.Gates[g] = Gate{
			Input: at(weights + g), Recurrent: at(weights + 4 + g), Peephole: at(peepholes[g]),
			Bias: at(weights + 11 + g), Norm: at(norms + g), Aux: at(aux + g),
		}
	}
	if p.Gates[InputGate].Input == absent && p.Gates[InputGate].Recurrent == absent {
		p.Gates[InputGate] = noGate
	}
	return p
}

// bothWays gives a second input to both passes if they have weights for it. Otherwise it is the
// backward pass's own input, as when layers are stacked.
func bothWays(forward, backward Pass, second int) []Pass {
	backward.Backward = true
	if forward.Gates[CellGate].Aux != absent {
		forward.Aux, backward.Aux = second, second
	} else if second != absent {
		backward.Input = second
	}
	return []Pass{forward, backward}
}

// Steps counts the time steps and the batches of a recurrent operator's input.
type Steps struct {
	Time, Batches int
	timeMajor     bool
}

// Steps reads the counts from the input's shape.
func (r *Recurrence) Steps(in tensor.Shape) Steps {
	switch {
	case !r.Sequence:
		return Steps{Time: 1, Batches: in[0]}
	case r.TimeMajor:
		return Steps{Time: in[0], Batches: in[1], timeMajor: true}
	}
	return Steps{Time: in[1], Batches: in[0]}
}

// Row returns the row of the input and of the output that a pass meets at one step of a batch.
func (s Steps) Row(p *Pass, step, batch int) int {
	if p.Backward {
		step = s.Time - 1 - step
	}
	if s.timeMajor {
		return step*s.Batches + batch
	}
	return batch*s.Time + step
}

// Destination returns the output that pass i writes its units to, their first column there, and the
// width of that output's rows. First is the shape of the node's first output.
func (r *Recurrence) Destination(i, units int, first tensor.Shape) (output, column, width int) {
	if !r.Merged {
		return i, 0, units
	}
	width = first[len(first)-1]
	return 0, i * (width - units), width
}
