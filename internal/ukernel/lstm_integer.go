package ukernel

import (
	"math"

	"github.com/tfl-go/tfl/internal/numeric/quant"
)

// mostRight is the longest shift that a scaling has room to round.
const mostRight = 30

// GateSum returns the kernel that scales two int32 sums and adds them, saturating to 16 bits first b and then the
// total. It returns nil for the few multipliers with which that could overflow.
func GateSum(a, b quant.Multiplier) *Binary {
	p := &Binary{Name: "gate sum", kernel: gateSum, size: 4}
	p.boundA, p.boundB = p.scaleA.setSaturating(a), p.scaleB.setSaturating(b)
	if p.boundA == 0 || p.boundB == 0 {
		return nil
	}
	return p
}

// setSaturating returns a magnitude past which an operand's result is far outside 16 bits, or 0 if s cannot be m.
func (s *scaling) setSaturating(m quant.Multiplier) (bound int32) {
	const resultBits = 18
	if m.Shift > resultBits || -m.Shift > mostRight {
		return 0
	}
	s.set(m, 0, 0)
	if bits := resultBits - m.Shift; bits <= 30 {
		return 1 << bits
	}
	if s.mantissa > math.MaxInt32-s.half {
		return 0
	}
	return math.MaxInt32
}

func gateSumGo(dst, a, b []byte, rows, columns int, p *Binary) {
	eachBinaryRow(dst, a, b, rows, columns, p, func(r binaryRow[int32, int32]) {
		r.set(func(x, y int32) int32 {
			x = p.scaleA.apply(min(max(x, -p.boundA), p.boundA))
			y = p.scaleB.apply(min(max(y, -p.boundB), p.boundB))
			return min(max(x+min(max(y, math.MinInt16), math.MaxInt16), math.MinInt16), math.MaxInt16)
		})
	})
}

// ScaledProduct returns the kernel that applies m to the products of int16, and saturates. It is nil unless m is small.
func ScaledProduct(m quant.Multiplier) *Binary {
	const productBits = 30
	p := &Binary{Name: "mul q16", kernel: mulQ16, size: 2, leastShort: math.MinInt16, mostShort: math.MaxInt16}
	if -m.Shift > mostRight || !p.scale.set(m, 0, productBits) {
		return nil
	}
	return p
}

// ShiftedProduct is ScaledProduct for quant.RoundingShift by up to mostRight bits. No two operands are both the least int16.
func ShiftedProduct(bits int) *Binary {
	p := ScaledProduct(quant.Multiplier{Mantissa: 1 << 30, Shift: -bits})
	p.scale.left = 1 // which undoes that mantissa before it rounds
	return p
}
