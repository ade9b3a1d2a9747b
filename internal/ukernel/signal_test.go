package ukernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestButterflyTurnsTheSecondPoint(t *testing.T) {
	points := make([]Points, 2)
	points[0].Re[3], points[1].Re[3], points[1].Im[3] = 1, 2, 5
	Butterflies(isa.Go, points, []complex64{-1i}) // (2+5i) * -i = 5-2i
	require.Equal(t, []float32{6, -2, -4, 2}, []float32{points[0].Re[3], points[0].Im[3], points[1].Re[3], points[1].Im[3]})
}

func TestButterfliesMatchTheirTwin(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(3, 4))
		for half := 1; half <= 8; half *= 2 {
			roots := view.As[complex64](view.Bytes(guard.Random[float32](pages, rng, 2*half)))
			got := guard.Random[float32](pages, rng, 16*2*Signals)
			want := slices.Clone(got)
			Butterflies(tier, view.As[Points](view.Bytes(got)), roots)
			Butterflies(isa.Go, view.As[Points](view.Bytes(want)), roots)
			require.InDeltaSlice(t, want, got, 1e-6, "half %d", half)
		}
	})
}

func TestModuliOfRightTrianglesAtEveryScale(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		for _, scale := range []float32{0x1p-140, 1, 0x1p100} { // the squares of two are no float32
			for n := 1; n < 20; n++ {
				sides, got, want := guard.Make[float32](pages, 2*n), guard.Make[float32](pages, n), make([]float32, n)
				for i := range want {
					unit := scale * float32(i+1)
					sides[2*i], sides[2*i+1], want[i] = 3*unit, -4*unit, 5*unit
				}
				Moduli(tier, got, view.As[complex64](view.Bytes(sides)))
				require.Equal(t, want, got, "%d of scale %g", n, scale)
				pages.Release()
			}
		}
	})
}

func TestPeaksFindTheLargestAtEveryPlace(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		for width := 1; width < 140; width++ {
			stride := width + 1
			scores, got, want := guard.Make[uint8](pages, width*stride-1), guard.Make[float32](pages, width), make([]float32, width)
			for i := range scores {
				switch row := i / stride; i % stride {
				case row:
					scores[i], want[row] = uint8(100+row), float32(100+row)
				case width: // between the rows
					scores[i] = 255
				default:
					scores[i] = uint8(i % 100)
				}
			}
			PeaksU8(tier, got, scores, width, stride)
			require.Equal(t, want, got, "width %d", width)
			pages.Release()
		}
	})
}

func TestUntangleGivesTheSpectrumOfRealSamples(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		// The samples 1, 2, 3, 5 are the pairs 1+2i and 3+5i, whose transform is their sum and their difference.
		points := view.As[Points](view.Bytes(guard.Make[float32](pages, 3*2*Signals)))
		for lane := range Signals {
			points[0].Re[lane], points[0].Im[lane], points[1].Re[lane], points[1].Im[lane] = 4, 7, -2, -3
		}
		Untangle(tier, points, []complex64{1, -1i})
		for lane := range Signals {
			for k, want := range []complex64{11, -2 + 3i, -3} {
				require.Equal(t, want, complex(points[k].Re[lane], points[k].Im[lane]), "bin %d", k)
			}
		}
	})
}
