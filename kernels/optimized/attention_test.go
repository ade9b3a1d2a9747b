package optimized_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func requireOneAttention(t *testing.T, g *modeltest.Graph) {
	t.Helper()
	steps := optest.Steps(t, g)
	require.Len(t, steps, 1)
	require.Contains(t, steps[0], "attention")
}

func softmaxOf(g *modeltest.Graph, scores *modeltest.Value) *modeltest.Value {
	return g.Op(op.CodeSoftmax, &op.Softmax{Beta: 1}, scores)
}

func TestAnEncodersAttentionIsOneStepWithItsTranspositions(t *testing.T) {
	for _, size := range [][3]int32{{1, 1, 1}, {3, 2, 8}, {7, 3, 5}, {70, 2, 32}, {131, 3, 70}} {
		g, tokens, heads, width := modeltest.New(), size[0], size[1], size[2]
		byHead := func(order ...int32) *modeltest.Value {
			x := g.Input(tensor.Float32, 2, int(tokens), int(heads*width))
			return g.Op(op.CodeTranspose, nil, g.Op(op.CodeReshape, nil, x, g.Ints(2, tokens, heads, width)), g.Ints(order...))
		}
		scores := g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, byHead(0, 2, 1, 3), byHead(0, 2, 3, 1))
		scores = g.Op(op.CodeMul, &op.Mul{}, g.Constant(modeltest.Tensor([]float32{0.3})), scores)
		mixed := g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, softmaxOf(g, scores), byHead(0, 2, 1, 3))
		g.Output(g.Op(op.CodeReshape, nil, g.Op(op.CodeTranspose, nil, mixed, g.Ints(0, 2, 1, 3)), g.Ints(2, tokens, heads*width)))
		optest.Run(t, g)
		optest.NoAllocs(t, g)
		if tokens > 1 {
			requireOneAttention(t, g)
		}
	}
}

// A converted einsum multiplies keys by queries, and transposes the scores for the mask and the softmax, and back.
func TestAnEinsumsAttentionIsOneStep(t *testing.T) {
	const tokens, keys, groups, share, width = 13, 17, 2, 3, 5
	for form := range 4 {
		g, turnsScores, turnsWeights := modeltest.New(), form&1 != 0, form&2 != 0
		moved := func(v *modeltest.Value, order ...int32) *modeltest.Value {
			return g.Op(op.CodeTranspose, nil, v, g.Ints(order...))
		}
		shaped := func(v *modeltest.Value, shape ...int32) *modeltest.Value {
			return g.Op(op.CodeReshape, nil, v, g.Ints(shape...))
		}
		times := func(a, b *modeltest.Value) *modeltest.Value { return g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, a, b) }
		q := g.Input(tensor.Float32, tokens, groups, share, width)
		k, v := g.Input(tensor.Float32, keys, groups, width), g.Input(tensor.Float32, keys, groups, width)

		var scores, out *modeltest.Value // by token, group and share
		if turnsScores {
			scores = times(moved(k, 1, 0, 2), shaped(moved(q, 1, 3, 0, 2), groups, width, tokens*share))
			scores = moved(shaped(scores, groups, keys, tokens, share), 2, 0, 3, 1)
		} else {
			scores = times(shaped(moved(q, 1, 0, 2, 3), groups, tokens*share, width), moved(k, 1, 2, 0))
			scores = moved(shaped(scores, groups, tokens, share, keys), 1, 0, 2, 3)
		}
		weights := softmaxOf(g, g.Op(op.CodeAdd, &op.Add{}, scores, g.Input(tensor.Float32, tokens, 1, share, keys)))
		if turnsWeights {
			out = times(moved(v, 1, 2, 0), shaped(moved(weights, 1, 3, 0, 2), groups, keys, tokens*share))
			out = moved(shaped(out, groups, width, tokens, share), 2, 0, 3, 1)
		} else {
			out = times(shaped(moved(weights, 1, 0, 2, 3), groups, tokens*share, keys), moved(v, 1, 0, 2))
			out = moved(shaped(out, groups, tokens, share, width), 1, 0, 2, 3)
		}
		optest.Run(t, g.Output(out))
		requireOneAttention(t, g)
	}
}

func TestWeightsInAnotherOrderThanTheirScoresAreNoAttention(t *testing.T) {
	g := modeltest.New()
	scores := g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, g.Input(tensor.Float32, 2, 9, 4), g.Input(tensor.Float32, 2, 4, 9))
	weights := g.Op(op.CodeTranspose, nil, softmaxOf(g, scores), g.Ints(0, 2, 1))
	g.Output(g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, weights, g.Input(tensor.Float32, 2, 9, 4)))
	optest.Run(t, g)
	assert.Greater(t, len(optest.Steps(t, g)), 1)
}

// cacheAttention has two heads of queries for each of keys, which see one mask. Its inputs are the mask, then those.
func cacheAttention(tokens, cache int, keysByRow, valuesByRow bool) *modeltest.Graph {
	const groups, width = 3, 24
	g := modeltest.New()
	side := func(byRow bool) *modeltest.Value {
		if byRow {
			return g.Input(tensor.Float32, 1, groups, cache, width)
		}
		return g.Input(tensor.Float32, 1, groups, width, cache)
	}
	mask, queries := g.Input(tensor.Float32, 1, 1, tokens, cache), g.Input(tensor.Float32, 1, groups, 2*tokens, width)
	scores := g.Op(op.CodeBatchMatMul, &op.BatchMatMul{AdjY: keysByRow}, queries, side(keysByRow))
	scores = g.Op(op.CodeTanh, nil, scores) // as in a soft cap
	scores = g.Op(op.CodeAdd, &op.Add{}, g.Op(op.CodeReshape, nil, scores, g.Ints(groups, 2, int32(tokens), int32(cache))), mask)
	weights := softmaxOf(g, g.Op(op.CodeReshape, nil, scores, g.Ints(1, groups, int32(2*tokens), int32(cache))))
	return g.Output(g.Op(op.CodeBatchMatMul, &op.BatchMatMul{AdjY: !valuesByRow}, weights, side(valuesByRow)))
}

// windowMask lets token i see the keys from first+i up to end+i.
func windowMask(tokens, cache, first, end int, hidden float32) *tensor.Tensor {
	values := slices.Repeat([]float32{hidden}, tokens*cache)
	for i := range tokens {
		clear(values[i*cache:][min(first+i, cache):min(end+i, cache)])
	}
	return modeltest.Tensor(values, 1, 1, tokens, cache)
}

func TestADecodersAttentionFollowsItsMask(t *testing.T) {
	for _, tokens := range []int{1, 3, 40} {
		for _, cache := range []int{150, 512} {
			for layout := range 4 {
				t.Run(fmt.Sprint(tokens, cache, layout), func(t *testing.T) {
					g := cacheAttention(tokens, cache, layout%2 == 0, layout/2 == 0)
					optest.Run(t, g, windowMask(tokens, cache, 0, 1, float32(math.Inf(-1))))
					optest.Run(t, g, windowMask(tokens, cache, 67, 110, -0.7*math.MaxFloat32))
					optest.Run(t, g, windowMask(tokens, cache, cache-2, cache, -math.MaxFloat32)) // later tokens see nothing
					optest.Run(t, g, windowMask(tokens, cache, 0, 9, -3))
					requireOneAttention(t, g)
				})
			}
		}
	}
}

func TestAttentionByHand(t *testing.T) {
	g := modeltest.New()
	scores := g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, g.Input(tensor.Float32, 1, 1), g.Input(tensor.Float32, 1, 2))
	g.Output(g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, softmaxOf(g, scores), g.Input(tensor.Float32, 2, 1)))
	query, keys := modeltest.Tensor([]float32{float32(math.Log(3))}, 1, 1), modeltest.Tensor([]float32{0, 1}, 1, 2)
	out := optest.Run(t, g, query, keys, modeltest.Tensor([]float32{4, 8}, 2, 1))
	assert.InDelta(t, 4*0.25+8*0.75, optest.Values[float32](t, out[0])[0], 1e-5)
	requireOneAttention(t, g)
}

func TestAttentionReadsRepeatedHeadsWhereTheyLie(t *testing.T) {
	g := modeltest.New()
	repeated := func() *modeltest.Value {
		twice := g.Op(op.CodeBroadcastTo, nil, g.Input(tensor.Float32, 3, 1, 20, 8), g.Ints(3, 2, 20, 8))
		return g.Op(op.CodeReshape, nil, twice, g.Ints(6, 20, 8))
	}
	scores := g.Op(op.CodeBatchMatMul, &op.BatchMatMul{AdjY: true}, g.Input(tensor.Float32, 6, 11, 8), repeated())
	scores = g.Op(op.CodeSub, &op.Sub{}, g.Input(tensor.Float32, 6, 11, 1), scores)
	g.Output(g.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, softmaxOf(g, scores), repeated()))
	optest.Run(t, g)
	requireOneAttention(t, g)
}

func TestAttentionInACompositeIsOneStep(t *testing.T) {
	g := modeltest.New()
	inner := g.NewSubgraph()
	scores := inner.Op(op.CodeBatchMatMul, &op.BatchMatMul{AdjY: true}, inner.Input(tensor.Float32), inner.Input(tensor.Float32))
	inner.Output(inner.Op(op.CodeBatchMatMul, &op.BatchMatMul{}, softmaxOf(inner, scores), inner.Input(tensor.Float32)))
	x := g.Input(tensor.Float32, 2, 12, 8)
	byHead := g.Op(op.CodeTranspose, nil, g.Input(tensor.Float32, 12, 2, 8), g.Ints(1, 0, 2))
	g.Output(g.Op(op.CodeStableHLOComposite, &op.StableHLOComposite{DecompositionSubgraphIndex: inner.Index}, byHead, x, x))
	optest.Run(t, g)
	requireOneAttention(t, g)
}
