package interpreter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// rowByRow is a loop as Keras has it converted. Its inputs are a list, a row, the first index and the last plus one.
// Each turn stores the row at the index, and doubles it. The second slice starts that far after the index.
func rowByRow(skip int32) *graph {
	g := modeltest.New()
	inputs := func(g *graph) []*value {
		return []*value{g.Input(tensor.Float32, 3, 2), g.Input(tensor.Float32, 2), g.Input(tensor.Int32), g.Input(tensor.Int32)}
	}
	cond, body := g.NewSubgraph(), g.NewSubgraph()
	cond.Output(cond.Op(op.CodeLess, nil, inputs(cond)[2:]...).As(tensor.Bool))

	in := inputs(body)
	list, row, index := in[0], in[1], in[2]
	plus := func(n int32) *value {
		return body.Op(op.CodeAdd, &op.Add{}, index, body.Constant(scalarInt(n)))
	}
	vector := func(first *value, rest int32) *value {
		return concatenate(body, body.Op(op.CodeReshape, nil, first, body.Ints(1)), body.Ints(rest))
	}
	before := body.Op(op.CodeSlice, nil, list, body.Ints(0, 0), vector(index, -1))
	after := body.Op(op.CodeSlice, nil, list, vector(plus(skip), 0), body.Ints(-1, -1))
	joined := concatenate(body, before, body.Op(op.CodeExpandDims, nil, row, body.Ints(0)), after)
	body.Output(body.Op(op.CodeCast, nil, joined), double(body, row), plus(1), in[3])

	in = inputs(g)
	out := g.OpN(4, op.CodeWhile, &op.While{CondSubgraphIndex: cond.Index, BodySubgraphIndex: body.Index}, in...)
	out[2].As(tensor.Int32)
	out[3].As(tensor.Int32)
	return g.Output(out[0], in[0])
}

func scalarInt(n int32) *tensor.Tensor {
	return tensor.Over(tensor.Info{Type: tensor.Int32}, ints(n).Bytes())
}

func rowByRowInputs(first, end int32) []*tensor.Tensor {
	return []*tensor.Tensor{modeltest.Tensor([]float32{1, 2, 3, 4, 5, 6}, 3, 2), floats(10, 20), scalarInt(first), scalarInt(end)}
}

func TestALoopSetsRowsInPlaceButLeavesItsInput(t *testing.T) {
	g := rowByRow(1)
	out := optest.Run(t, g, rowByRowInputs(1, 3)...)
	assert.Equal(t, []float32{1, 2, 10, 20, 20, 40}, optest.Values[float32](t, out[0]))
	assert.Equal(t, []float32{1, 2, 3, 4, 5, 6}, optest.Values[float32](t, out[1]))
	optest.NoAllocs(t, g, rowByRowInputs(0, 3)...)
}

func TestALoopCannotSetARowOutsideItsTensor(t *testing.T) {
	it := open(t, rowByRow(1))
	require.NoError(t, feed(it, rowByRowInputs(2, 4)...))
	require.ErrorContains(t, it.Invoke(t.Context()), "has 3 rows")
}

func TestALoopThatInsertsRowsStillDoes(t *testing.T) {
	out := optest.Run(t, rowByRow(0), rowByRowInputs(1, 2)...)
	assert.Equal(t, []float32{1, 2, 10, 20, 3, 4, 5, 6}, optest.Values[float32](t, out[0]))
}

// Each new value may take the place of either old one.
func TestALoopUpdatesStatesThatReadEachOther(t *testing.T) {
	g := modeltest.New()
	cond, body := g.NewSubgraph(), g.NewSubgraph()
	cond.Output(cond.Op(op.CodeLess, nil, cond.Input(tensor.Float32, 1), cond.Constant(floats(10))).As(tensor.Bool))
	cond.Input(tensor.Float32, 1)
	a, b := body.Input(tensor.Float32, 1), body.Input(tensor.Float32, 1)
	body.Output(b, add(body, a, b))
	one := g.Input(tensor.Float32, 1)
	options := &op.While{CondSubgraphIndex: cond.Index, BodySubgraphIndex: body.Index}
	g.Output(concatenate(g, append(g.OpN(2, op.CodeWhile, options, one, one), one)...))
	assert.Equal(t, []float32{13, 21, 1}, run(t, open(t, g), floats(1)))
}
