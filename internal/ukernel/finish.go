package ukernel

import (
	"math"
	"math/bits"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
)

// The steps from a sum to a result, in the order that they apply. Integer sums that go neither
// ToBytes nor ToFloats are stored as they are.
const (
	// AddRowTerms adds the row's Term times the column's Factor to an integer sum.
	AddRowTerms = 1 << iota
	// ToBytes applies the column's multiplier, adds the zero point, clamps, and ends.
	ToBytes
	// AnyMultiplier lifts the conditions of ShortMultiplier, at some cost.
	AnyMultiplier
	// Mirrored, beside it, says that each is a MirrorsSigns all the same, for which x86 has a shorter way.
	Mirrored
	// ClampBytes is set by SetBytes where the range is less than a byte's.
	ClampBytes
	// ToFloats multiplies an integer sum by the row's and the column's scales, and adds a float bias.
	ToFloats

	// FloatSums says that the sums of a BlockInt4 kernel, and so each Factor, are floats before that.
	FloatSums
	ClampFirst  // to FirstMin and FirstMax
	AddResidual // adds the Residual
	ApplySlopes // multiplies what is negative by the column's slope
	ClampBelow  // to Min
	ClampAbove  // to Max

	// FlushSubnormals lets a product of floats take those below 2^-126 for zero. It costs each call some 40 cycles.
	FlushSubnormals
	// AnyOrder lets a lone row of floats have several chains of sums. It then rounds unlike a row among others.
	AnyOrder
	// FetchResults has x86 ask early for the memory of C and Residual, which may be far or in another core's cache.
	FetchResults

	// inFloats has x86 try each column's floatMultiplier. It is set for calls that repay a change of rounding.
	inFloats
)

// Assembly passes over each group with one jump.
const (
	integerSteps    = AddRowTerms | ToBytes | ToFloats
	earlyFloatSteps = ClampFirst | AddResidual | ApplySlopes
)

// A Finish says how a Product's sums become its results.
type Finish struct {
	Flags              int
	FirstMin, FirstMax float32
	Min, Max           float32

	// Results are worked out as unsigned bytes. Each field repeats its value to fill 32 bits.
	zero, low, high, flip uint32
	doubledZero           uint32 // plus 1: see floatMultiplier
	inputFlip             uint32
}

// Size returns the bytes in one result.
func (f *Finish) Size() int {
	if f.Flags&ToBytes != 0 {
		return 1
	}
	return 4
}

// SetBytes has results stored as bytes with this zero point and range, which are unsigned, and then
// XORed with flip.
func (f *Finish) SetBytes(zero int32, r quant.Range, flip byte) {
	f.Flags |= ToBytes
	if r.Min > 0 || r.Max < math.MaxUint8 {
		f.Flags |= ClampBytes
	}
	f.zero = uint32(uint16(zero)) * 0x00010001
	f.doubledZero = uint32(uint16(2*zero+1)) * 0x00010001
	f.low, f.high, f.flip = fourTimes(byte(r.Min)), fourTimes(byte(r.Max)), fourTimes(flip)
}

// SetInputFlip has a kernel that FlipsInput XOR each byte of A with flip.
func (f *Finish) SetInputFlip(flip byte) { f.inputFlip = fourTimes(flip) }

// ShortMultiplier reports whether m can do without AnyMultiplier, given that the results are
// clamped at or above the zero point.
func ShortMultiplier(m quant.Multiplier) bool { return m.Shift < 0 || m.Mantissa == 0 }

// MirrorsSigns reports whether m is a ShortMultiplier, and gives the opposite results for opposite sums until both
// are past any byte. Its first rounding sends ties up, but few mantissas let a tie arise.
func MirrorsSigns(m quant.Multiplier) bool {
	const mostTies = 64 // that are worth looking at
	if m.Mantissa == 0 || !ShortMultiplier(m) {
		return m.Mantissa == 0
	}
	firstTie := int64(1) << (30 - bits.TrailingZeros32(uint32(m.Mantissa)))
	pastBytes := int64(1) << min(9-m.Shift, 31)
	if pastBytes > 2*mostTies*firstTie {
		return false
	}
	for sum := firstTie; sum < pastBytes; sum += 2 * firstTie {
		if m.Apply(int32(-sum)) != -m.Apply(int32(sum)) {
			return false
		}
	}
	return true
}

// hasShortWay reports whether every multiplier of a Finish with these flags is a ShortMultiplier that x86 applies as one.
func hasShortWay(flags int) bool { return flags&(AnyMultiplier|Mirrored) != AnyMultiplier }

// The vectors of parameters for each vector of integer columns. Float columns have the first alone, and sums
// that do not go ToBytes the first four.
const (
	paramBias = iota
	paramFactor
	paramMantissa
	// On x86, odd lanes are multiplied apart from even ones, and each product is rounded in 64 bits.
	paramOddMantissa
	paramEvenRounding
	paramOddRounding
	paramRight
	// The rest serve AnyMultiplier.
	paramLeft
	paramSign
	paramLastShift
	byteParams

	paramScale, paramFloatBias = paramMantissa, paramOddMantissa
	// A floatMultiplier takes the place of what only the long way needs.
	paramHigh, paramLow, paramNudge = paramLeft, paramSign, paramLastShift
)

// ParamBytes returns the size of the parameters of one vector of columns, for a Finish with these flags.
// For floats they are simply the biases.
func (k *Kernel) ParamBytes(flags int) int {
	switch {
	case flags&ToBytes != 0:
		return byteParams * 4 * k.Lanes
	case k.Integer():
		return (paramFloatBias + 1) * 4 * k.Lanes
	}
	return 4 * k.Lanes
}

// A Column is what finishing needs to know of one column of integer sums.
type Column struct {
	Bias, Factor     int32
	Multiplier       quant.Multiplier // for ToBytes
	Scale, FloatBias float32          // for ToFloats
}

// SetColumn stores the parameters of column i, for a Finish with these flags.
func (k *Kernel) SetColumn(params []byte, i int, c Column, flags int) {
	lanes := k.Lanes
	words, lane := view.As[int32](params[i/lanes*k.ParamBytes(flags):]), i%lanes
	set := func(param, lane int, x int32) { words[param*lanes+lane] = x }
	set(paramBias, lane, c.Bias)
	set(paramFactor, lane, c.Factor)
	if flags&ToBytes == 0 {
		set(paramScale, lane, int32(math.Float32bits(c.Scale)))
		set(paramFloatBias, lane, int32(math.Float32bits(c.FloatBias)))
		return
	}
	m := c.Multiplier
	if m.Mantissa == 0 {
		m.Shift = -1
	}
	// A negative sum rounds its ties down if there is a right shift: its sign bit is taken off first.
	right, rounding := int32(max(-m.Shift, 0)), int64(1)<<30
	last := min(right, 1)
	sign := 32 - last
	switch {
	case k.Tier == isa.Go:
	case k.Tier.Has(isa.NEON): // which shifts right by negative counts
		right, sign = -right, -sign
	case hasShortWay(flags): // taking the product's top half shifts once
		right, rounding = right-1, rounding+1<<(30+right)
	default:
		right -= last
	}
	set(paramLastShift, lane, last)
	set(paramMantissa, lane, m.Mantissa)
	set(paramLeft, lane, int32(min(max(m.Shift, 0), 32)))
	set(paramRight, lane, right)
	set(paramSign, lane, sign)
	if k.Tier.Has(isa.AVX2) && hasShortWay(flags) {
		parts := newFloatMultiplier(m)
		set(paramHigh, lane, int32(math.Float32bits(parts.high)))
		set(paramLow, lane, int32(math.Float32bits(parts.low)))
		set(paramNudge, lane, int32(math.Float32bits(parts.nudge)))
	}
	if lane%2 == 1 {
		set(paramOddMantissa, lane-1, m.Mantissa)
	}
	set(paramEvenRounding+lane%2, lane&^1, int32(rounding))
	set(paramEvenRounding+lane%2, lane|1, int32(rounding>>32))
}
