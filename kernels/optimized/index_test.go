package optimized_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/format/flexbuf"
	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/kernels/internal/detection"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// requireTunedAndExact checks that g's one node is tuned, allocates nothing, and has the reference's bits.
func requireTunedAndExact(t *testing.T, g *modeltest.Graph, kernel string, inputs ...*tensor.Tensor) {
	t.Helper()
	require.Contains(t, optest.Steps(t, g, inputs...)[0], kernel)
	optest.Tolerance{}.Run(t, g, inputs...)
	optest.NoAllocs(t, g, inputs...)
}

func castGraph(from, to tensor.Type, n int) *modeltest.Graph {
	g := modeltest.New()
	return g.Output(g.Op(op.CodeCast, nil, g.Input(from, n)).As(to))
}

func TestTunedCasts(t *testing.T) {
	for from, targets := range map[tensor.Type][]tensor.Type{
		tensor.Bool: {tensor.Float32}, tensor.Int8: {tensor.Float32}, tensor.Uint8: {tensor.Float32, tensor.Int32},
		tensor.Int32: {tensor.Float32, tensor.Uint8, tensor.Int64}, tensor.Int64: {tensor.Int32}, tensor.Float32: {tensor.Uint8, tensor.Int32},
	} {
		for _, to := range targets {
			requireTunedAndExact(t, castGraph(from, to, 90_001), "cast")
		}
	}
}

// gatherGraph returns a graph whose first input is the indices, and values for them.
func gatherGraph[I int32 | int64](typ tensor.Type, in tensor.Shape, o op.Gather, indices ...int) (*modeltest.Graph, *tensor.Tensor) {
	rng, picks := rand.New(rand.NewPCG(1, 2)), make([]I, tensor.Shape(indices).Len())
	for i := range picks {
		picks[i] = I(rng.IntN(in[o.Axis]))
	}
	g := modeltest.New()
	picked := g.Input(tensor.TypeOf[I](), indices...)
	return g.Output(g.Op(op.CodeGather, &o, g.Input(typ, in...), picked)), modeltest.Tensor(picks, indices...)
}

func TestGatherNDPicksEachPoint(t *testing.T) {
	for depth, inner := range []int{5, 16, 1} {
		shape := append([]int{4, 3, 2}[:depth+1], inner)
		rng, points := rand.New(rand.NewPCG(1, 2)), make([]int32, 3000*(depth+1))
		for i := range points {
			points[i] = rng.Int32N(int32(shape[i%(depth+1)]))
		}
		g := modeltest.New()
		indices := g.Input(tensor.Int32, 3, 1000, depth+1)
		g.Output(g.Op(op.CodeGatherND, nil, g.Input(tensor.Float32, shape...), indices))
		requireTunedAndExact(t, g, "gather", modeltest.Tensor(points, 3, 1000, depth+1))
		points[len(points)-1] = 4
		optest.Refuses(t, g, "index 4", modeltest.Tensor(points, 3, 1000, depth+1))
	}
}

func TestFloorDivisionByPositiveConstantsIsTuned(t *testing.T) {
	g, dividends := modeltest.New(), modeltest.Tensor([]int32{7, -7, -6, -1, math.MinInt32, math.MaxInt32})
	g.Output(g.Op(op.CodeFloorDiv, nil, g.Input(tensor.Int32, 6), g.Ints(2, 2, 3, 48, 1, 2)))
	requireTunedAndExact(t, g, "floor division", dividends)
	want := []int32{3, -4, -2, -1, math.MinInt32, math.MaxInt32 / 2}
	require.Equal(t, want, optest.Values[int32](t, optest.Run(t, g, dividends)[0]))
}

func TestGathersOfEverySliceSize(t *testing.T) {
	for _, inner := range []int{1, 2, 3, 4, 8, 16, 32, 64, 100} {
		g, indices := gatherGraph[int32](tensor.Uint8, tensor.Shape{3, 5, 7, inner}, op.Gather{Axis: 2, BatchDims: 1}, 3, 1201)
		requireTunedAndExact(t, g, "gather", indices)
	}
	g, indices := gatherGraph[int64](tensor.Float32, tensor.Shape{9, 5}, op.Gather{}, 2, 3)
	requireTunedAndExact(t, g, "gather", indices)
}

func selectGraph(code op.Code, typ tensor.Type, condition, yes, no tensor.Shape) *modeltest.Graph {
	g := modeltest.New()
	return g.Output(g.Op(code, nil, g.Input(tensor.Bool, condition...), g.Input(typ, yes...), g.Input(typ, no...)).As(typ))
}

func TestSelectsOfEveryBroadcast(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	whole := tensor.Shape{3, 1, 7, 1700}
	part := func() tensor.Shape {
		s := append(tensor.Shape{}, whole[rng.IntN(len(whole)+1):]...)
		for axis := range s {
			if rng.IntN(3) == 0 {
				s[axis] = 1
			}
		}
		return s
	}
	for i := range 30 {
		shapes := [3]tensor.Shape{part(), part(), part()}
		shapes[i%3] = whole
		typ := []tensor.Type{tensor.Int8, tensor.Int16, tensor.Float32}[rng.IntN(3)]
		t.Run(fmt.Sprint(typ, shapes), func(t *testing.T) {
			requireTunedAndExact(t, selectGraph(op.CodeSelectV2, typ, shapes[0], shapes[1], shapes[2]), "select")
		})
	}
	for _, condition := range []tensor.Shape{{}, {3}, whole} {
		requireTunedAndExact(t, selectGraph(op.CodeSelect, tensor.Int32, condition, whole, whole), "select")
	}
}

func spectrumGraph(length int, in ...int) *modeltest.Graph {
	g := modeltest.New()
	bins := g.Op(op.CodeRFFT2D, nil, g.Input(tensor.Float32, in...), g.Ints(1, int32(length))).As(tensor.Complex64)
	parts := g.Op(op.CodeBitcast, nil, bins).As(tensor.Float32) // floats have a tolerance
	return g.Output(parts, g.Op(op.CodeComplexAbs, nil, bins).As(tensor.Float32))
}

func TestRowTransforms(t *testing.T) {
	for name, g := range map[string]*modeltest.Graph{
		"shortest":             spectrumGraph(4, 3, 1, 4),
		"padded to odd length": spectrumGraph(64, 16, 1, 41),
		"cropped both ways":    spectrumGraph(32, 2, 17, 3, 50),
		"many rows":            spectrumGraph(512, 37, 1, 512),
	} {
		t.Run(name, func(t *testing.T) {
			if len(isa.Available()) > 1 { // the portable tier leaves it to the reference
				require.Contains(t, optest.Steps(t, g)[0], "rfft")
			}
			optest.Run(t, g)
			optest.NoAllocs(t, g)
		})
	}
}

func detectionGraph(anchors, classes int) *modeltest.Graph {
	g := modeltest.New()
	stored := func(zero int32, shape ...int) *modeltest.Value {
		return g.Input(tensor.Uint8, shape...).Quantized(1.0/256, zero)
	}
	options := modeltest.Attributes(flexbuf.Map{
		"num_classes": int64(classes), "max_detections": int64(20), "max_classes_per_detection": int64(1), "nms_iou_threshold": 0.6,
		"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0,
	})
	for _, out := range g.Custom(4, detection.Operator, options, stored(128, 1, anchors, 4), stored(0, 1, anchors, classes+1), stored(0, anchors, 4)) {
		g.Output(out.As(tensor.Float32))
	}
	return g
}

func TestDetectionFindsTheSamePeaks(t *testing.T) {
	for _, classes := range []int{1, 20, 90} {
		optest.Tolerance{}.Run(t, detectionGraph(3001, classes))
	}
}

func BenchmarkIndexing(b *testing.B) {
	b.Run("embedding", func(b *testing.B) {
		g, indices := gatherGraph[int32](tensor.Float32, tensor.Shape{10000, 16}, op.Gather{}, 256)
		optest.Benchmark(b, g, indices)
	})
	for name, g := range map[string]*modeltest.Graph{
		"cast image":     castGraph(tensor.Uint8, tensor.Float32, 192*192*3),
		"attention mask": selectGraph(op.CodeSelectV2, tensor.Float32, tensor.Shape{128, 128}, tensor.Shape{4, 128, 128}, nil),
		"spectrogram":    spectrumGraph(512, 96, 1, 512),
		"detection":      detectionGraph(1917, 90),
	} {
		b.Run(name, func(b *testing.B) { optest.Benchmark(b, g) })
	}
}
