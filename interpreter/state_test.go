package interpreter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func TestVariablesLastUntilReset(t *testing.T) {
	it := open(t, runningTotal())
	for range 2 {
		assert.Equal(t, []float32{1}, run(t, it, floats(1)))
		assert.Equal(t, []float32{3}, run(t, it, floats(2)))
		assert.Equal(t, []float32{4, 5}, run(t, it, floats(1, 2)))
		assert.Equal(t, []float32{5, 7}, run(t, it, floats(1, 2)))
		require.NoError(t, it.Reset())
	}
	assert.Equal(t, tensor.Shape{1}, open(t, runningTotal()).Output(0).Shape(), "settled before Invoke")
	optest.NoAllocs(t, runningTotal())
}

// Its four steps only copy, and so run as one list.
func TestAHistoryMovesOnByOneFrame(t *testing.T) {
	g := modeltest.New()
	initialize(g, floats(7, 8, 9), "history")
	joined := concatenate(g, readVariable(g, "history", 3), g.Input(tensor.Float32, 1))
	assign(g, "history", g.Op(op.CodeSlice, nil, joined, g.Ints(1), g.Ints(3)))
	it := open(t, g.Output(joined))
	for range 2 {
		assert.Equal(t, []float32{7, 8, 9, 1}, run(t, it, floats(1)))
		assert.Equal(t, []float32{8, 9, 1, 2}, run(t, it, floats(2)))
		assert.Equal(t, []float32{9, 1, 2, 3}, run(t, it, floats(3)))
		require.NoError(t, it.Reset())
	}
	optest.NoAllocs(t, g)
}

func TestAnErrorAmongCopiesNamesItsOwnNode(t *testing.T) {
	g := modeltest.New()
	assign(g, "other", g.Input(tensor.Float32, 2))
	optest.Refuses(t, g.Output(readVariable(g, "v", 2)), "(READ_VARIABLE)")
}

func TestAVariableMayGrow(t *testing.T) {
	g := modeltest.New()
	initialize(g, floats(0), "history")
	history := concatenate(g, readVariable(g, "history"), g.Input(tensor.Float32, 1)) // declared as a scalar
	assign(g, "history", history)
	it := open(t, g.Output(readVariable(g, "history")))
	planOf(t, it)
	assert.Equal(t, []float32{0, 1}, run(t, it, floats(1)))
	assert.Equal(t, []float32{0, 1, 2}, run(t, it, floats(2)))
	assert.Equal(t, []float32{0, 1, 2, 3}, run(t, it, floats(3)))
}

func TestAReadSeesWhatABranchAssigned(t *testing.T) {
	g := modeltest.New()
	initialize(g, floats(9), "v")
	before := readVariable(g, "v", 1)
	choice(g, func(g *graph, x *value) *value { assign(g, "v", x); return x }, same)
	it := open(t, g.Output(concatenate(g, before, readVariable(g, "v", 1))))
	assert.Equal(t, []float32{9, 9}, run(t, it, floats(1, 2), boolean(false)))
	assert.Equal(t, []float32{9, 1, 2}, run(t, it, floats(1, 2), boolean(true)))
	assert.Equal(t, []float32{1, 2, 1, 2}, run(t, it, floats(3, 4), boolean(false)))
}

func TestMisusedResources(t *testing.T) {
	for want, build := range map[string]func(g *graph){
		`variable "v" is read before it is assigned`: func(g *graph) { readVariable(g, "v") },
		`variable "v" holds int32`:                   func(g *graph) { assign(g, "v", g.Ints(1)); readVariable(g, "v") },
		"not the handle of a variable":               func(g *graph) { g.Op(op.CodeReadVariable, nil, g.Input(tensor.Resource)) },
		"not the handle of a hash table":             func(g *graph) { g.Op(op.CodeHashtableSize, nil, handle(g, "v")).As(tensor.Int64) },
		"before anything is imported":                func(g *graph) { lookUp(g, g.Input(tensor.String, 1)) },
		"want the same":                              func(g *graph) { importInto(g, g.Input(tensor.String, 2), 1) },
		"but the table's are string": func(g *graph) {
			g.Op(op.CodeHashtableFind, nil, table(g), g.Input(tensor.Int64, 1), g.Input(tensor.String)).As(tensor.String)
		},
	} {
		t.Run(want, func(t *testing.T) {
			g := modeltest.New()
			build(g)
			optest.Refuses(t, g, want)
		})
	}
}

func table(g *graph) *value {
	return g.Op(op.CodeHashtable, &op.Hashtable{KeyDtype: tensor.String, ValueDtype: tensor.Int64}).As(tensor.Resource)
}

func importInto(g *graph, keys *value, values ...int64) {
	g.Node(op.CodeHashtableImport, nil, []*value{table(g), keys, g.Constant(modeltest.Tensor(values))}, nil)
}

func lookUp(g *graph, keys *value) *value {
	return g.Op(op.CodeHashtableFind, nil, table(g), keys, g.Constant(modeltest.Scalar[int64](-1))).As(tensor.Int64)
}

func TestOnlyTheFirstImportCountsUntilReset(t *testing.T) {
	words := func(w ...string) *tensor.Tensor { return modeltest.Strings(w) }
	g := modeltest.New()
	importInto(g, g.Input(tensor.String, 3), 1, 2, 3)
	g.Output(lookUp(g, g.Constant(words("a", "b", "c"))), g.Op(op.CodeHashtableSize, nil, table(g)).As(tensor.Int64))
	it := open(t, g)
	find := func(keys ...string) []int64 {
		require.NoError(t, feed(it, words(keys...)))
		require.NoError(t, it.Invoke(t.Context()))
		return optest.Values[int64](t, it.Output(0))
	}
	assert.Equal(t, []int64{2, 1, -1}, find("b", "a", "b"))
	assert.Equal(t, []int64{2}, optest.Values[int64](t, it.Output(1)))
	assert.Equal(t, []int64{2, 1, -1}, find("a", "b", "c"))
	require.NoError(t, it.Reset())
	assert.Equal(t, []int64{1, 2, 3}, find("a", "b", "c"))
	optest.NoAllocs(t, g)
}

func TestVariableTensorsAndKernelStateStartAfresh(t *testing.T) {
	g := modeltest.New()
	g.Output(g.Custom(1, "Custom", nil, g.Input(tensor.Float32, 1), g.Variable(tensor.Int8, 1).Quantized(1, 5))[0].Shaped(2))
	it := open(t, g, custom(func(p kernels.Prep) (kernels.Step, error) {
		p.State(1)
		return kernels.StepFunc(func(c kernels.Call) error {
			variable, state := c.Input(1).Bytes(), c.State()
			copy(optest.Values[float32](t, c.Output(0)), []float32{float32(variable[0]), float32(state[0])})
			variable[0]++
			state[0]++
			return nil
		}), nil
	}))
	for _, restart := range []func() error{func() error { return nil }, it.Reset, func() error { return it.Resize(0, tensor.Shape{2}) }} {
		require.NoError(t, restart())
		assert.Equal(t, []float32{5, 0}, run(t, it))
		assert.Equal(t, []float32{6, 1}, run(t, it))
	}
}
