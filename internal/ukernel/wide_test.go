package ukernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestFinishWideFollowsItsFormula(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		k, rng := FindShortKernel(tier), rand.New(rand.NewPCG(1, 2))
		for cols := 1; cols <= k.DepthwiseCols(); cols++ {
			rows, parts, width := 1+cols%3, 1+cols%4, k.Vectors(cols)*k.Lanes
			sums, results := guard.Random[int32](pages, rng, parts*rows*width), guard.Make[int16](pages, rows*cols)
			w := &WideSums{
				Sums: view.Bytes(sums), Parts: parts, PartStride: 4 * rows * width, RowStride: 4 * width, Cols: cols,
				Gains: guard.Make[float64](pages, width), Offsets: guard.Make[float64](pages, width),
				Least: -30_000, Most: 32_767, C: view.Bytes(results), Rows: EvenRows(rows, 0, 2*cols),
			}
			want := make([]int16, len(results))
			for i := range want {
				row, col := i/cols, i%cols
				shift := []int{18, 17, 0}[col%3] // the last saturates
				w.Gains[col], w.Offsets[col] = 3/float64(int(1)<<shift), 0.25/float64(int(1)<<shift)
				var sum int64
				for part := range parts {
					sum += int64(sums[(part*rows+row)*width+col])
				}
				want[i] = int16(min(max((6*sum+1<<shift)>>(shift+1), -30_000), 32_767))
			}
			k.FinishWide(w)
			require.Equal(t, want, results, "%d columns", cols)
			pages.Release()
		}
	})
}

func TestDepthwiseShortsFollowsItsFormula(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		k, taps := FindShortKernel(tier), []int32{6, 0, 2, 4}
		const rows = 3
		cols := k.DepthwiseCols()
		inputs := guard.Random[int16](pages, rand.New(rand.NewPCG(1, 2)), rows+2+cols)
		weights, sums, want := guard.Make[int16](pages, len(taps)*cols), guard.Make[int32](pages, rows*cols), make([]int32, rows*cols)
		for i := range weights {
			weight := int8(i * 37)
			weights[k.ShortWeight(i/cols, i%cols)] = int16(weight)
			for row := range rows {
				want[row*cols+i%cols] += int32(weight) * int32(inputs[row+int(taps[i/cols])/2+i%cols])
			}
		}
		k.DepthwiseShorts(&Product{
			A: view.Bytes(inputs), Rows: EvenRows(rows, 2, 4*cols), Taps: NewTaps(taps), B: view.Bytes(weights), C: view.Bytes(sums),
		})
		require.Equal(t, want, sums)
	})
}
