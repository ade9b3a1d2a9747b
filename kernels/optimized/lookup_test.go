package optimized_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func TestLookupsDequantizeOnlyWhatTheyPick(t *testing.T) {
	type value = *modeltest.Value
	stored := func(g *modeltest.Graph, typ tensor.Type) value { return g.Constant(optest.Random(1, typ, 3, 3, 5)) }
	tables := map[string]func(g *modeltest.Graph) value{
		"float16":         func(g *modeltest.Graph) value { return stored(g, tensor.Float16) },
		"uint8":           func(g *modeltest.Graph) value { return stored(g, tensor.Uint8).Quantized(0.3, 120) },
		"int8 by row":     func(g *modeltest.Graph) value { return stored(g, tensor.Int8).PerAxis(0, 0.1, 0.2, 0.7) },
		"int8 by column":  func(g *modeltest.Graph) value { return stored(g, tensor.Int8).PerAxis(2, 1, 2, 3, 4, 0.1) },
		"int4 of odd run": func(g *modeltest.Graph) value { return stored(g, tensor.Int4).PerAxis(1, 0.1, 0.2, 0.7) },
	}
	lookups := map[string]func(g *modeltest.Graph, table, ids value) value{
		"rows": func(g *modeltest.Graph, table, ids value) value { return g.Op(op.CodeGather, &op.Gather{}, table, ids) },
		"the last axis": func(g *modeltest.Graph, table, ids value) value {
			return g.Op(op.CodeGather, &op.Gather{Axis: -1}, table, ids)
		},
		"batches": func(g *modeltest.Graph, table, ids value) value {
			return g.Op(op.CodeGather, &op.Gather{Axis: 1, BatchDims: 1}, table, ids)
		},
		"embeddings": func(g *modeltest.Graph, table, ids value) value {
			return g.Op(op.CodeEmbeddingLookup, nil, ids, table).As(tensor.Float32)
		},
	}
	for tableName, table := range tables {
		for lookupName, lookup := range lookups {
			t.Run(tableName+", "+lookupName, func(t *testing.T) {
				g := modeltest.New()
				floats := g.Op(op.CodeDequantize, nil, table(g)).As(tensor.Float32).Shaped(3, 3, 5)
				g.Output(lookup(g, floats, g.Input(tensor.Int32, 3)))
				ids := modeltest.Tensor([]int32{2, 0, 1})
				optest.Tolerance{}.Run(t, g, ids)
				optest.NoAllocs(t, g, ids)
				optest.Refuses(t, g, "7", modeltest.Tensor([]int32{0, 7, 0}))
				assert.Equal(t, []string{"lookup in a stored table"}, optest.Steps(t, g, ids))
			})
		}
	}
}

func TestAnEmbeddingLookupOfIntegersIsTuned(t *testing.T) {
	for _, typ := range []tensor.Type{tensor.Int8, tensor.Int4} {
		g, ids := modeltest.New(), modeltest.Tensor([]int32{2, 0, 2})
		table := g.Constant(optest.Random(1, typ, 3, 5)).PerAxis(0, 0.1, 0.2, 0.7)
		g.Output(g.Op(op.CodeEmbeddingLookup, nil, g.Input(tensor.Int32, 3), table).As(tensor.Float32))
		optest.Run(t, g, ids)
		assert.Equal(t, []string{"lookup in a stored table"}, optest.Steps(t, g, ids))
	}
}

func TestEmbeddingBags(t *testing.T) {
	for name, tc := range map[string]struct {
		lookup, reduction op.Code
		axes              []int32
		fuses             bool
	}{
		"the mean of each sentence": {op.CodeGather, op.CodeMean, []int32{1}, true},
		"the sum of all":            {op.CodeGather, op.CodeSum, []int32{0, 1}, true},
		"an embedding lookup":       {op.CodeEmbeddingLookup, op.CodeMean, []int32{0}, true},
		"across sentences":          {op.CodeGather, op.CodeMean, []int32{0}, false},
		"along the features":        {op.CodeGather, op.CodeSum, []int32{2}, false},
		"words and features":        {op.CodeGather, op.CodeSum, []int32{1, 2}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, shape := modeltest.New(), []int{2, 3}
			table := g.Constant(optest.Random(1, tensor.Float32, 4, 19))
			var rows *modeltest.Value
			if tc.lookup == op.CodeGather {
				rows = g.Op(tc.lookup, &op.Gather{}, table, g.Input(tensor.Int32, shape...))
			} else {
				shape = []int{6}
				rows = g.Op(tc.lookup, nil, g.Input(tensor.Int32, shape...), table).As(tensor.Float32)
			}
			g.Output(g.Op(tc.reduction, &op.Reducer{}, rows, g.Constant(modeltest.Tensor(tc.axes))))
			ids := modeltest.Tensor([]int32{3, 0, 3, 1, 2, 2}, shape...)
			optest.Run(t, g, ids)
			optest.NoAllocs(t, g, ids)
			optest.Refuses(t, g, "77", modeltest.Tensor([]int32{3, 0, 3, 1, 77, 2}, shape...))
			assert.Equal(t, tc.fuses, len(optest.Steps(t, g, ids)) == 1)
		})
	}
}
