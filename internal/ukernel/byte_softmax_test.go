package ukernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestByteSoftmaxFollowsTheFixedPointArithmetic(t *testing.T) {
	const rows = 3
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(1, 2))
		lengths := []int{1000, MaxByteExps}
		for length := 1; length < 70; length++ {
			lengths = append(lengths, length)
		}
		for _, length := range lengths {
			for _, scale := range []float32{1e-9, 0.01, 0.2} {
				table, flip := quant.NewSoftmax(1, scale), byte(length%2*0x80)
				data := guard.Random[uint8](pages, rng, rows*length)
				var want []byte
				for row := range slices.Chunk(data, length) {
					top, sum := slices.MaxFunc(row, func(a, b byte) int { return int(a^flip) - int(b^flip) }), int64(0)
					for _, x := range row {
						sum += int64(table.Terms[top-x])
					}
					for _, x := range row {
						want = append(want, byte(min(quant.Normalizer(sum, 8).Apply(table.Exps[top-x]), 255))^flip)
					}
				}

				exps, sums := guard.Make[int32](pages, rows*length+ByteExpsSlack), guard.Make[int32](pages, rows)
				ByteExps(tier, exps, sums, data, &table.Exps, length, flip)
				var shares []Share
				for _, sum := range sums {
					shares = append(shares, NewShare(quant.Normalizer(int64(sum), 8)))
				}
				ByteShares(tier, data, exps, shares, length, flip)
				require.Equal(t, want, data, "length %d, scale %g", length, scale)
				pages.Release()
			}
		}
	})
}
