package ukernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestFoldWindowsByHand(t *testing.T) {
	nan := float32(math.NaN())
	floats := func(values ...float32) []byte { return view.Bytes(values) }
	with := func(kind FoldKind, flip uint32, change func(*Fold)) Fold {
		f := NewFold(kind, flip)
		change(&f)
		return f
	}
	for name, tc := range map[string]struct {
		fold      Fold
		src, want []byte // two positions of two elements
	}{
		"sums are scaled, then clamped": {with(SumFloats, 0, func(f *Fold) { f.Scale, f.Hi = 0.5, 2.5 }), floats(1, 2, 3, 4), floats(2, 2.5)},
		"deviations are squared":        {with(SumDeviations, 0, func(f *Fold) { f.Centers = []float32{2, 0} }), floats(1, 2, 3, 4), floats(2, 20)},
		"a maximum ignores NaN":         {NewFold(MaxFloats, 0), floats(nan, -2, -3, nan), floats(-3, -2)},
		"flipped order is a minimum":    {NewFold(MaxFloats, FlipFloatOrder), floats(1, 5, 3, -4), floats(1, -4)},
		"int8 sums gain 128 each":       {NewFold(SumBytes, FlipByteSign), []byte{0xff, 1, 0x80, 2}, view.Bytes([]int32{127, 259})},
		"int8 maxima are clamped":       {with(MaxBytes, FlipByteSign, func(f *Fold) { f.ClampBytes(-2, 6) }), []byte{0xf0, 0xff, 0x80, 9}, []byte{0xfe, 6}},
	} {
		for _, tier := range isa.Available() {
			got := make([]byte, len(tc.want))
			FoldWindows(tier, got, tc.src, &tc.fold, &Windows{Count: 1, Rows: 1, Cols: 2, ColStride: len(tc.src) / 2, Width: 2})
			assert.Equal(t, tc.want, got, "%s on %v", name, tier)
		}
	}
}

// foldsToTest has every kind of fold, with every parameter in use.
func foldsToTest() []Fold {
	folds := []Fold{
		NewFold(SumFloats, 0), NewFold(MaxFloats, 0), NewFold(MaxFloats, FlipFloatOrder), NewFold(SumShorts, 0),
		NewFold(SumBytes, 0), NewFold(SumBytes, FlipByteSign),
		NewFold(SumDeviations, 0), NewFold(SumInts, 0), NewFold(MaxBytes, FlipByteOrder), NewFold(MaxBytes, FlipByteSign),
	}
	folds[0].Scale, folds[0].Lo, folds[1].Hi = 0.25, -0.5, 0.9
	folds[len(folds)-1].ClampBytes(-3, 120)
	return folds
}

func (k FoldKind) takesFloats() bool { return k <= MaxFloats }

// randomElements returns size bytes of floats or of integers.
func randomElements(pages *guard.Pages, rng *rand.Rand, floats bool, size int) []byte {
	if floats {
		return view.Bytes(guard.Random[float32](pages, rng, size/4))
	}
	return guard.Random[byte](pages, rng, size)
}

func requireSameElements(t *testing.T, floats bool, want, got []byte, context ...any) {
	t.Helper()
	if !floats {
		require.Equal(t, want, got, context...)
		return
	}
	for i, x := range view.As[float32](want) {
		if y := view.As[float32](got)[i]; !(math.Abs(float64(x-y)) <= 2e-5) && x != y {
			require.Equal(t, x, y, context...)
		}
	}
}

func TestFoldWindowsMatchTheirTwins(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(3, 4))
		for _, fold := range foldsToTest() {
			in, out := fold.Kind.Sizes()
			for width := 1; width < 330/out; width++ {
				pixel := width * in
				w := Windows{Count: 1 + rng.IntN(3), Step: 2 * pixel, Rows: 2, RowStride: 7 * pixel, Cols: 1 + rng.IntN(3), ColStride: pixel, Width: width}
				if fold.Kind == SumDeviations {
					w.Rows, fold.Centers = 1, guard.Random[float32](pages, rng, width)
				}
				src := randomElements(pages, rng, fold.Kind.takesFloats(), (w.Count-1)*w.Step+(w.Rows-1)*w.RowStride+w.Cols*pixel)
				got, want := guard.Make[byte](pages, w.Count*width*out), make([]byte, w.Count*width*out)
				FoldWindows(tier, got, src, &fold, &w)
				FoldWindows(isa.Go, want, src, &fold, &w)
				requireSameElements(t, fold.Kind.takesFloats(), want, got, "kind %d, width %d", fold.Kind, width)
				pages.Release()
			}
		}
	})
}

func TestFoldRowsMatchTheirTwins(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		const rows = 3
		rng := rand.New(rand.NewPCG(5, 6))
		for _, fold := range foldsToTest()[:5] {
			in, out := fold.Kind.Sizes()
			for length := 1; length < 100; length++ {
				src := randomElements(pages, rng, fold.Kind.takesFloats(), rows*length*in)
				got, want := guard.Make[byte](pages, rows*out), make([]byte, rows*out)
				FoldRows(tier, got, src, &fold, rows, length)
				FoldRows(isa.Go, want, src, &fold, rows, length)
				requireSameElements(t, fold.Kind.takesFloats(), want, got, "kind %d, length %d", fold.Kind, length)
				pages.Release()
			}
		}
	})
}

func TestRequantizeSumsIsExact(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(15, 16))
		for n := 1; n < 80; n++ {
			count, signed := 1<<rng.IntN(23), n%2 == 0
			s := quant.Sum{Bias: -128 * int64(count), Zero: 100, Range: quant.Range{Min: 3, Max: 250}}
			if signed {
				s.Zero, s.Range = -7, quant.Range{Min: -120, Max: 126}
			}
			s.Multiplier = quant.NewMultiplier([]float64{0.5, 1, 3, rng.Float64()}[n/2%4] / float64(count))
			sums, got, want := guard.Make[int32](pages, n), guard.Make[byte](pages, n), make([]byte, n)
			for i := range sums {
				sums[i] = rng.Int32N(255*int32(count) + 1)
				want[i] = byte(s.Finish(int64(sums[i])))
			}
			RequantizeSums(tier, got, sums, &s, count, signed)
			require.Equal(t, want, got, "%d sums of %d", n, count)
			pages.Release()
		}
	})
}
