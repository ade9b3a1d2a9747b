package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// byteBinary makes a kernel for 8-bit tensors of a combiner that sees unsigned bytes.
func byteBinary(name string, setup func(f *simd.Func, p simd.Reg) combiner) simd.Kernel {
	return binaryKernel(name, simd.Byte, 1, func(f *simd.Func, p simd.Reg) combiner {
		flip, least, most := keptField(f, p.Field("Binary_flip")), keptField(f, p.Field("Binary_least")), keptField(f, p.Field("Binary_most"))
		combine := setup(f, p)
		return func(d, a, b simd.Vec) {
			x, y := f.Vec(), f.Vec()
			f.Xor(x, a, flip)
			f.Xor(y, b, flip)
			combine(d, x, y)
			f.MaxU8(d, d, least)
			f.MinU8(d, d, most)
			f.Xor(d, d, flip)
		}
	})
}

// kept returns what load does. AVX2, which is short of registers, keeps it on the stack.
func kept(f *simd.Func, load func() simd.Vec) simd.Vec {
	if !f.IsAVX2() {
		return load()
	}
	place := f.Local(f.Bytes)
	f.Scope(func() { f.Store(place, load(), simd.I32, nil) })
	return f.Operand(place)
}

func keptField(f *simd.Func, field simd.Mem) simd.Vec {
	return kept(f, func() simd.Vec { return fieldVec(f, field) })
}

// inLanes spreads the bytes over four vectors of int32, lets compute leave its result in x, and packs
// the results with saturation. On amd64 both steps stay within each 16 bytes, so the order survives.
func inLanes(f *simd.Func, compute func(x, y simd.Vec)) combiner {
	shuffle := func(d, bytes simd.Vec, quarter int) {
		var pattern []byte
		for i := range 4 {
			pattern = append(pattern, byte(4*quarter+i), 0x80, 0x80, 0x80)
		}
		if f.IsNEON() {
			f.Neon("tbl %v.16b, {%v.16b}, %v.16b", d, bytes, f.Pattern(pattern))
		} else {
			f.Emit("VPSHUFB", f.Pattern(pattern), bytes, d)
		}
	}
	return func(d, a, b simd.Vec) {
		xs, y := append([]simd.Vec{d}, f.Vecs(3)...), f.Vec()
		for quarter, x := range xs {
			shuffle(x, a, quarter)
			shuffle(y, b, quarter)
			f.Scope(func() { compute(x, y) })
		}
		narrowPair(f, "VPACKSSDW", "sqxtn", [3]string{"4h", "8h", "4s"}, d, xs[1])
		narrowPair(f, "VPACKSSDW", "sqxtn", [3]string{"4h", "8h", "4s"}, xs[2], xs[3])
		narrowPair(f, "VPACKUSWB", "sqxtun", [3]string{"8b", "16b", "8h"}, d, xs[2])
	}
}

// narrowPair packs low and high into low. The arrangements are of half the result, all of it, and a source.
func narrowPair(f *simd.Func, x86, neon string, arrangements [3]string, low, high simd.Vec) {
	if !f.IsNEON() {
		f.Emit(x86, high, low, low)
		return
	}
	f.Neon("%s %v.%s, %v.%s", neon, low, arrangements[0], low, arrangements[2])
	f.Neon("%s2 %v.%s, %v.%s", neon, low, arrangements[1], high, arrangements[2])
}

// shiftRightBy shifts x by the counts of a vector that rightCount made.
func shiftRightBy(f *simd.Func, x, count simd.Vec) {
	f.Do(simd.Op{X86: "VPSRAVD", NEON: "sshl.4s"}, x, x, count)
}

// rightCount loads a count of bits to shift right by, which NEON wants negated.
func rightCount(f *simd.Func, field simd.Mem) simd.Vec {
	count := keptField(f, field)
	if f.IsNEON() {
		f.Do(simd.Op{NEON: "neg.4s"}, count, count)
	}
	return count
}

// linearSum computes (a*A + b*B + Bias) >> Shift.
func linearSum(f *simd.Func, p simd.Reg) combiner {
	field := func(name string) simd.Mem { return p.Field("Binary_line+line_" + name) }
	gainA, gainB, bias := keptField(f, field("a")), keptField(f, field("b")), keptField(f, field("bias"))
	shift := rightCount(f, field("shift"))
	return inLanes(f, func(x, y simd.Vec) {
		f.MulI(x, x, gainA)
		f.AddI(x, x, bias)
		if f.IsNEON() {
			f.Do(simd.Op{NEON: "mla.4s"}, x, y, gainB)
		} else {
			f.MulI(y, y, gainB)
			f.AddI(x, x, y)
		}
		shiftRightBy(f, x, shift)
	})
}

// loadScaling returns an emitter of quant.Multiplier.Apply for the named scaling of the Binary.
func loadScaling(f *simd.Func, p simd.Reg, name string) func(x simd.Vec) {
	field := func(part string) simd.Mem { return p.Field("Binary_" + name + "+scaling_" + part) }
	left, mantissa, right := keptField(f, field("left")), keptField(f, field("mantissa")), rightCount(f, field("right"))
	if f.IsNEON() {
		return func(x simd.Vec) {
			f.Scope(func() {
				negative := f.Vec() // -1 for a negative x that is shifted at all: its ties round down
				f.Do(simd.Op{NEON: "sshl.4s"}, x, x, left)
				highProduct(f, x, mantissa)
				f.And(negative, x, right)
				f.SarI(negative, negative, 31)
				f.AddI(x, x, negative)
				f.Do(simd.Op{NEON: "srshl.4s"}, x, x, right)
			})
		}
	}
	half, signShift := keptField(f, field("half")), keptField(f, field("signShift"))
	return func(x simd.Vec) {
		f.Scope(func() {
			f.Emit("VPSLLVD", left, x, x)
			highProduct(f, x, mantissa)
			negative := f.Vec()
			f.Emit("VPSRLVD", signShift, x, negative)
			f.AddI(x, x, half)
			f.SubI(x, x, negative)
			shiftRightBy(f, x, right)
		})
	}
}

// highProduct replaces x by (x*mantissa + 2^30) >> 31. Every lane has the same mantissa.
func highProduct(f *simd.Func, x, mantissa simd.Vec) {
	if f.IsNEON() {
		f.Do(simd.Op{NEON: "sqrdmulh.4s"}, x, x, mantissa)
		return
	}
	f.Scope(func() {
		odd, round := f.Vec(), f.Pattern([]byte{0, 0, 0, 0x40, 0, 0, 0, 0})
		f.Emit("VPSHUFD", 0xf5, x, odd)
		for _, v := range []simd.Vec{x, odd} {
			f.Emit("VPMULDQ", mantissa, v, v)
			f.Emit("VPADDQ", round, v, v)
		}
		f.Emit("VPSRLQ", 31, x, x)
		f.Emit("VPADDQ", odd, odd, odd)
		if f.IsAVX512() {
			f.Emit("VPTERNLOGD", 0xd8, f.Pattern([]byte{0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff}), odd, x)
		} else {
			f.Emit("VPBLENDD", 0xaa, odd, x, x)
		}
	})
}

// centered wraps compute, which sees operands less their zero points, and finishes its result with
// the output's zero point.
func centered(f *simd.Func, p simd.Reg, compute func(x, y simd.Vec)) combiner {
	zeroA, zeroB, zero := keptField(f, p.Field("Binary_zeroA")), keptField(f, p.Field("Binary_zeroB")), keptField(f, p.Field("Binary_zero"))
	return inLanes(f, func(x, y simd.Vec) {
		f.SubI(x, x, zeroA)
		f.SubI(y, y, zeroB)
		compute(x, y)
		f.AddI(x, x, zero)
	})
}

func exactSum(f *simd.Func, p simd.Reg) combiner {
	scaleA, scaleB, scale := loadScaling(f, p, "scaleA"), loadScaling(f, p, "scaleB"), loadScaling(f, p, "scale")
	sign := keptField(f, p.Field("Binary_signB"))
	return centered(f, p, func(x, y simd.Vec) {
		scaleA(x)
		scaleB(y)
		f.MulI(y, y, sign)
		f.AddI(x, x, y)
		scale(x)
	})
}

func exactProduct(f *simd.Func, p simd.Reg) combiner {
	scale := loadScaling(f, p, "scale")
	return centered(f, p, func(x, y simd.Vec) {
		f.MulI(x, x, y)
		scale(x)
	})
}

func exactSquaredDifference(f *simd.Func, p simd.Reg) combiner {
	scaleA, scaleB, scale := loadScaling(f, p, "scaleA"), loadScaling(f, p, "scaleB"), loadScaling(f, p, "scale")
	return centered(f, p, func(x, y simd.Vec) {
		scaleA(x)
		scaleB(y)
		f.SubI(x, x, y)
		f.MulI(x, x, x)
		scale(x)
	})
}

// exactRectifier scales the positive and the negative part apart; one of them is 0, and stays so.
func exactRectifier(f *simd.Func, p simd.Reg) combiner {
	scalePositive, scaleNegative := loadScaling(f, p, "scaleA"), loadScaling(f, p, "scale")
	return centered(f, p, func(x, y simd.Vec) {
		f.Scope(func() {
			negative := f.Vec()
			f.MinI(negative, x, f.Int(0))
			f.SubI(x, x, negative)
			f.MulI(y, y, negative)
		})
		scalePositive(x)
		scaleNegative(y)
		f.AddI(x, x, y)
	})
}
