package ukernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestAdvanceCellsByHand(t *testing.T) {
	// The input gate is open, the other two half open, and the candidate is -1.
	hidden, cell := []float32{0}, []float32{42}
	AdvanceCells(isa.Go, hidden, cell, []float32{20, 1, -20, 0}, []float32{20, -1, 0, 0}, 100)
	require.InDeltaSlice(t, []float32{0.5, 20}, []float32{hidden[0], cell[0]}, 1e-5)
}

func TestAdvanceCellsMatchesItsTwin(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(7, 8))
		for n := 1; n < 50; n++ {
			a, b, cell := guard.Random[float32](pages, rng, 4*n), guard.Random[float32](pages, rng, 4*n), guard.Random[float32](pages, rng, n)
			hidden, wantHidden, wantCell := guard.Make[float32](pages, n), make([]float32, n), slices.Clone(cell)
			AdvanceCells(tier, hidden, cell, a, b, 0.5)
			AdvanceCells(isa.Go, wantHidden, wantCell, a, b, 0.5)
			require.InDeltaSlice(t, append(wantHidden, wantCell...), slices.Concat(hidden, cell), 1e-6, "%d cells", n)
			pages.Release()
		}
	})
}

func TestGateSumIsItsMultipliers(t *testing.T) {
	edges := []int32{-math.MaxInt32, -1 << 30, -70_001, -6, -2, -1, 0, 1, 2, 6, 500, 40_000, 1 << 20, math.MaxInt32}
	scales := []float64{0, 1e-9, 2e-5, 0.003, 0.25, 0.7, 1, 5.5, 1e5}
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		for i := range len(scales) * len(scales) {
			ofA, ofB := quant.NewMultiplier(scales[i/len(scales)]), quant.NewMultiplier(scales[i%len(scales)])
			n := len(edges)*len(edges) - i%17
			a, b, want := guard.Make[int32](pages, n), guard.Make[int32](pages, n), make([]int32, n)
			for j := range want {
				a[j], b[j] = edges[j/len(edges)], edges[j%len(edges)]
				first := quant.Saturate[int16](int64(ofB.Apply(b[j])))
				want[j] = int32(quant.Saturate[int16](int64(ofA.Apply(a[j])) + int64(first)))
			}
			GateSum(ofA, ofB).Run(tier, view.Bytes(a), view.Bytes(a), view.Bytes(b), 1, n)
			require.Equal(t, want, a, "%v and %v", ofA, ofB)
			pages.Release()
		}
	})
	half := quant.NewMultiplier(0.5)
	require.Nil(t, GateSum(half, quant.NewMultiplier(1e12)))
	require.Nil(t, GateSum(quant.Multiplier{Mantissa: math.MaxInt32 - 5, Shift: -20}, half), "its rounding would overflow")
}

func TestShiftedProductRoundsOnce(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, _ *guard.Pages) {
		gates := []int16{1, 1, 1, 1, 3, math.MaxInt16, math.MaxInt16}
		states := []int16{1<<14 - 1, 1 << 14, -1 << 14, 1 - 1<<14, 1 << 14, math.MinInt16, math.MaxInt16}
		ShiftedProduct(15).Run(tier, view.Bytes(gates), view.Bytes(gates), view.Bytes(states), 1, len(gates))
		require.Equal(t, []int16{0, 1, -1, 0, 2, -math.MaxInt16, math.MaxInt16 - 1}, gates)
	})
}
