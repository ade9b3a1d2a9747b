package ukernel

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// The elementwise kernels in this file are rare in models, and are Go on every tier.

// ShortUnary returns a kernel that applies f to int16 elements.
func ShortUnary(f func(int32) int32) *Unary {
	kernel := func(_ isa.Tier, dst, src []byte, _ int, _ *Unary) {
		results := view.As[int16](dst)
		for i, x := range view.As[int16](src) {
			results[i] = int16(f(int32(x)))
		}
	}
	return &Unary{Name: "scalar i16", Cost: 200, kernel: kernel, inSize: 2, outSize: 2}
}

// ShortBinary returns a kernel that applies f to pairs of int16 elements.
func ShortBinary(f func(a, b int32) int32) *Binary {
	pair := func(a, b int16) int16 { return int16(f(int32(a), int32(b))) }
	return &Binary{Name: "scalar i16", Cost: 300, kernel: byRows(func(r binaryRow[int16, int16]) { r.set(pair) }), size: 2}
}

// FloorDivision returns the kernel of FLOOR_DIV for int32 whose divisors are positive.
func FloorDivision() *Binary {
	quotient := func(a, b int32) int32 {
		sign := a >> 31 // the complement of a negative number rounds the right way
		return (a^sign)/b ^ sign
	}
	kernel := byRows(func(r binaryRow[int32, int32]) { r.set(quotient) })
	return &Binary{Name: "scalar floor division", Cost: 100, kernel: kernel, size: 4}
}

func byRows[T, R any](row func(binaryRow[T, R])) binaryKernel {
	return func(_ isa.Tier, dst, a, b []byte, rows, columns int, p *Binary) {
		eachBinaryRow(dst, a, b, rows, columns, p, row)
	}
}

// Comparison returns the kernel of a comparison of float32 or int32, or nil.
func Comparison(code op.Code, t tensor.Type) *Binary {
	p := &Binary{Name: "scalar comparison " + t.String(), Cost: 40, size: 4, truths: true}
	switch t {
	case tensor.Float32:
		p.kernel = comparing[float32](code)
	case tensor.Int32:
		p.kernel = comparing[int32](code)
	default:
		return nil
	}
	return p
}

func comparing[T float32 | int32](code op.Code) binaryKernel {
	return byRows(func(r binaryRow[T, bool]) {
		switch code {
		case op.CodeEqual:
			r.set(func(a, b T) bool { return a == b })
		case op.CodeNotEqual:
			r.set(func(a, b T) bool { return a != b })
		case op.CodeLess:
			r.set(func(a, b T) bool { return a < b })
		case op.CodeLessEqual:
			r.set(func(a, b T) bool { return a <= b })
		case op.CodeGreater:
			r.set(func(a, b T) bool { return a > b })
		default:
			r.set(func(a, b T) bool { return a >= b })
		}
	})
}
