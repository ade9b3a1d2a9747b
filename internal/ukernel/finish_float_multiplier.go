package ukernel

import (
	"math"

	"github.com/tfl-go/tfl/internal/numeric/quant"
)

// A floatMultiplier is a ShortMultiplier as x86 applies it: in four instructions, which all round down, where
// integers take eight.
//
// With a right shift of s, the two roundings of a positive sum x come to floor(x*M + 2^-(s+1) + 1/2). Twice M is
// split into its first 24 bits and its last 7, and each line below is one fused multiplication and addition:
//
//	small   = x*low + nudge     where nudge is 2^-s, or its opposite for a negative x
//	doubled = x*high + small
//	result  = (floor(doubled) + 1) >> 1
//
// That is exact. Whole numbers and x*high are multiples of 2^-(23+s). While small is at most 2^(1-s), floats are at
// least that fine, so rounding it down takes it past no such multiple. That holds for every x up to 2^23.
type floatMultiplier struct {
	high, low float32
	nudge     float32 // negative if the multiplier has no such form
}

// leastInFloats is how many vectors of sums save the 20 cycles that it takes to round down and back.
const leastInFloats = 32

func newFloatMultiplier(m quant.Multiplier) floatMultiplier {
	const (
		mostShift = 14 // with which a sum of 2^23 is past any byte
		lowBits   = 1<<7 - 1
	)
	if -m.Shift > mostShift || m.Mantissa != 0 && m.Mantissa < 1<<30 {
		return floatMultiplier{nudge: -1}
	}
	nudge := math.Float32frombits(uint32(127+m.Shift) << 23)
	unit := nudge * 0x1p-30
	return floatMultiplier{float32(m.Mantissa&^lowBits) * unit, float32(m.Mantissa&lowBits) * unit, nudge}
}
