package ukernel

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/numeric/pointwise"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A Walk says how a binary kernel reads an operand.
type Walk struct {
	Stride  int  // bytes from one row to the next; not negative
	Repeats bool // one element serves the whole row
}

// A Binary is a micro-kernel that combines two operands element by element, with its constants.
// Its user copies it and sets the walks.
type Binary struct {
	Name string
	Cost int // as in Unary
	A, B Walk

	kernel binaryKernel
	size   int  // of an operand's element
	truths bool // the results are bools
	lo, hi float32

	// The 8-bit kernels XOR operands and results with flip, and so see uint8 alone. The first three
	// fields repeat a byte four times.
	flip, least, most     uint32
	zeroA, zeroB, zero    int32
	signB                 int32
	scaleA, scaleB, scale scaling
	line                  line

	leastShort, mostShort int32 // the range of the 16-bit kernels
	boundA, boundB        int32 // the largest magnitudes that a gate's sum tells apart
}

type binaryKernel func(tier isa.Tier, dst, a, b []byte, rows, columns int, p *Binary)

// line is quant.Line as assembly reads it.
type line struct{ a, b, bias, shift int32 }

// scaling is a quant.Multiplier as assembly reads it.
type scaling struct {
	left, mantissa, right int32
	half                  int32 // of 2^right
	signShift             int32 // brings down the sign bit, or clears it if right is 0
}

// Run fills dst with rows of that many columns, at least one of each. Dst may be an operand that is
// laid out like it.
func (p *Binary) Run(tier isa.Tier, dst, a, b []byte, rows, columns int) {
	width := columns * p.size
	last := rows*width - 1
	if p.truths {
		last = rows*columns - 1
	}
	_, _, _ = dst[last], a[p.A.span(rows, width, p.size)-1], b[p.B.span(rows, width, p.size)-1]
	p.kernel(tier, dst, a, b, rows, columns, p)
}

func (w Walk) span(rows, width, size int) int {
	if w.Repeats {
		width = size
	}
	return (rows-1)*w.Stride + width
}

var floatBinaries = map[op.Code]Binary{
	op.CodeAdd:               {Name: "add f32", Cost: 3, kernel: addF32},
	op.CodeSub:               {Name: "sub f32", Cost: 3, kernel: subF32},
	op.CodeMul:               {Name: "mul f32", Cost: 3, kernel: mulF32},
	op.CodeDiv:               {Name: "div f32", Cost: 4, kernel: divF32},
	op.CodeMaximum:           {Name: "max f32", Cost: 3, kernel: maxF32},
	op.CodeMinimum:           {Name: "min f32", Cost: 3, kernel: minF32},
	op.CodeSquaredDifference: {Name: "squared difference f32", Cost: 3, kernel: squaredDifferenceF32},
	op.CodePRelu:             {Name: "prelu f32", Cost: 3, kernel: preluF32},
}

// FloatBinary returns the float32 kernel of an operator, or nil. ADD, SUB, MUL and DIV clamp their results.
func FloatBinary(code op.Code, lo, hi float32) *Binary {
	p, ok := floatBinaries[code]
	if !ok {
		return nil
	}
	p.size, p.lo, p.hi = 4, lo, hi
	return &p
}

// IntBinary returns the int32 kernel of an operator without an activation, or nil.
func IntBinary(code op.Code) *Binary {
	switch code {
	case op.CodeAdd:
		return &Binary{Name: "add i32", Cost: 3, kernel: addI32, size: 4}
	case op.CodeSub:
		return &Binary{Name: "sub i32", Cost: 3, kernel: subI32, size: 4}
	case op.CodeMul:
		return &Binary{Name: "mul i32", Cost: 3, kernel: mulI32, size: 4}
	}
	return nil
}

// ByteBinary returns the exact kernel of an operator on quantized tensors of one 8-bit type, or nil.
func ByteBinary(code op.Code, options any, a, b, out tensor.Info) *Binary {
	lift := -quant.TypeRange(out.Type).Min
	p := &Binary{
		size: 1, flip: fourTimes(byte(lift)), most: fourTimes(255),
		zeroA: a.Quantization.ZeroPoint() + lift, zeroB: b.Quantization.ZeroPoint() + lift, zero: out.Quantization.ZeroPoint() + lift,
	}
	if code == op.CodeAdd || code == op.CodeSub || code == op.CodeMul {
		limits := quant.ActivationRange(pointwise.Activation(options), out)
		p.least, p.most = fourTimes(byte(limits.Min+lift)), fourTimes(byte(limits.Max+lift))
	}
	fits := true
	switch code {
	case op.CodeMaximum:
		p.Name, p.Cost, p.kernel = "max q8", 1, maxQ8
	case op.CodeMinimum:
		p.Name, p.Cost, p.kernel = "min q8", 1, minQ8
	case op.CodeAdd, op.CodeSub:
		fits = p.setAdd(quant.NewAdd(options, a, b, out), quant.TypeRange(out.Type))
	case op.CodeMul:
		p.Name, p.Cost, p.kernel = "mul q8", 6, mulQ8
		fits = p.scale.set(quant.NewMul(options, a, b, out).Out.Multiplier, 0, 16)
	case op.CodeSquaredDifference:
		p.Name, p.Cost, p.kernel = "squared difference q8", 14, squaredDifferenceQ8
		s := quant.NewSquaredDifference(a, b, out)
		fits = !s.Out.Magnifies() && p.setOperands(s.A, s.B) && p.scale.set(s.Out.Multiplier, 0, 30)
	case op.CodePRelu:
		p.Name, p.Cost, p.kernel = "prelu q8", 10, preluQ8
		r := quant.NewRectifier(a, b, out)
		fits = p.scaleA.set(r.Positive.Multiplier, 0, 8) && p.scale.set(r.Negative.Out.Multiplier, 0, 16)
	}
	if p.kernel == nil || !fits {
		return nil
	}
	return p
}

func (p *Binary) setAdd(s *quant.Add, operands quant.Range) bool {
	if s.Out.Magnifies() {
		return false
	}
	if l, ok := s.Line(operands); ok {
		lift := -operands.Min
		p.Name, p.Cost, p.kernel = "linear add q8", 3, linearQ8
		p.line = line{l.A, l.B, l.Bias + lift<<l.Shift - lift*(l.A+l.B), int32(l.Shift)}
		return true
	}
	p.Name, p.Cost, p.kernel, p.signB = "add q8", 14, addQ8, 1
	if s.Subtract {
		p.signB = -1
	}
	return p.setOperands(s.A, s.B) && p.scale.set(s.Out.Multiplier, 0, 28)
}

func (p *Binary) setOperands(a, b quant.Operand) bool {
	return p.scaleA.set(a.Multiplier, a.Headroom, 8) && p.scaleB.set(b.Multiplier, b.Headroom, 8)
}

// set reports whether values of that many bits stay within 30, so that rounding cannot overflow.
func (s *scaling) set(m quant.Multiplier, headroom, bits int) bool {
	left, right := int32(headroom+max(m.Shift, 0)), int32(max(-m.Shift, 0))
	*s = scaling{left: left, mantissa: m.Mantissa, right: right, signShift: 32}
	if right > 0 {
		s.half, s.signShift = 1<<(right-1), 31
	}
	return bits+int(left) <= 30
}

func (s *scaling) apply(x int32) int32 {
	x = int32((int64(x<<s.left)*int64(s.mantissa) + 1<<30) >> 31)
	return (x + s.half - int32(uint32(x)>>s.signShift)) >> s.right
}
