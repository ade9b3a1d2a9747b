package optimized_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func TestWinogradMatchesTheReference(t *testing.T) {
	tier, err := isa.Best()
	require.NoError(t, err)
	eachScheme(t, 6, func(t *testing.T, m *layerMaker) {
		batch, in, out, rows, cols := m.oneOf(1, 1, 2), m.oneOf(32, 37), m.oneOf(40, 70), m.oneOf(15, 16, 25), m.oneOf(14, 15, 27, 70)
		x := m.input(batch, rows, cols, in)
		y := m.conv(x, in, out, 3, 1)
		switch m.rng.IntN(3) {
		case 0:
			y = m.quantize(m.Op(op.CodeAdd, &op.Add{}, y, m.input(batch, rows, cols, out)))
		case 1:
			y.Node.Options.(*op.Conv2D).Padding = op.PaddingValid
		}
		steps, widensBytes := m.check(t, y), tier == isa.AVX2 || tier == isa.Zen2 || tier == isa.AVX512BW || tier == isa.NEON
		if m.weights == tensor.Float32 || widensBytes && m.activations != tensor.Int16 {
			assert.Contains(t, steps[0], "winograd")
		}
		optest.NoAllocs(t, m.Graph)
	})
}

// With 57 channels the sums come within 1% of what 4x4 tiles hold exactly, and with 58 they pass it.
func TestIntegerWinogradIsExactAtItsLimit(t *testing.T) {
	const side, out = 24, 16
	for _, in := range []int{57, 58} {
		for _, weightZero := range []int32{0, 255} {
			m := &layerMaker{modeltest.New(), rand.New(rand.NewPCG(1, 7)), tensor.Uint8, tensor.Uint8}
			weights := optest.Random(1, tensor.Uint8, out, 3, 3, in)
			for i := range weights.Bytes() {
				weights.Bytes()[i] = byte(255 - weightZero)
			}
			bright := m.Op(op.CodeMaximum, nil, m.Input(tensor.Uint8, 1, side, side, in).Quantized(1, 0), m.Constant(brightest(side, in)).Quantized(1, 0))
			o := &op.Conv2D{StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1}
			y := m.Op(op.CodeConv2D, o, bright, m.Constant(weights).Quantized(1, weightZero), m.Constant(optest.Random(2, tensor.Int32, out)))
			m.check(t, y.Quantized(300_000, 128))
		}
	}
}

// brightest returns a picture that is 255, but for a dark top half.
func brightest(side, channels int) *tensor.Tensor {
	picture := optest.Random(1, tensor.Uint8, 1, side, side, channels)
	for i := range picture.Bytes() {
		picture.Bytes()[i] = byte(2 * i / picture.Len() * 255)
	}
	return picture
}
