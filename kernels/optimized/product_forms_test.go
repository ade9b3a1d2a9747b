package optimized_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tfl-go/tfl/internal/base/half"
	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func newLayerMaker(seed uint64, activations, weights tensor.Type) *layerMaker {
	return &layerMaker{modeltest.New(), rand.New(rand.NewPCG(seed, 11)), activations, weights}
}

func TestConvolutionsOfVolumesMatchTheReference(t *testing.T) {
	for seed := range uint64(30) {
		m := newLayerMaker(seed, tensor.Float32, tensor.Float32)
		in, out, layers, side := m.oneOf(1, 3, 16), m.oneOf(1, 16, 21), m.oneOf(1, 2, 3), m.oneOf(2, 3, 3)
		o := &op.Conv3D{
			Padding: op.Padding(m.oneOf(0, 1)), StrideD: m.oneOf(1, 2), StrideH: m.oneOf(1, 1, 2), StrideW: m.oneOf(1, 1, 2),
			DilationD: m.oneOf(1, 2), DilationH: 1, DilationW: 1, Activation: m.activation(),
		}
		x, depth := m.input(2, 5, 17, 18, in), layers*side*side*in
		if seed%2 == 0 {
			w, b := m.filter(4, depth, layers, side, side, in, out)
			assertTuned(t, m.check(t, m.Op(op.CodeConv3D, o, x, w, b)))
			continue
		}
		o.Padding = op.PaddingSame
		w, b := m.filter(3, depth, layers, side, side, out, in)
		shape := m.Ints(2, int32(5*o.StrideD), int32(17*o.StrideH), int32(18*o.StrideW), int32(out))
		assertTuned(t, m.check(t, m.Op(op.CodeConv3DTranspose, o, shape, w, x, b).As(tensor.Float32)))
		optest.NoAllocs(t, m.Graph)
	}
}

func TestLongRowsAreCutWithoutASeam(t *testing.T) {
	eachScheme(t, 5, func(t *testing.T, m *layerMaker) {
		channels := m.oneOf(1, 4, 12)
		x := m.input(m.oneOf(1, 2), 1, 140_000/channels+m.rng.IntN(99), channels)
		for range m.oneOf(1, 1, 2) {
			out, size := m.oneOf(2, 8), m.oneOf(2, 5)
			w, b := m.filter(0, size*channels, out, 1, size, channels)
			o := &op.Conv2D{Padding: op.Padding(m.oneOf(0, 1)), StrideH: 1, StrideW: m.oneOf(1, 2), DilationH: 1, DilationW: m.oneOf(1, 1, 64)}
			x, channels = m.quantize(m.Op(op.CodeConv2D, o, x, w, b)), out
			if m.dynamicRange() { // a second layer would magnify one rounding
				break
			}
		}
		assertTuned(t, m.check(t, x))
		optest.NoAllocs(t, m.Graph)
	})
}

// With every input at an end of int16 and weights to match, the sums need 35 bits.
func TestInt16SumsPass32Bits(t *testing.T) {
	for _, shape := range [][]int{{3, 1, 1, 4001}, {3, 9, 9, 50}} {
		g, depth := modeltest.New(), tensor.Shape(shape[1:]).Len()
		stored := slices.Concat(slices.Repeat([]int8{-128}, depth), slices.Repeat([]int8{127}, depth), make([]int8, depth))
		w := g.Constant(modeltest.Tensor(stored, shape...)).PerAxis(0, 1, 1, 1)
		x := g.Input(tensor.Int16, 1, shape[1], shape[2], shape[3]).Quantized(1, 0)
		o := &op.Conv2D{Padding: op.PaddingValid, StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1}
		g.Output(g.Op(op.CodeConv2D, o, x, w, g.Constant(modeltest.Tensor([]int64{0, 0, 5 << 22}, 3))).Quantized(1<<22, 0))

		darkest := modeltest.Tensor(slices.Repeat([]int16{math.MinInt16}, depth), 1, shape[1], shape[2], shape[3])
		want := []int16{int16(depth), int16(math.Round(float64(-depth) * 127 / 128)), 5}
		assert.Equal(t, want, optest.Values[int16](t, optest.Run(t, g, darkest)[0]))
		assertTuned(t, optest.Steps(t, g))
	}
}

// A quantizer gives a channel that training has switched off a tiny scale, and a bias at the end of int32.
func TestADeadChannelKeepsALayerTuned(t *testing.T) {
	g := modeltest.New()
	w := g.Constant(optest.Random(1, tensor.Int8, 3, 40)).PerAxis(0, 0.001, 0x1p-29, 0x1p-29)
	biases := g.Constant(modeltest.Tensor([]int32{7, math.MaxInt32, math.MinInt32}, 3))
	g.Output(g.Op(op.CodeFullyConnected, &op.FullyConnected{}, g.Input(tensor.Int8, 9, 40).Quantized(1, 0), w, biases).Quantized(1, 0))
	assert.Equal(t, []int8{4, -4}, optest.Values[int8](t, optest.Run(t, g)[0])[1:3])
	assertTuned(t, optest.Steps(t, g))
}

func TestUpdateSliceMatchesTheReference(t *testing.T) {
	for _, shapes := range [][2][]int{{{2, 50, 8}, {2, 1, 8}}, {{3, 64, 1100}, {3, 64, 1}}, {{5}, {5}}, {{4, 9}, {1, 1}}} {
		g := modeltest.New()
		starts := g.Input(tensor.Int32, len(shapes[0]))
		g.Output(g.Op(op.CodeDynamicUpdateSlice, nil, g.Input(tensor.Float32, shapes[0]...), g.Input(tensor.Float32, shapes[1]...), starts))
		optest.Run(t, g)
		optest.Run(t, g, modeltest.Tensor(slices.Repeat([]int32{2}, len(shapes[0])), len(shapes[0])))
		assertTuned(t, optest.Steps(t, g))
		optest.NoAllocs(t, g)
	}
}

func TestBlockwiseWeightsMatchTheReference(t *testing.T) {
	for _, size := range [][4]int{{1, 70, 64, 32}, {2, 32, 192, 96}, {19, 100, 256, 128}, {5, 9, 48, 16}} {
		g, rows, cols, depth, block := modeltest.New(), size[0], size[1], size[2], size[3]
		w := g.Constant(optest.Random(1, tensor.Int4, cols, depth))
		w.Quantization = &tensor.Quantization{ZeroPoints: make([]int32, cols*depth/block), BlockSize: block}
		for i := range w.Quantization.ZeroPoints {
			w.Quantization.HalfScales = append(w.Quantization.HalfScales, half.FromFloat32(float32(i%7+1)/100))
		}
		g.Output(g.Op(op.CodeFullyConnected, &op.FullyConnected{}, g.Input(tensor.Float32, rows, depth), w))
		optest.Run(t, g)
		assertTuned(t, optest.Steps(t, g))
	}
}

func TestALayerTakesItsActivationAcrossAReshape(t *testing.T) {
	eachScheme(t, 1, func(t *testing.T, m *layerMaker) {
		y := m.conv(m.input(1, 1, 30, 8), 8, 16, 1, 1)
		flat := m.Op(op.CodeReshape, nil, y, m.Ints(1, 30, 16))
		flat.Quantization = y.Quantization
		assert.Len(t, m.check(t, m.quantize(m.Op(op.CodeAdd, &op.Add{}, flat, m.input(1, 30, 16)))), 1)
	})
}

func TestADilatedLayerInAChainKeepsItsRows(t *testing.T) {
	eachScheme(t, 1, func(t *testing.T, m *layerMaker) {
		const channels = 400
		y := m.conv(m.input(1, 40, 33, 8), 8, channels, 1, 1)
		if m.dynamicRange() { // which has no chains
			assertTuned(t, m.check(t, y))
			return
		}
		w, b := m.filter(3, 9, 1, 3, 3, channels)
		o := &op.DepthwiseConv2D{StrideH: 1, StrideW: 1, DilationH: 5, DilationW: 5, DepthMultiplier: 1}
		assertTuned(t, m.check(t, m.conv(m.quantize(m.Op(op.CodeDepthwiseConv2D, o, y, w, b)), channels, 8, 1, 1)))
	})
}

func TestInt16MatricesMatchTheReference(t *testing.T) {
	for i, size := range [][3]int{{1, 2, 1}, {7, 32, 21}, {65, 64, 40}, {31, 1200, 9}} {
		g, rows, depth, cols := modeltest.New(), size[0], size[1], size[2]
		o, right := &op.BatchMatMul{AdjY: i%2 == 1}, []int{3, depth, cols}
		if o.AdjY {
			right = []int{3, cols, depth}
		}
		a, b := g.Input(tensor.Int16, 2, 1, rows, depth).Quantized(1e-4, 0), g.Input(tensor.Int16, right...).Quantized(1e-4, 0)
		g.Output(g.Op(op.CodeBatchMatMul, o, a, b).Quantized(4e-4*float32(math.Sqrt(float64(depth))), 0))
		optest.Run(t, g)
		assertTuned(t, optest.Steps(t, g))
		optest.NoAllocs(t, g)
	}
}

func TestALayerTakesABiasThatFollowsIt(t *testing.T) {
	for seed := range uint64(8) {
		m := newLayerMaker(seed, tensor.Float32, []tensor.Type{tensor.Float32, tensor.Int8}[seed%2])
		w, b := m.filter(0, 20, 9, 20)
		activation := op.Activation(seed / 2 % 2)
		y := m.Op(op.CodeFullyConnected, &op.FullyConnected{Activation: activation}, m.input(5, 20), w, b)
		y = m.Op(op.CodeAdd, &op.Add{Activation: m.activation()}, m.Constant(optest.Random(seed, tensor.Float32, 9)), y)
		assert.Len(t, m.check(t, y), 1+int(activation), "a RELU between them keeps them apart")
	}
}

func TestThePhasesOfADilatedChainJoinWithoutASeam(t *testing.T) {
	eachScheme(t, 10, func(t *testing.T, m *layerMaker) {
		const wide = 80
		dilation, padding, size := m.oneOf(2, 3, 4), op.Padding(m.oneOf(0, 0, 1)), m.oneOf(2, 3, 3)
		x := m.input(m.oneOf(1, 2), 26+m.rng.IntN(5), 27, 8)
		y := m.input(append(slices.Clone(x.Shape[:3]), wide)...)
		isChain := !m.dynamicRange() // where the least error before a layer could round its input to the next step
		if isChain {
			y = m.conv(x, 8, wide, 1, 1)
		}
		if m.rng.IntN(3) == 0 {
			w, b := m.filter(0, size*size*wide, wide, size, size, wide)
			o := &op.Conv2D{Padding: padding, StrideH: 1, StrideW: 1, DilationH: dilation, DilationW: m.oneOf(1, 2)}
			y = m.quantize(m.Op(op.CodeConv2D, o, y, w, b))
		} else {
			y = m.depthwise(y, wide, size, 1)
			o := y.Node.Options.(*op.DepthwiseConv2D)
			o.Padding, o.DilationH, o.DilationW = padding, dilation, dilation
		}
		if isChain {
			y = m.conv(y, wide, 8, 1, 1)
		}
		if isChain && padding == op.PaddingSame {
			y = m.quantize(m.Op(op.CodeAdd, &op.Add{}, x, y))
		}
		assertTuned(t, m.check(t, y))
	})
}

// These are large enough for the tier zen2 to halve their multiplications, and have runs that end within a step.
func TestDeepLayersMatchTheReference(t *testing.T) {
	eachScheme(t, 4, func(t *testing.T, m *layerMaker) {
		groups, in, out, size := m.oneOf(1, 1, 2), m.oneOf(93, 94, 95, 96), m.oneOf(56, 70), m.oneOf(1, 2, 3)
		w, b := m.filter(0, size*size*in, groups*out, size, size, in)
		o := &op.Conv2D{StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1, Activation: m.activation()}
		assertTuned(t, m.check(t, m.quantize(m.Op(op.CodeConv2D, o, m.input(1, 9, 17, groups*in), w, b))))
	})
}

func TestPooledFeaturesAreMultipliedOnce(t *testing.T) {
	const height, width = 9, 21
	repeats := map[string]func(m *layerMaker, x *modeltest.Value, channels int) *modeltest.Value{
		"bilinear": func(m *layerMaker, x *modeltest.Value, _ int) *modeltest.Value {
			return m.Op(op.CodeResizeBilinear, &op.ResizeBilinear{AlignCorners: true}, x, m.Ints(height, width))
		},
		"broadcast": func(m *layerMaker, x *modeltest.Value, channels int) *modeltest.Value {
			return m.Op(op.CodeBroadcastTo, nil, x, m.Ints(1, height, width, int32(channels)))
		},
		"tiled": func(m *layerMaker, x *modeltest.Value, _ int) *modeltest.Value {
			return m.Op(op.CodeTile, nil, x, m.Ints(1, height, width, 1))
		},
	}
	for name, repeat := range repeats {
		for seed := range uint64(6) {
			m := newLayerMaker(seed, tensor.Float32, tensor.Float32)
			own, pooled, out := m.oneOf(3, 40), m.oneOf(1, 19, 64), m.oneOf(5, 37, 130)
			parts := []*modeltest.Value{m.input(1, height, width, own), repeat(m, m.input(1, 1, 1, pooled), pooled)}
			joined := m.Op(op.CodeConcatenation, &op.Concatenation{Axis: 3}, parts[seed%2], parts[1-seed%2])
			steps := m.check(t, m.conv(m.conv(joined, own+pooled, out, 1, 1), out, 4, 1, 1))
			assert.Len(t, steps, 2, name)
			assert.Contains(t, steps[0], "pooled features once", name)
			optest.NoAllocs(t, m.Graph)
		}
	}
}

// Channels in whole vectors have a kernel of their own, which reads the image in place where it can.
func TestThreeByThreeDepthwiseFloatsMatchTheReference(t *testing.T) {
	for seed := range uint64(120) {
		m := newLayerMaker(seed, tensor.Float32, tensor.Float32)
		channels, dilation := m.oneOf(16, 48, 80), m.oneOf(1, 1, 1, 2, 5)
		x := m.input(m.oneOf(1, 2), m.oneOf(1, 2, 7, 30), m.oneOf(1, 2, 5, 14, 33), channels)
		o := &op.DepthwiseConv2D{
			StrideH: m.oneOf(1, 2), StrideW: m.oneOf(1, 2), DilationH: dilation, DilationW: m.oneOf(1, dilation),
			DepthMultiplier: 1, Activation: m.activation(),
		}
		if seed%3 == 0 {
			before, after := m.oneOf(0, 1, 2), m.oneOf(2, 3)
			o.Padding, o.DilationH, o.DilationW = op.PaddingValid, 1, 1
			x = m.Op(op.CodePad, nil, x, m.Constant(modeltest.Tensor([]int32{0, 0, int32(before), int32(after), 1, 1, 0, 0}, 4, 2)))
		}
		if seed%4 == 1 {
			x = m.conv(x, channels, channels, 1, 1)
		}
		w, b := m.filter(3, 9, 1, 3, 3, channels)
		assertTuned(t, m.check(t, m.Op(op.CodeDepthwiseConv2D, o, x, w, b)))
	}
}
