package simd

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// An Op is a vector instruction that every target has.
type Op struct {
	// X86 is Go's mnemonic. A trailing "?" stands for the D that AVX-512 adds.
	X86 string
	// NEON is Arm's mnemonic and the arrangement of every operand, as in "fadd.4s".
	NEON string
}

// Do computes d = op(sources...), with one source or two.
func (f *Func) Do(op Op, d Vec, sources ...Vec) {
	if f.IsNEON() {
		mnemonic, arrangement, _ := strings.Cut(op.NEON, ".")
		operands := []any{d}
		for _, v := range sources {
			operands = append(operands, v)
		}
		f.Neon(mnemonic+" %v."+arrangement+strings.Repeat(", %v."+arrangement, len(sources)), operands...)
		return
	}
	mnemonic, sized := strings.CutSuffix(op.X86, "?")
	if sized && f.IsAVX512() {
		mnemonic += "D"
	}
	if len(sources) == 1 {
		f.Emit(mnemonic, sources[0], d)
		return
	}
	f.Scope(func() { f.Emit(mnemonic, sources[1], f.InRegister(sources[0]), d) })
}

// Move copies a to d.
func (f *Func) Move(d, a Vec) {
	switch {
	case d == a:
	case !f.IsNEON():
		f.Emit("VMOVUPS", a, d)
	case a.symbol != "":
		f.Emit("MOVD", "$"+a.symbol, addressTemp)
		f.Load(d, addressTemp.At(0), Byte, nil)
	default:
		f.Or(d, a, a)
	}
}

// Zero clears d.
func (f *Func) Zero(d Vec) {
	if f.IsNEON() {
		f.Neon("movi %v.16b, #0", d)
	} else {
		f.Xor(d, d, d)
	}
}

// Operations on float32 lanes. On amd64 only b can be a constant without taking a register.
// MaxF and MinF pass on a NaN in b; what a NaN in a gives varies by target.
func (f *Func) AddF(d, a, b Vec) { f.Do(Op{"VADDPS", "fadd.4s"}, d, a, b) }
func (f *Func) SubF(d, a, b Vec) { f.Do(Op{"VSUBPS", "fsub.4s"}, d, a, b) }
func (f *Func) MulF(d, a, b Vec) { f.Do(Op{"VMULPS", "fmul.4s"}, d, a, b) }
func (f *Func) DivF(d, a, b Vec) { f.Do(Op{"VDIVPS", "fdiv.4s"}, d, a, b) }
func (f *Func) MaxF(d, a, b Vec) { f.Do(Op{"VMAXPS", "fmax.4s"}, d, a, b) }
func (f *Func) MinF(d, a, b Vec) { f.Do(Op{"VMINPS", "fmin.4s"}, d, a, b) }
func (f *Func) SqrtF(d, a Vec)   { f.Do(Op{"VSQRTPS", "fsqrt.4s"}, d, a) }
func (f *Func) AbsF(d, a Vec)    { f.And(d, a, f.Int(math.MaxInt32)) }

// Conversions. Out of int32's range, amd64 gives the least int32 and arm64 saturates.
func (f *Func) ToFloat(d, a Vec)    { f.Do(Op{"VCVTDQ2PS", "scvtf.4s"}, d, a) }
func (f *Func) ToIntEven(d, a Vec)  { f.Do(Op{"VCVTPS2DQ", "fcvtns.4s"}, d, a) }
func (f *Func) ToIntTrunc(d, a Vec) { f.Do(Op{"VCVTTPS2DQ", "fcvtzs.4s"}, d, a) }

// Operations on int32 lanes, which wrap.
func (f *Func) AddI(d, a, b Vec) { f.Do(Op{"VPADDD", "add.4s"}, d, a, b) }
func (f *Func) SubI(d, a, b Vec) { f.Do(Op{"VPSUBD", "sub.4s"}, d, a, b) }
func (f *Func) MulI(d, a, b Vec) { f.Do(Op{"VPMULLD", "mul.4s"}, d, a, b) }
func (f *Func) MaxI(d, a, b Vec) { f.Do(Op{"VPMAXSD", "smax.4s"}, d, a, b) }
func (f *Func) MinI(d, a, b Vec) { f.Do(Op{"VPMINSD", "smin.4s"}, d, a, b) }

// Operations on bytes and bits.
func (f *Func) MaxU8(d, a, b Vec) { f.Do(Op{"VPMAXUB", "umax.16b"}, d, a, b) }
func (f *Func) MinU8(d, a, b Vec) { f.Do(Op{"VPMINUB", "umin.16b"}, d, a, b) }
func (f *Func) And(d, a, b Vec)   { f.Do(Op{"VPAND?", "and.16b"}, d, a, b) }
func (f *Func) Or(d, a, b Vec)    { f.Do(Op{"VPOR?", "orr.16b"}, d, a, b) }
func (f *Func) Xor(d, a, b Vec)   { f.Do(Op{"VPXOR?", "eor.16b"}, d, a, b) }

// Shifts of 32-bit lanes: left, right with zeros, and right with the sign.
func (f *Func) ShlI(d, a Vec, n int) { f.shiftLanes("VPSLLD", "shl", d, a, n) }
func (f *Func) ShrI(d, a Vec, n int) { f.shiftLanes("VPSRLD", "ushr", d, a, n) }
func (f *Func) SarI(d, a Vec, n int) { f.shiftLanes("VPSRAD", "sshr", d, a, n) }

func (f *Func) shiftLanes(x86, neon string, d, a Vec, n int) {
	if f.IsNEON() {
		f.Neon(neon+" %v.4s, %v.4s, #%d", d, a, n)
	} else {
		f.Emit(x86, n, a, d)
	}
}

// FMA computes d = a*b + c with one rounding. It is one instruction where d is c, and on amd64
// also where d is a.
func (f *Func) FMA(d, a, b, c Vec) {
	if d == b {
		a, b = b, a
	}
	f.Scope(func() {
		switch {
		case d == c || d != a:
			f.Move(d, c)
			f.Do(Op{"VFMADD231PS", "fmla.4s"}, d, a, b)
		case f.IsNEON():
			sum := f.Vec()
			f.FMA(sum, a, b, c)
			f.Move(d, sum)
		case c.symbol == "":
			f.Emit("VFMADD132PS", b, c, d)
		default:
			f.Emit("VFMADD213PS", c, f.InRegister(b), d)
		}
	})
}

// DotBytes adds to each 32-bit lane of d the products of its four bytes in unsigned and in signed. All are registers.
// It needs a target with VNNI.
func (f *Func) DotBytes(d, unsigned, signed Vec) {
	if f.IsAVX512() {
		f.Emit("VPDPBUSD", signed, unsigned, d)
		return
	}
	// Go's assembler knows only the EVEX form. This is VEX.256.66.0F38.W0 50 /r, whose register bits are inverted.
	const vex, map0F38, wide, prefix66, opcode, registers = 0xc4, 0x02, 0x04, 0x01, 0x50, 0xc0
	highBits := d.N>>3<<7 | signed.N>>3<<5
	head := []byte{vex, byte(^highBits&0xe0 | map0F38), byte(^unsigned.N&15<<3 | wide | prefix66), opcode}
	f.Emit(fmt.Sprintf("LONG $%#08x; BYTE $%#02x // {vex} vpdpbusd ymm%d, ymm%d, ymm%d",
		binary.LittleEndian.Uint32(head), registers|d.N&7<<3|signed.N&7, d.N, unsigned.N, signed.N))
}

// SelectF computes d = yes where a and b, as floats, meet c, and no elsewhere. C is EQ, LT, LE, GT
// or GE, none of which a NaN meets.
func (f *Func) SelectF(d, a Vec, c Cond, b, yes, no Vec) {
	predicate := map[Cond]int{EQ: 0x00, LT: 0x11, LE: 0x12, GE: 0x1d, GT: 0x1e}[c]
	f.Scope(func() {
		if f.IsAVX512() {
			mask := f.Mask()
			f.Emit("VCMPPS", predicate, b, f.InRegister(a), mask)
			f.Emit("VBLENDMPS", yes, f.InRegister(no), mask, d)
			return
		}
		mask := f.Vec()
		if !f.IsNEON() {
			f.Emit("VCMPPS", predicate, b, f.InRegister(a), mask)
			f.Emit("VBLENDVPS", mask, yes, f.InRegister(no), d)
			return
		}
		if c == LT || c == LE {
			a, b = b, a
		}
		f.Do(Op{NEON: map[Cond]string{EQ: "fcmeq", LT: "fcmgt", LE: "fcmge", GT: "fcmgt", GE: "fcmge"}[c] + ".4s"}, mask, a, b)
		f.Do(Op{NEON: "bsl.16b"}, mask, yes, no)
		f.Move(d, mask)
	})
}

// Reduce combines the 32-bit lanes of v, such as with f.AddF, and leaves the result in all of them.
func (f *Func) Reduce(v Vec, combine func(d, a, b Vec)) {
	f.Scope(func() {
		swapped := f.Vec()
		for distance := f.Bytes / 2; distance >= 4; distance /= 2 {
			switch {
			case f.IsNEON():
				f.Neon("ext %v.16b, %v.16b, %v.16b, #%d", swapped, v, v, distance)
			case distance < 16:
				f.Emit("VPSHUFD", map[int]int{8: 0x4e, 4: 0xb1}[distance], v, swapped)
			case f.IsAVX512():
				f.Emit("VSHUFI32X4", map[int]int{32: 0x4e, 16: 0xb1}[distance], v, v, swapped)
			default:
				f.Emit("VPERM2I128", 1, v, v, swapped)
			}
			combine(v, v, swapped)
		}
	})
}

// A FloatMode is bits of x86's MXCSR.
type FloatMode int

const (
	// FlushSubnormals takes subnormal floats for zero, and gives zero in their place. Intel's multipliers take a
	// hundred times as long over one; Arm's need no such help.
	FlushSubnormals FloatMode = 0x8040
	// RoundDown rounds every result towards minus infinity.
	RoundDown FloatMode = 0x2000
)

// SetFloatMode puts an x86 function in a mode until it returns. When says under what condition.
func (f *Func) SetFloatMode(mode FloatMode, when func(then func())) {
	if f.IsNEON() {
		return
	}
	modes := f.Local(8)
	when(func() {
		f.Emit("STMXCSR", modes)
		f.Emit("STMXCSR", modes.At(4))
		f.Emit("ORL", int(mode), modes.At(4))
		f.Emit("LDMXCSR", modes.At(4))
	})
	f.beforeReturn = append(f.beforeReturn, func() { when(func() { f.Emit("LDMXCSR", modes) }) })
}
