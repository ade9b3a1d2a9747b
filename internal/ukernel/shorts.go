package ukernel

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// ShortTable is ShortUnary with every result worked out beforehand, in ShortTableBytes.
func ShortTable(f func(int32) int32) *Unary {
	table := new([ShortTableBytes / 2]int16)
	for i := range table {
		table[i] = int16(f(int32(int16(i))))
	}
	kernel := func(_ isa.Tier, dst, src []byte, n int, _ *Unary) {
		results := view.As[int16](dst)[:n]
		for i, x := range view.As[uint16](src)[:n] {
			results[i] = table[x]
		}
	}
	return &Unary{Name: "table i16", Cost: 30, kernel: kernel, inSize: 2, outSize: 2}
}

// ShortTableBytes is the memory of a ShortTable.
const ShortTableBytes = 2 << 16

// ShortArithmetic returns the exact kernel of ADD, SUB or MUL on int16 tensors without zero points, or nil.
func ShortArithmetic(code op.Code, options any, a, b, out tensor.Info) *Binary {
	const operandBits, resultBits = 15, 30
	if a.Quantization.ZeroPoint()|b.Quantization.ZeroPoint()|out.Quantization.ZeroPoint() != 0 {
		return nil
	}
	p := &Binary{size: 2, signB: 1}
	var result quant.Output
	switch code {
	case op.CodeAdd, op.CodeSub:
		sum := quant.NewAdd(options, a, b, out)
		p.Name, p.Cost, p.kernel, result = "add q16", 14, addQ16, sum.Out
		if sum.Subtract {
			p.signB = -1
		}
		if !p.scaleA.set(sum.A.Multiplier, sum.A.Headroom, operandBits) || !p.scaleB.set(sum.B.Multiplier, sum.B.Headroom, operandBits) {
			return nil
		}
	case op.CodeMul:
		p.Name, p.Cost, p.kernel, result = "mul q16", 6, mulQ16, quant.NewMul(options, a, b, out).Out
	default:
		return nil
	}
	p.leastShort, p.mostShort = result.Range.Min, result.Range.Max
	if !p.scale.set(result.Multiplier, 0, resultBits) || max(p.scaleA.right, p.scaleB.right, p.scale.right) > mostRight {
		return nil
	}
	return p
}

func (p *Binary) finishShort(x int32) int16 {
	return int16(min(max(p.scale.apply(x), p.leastShort), p.mostShort))
}

func addQ16Go(dst, a, b []byte, rows, columns int, p *Binary) {
	eachBinaryRow(dst, a, b, rows, columns, p, func(r binaryRow[int16, int16]) {
		r.set(func(x, y int16) int16 {
			return p.finishShort(p.scaleA.apply(int32(x)) + p.signB*p.scaleB.apply(int32(y)))
		})
	})
}

func mulQ16Go(dst, a, b []byte, rows, columns int, p *Binary) {
	eachBinaryRow(dst, a, b, rows, columns, p, func(r binaryRow[int16, int16]) {
		r.set(func(x, y int16) int16 { return p.finishShort(int32(x) * int32(y)) })
	})
}
