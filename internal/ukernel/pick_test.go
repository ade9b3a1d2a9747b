package ukernel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestAllBelowFindsABadIndexAnywhere(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		require.True(t, AllBelow(tier, nil, 0))
		for n := 1; n < 90; n++ {
			indices := guard.Make[int32](pages, n)
			for index, want := range map[int32]bool{0: true, 6: true, 7: false, -1: false, math.MinInt32: false} {
				for at := range indices {
					indices[at] = index
					require.Equal(t, want, AllBelow(tier, indices, 7), "%d at %d of %d", index, at, n)
					indices[at] = 0
				}
			}
			pages.Release()
		}
	})
}

func TestSumPickedFollowsItsFormula(t *testing.T) {
	const rows = 5
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		for width := 1; width < 70; width++ {
			table, indices := guard.Make[float32](pages, rows*width), guard.Make[int32](pages, 1+width%11)
			got, want := guard.Make[float32](pages, width), make([]float32, width)
			for i := range table {
				table[i] = float32(i)
			}
			for i := range indices {
				indices[i] = int32(rows - 1 - i*i%rows)
				for j := range want {
					want[j] += float32(int(indices[i])*width+j) / 2
				}
			}
			SumPicked(tier, got, table, rows, indices, 0.5)
			require.Equal(t, want, got, "width %d", width)
			pages.Release()
		}
	})
}
