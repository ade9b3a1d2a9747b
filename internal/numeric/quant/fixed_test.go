package quant_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/numeric/quant"
)

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func TestFixedPointFunctionsFollowTheRealOnes(t *testing.T) {
	q := func(x float64, integerBits int) int32 { return int32(math.Ldexp(x, 31-integerBits)) }
	q0 := func(y int32) float64 { return math.Ldexp(float64(y), -31) }
	for name, tc := range map[string]struct {
		got, want     func(float64) float64
		lo, hi, error float64
	}{
		"exp":            {func(x float64) float64 { return q0(quant.ExpOfNegative(q(x, 5), 5)) }, math.Exp, -32, 0, 5e-7},
		"exp beyond -32": {func(x float64) float64 { return q0(quant.ExpOfNegative(q(x, 7), 7)) }, math.Exp, -128, 0, 5e-7},
		"logistic":       {func(x float64) float64 { return q0(quant.Logistic(q(x, 4), 4)) }, logistic, -16, 15, 2e-7},
		"tanh":           {func(x float64) float64 { return q0(quant.Tanh(q(x, 4), 4)) }, math.Tanh, -16, 15, 3e-7},
		"short logistic": {func(x float64) float64 { return float64(quant.Logistic(int16(x*4096), 3)) / 32768 }, logistic, -8, 7.9, 4e-4},
		"short tanh":     {func(x float64) float64 { return float64(quant.Tanh(int16(x*4096), 3)) / 32768 }, math.Tanh, -8, 7.9, 7e-4},
		"log":            {func(x float64) float64 { return 32 * q0(quant.Log(q(x, 12), 12, 5)) }, math.Log, 1, 4000, 3e-6},
		"reciprocal": {func(x float64) float64 {
			mantissa, shift := quant.Reciprocal(q(x, 12), 12)
			return math.Ldexp(q0(mantissa), -shift)
		}, func(x float64) float64 { return 1 / x }, 1, 4000, 1e-7},
	} {
		t.Run(name, func(t *testing.T) {
			for i := range 1000 {
				x := tc.lo + (tc.hi-tc.lo)*float64(i)/999
				require.InDelta(t, tc.want(x), tc.got(x), tc.error, "at %v", x)
			}
		})
	}
}

func TestInverseSqrt(t *testing.T) {
	for x := int64(1); x <= math.MaxInt32; x += x/7 + 1 {
		m := quant.InverseSqrt(int32(x))
		require.InEpsilon(t, 1/math.Sqrt(float64(x)), math.Ldexp(float64(m.Mantissa), m.Shift-31), 1e-5, "at %d", x)
	}
}

func TestMultiplierRounding(t *testing.T) {
	quarter := quant.NewMultiplier(0.25)
	assert.EqualValues(t, 2, quarter.Apply(5), "1.25 becomes 1.5, then 2")
	assert.EqualValues(t, -2, quarter.Apply(-6), "the second rounding goes away from zero")
	assert.EqualValues(t, 1, quarter.ApplyWide(5), "a wide product rounds once")
	assert.EqualValues(t, -1, quarter.ApplyWide(-6), "and its ties go up")
	assert.EqualValues(t, 1<<20-32, quant.NewMultiplier(0.9999999).ApplyWide(1<<20), "the short mantissa saturates")
}

func TestCurveInterpolates(t *testing.T) {
	// The samples span 65535 input steps and are read as if 65536, which costs the slope: up to 4.
	const bound = 4 + 2 // and the roundings
	c := quant.NewCurve(4.0/32768, 0, 1.0/32768, 0, math.Tanh)
	for x := math.MinInt16; x <= math.MaxInt16; x += 37 {
		require.InDelta(t, 32768*math.Tanh(float64(x)/8192), float64(c.At(int16(x))), bound, "at %d", x)
	}
	steps := quant.Curve{256: 100, 257: 103}
	assert.EqualValues(t, 102, steps.At(64), "halfway rounds up")
}

func TestTheMatrixLibraryRoundsTiesUpTwice(t *testing.T) {
	quarter := quant.NewMultiplier(0.25)
	assert.EqualValues(t, -1, quarter.ApplyTiesUp(-6))
	assert.EqualValues(t, -2, quarter.Apply(-6))
	assert.EqualValues(t, 2, quarter.ApplyTiesUp(5), "2.5 becomes 3, and 1.5 becomes 2")
}

func TestReciprocalIsOneOverOnePlus(t *testing.T) {
	for x := int64(1); x <= math.MaxInt32; x += 1 + x>>14 {
		for _, x := range []int32{int32(x), math.MaxInt32 - int32(x-1)} {
			mantissa, shift := quant.Reciprocal(x, 0)
			if want := quant.OneOverOnePlus(x << -shift & math.MaxInt32); mantissa != want {
				t.Fatalf("the reciprocal of %d is %d, want %d", x, mantissa, want)
			}
		}
	}
}
