package ukernel

import (
	"math"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

// stepsOf returns the sums on both sides of each step of m's results, and some far beyond any byte.
func stepsOf(m quant.Multiplier) []int32 {
	sums := []int32{0, 1<<23 - 1, 1 << 23, 1<<24 + 1, math.MaxInt32, -1<<24 - 1, -math.MaxInt32}
	for result := int32(1); result <= 257; result++ {
		step := int32(sort.Search(math.MaxInt32, func(sum int) bool { return m.Apply(int32(sum)) >= result }))
		sums = append(sums, step-1, step, 1-step, -step)
	}
	return sums
}

// A rounding that is slightly off shows only beside a step, which random sums seldom hit.
func TestBytesAreExactBesideEveryStep(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, _ *guard.Pages) {
		k, rng := FindKernel(tier, Int16), rand.New(rand.NewPCG(3, 4))
		for i := range 1500 {
			zeros := []int{0, 0, 0, 6, 7, 12, 24, 30}[i%8]
			m := quant.Multiplier{Mantissa: (1<<30 + rng.Int32N(1<<30)) >> zeros << zeros, Shift: -1 - i%17}
			flags, zero, least := ToBytes, int32(i%2*30), int32(i%2*30)
			if MirrorsSigns(m) && i%3 > 0 {
				flags, zero, least = mirrored, int32(i%3-1)*255, 0
			}
			steps, finish := stepsOf(m), &Finish{Flags: flags}
			finish.SetBytes(zero, quant.Range{Min: least, Max: 255}, 0)
			sums, want := make([]int32, len(steps)*k.Lanes), make([]byte, len(steps))
			for row, sum := range steps {
				sums[row*k.Lanes] = sum
				want[row] = byte(min(max(m.Apply(sum)+zero, least), 255))
			}
			p := Product{
				A: view.Bytes(sums), Rows: EvenRows(len(steps), 4*k.Lanes, 1), Cols: 1,
				Params: view.Aligned(k.ParamBytes(flags)), Finish: finish, C: make([]byte, len(steps)),
			}
			k.SetColumn(p.Params, 0, Column{Multiplier: m}, flags)
			k.FinishSums(&p)
			third := float32(p.Cols) / 3 // whose nearest float is above it
			require.Equal(t, float32(1.0/3), third, "the thread rounds to the nearest again")
			require.Equal(t, want, p.C, "%+v, flags %#x", m, flags)
		}
	})
}
