package ukernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestWinogradComputesAThreeTapFilter(t *testing.T) {
	const width = 32 // floats at each point
	taps := []float32{0.5, -1, 2}
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		for _, size := range []int{2, 4} {
			w, side := NewWinograd(size), size+2
			in := guard.Random[float32](pages, rand.New(rand.NewPCG(1, 2)), (size+side)*width)
			points, out := guard.Make[float32](pages, 2*side*width), guard.Make[float32](pages, 2*size*width)
			lines := Lines{Count: 2, Size: 4 * width, DstStep: 4 * side * width, SrcStep: 4 * size * width, DstPoint: 4 * width, SrcPoint: 4 * width}
			w.Spread(tier, view.Bytes(points), view.Bytes(in), lines)
			for i := range points {
				factors := w.Weights[i/width%side]
				points[i] *= factors[0]*taps[0] + factors[1]*taps[1] + factors[2]*taps[2]
			}
			lines.DstStep, lines.SrcStep = lines.SrcStep, lines.DstStep
			w.Collect(tier, view.Bytes(out), view.Bytes(points), lines)
			for i, got := range out {
				require.InDelta(t, taps[0]*in[i]+taps[1]*in[i+width]+taps[2]*in[i+2*width], got, 1e-5)
			}
			if size == 4 {
				biases, results := guard.Random[float32](pages, rand.New(rand.NewPCG(3, 4)), width), guard.Make[float32](pages, len(out))
				w.Conclude(tier, view.Bytes(results), view.Bytes(points), lines, view.Bytes(biases), -0.5, 1)
				for i, got := range results {
					require.InDelta(t, min(max(out[i]+biases[i%width], -0.5), 1), got, 1e-6)
				}
			}
		}
	})
}

// Each axis multiplies by the scale, so a filter along one axis alone is given the other's as a factor.
func TestIntegerWinogradComputesAThreeTapFilterExactly(t *testing.T) {
	const width = 32 // numbers at each point
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(1, 2))
		bytes := func(n int) []int16 {
			numbers := guard.Make[int16](pages, n*width)
			for i := range numbers {
				numbers[i] = int16(rng.IntN(511) - 255)
			}
			return numbers
		}
		for _, size := range []int{2, 4} {
			w, side := NewIntegerWinograd(size), size+2
			in, taps, points, weights := bytes(size+side), bytes(3), bytes(2*side), bytes(side)
			lines := Lines{Count: 2, Size: 2 * width, DstStep: 2 * side * width, SrcStep: 2 * size * width, DstPoint: 2 * width, SrcPoint: 2 * width}
			w.Spread(tier, view.Bytes(points), view.Bytes(in), lines)
			lines.Count = 1
			w.Weigh(tier, view.Bytes(weights), view.Bytes(taps), lines)

			products, scaled, out := guard.Make[int32](pages, len(points)), guard.Make[int32](pages, 2*size*width), guard.Make[int32](pages, 2*size*width)
			for i := range products {
				products[i] = int32(points[i]) * int32(weights[i%len(weights)]) * w.scale
			}
			lines = Lines{Count: 2, Size: 4 * width, DstStep: 4 * size * width, SrcStep: 4 * side * width, DstPoint: 4 * width, SrcPoint: 4 * width}
			w.Collect(tier, view.Bytes(scaled), view.Bytes(products), lines)
			w.Conclude(tier, view.Bytes(out), view.Bytes(products), lines)
			for i := range out {
				var want int32
				for tap := range 3 {
					want += int32(taps[tap*width+i%width]) * int32(in[i+tap*width])
				}
				require.Equal(t, want*w.scale*w.scale, scaled[i])
				require.Equal(t, want, out[i])
			}
		}
	})
}
