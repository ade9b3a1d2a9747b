package quant

import (
	"math"
	"math/bits"
	"unsafe"
)

// Fixed is a fixed-point number. One with k integer bits, written Qk, spans [-2^k, 2^k), and a product
// has the integer bits of both factors. The functions below give the bits of gemmlowp's.
type Fixed interface{ int16 | int32 }

// valueBits returns the bits of T beside its sign.
func valueBits[T Fixed]() int { return int(unsafe.Sizeof(T(0)))*8 - 1 }

// Saturate returns the T nearest to x.
func Saturate[T Fixed](x int64) T {
	limit := int64(1) << valueBits[T]()
	return T(min(max(x, -limit), limit-1))
}

// FixedMul is HighMul for either width.
func FixedMul[T Fixed](a, b T) T {
	n := valueBits[T]()
	return Saturate[T]((int64(a)*int64(b) + 1<<(n-1)) >> n)
}

// Scale returns x * 2^n: saturated if n is positive, rounded like RoundingShift otherwise.
func Scale[T Fixed](x T, n int) T {
	if n > 0 {
		return Saturate[T](int64(x) << min(n, 32))
	}
	return T(RoundingShift(int32(x), -n))
}

// constant returns x with that many integer bits. A 16-bit constant is rounded by way of 32 bits.
func constant[T Fixed](x float64, integerBits int) T {
	wide := Saturate[int32](int64(math.Round(x * float64(int64(1)<<(31-integerBits)))))
	return Saturate[T](int64(RoundingShift(wide, 31-valueBits[T]())))
}

// almostOne is the largest Q0 number.
func almostOne[T Fixed]() T { return Saturate[T](math.MaxInt32) }

// expOfPowers holds exp(-1/4), exp(-1/2), exp(-1), ... exp(-16).
var expOfPowers = [...]float64{
	0.7788007830714049, 0.6065306597126334, 0.36787944117144233, 0.1353352832366127,
	0.01831563888873418, 0.00033546262790251185, 1.1253517471925912e-07,
}

// ExpOfNegative returns exp(x) in Q0, for an x of at most 0 with that many integer bits.
func ExpOfNegative[T Fixed](x T, integerBits int) T {
	fractionBits := valueBits[T]() - integerBits
	switch {
	case x == 0:
		return almostOne[T]()
	case int64(x) < -32<<fractionBits:
		return 0
	}
	// x is a part in [-1/4, 0) less a number of quarters, each bit of which is one factor.
	quarter := T(1) << (fractionBits - 2)
	part := x&(quarter-1) - quarter
	y, quarters := expOfSmall(Scale(part, integerBits)), (part-x)>>(fractionBits-2)
	for bit, factor := range expOfPowers[:min(len(expOfPowers), integerBits+2)] {
		if quarters>>bit&1 != 0 {
			y = FixedMul(y, constant[T](factor, 0))
		}
	}
	return y
}

// expOfSmall is the fourth-order Taylor series of exp around -1/8, in Q0.
func expOfSmall[T Fixed](x T) T {
	d := x + constant[T](1.0/8, 0)
	square := FixedMul(d, d)
	higher := FixedMul(Scale(FixedMul(square, square), -2)+FixedMul(square, d), constant[T](1.0/3, 0))
	center := constant[T](0.8824969025845955, 0)
	return Saturate[T](int64(center) + int64(FixedMul(center, d+Scale(higher+square, -1))))
}

// twoOverOnePlus returns 2/(1+x) in Q2 for a Q0 x in [0, 1), by three steps of Newton's method.
func twoOverOnePlus[T Fixed](x T) T {
	divisor := T((int64(x) + int64(almostOne[T]()) + 1) / 2)
	y := constant[T](48.0/17, 2) + FixedMul(divisor, constant[T](-32.0/17, 2))
	for range 3 {
		y += Scale(FixedMul(y, constant[T](1, 2)-FixedMul(divisor, y)), 2)
	}
	return y
}

// OneOverOnePlus returns 1/(1+x) for x in [0, 1), both in Q0.
func OneOverOnePlus[T Fixed](x T) T { return Scale(twoOverOnePlus(x), 1) }

// Logistic returns 1/(1+exp(-x)) in Q0, for an x with that many integer bits.
func Logistic[T Fixed](x T, integerBits int) T {
	switch {
	case x > 0:
		return OneOverOnePlus(ExpOfNegative(-x, integerBits))
	case x < 0:
		return almostOne[T]() - OneOverOnePlus(ExpOfNegative(x, integerBits))
	}
	return constant[T](0.5, 0)
}

// Tanh returns tanh(x) in Q0, for an x with that many integer bits.
func Tanh[T Fixed](x T, integerBits int) T {
	switch {
	case x > 0:
		return Scale(twoOverOnePlus(ExpOfNegative(-x, integerBits+1))-constant[T](1, 2), 2)
	case x < 0:
		return -Scale(twoOverOnePlus(ExpOfNegative(x, integerBits+1))-constant[T](1, 2), 2)
	}
	return 0
}

// Reciprocal returns 1/x as a Q0 mantissa / 2^shift, for a positive x with that many integer bits.
func Reciprocal(x int32, integerBits int) (mantissa int32, shift int) {
	zeros := bits.LeadingZeros32(uint32(x))
	// This is OneOverOnePlus of the bits after the first. Its steps cannot saturate, and without that they are several
	// times as quick, which counts where a softmax has short rows.
	const one, intercept, slope = 1 << 29, (48<<29 + 17/2) / 17, -(32<<29 + 17/2) / 17
	times := func(a, b int64) int64 { return (a*b + 1<<30) >> 31 }
	divisor := (int64(x<<zeros&math.MaxInt32) + 1<<31) / 2
	y := intercept + times(divisor, slope)
	for range 3 {
		y += times(y, one-times(divisor, y)) << 2
	}
	return int32(min(y<<1, math.MaxInt32)), integerBits - zeros
}

// InverseSqrt returns 1/sqrt(x) for an integer x, by five steps of Newton's method. Anything below 2
// gives almost 1. The mantissa may be below 2^30, and the shift is never positive.
func InverseSqrt(x int32) Multiplier {
	if x <= 1 {
		return Multiplier{math.MaxInt32, 0}
	}
	fours := (29 - bits.Len32(uint32(x))) >> 1 // x * 4^fours lies in [2^27, 2^29)
	half := Scale(x<<max(2*fours, 0)>>max(-2*fours, 0)>>1, -1)
	y := constant[int32](1, 3)
	for range 5 {
		cube := Scale(HighMul(HighMul(y, y), y), 6)
		y = Scale(HighMul(constant[int32](1.5, 3), y)-HighMul(half, cube), 3)
	}
	shift := fours - 11
	return Multiplier{HighMul(y, constant[int32](math.Sqrt2/2, 0)) << max(shift, 0), min(shift, 0)}
}

// Log returns ln(x) with outBits integer bits, for an x of at least 1 with inBits of them.
func Log(x int32, inBits, outBits int) int32 {
	const root4Of2 = 1.189207115002721
	q0 := func(c float64) int32 { return constant[int32](c, 0) }

	// x is about r * 2^exponent, with r the smaller of two candidates that lie half a power apart.
	sumBits, rootHalf := outBits+1, q0(math.Sqrt2/2)
	power := func(zeros int, quarter float64) int32 {
		return Saturate[int32](int64(Scale(int32(inBits-zeros), 31-sumBits)) + int64(constant[int32](quarter, sumBits)))
	}
	zeros, lowered := bits.LeadingZeros32(uint32(x)), bits.LeadingZeros32(uint32(HighMul(x, rootHalf)))-1
	r := min(Scale(HighMul(Scale(x, zeros-1), rootHalf), 1), Scale(x, lowered))
	exponent := max(power(zeros, 0.25), power(lowered, -0.25))

	// A rational function of r's distance from 2^(-1/4) gives the rest.
	center := q0(1 / root4Of2)
	mean, d := int32((int64(r)+int64(center)+1)/2), 2*(r-center)
	square := HighMul(d, d)
	numerator := HighMul(d, r) + HighMul(HighMul(d, square), q0(11.0/240*root4Of2))
	denominator := HighMul(mean, q0(2/root4Of2-root4Of2)+d+HighMul(q0(root4Of2/20), square)) + HighMul(q0(root4Of2/4), d)
	return Scale(HighMul(exponent, q0(math.Ln2))+HighMul(Scale(numerator, -sumBits), OneOverOnePlus(denominator)), 1)
}
