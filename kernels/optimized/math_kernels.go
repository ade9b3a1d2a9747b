package optimized

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/pointwise"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func (s Set) addMathKernels(r *registry.Table) {
	for _, code := range []op.Code{
		op.CodeAbs, op.CodeAdd, op.CodeAddN, op.CodeCeil, op.CodeCos, op.CodeDequantize, op.CodeDiv,
		op.CodeElu, op.CodeExp, op.CodeFloor, op.CodeFloorDiv,
		op.CodeGelu, op.CodeHardSwish, op.CodeLeakyRelu, op.CodeLog, op.CodeLogistic, op.CodeMaximum,
		op.CodeMinimum, op.CodeMul, op.CodeNeg, op.CodePow, op.CodePRelu, op.CodeQuantize, op.CodeRelu, op.CodeRelu0To1,
		op.CodeRelu6, op.CodeReluN1To1, op.CodeRound, op.CodeRsqrt, op.CodeSin, op.CodeSqrt, op.CodeSquare,
		op.CodeSquaredDifference, op.CodeStableHLOAdd, op.CodeStableHLOMaximum, op.CodeStableHLOMinimum,
		op.CodeStableHLOMultiply, op.CodeSub, op.CodeTanh,
		op.CodeEqual, op.CodeGreater, op.CodeGreaterEqual, op.CodeLess, op.CodeLessEqual, op.CodeNotEqual,
	} {
		r.Add(code, s.elementwise)
	}
}

func (s Set) elementwise(n *kernels.Node) (kernels.Op, error) {
	var terms []term
	switch in, out := n.Inputs[0].Info, n.Outputs[0].Info; {
	case n.Code == op.CodeFloorDiv:
		terms = floorDivisionTerms(n)
	case in.Type == tensor.Float32 && out.Type == tensor.Float32:
		terms = floatTerms(n)
	case isQuantizedByte(in) && isQuantizedByte(out):
		terms = byteTerms(n)
	case out.Type == tensor.Bool:
		terms = []term{{binary: ukernel.Comparison(n.Code, in.Type), a: fromInput(0), b: fromInput(1), size: 1}}
	case quant.Scaled(in) && in.Type == tensor.Int16 && out.Type == tensor.Int16:
		terms = shortTerms(n)
	case n.Code == op.CodeQuantize || n.Code == op.CodeDequantize:
		terms = []term{{unary: ukernel.Conversion(in, out), a: fromInput(0), size: out.Type.Size()}}
	case in.Type == tensor.Int32 && pointwise.Activation(n.Options) == op.ActivationNone:
		terms = []term{{binary: ukernel.IntBinary(pointwise.Plain(n.Code)), a: fromInput(0), b: fromInput(1), size: 4}}
	}
	if len(terms) == 0 || terms[0].unary == nil && terms[0].binary == nil {
		return nil, kernels.ErrDeclined
	}
	return &formula{s.Tier, terms}, nil
}

// floorDivisionTerms takes what turns an index into a row: int32, by constants that cannot fail.
func floorDivisionTerms(n *kernels.Node) []term {
	divisors := n.Inputs[1].Constant
	isNotPositive := func(x int32) bool { return x <= 0 }
	if divisors == nil || divisors.Type() != tensor.Int32 || slices.ContainsFunc(view.As[int32](divisors.Bytes()), isNotPositive) {
		return nil
	}
	return []term{{binary: ukernel.FloorDivision(), a: fromInput(0), b: fromInput(1), size: 4}}
}

func isQuantizedByte(t tensor.Info) bool {
	return quant.Scaled(t) && t.Type.Size() == 1 && t.Quantization.PerTensor()
}

func isScalarConstant(t *model.Tensor) bool { return t.Constant != nil && t.Shape.Len() == 1 }

// floatOperand writes a constant of one element into the formula, where passes can see it.
func floatOperand(n *kernels.Node, i int) operand {
	if in := n.Inputs[i]; isScalarConstant(in) {
		return literal(view.As[float32](in.Constant.Bytes())[0])
	}
	return fromInput(i)
}

func floatUnaryTerm(code op.Code, options any, x operand) term {
	return term{unary: ukernel.FloatUnary(code, options), a: x, size: 4, code: code}
}

func clampedTerm(code op.Code, a, b operand, lo, hi float32) term {
	return term{binary: ukernel.FloatBinary(code, lo, hi), a: a, b: b, size: 4, code: code, lo: lo, hi: hi}
}

func floatBinaryTerm(code op.Code, a, b operand) term {
	return clampedTerm(code, a, b, float32(math.Inf(-1)), float32(math.Inf(1)))
}

func floatTerms(n *kernels.Node) []term {
	x := fromInput(0)
	if lo, hi, ok := pointwise.Bounds(n.Code); ok {
		return []term{clampedTerm(op.CodeAdd, x, literal(0), lo, hi)}
	}
	switch n.Code {
	case op.CodeNeg:
		return []term{floatBinaryTerm(op.CodeMul, x, literal(-1))}
	case op.CodeSquare:
		return []term{floatBinaryTerm(op.CodeMul, x, x)}
	case op.CodeLeakyRelu:
		return []term{floatBinaryTerm(op.CodePRelu, x, literal(n.Options.(*op.LeakyRelu).Alpha))}
	case op.CodePow:
		return powerTerms(x, floatOperand(n, 1))
	case op.CodeAddN:
		var terms []term
		for i := 1; i < len(n.Inputs) && len(n.Inputs) <= maxTerms; i++ {
			terms, x = append(terms, floatBinaryTerm(op.CodeAdd, x, fromInput(i))), fromTerm(i-1)
		}
		return terms
	}
	if len(n.Inputs) == 1 {
		return []term{floatUnaryTerm(n.Code, n.Options, x)}
	}
	lo, hi := quant.FloatBounds(pointwise.Activation(n.Options))
	return []term{clampedTerm(pointwise.Plain(n.Code), floatOperand(n, 0), floatOperand(n, 1), lo, hi)}
}

func powerTerms(x, exponent operand) []term {
	switch square := floatBinaryTerm(op.CodeMul, x, x); exponent {
	case literal(2):
		return []term{square}
	case literal(3):
		return []term{square, floatBinaryTerm(op.CodeMul, fromTerm(0), x)}
	}
	return nil
}

// byteTerms makes a table of whatever has one variable operand.
func byteTerms(n *kernels.Node) []term {
	a, out := n.Inputs[0], n.Outputs[0].Info
	if len(n.Inputs) == 1 {
		if quant.NeedsNonNegative(n.Code) && a.Quantization.ZeroPoint() > quant.TypeRange(a.Type).Min {
			return nil // the reference kernel reports a negative input
		}
		return tableTerms(0, a.Type, quant.Unary(n.Code, n.Options, a.Info, out))
	}
	b := n.Inputs[1]
	switch f := quant.Binary(n.Code, n.Options, a.Info, b.Info, out); {
	case f != nil && isScalarConstant(b):
		y := storedByte(b.Type, b.Constant.Bytes()[0])
		return tableTerms(0, a.Type, func(x int32) int32 { return f(x, y) })
	case f != nil && isScalarConstant(a):
		x := storedByte(a.Type, a.Constant.Bytes()[0])
		return tableTerms(1, b.Type, func(y int32) int32 { return f(x, y) })
	}
	binary := ukernel.ByteBinary(n.Code, n.Options, a.Info, b.Info, out)
	return []term{{binary: binary, a: fromInput(0), b: fromInput(1), size: 1}}
}

func shortTerms(n *kernels.Node) []term {
	a, b, out := n.Inputs[0].Info, n.Inputs[len(n.Inputs)-1].Info, n.Outputs[0].Info
	if f := quant.Binary(n.Code, n.Options, a, b, out); f != nil && b.Type == tensor.Int16 {
		binary := cmp.Or(ukernel.ShortArithmetic(n.Code, n.Options, a, b, out), ukernel.ShortBinary(f))
		return []term{{binary: binary, a: fromInput(0), b: fromInput(1), size: 2}}
	}
	if len(n.Inputs) == 1 && !quant.NeedsNonNegative(n.Code) {
		f := quant.Unary(n.Code, n.Options, a, out)
		asTable := sync.OnceValue(func() *ukernel.Unary { return ukernel.ShortTable(f) })
		return []term{{unary: ukernel.ShortUnary(f), asTable: asTable, a: fromInput(0), size: 2}}
	}
	return nil
}

func storedByte(t tensor.Type, b byte) int32 {
	if t == tensor.Int8 {
		return int32(int8(b))
	}
	return int32(b)
}

func tableTerms(input int, t tensor.Type, f func(int32) int32) []term {
	table := new([256]byte)
	for i := range table {
		table[i] = byte(f(storedByte(t, byte(i))))
	}
	return []term{{unary: ukernel.Table(table), a: fromInput(input), size: 1}}
}
