package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// The emitters in this file replace each float32 lane of x by a function of it, to within a few units
// in the last place. They pass NaN on, take at most five more vector registers, and do not branch, so
// they suit Func.Interleave. The polynomials are minimax fits, highest power first.

// horner sets d to a polynomial of x.
func horner(f *simd.Func, d, x simd.Vec, coefficients ...float32) {
	f.Scope(func() {
		sum, next := d, d
		if f.IsNEON() { // FMLA overwrites its addend, so the sum alternates between two registers
			if next = f.Vec(); len(coefficients)%2 == 0 {
				sum, next = next, sum
			}
		}
		f.Move(sum, f.Float(coefficients[0]))
		for _, c := range coefficients[1:] {
			f.FMA(next, sum, x, f.Float(c))
			sum, next = next, sum
		}
	})
}

// limitF clamps x, and keeps a NaN.
func limitF(f *simd.Func, x simd.Vec, lo, hi float32) {
	f.MaxF(x, f.Float(lo), x)
	f.MinF(x, f.Float(hi), x)
}

// roundingBias, added to a small float, rounds it to a whole number that shows in the low bits.
const roundingBias = 3 << 22

// splitExp takes gain*x apart as n*ln(2) + gain*r. It leaves r in x and 2^(n+shift) in power.
func splitExp(f *simd.Func, power, x simd.Vec, gain float32, shift int) {
	f.Scope(func() {
		n, bias := f.Vec(), f.Float(float32(roundingBias+127+shift))
		f.FMA(n, x, f.Float(gain*math.Log2E), bias)
		f.ShlI(power, n, 23)
		f.SubF(n, n, bias)
		f.FMA(x, n, f.Float(-math.Ln2/gain), x)
	})
}

// expSeries returns the polynomial in r for factor * exp(gain*r), where |gain*r| is at most ln(2)/2.
func expSeries(gain, factor float32) []float32 {
	return stretched([]float32{0.008290229, 0.04189839, 0.1666764, 0.49999145, 0.9999997, 1}, gain, factor)
}

// stretched returns the coefficients of factor * p(gain*x).
func stretched(p []float32, gain, factor float32) []float32 {
	for i := len(p) - 1; i >= 0; i-- {
		p[i], factor = p[i]*factor, factor*gain
	}
	return p
}

// expF computes exp(x), down to the least subnormal number.
func expF(f *simd.Func, x simd.Vec) {
	const lowest, lift = -104, 64
	limitF(f, x, lowest, 89)
	f.Scope(func() {
		// A power of 2 that is no float is applied in two parts. Zero is made without an underflow, which is slow.
		outer, inner := f.Vec(), f.Vec()
		f.SelectF(inner, x, simd.LT, f.Float(0), f.Float(1.0/(1<<lift)), f.Float(1<<lift))
		f.SelectF(outer, x, simd.LE, f.Float(lowest), f.Float(0), inner)
		f.Scope(func() {
			whole := f.Vec()
			splitExp(f, whole, x, 1, 127) // one bias too many, which the subtraction takes off
			f.SubI(inner, whole, inner)
		})
		f.Scope(func() {
			series := f.Vec()
			horner(f, series, x, expSeries(1, 1)...)
			f.MulF(x, series, inner)
		})
		f.MulF(x, x, outer)
	})
}

// powerTermF computes 2^x, for x up to 0, in a sum that also holds 2^0. Results below 2^-125 become 0.
func powerTermF(f *simd.Func, x simd.Vec) {
	f.MaxF(x, f.Float(-126), x)
	f.Scope(func() {
		power, series, bias := f.Vec(), f.Vec(), f.Float(roundingBias+127-1) // half the power, whose bits are 0 at the limit
		f.AddF(series, x, bias)
		f.ShlI(power, series, 23)
		f.SubF(series, series, bias)
		f.SubF(x, x, series)
		horner(f, series, x, expSeries(math.Ln2, 2)...)
		f.MulF(x, series, power)
	})
}

// expm1F computes exp(gain*x) - 1, for gain*x between -87 and 88.
func expm1F(f *simd.Func, x simd.Vec, gain float32) {
	f.Scope(func() {
		power := f.Vec()
		splitExp(f, power, x, gain, 0)
		series := f.Vec()
		horner(f, series, x, stretched([]float32{0.001388251, 0.00836658, 0.0416672, 0.16666543, 0.49999997, 1}, gain, gain)...)
		f.MulF(series, series, x)
		f.SubF(x, power, f.Float(1))
		f.FMA(x, series, power, x)
	})
}

// logisticDivisor computes (1 + exp(-x)) * 2^shift.
func logisticDivisor(f *simd.Func, x simd.Vec, shift int) {
	limitF(f, x, -88.5+float32(shift)*math.Ln2, 30) // at the lower limit the power is infinite
	f.Scope(func() {
		power := f.Vec()
		splitExp(f, power, x, -1, shift)
		series := f.Vec()
		horner(f, series, x, expSeries(-1, 1)...)
		f.FMA(x, series, power, f.Float(float32(math.Ldexp(1, shift))))
	})
}

// divideByLarge computes d = a/b for b from 2^-24 to infinity, and spoils b. AVX-512 refines an estimate
// of the reciprocal, which is quicker than its division.
func divideByLarge(f *simd.Func, d, a, b simd.Vec) {
	if !f.IsAVX512() {
		f.DivF(d, a, b)
		return
	}
	f.Scope(func() {
		estimate := f.Vec()
		f.Emit("VRCP14PS", b, estimate)
		f.Emit("VFNMADD213PS", f.Float(1), estimate, b)
		f.MinF(b, b, f.Float(1)) // where b was infinite, the error is NaN
		f.FMA(estimate, estimate, b, estimate)
		f.MulF(d, estimate, a)
	})
}

// logisticF computes 1 / (1 + exp(-x)).
func logisticF(f *simd.Func, x simd.Vec) {
	const shift = -24 // keeps the divisor finite for as long as the result is above 0
	logisticDivisor(f, x, shift)
	divideByLarge(f, x, f.Float(float32(math.Ldexp(1, shift))), x)
}

// swishF computes x * logistic(x).
func swishF(f *simd.Func, x simd.Vec) {
	f.Scope(func() {
		divisor := f.Vec()
		f.Move(divisor, x)
		logisticDivisor(f, divisor, 0)
		divideByLarge(f, x, x, divisor)
	})
}

// hardSwishF computes x * clamp(x/6 + 1/2, 0, 1).
func hardSwishF(f *simd.Func, x simd.Vec) {
	f.Scope(func() {
		gate := f.Vec()
		f.FMA(gate, x, f.Float(1.0/6), f.Float(0.5))
		f.MaxF(gate, gate, f.Float(0))
		f.MinF(gate, gate, f.Float(1))
		f.MulF(x, x, gate)
	})
}

// tanhF computes t / (t+2), where t is exp(2x) - 1.
func tanhF(f *simd.Func, x simd.Vec) {
	limitF(f, x, -10, 10)
	expm1F(f, x, 2)
	f.Scope(func() {
		divisor := f.Vec()
		f.AddF(divisor, x, f.Float(2))
		f.DivF(x, x, divisor)
	})
}

// eluF computes max(x, 0) + exp(min(x, 0)) - 1.
func eluF(f *simd.Func, x simd.Vec) {
	f.Scope(func() {
		positive := f.Vec()
		f.MaxF(positive, x, f.Float(0))
		limitF(f, x, -20, 0)
		expm1F(f, x, 1)
		f.AddF(x, x, positive)
	})
}

// geluF computes max(x, 0) - |x|*tail(|x|), where the normal distribution's tail is 2 to a polynomial.
func geluF(f *simd.Func, x simd.Vec) {
	f.Scope(func() {
		size, exponent := f.Vec(), f.Vec()
		f.Or(size, x, f.Float(float32(math.Copysign(0, -1))))
		f.MaxF(size, size, f.Float(-13)) // where the power is 2^-127, whose bits are those of 0
		f.MaxF(x, f.Float(0), x)
		tail := []float32{
			-1.1356079e-06, 4.7507696e-05, -0.00082862366, 0.008176029, -0.053447127, -0.45882025, -1.1511607, -1,
		}
		horner(f, exponent, size, stretched(tail, -1, 1)...)
		power, series, bias := f.Vec(), f.Vec(), f.Float(roundingBias+127)
		f.AddF(series, exponent, bias)
		f.ShlI(power, series, 23)
		f.SubF(series, series, bias)
		f.SubF(exponent, exponent, series)
		f.MulF(size, size, power)
		f.Scope(func() { horner(f, series, exponent, expSeries(math.Ln2, 1)...) })
		f.FMA(x, series, size, x)
	})
}

// logF computes e*ln(2) + ln(m), where x is m * 2^e with m between 1/sqrt(2) and sqrt(2).
func logF(f *simd.Func, x simd.Vec) {
	f.Scope(func() {
		m, e, y := f.Vec(), f.Vec(), f.Vec()
		smallest, infinity := f.Float(0x1p-126), f.Float(float32(math.Inf(1)))
		f.MulF(m, x, f.Float(1<<23))
		f.SelectF(m, x, simd.LT, smallest, m, x)
		f.SubI(e, m, f.Float(math.Sqrt2/2))
		f.And(e, e, f.Int(-1<<23))
		f.SubI(m, m, e)
		f.SubF(m, m, f.Float(1))
		f.SarI(e, e, 23)
		f.SubI(y, e, f.Int(23))
		f.SelectF(e, x, simd.LT, smallest, y, e)
		f.ToFloat(e, e)
		horner(f, y, m, 0.08734841, -0.14307521, 0.14917974, -0.16570508, 0.19962072, -0.25001755, 0.3333395, -0.4999999)
		f.MulF(y, y, m)
		f.FMA(m, y, m, m)
		f.FMA(m, e, f.Float(math.Ln2), m)
		f.SelectF(m, x, simd.LT, infinity, m, x)
		f.Or(y, x, f.Int(-1)) // a NaN
		f.SelectF(y, x, simd.EQ, f.Float(0), f.Float(float32(math.Inf(-1))), y)
		f.SelectF(x, x, simd.GT, f.Float(0), m, y)
	})
}

// sineF computes sin(x + turn*pi), for a turn of 0 or 1/2 and |x| up to 2^16.
func sineF(f *simd.Func, x simd.Vec, turn float32) {
	f.Scope(func() {
		n, sign := f.Vec(), f.Vec()
		f.FMA(n, x, f.Float(1/math.Pi), f.Float(turn))
		f.AddF(n, n, f.Float(roundingBias))
		f.ShlI(sign, n, 31)
		f.SubF(n, n, f.Float(roundingBias))
		f.SubF(n, n, f.Float(turn))
		for _, piPart := range []float32{3.1415927, -8.742278e-08, -3.4301988e-15} {
			f.FMA(x, n, f.Float(-piPart), x)
		}
		f.Xor(x, x, sign)
		square, series := n, sign
		f.MulF(square, x, x)
		horner(f, series, square, 2.602776e-06, -0.00019808306, 0.00833305, -0.16666658)
		f.MulF(series, series, square)
		f.FMA(x, series, x, x)
	})
}
