package ukernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/guard"
	"github.com/tfl-go/tfl/internal/isa"
	"github.com/tfl-go/tfl/internal/view"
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
		}
	})
}
