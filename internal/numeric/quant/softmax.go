package quant

import (
	"math"
	"math/bits"
)

// exponentBits is the number of integer bits in an 8-bit softmax's exponents.
const exponentBits = 5

// ExpSumBits is that of the sum of their exponentials.
const ExpSumBits = 12

// A Softmax holds the exponentials of 8-bit SOFTMAX and LOG_SOFTMAX. They depend only on an input's
// gap: how many steps it lies below the largest of its row.
type Softmax struct {
	// Exps holds each gap's exponential in Q0, and Terms what that adds to the row's sum.
	Exps, Terms [256]int32

	exponent Multiplier // from steps to an exponent with exponentBits
	reach    int32      // larger gaps do not fit an exponent, and count as minus infinity
}

// NewSoftmax tabulates exp(-beta * scale * gap), for a beta of at least 0.
func NewSoftmax(beta, scale float32) *Softmax {
	const one = 1 << (31 - exponentBits)
	s := &Softmax{exponent: NewMultiplier(min(float64(beta)*float64(scale)*one, math.MaxInt32))}
	s.reach = int32(min(math.Ldexp((1<<exponentBits-1)*one, -s.exponent.Shift), math.MaxUint8))
	for gap := range s.reach + 1 {
		s.Exps[gap] = ExpOfNegative(s.exponent.Apply(-gap), exponentBits)
		s.Terms[gap] = RoundingShift(s.Exps[gap], ExpSumBits)
	}
	return s
}

// narrowSum fits a sum of Terms into 32 bits. TFLite's overflows in rows of over 4096 near-equal inputs.
func narrowSum(sum int64) (x int32, integerBits int) {
	excess := max(bits.Len64(uint64(sum))-31, 0)
	return int32(sum >> excess), ExpSumBits + excess
}

// Normalizer returns what takes Exps to probabilities in units of 2^-outBits, given the sum of the
// row's Terms.
func Normalizer(sum int64, outBits int) Multiplier {
	mantissa, shift := Reciprocal(narrowSum(sum))
	return Multiplier{mantissa, outBits - 31 - shift}
}

// LogOfSum returns the logarithm of the sum of a row's Terms, and the gap from which outputs are the lowest.
func (s *Softmax) LogOfSum(sum int64) (log, floorGap int32) {
	x, integerBits := narrowSum(sum)
	log = Log(x, integerBits, exponentBits)
	inverse := NewMultiplier(math.Ldexp(1, 31-s.exponent.Shift) / float64(s.exponent.Mantissa))
	if inverse.Shift > 0 || inverse.Mantissa == 0 { // steps so small that no gap underflows
		return log, s.reach + 1
	}
	return log, -max(-s.reach-1, inverse.Apply(log+math.MinInt32))
}

// LogProbability returns a gap's LOG_SOFTMAX in sixteenths, given the row's LogOfSum.
func (s *Softmax) LogProbability(gap, log, floorGap int32) int32 {
	if gap >= floorGap {
		return -math.MaxUint8
	}
	const outputBits = 4
	return min(max(RoundingShift(s.exponent.Apply(-gap)-log, 31-exponentBits-outputBits), -math.MaxUint8), 0)
}
