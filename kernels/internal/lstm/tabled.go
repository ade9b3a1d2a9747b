package lstm

import (
	"math"
	"sync"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
)

// A table holds an activation's result for the bits of every int16.
type table [1 << 16]int16

// newTable tabulates a function for which f(x) + f(-x) is always sum.
func newTable(f func(int16, int) int16, integerBits int, sum int16) func() *table {
	return sync.OnceValue(func() *table {
		t := &table{0: f(0, integerBits), 1 << 15: f(math.MinInt16, integerBits)}
		for x := 1; x <= math.MaxInt16; x++ {
			t[x] = f(int16(x), integerBits)
			t[len(t)-x] = sum - t[x]
		}
		return t
	})
}

// The tables are made on first use, and shared by every model in the process.
var (
	logisticTable = newTable(quant.Logistic[int16], GateBits, math.MaxInt16)
	identityTable = newTable(func(x int16, _ int) int16 { return x }, 0, 0)
	tanhTables    = func() (byIntegerBits [7]func() *table) {
		for bits := range byIntegerBits {
			byIntegerBits[bits] = newTable(quant.Tanh[int16], bits, 0)
		}
		return byIntegerBits
	}()
)

// A Tabled cell looks its activations up. Its weights are constant, and it is immutable.
type Tabled struct {
	Scales
	gates                  [4]*tabledGate // the input gate may be nil
	logistic, tanh, squash *table
}

type tabledGate struct {
	place           int // among the sums
	peephole, gains []int16
	biases          []int32
}

// NewTabled returns the cell of a node whose rule has passed.
func NewTabled(n *kernels.Node, r *operator.Recurrence) *Tabled {
	t := &Tabled{Scales: NewScales(n, r), logistic: logisticTable(), tanh: tanhTables[GateBits]()}
	t.squash = tanhTables[t.CellBits]()
	pass := &r.Passes[0]
	for i, g := range pass.Gates {
		if g.Input != model.Absent {
			t.gates[i] = &tabledGate{pass.Place(i), constant[int16](n, g.Peephole), constant[int16](n, g.Norm), constant[int32](n, g.Bias)}
		}
	}
	return t
}

func constant[T int16 | int32](n *kernels.Node, input int) []T {
	if input == model.Absent {
		return nil
	}
	return view.As[T](n.Inputs[input].Constant.Bytes())
}

// Advance takes the cell state one step on, given the products of every gate's weights with the input and with the
// hidden state. It spoils both. Result is the hidden state, or the row that is projected to it.
func (t *Tabled) Advance(result []int8, cell []int16, fromInput, fromHidden []int32) {
	gate := func(which int, activation *table) []int32 {
		return t.gate(which, activation, cell, fromInput, fromHidden)
	}
	forget, candidate := gate(operator.ForgetGate, t.logistic), gate(operator.CellGate, t.tanh)
	input := fromInput[:len(cell)] // without an input gate, these are the forget gate's, and free by now
	if t.gates[operator.InputGate] == nil {
		for i, kept := range forget {
			input[i] = math.MaxInt16 - kept
		}
	} else {
		input = gate(operator.InputGate, t.logistic)
	}
	for i, old := range cell {
		cell[i] = t.NextCell(old, int16(input[i]), int16(forget[i]), int16(candidate[i]))
	}
	output := gate(operator.OutputGate, t.logistic) // its peephole sees the new state
	for i, state := range cell {
		result[i] = t.Result(int16(output[i]), t.squash[uint16(state)])
	}
}

// gate adds up a gate's terms, saturating after each, and activates them. The results replace its part of fromHidden.
func (t *Tabled) gate(which int, activation *table, cell []int16, fromInput, fromHidden []int32) []int32 {
	g, s, n := t.gates[which], &t.Gates[which], len(cell)
	fromInput, results := fromInput[g.place*n:][:n], fromHidden[g.place*n:][:n]
	if g.peephole == nil && g.gains == nil {
		activate(results, fromInput, s.Recurrent, s.Input, activation)
		return results
	}
	activate(results, fromInput, s.Recurrent, s.Input, identityTable())
	sums, peephole := view.As[int16](view.Bytes(fromInput))[:n], newScaler(s.Peephole)
	for i, sum := range results {
		sums[i] = int16(sum)
	}
	for i, weight := range g.peephole {
		sums[i] = int16(saturated(int64(sums[i]) + peephole.apply(int32(weight)*int32(cell[i]))))
	}
	if g.gains != nil {
		s.Normalize(sums, g.gains, g.biases)
	}
	for i, sum := range sums {
		results[i] = int32(activation[uint16(sum)])
	}
	return results
}

func saturated(x int64) int64 { return min(max(x, math.MinInt16), math.MaxInt16) }

// activate replaces each of a with the activation of its sum with b, which saturates by itself first.
func activate(a, b []int32, scaleA, scaleB quant.Multiplier, activation *table) {
	first, second := newScaler(scaleA), newScaler(scaleB)
	for i, x := range b[:len(a)] {
		a[i] = int32(activation[uint16(saturated(first.apply(a[i])+saturated(second.apply(x))))])
	}
}

// A scaler is Multiplier.Apply without its branches, so that the compiler inlines it.
type scaler struct {
	mantissa, half int64
	ties           int64 // -1 where those of negative sums round down
	left, right    uint
}

func newScaler(m quant.Multiplier) scaler {
	if m.Shift >= 0 {
		return scaler{mantissa: int64(m.Mantissa), left: uint(min(m.Shift, 31))}
	}
	return scaler{mantissa: int64(m.Mantissa), half: 1 << (-m.Shift - 1), ties: -1, right: uint(-m.Shift)}
}

func (s *scaler) apply(x int32) int64 {
	raised := min(max(int64(x)<<(s.left&63), math.MinInt32), math.MaxInt32)
	high := (raised*s.mantissa + 1<<30) >> 31
	return (high + s.half + high>>63&s.ties) >> (s.right & 63)
}
