package optimized_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A rotaryMaker has rows x, which are some heads of a wider input, and their halves.
type rotaryMaker struct {
	*modeltest.Graph
	x, a, b *modeltest.Value
}

const rotaryTokens, halfRow = 5, 11

func newRotaryMaker(cut op.Code) rotaryMaker {
	m := rotaryMaker{Graph: modeltest.New()}
	all := m.Input(tensor.Float32, 2, rotaryTokens, 7, 2*halfRow)
	m.x = m.Op(op.CodeSlice, nil, all, m.Ints(0, 0, 2, 0), m.Ints(-1, -1, 3, -1))
	half := func(start int32) *modeltest.Value {
		if cut == op.CodeSlice {
			return m.Op(cut, nil, m.x, m.Ints(0, 0, 0, start), m.Ints(-1, -1, -1, halfRow))
		}
		return m.Op(cut, &op.StridedSlice{EllipsisMask: 1}, m.x, m.Ints(0, start), m.Ints(0, start+halfRow), m.Ints(1, 1))
	}
	if cut == op.CodeSplit {
		halves := m.OpN(2, cut, &op.Split{NumSplits: 2}, m.Ints(-1), m.x)
		m.a, m.b = halves[0].As(tensor.Float32), halves[1].As(tensor.Float32)
	} else {
		m.a, m.b = half(0), half(halfRow)
	}
	return m
}

func (m rotaryMaker) mul(a, b *modeltest.Value) *modeltest.Value {
	return m.Op(op.CodeMul, &op.Mul{}, a, b)
}

func (m rotaryMaker) join(a, b *modeltest.Value) *modeltest.Value {
	return m.Op(op.CodeConcatenation, &op.Concatenation{Axis: -1}, a, b)
}

func (m rotaryMaker) angles(width int) (cos, sin *modeltest.Value) {
	return m.Input(tensor.Float32, 1, rotaryTokens, 1, width), m.Input(tensor.Float32, rotaryTokens, 1, width)
}

func (m rotaryMaker) joinedSums() *modeltest.Value {
	cos, sin := m.angles(halfRow)
	return m.join(
		m.Op(op.CodeSub, &op.Sub{}, m.mul(m.a, cos), m.mul(m.b, sin)),
		m.Op(op.CodeAdd, &op.Add{}, m.mul(cos, m.b), m.mul(m.a, sin)))
}

func (m rotaryMaker) sumOfJoined() *modeltest.Value {
	cos, sin := m.angles(2 * halfRow)
	return m.Op(op.CodeAdd, &op.Add{}, m.mul(m.x, cos), m.mul(sin, m.join(m.Op(op.CodeNeg, nil, m.b), m.a)))
}

var rotarySpellings = []func(rotaryMaker) *modeltest.Value{rotaryMaker.joinedSums, rotaryMaker.sumOfJoined}

func TestARotaryEmbeddingIsOneStepWithItsMoves(t *testing.T) {
	for _, cut := range []op.Code{op.CodeSlice, op.CodeStridedSlice, op.CodeSplit} {
		for _, spell := range rotarySpellings {
			m := newRotaryMaker(cut)
			m.Output(m.Op(op.CodeTranspose, nil, spell(m), m.Ints(0, 2, 1, 3)))
			optest.Run(t, m.Graph)
			optest.NoAllocs(t, m.Graph)
			steps := optest.Steps(t, m.Graph)
			require.Len(t, steps, 1, "%v", cut)
			require.Contains(t, steps[0], "rotary")
		}
	}
}

func TestARotaryEmbeddingLeavesSlicesThatOthersRead(t *testing.T) {
	for _, cut := range []op.Code{op.CodeSlice, op.CodeSplit} {
		for _, spell := range rotarySpellings {
			m := newRotaryMaker(cut)
			m.Output(spell(m), m.b)
			optest.Run(t, m.Graph)
			steps := optest.Steps(t, m.Graph)
			require.Contains(t, steps[len(steps)-1], "rotary")
		}
	}
}
