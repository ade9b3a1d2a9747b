package main

import (
	"encoding/binary"
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// finishBytes requantizes and stores the sums. Unless inOrder, they are in the order that unpacking
// bytes leaves them in, which packing undoes.
func (t *tile) finishBytes(inOrder bool) {
	packed, scaled := t.NewLabel("packed"), t.NewLabel("scaled")
	if !t.IsNEON() && len(t.sums) > 1 {
		t.ifInFloats(func() {
			t.IfElse(t.field("flags"), simd.NoBit, "$const_Mirrored",
				func() { t.requantizeInFloats(shortForm) }, func() { t.requantizeInFloats(mirroredForm) })
			t.pack(inOrder, true)
			t.Jump(packed)
		})
	}
	t.ifFlag("AnyMultiplier", func() {
		if !t.IsNEON() {
			t.ifFlag("Mirrored", func() {
				t.requantize(mirroredForm)
				t.Jump(scaled)
			})
		}
		t.requantize(longForm)
		t.Jump(scaled)
	})
	t.requantize(shortForm)
	t.Place(scaled)
	t.pack(inOrder, false)
	t.Place(packed)

	t.ifFlag("ClampBytes", func() {
		flip, lo, hi := t.setting("flip"), t.setting("low"), t.setting("high")
		t.eachRow(func(_ int, sums []simd.Vec) {
			v := sums[0]
			t.Xor(v, v, flip)
			t.MaxU8(v, v, lo)
			t.MinU8(v, v, hi)
			t.Xor(v, v, flip)
		})
	})
	size := len(t.sums[0]) * t.Lanes()
	t.withTail(0, size, func(part *simd.Part) {
		if part == nil && size&(size-1) != 0 {
			part = t.Part(t.Copy(size))
		}
		if part != nil && !t.IsAVX512() {
			t.storeByEdge(0, 0, simd.Byte, part)
			return
		}
		t.eachOutput("C", 1, func(_ int, sums []simd.Vec, at simd.Mem) { t.StoreFirst(at, sums[0], size, part) })
	})
}

// pack leaves each row's bytes in its first vector.
func (t *tile) pack(inOrder, areDoubled bool) {
	t.Scope(func() {
		zero, flip := t.setting(map[bool]string{false: "zero", true: "doubledZero"}[areDoubled]), t.setting("flip")
		t.eachRow(func(_ int, sums []simd.Vec) {
			v := t.packBytes(sums, zero, inOrder, areDoubled)
			t.Xor(v, v, flip)
		})
	})
}

// A multiplierForm is a way to apply a multiplier.
type multiplierForm int

const (
	longForm multiplierForm = iota
	// shortForm leaves out the left shift, and the rounding of negative ties, which an activation is about to clamp away.
	shortForm
	// mirroredForm is the short form of each sum's magnitude, which then gets its sign back.
	mirroredForm
)

// requantize applies each column's multiplier.
func (t *tile) requantize(form multiplierForm) {
	t.Scope(func() {
		evenLanes := ""
		if t.IsAVX512() {
			evenLanes = t.Mask()
			t.Emit("KMOVW", t.Copy(0x5555), evenLanes)
		}
		t.eachVector(func(j int, param func(int) simd.Vec) {
			if t.IsNEON() {
				t.requantizeNEON(j, param, form == longForm)
			} else {
				t.requantizeX86(j, param, form, evenLanes)
			}
		})
	})
}

// roundDownForBytes is for requantizeInFloats. AVX-512 names the rounding in each instruction instead.
func (t *tile) roundDownForBytes() {
	if t.IsAVX2() {
		t.SetFloatMode(simd.RoundDown, func(then func()) { t.ifFlag("inFloats", then) })
	}
}

// ifInFloats runs then if the call asks for that, and each of the tile's columns has a floatMultiplier.
func (t *tile) ifInFloats(then func()) {
	unfit := t.NewLabel("unfit")
	t.JumpIf(t.field("flags"), simd.NoBit, "$const_inFloats", unfit)
	t.Scope(func() {
		nudges := t.Vec()
		t.eachVector(func(j int, param func(int) simd.Vec) {
			if j == 0 {
				t.Move(nudges, param(paramNudge))
			} else {
				t.Or(nudges, nudges, param(paramNudge))
			}
		})
		if t.IsAVX512() {
			negative := t.Mask()
			t.Emit("VPTESTMD", t.Int(math.MinInt32), nudges, negative)
			t.Emit("KORTESTW", negative, negative)
		} else {
			t.Emit("VTESTPS", nudges, nudges)
		}
		t.Emit("JNE", unfit)
	})
	t.Scope(then)
	t.Place(unfit)
}

// requantizeInFloats leaves its results doubled. Package ukernel's floatMultiplier explains it.
func (t *tile) requantizeInFloats(form multiplierForm) {
	down := ""
	if t.IsAVX512() {
		down = ".RD_SAE"
	}
	t.eachVector(func(j int, param func(int) simd.Vec) {
		small := t.Vec()
		nudge, high, low := t.InRegister(param(paramNudge)), t.InRegister(param(paramHigh)), t.InRegister(param(paramLow))
		t.eachRow(func(_ int, sums []simd.Vec) {
			x := sums[j]
			if form == mirroredForm { // a negative sum's ties round down
				t.And(small, x, t.Int(math.MinInt32))
				t.Or(small, small, nudge)
			} else {
				t.Move(small, nudge)
			}
			t.Emit("VCVTDQ2PS"+down, x, x)
			t.Emit("VFMADD231PS"+down, low, x, small)
			t.Emit("VFMADD132PS"+down, high, small, x)
			t.Emit("VCVTPS2DQ"+down, x, x)
		})
	})
}

// requantizeX86 multiplies even and odd lanes in 64 bits. The short form adds both roundings at once.
func (t *tile) requantizeX86(j int, param func(int) simd.Vec, form multiplierForm, evenLanes string) {
	const oddToEven = 0xf5
	odd, anyMultiplier := t.Vec(), form == longForm
	var magnitude simd.Vec
	if form == mirroredForm {
		magnitude = t.Vec()
	}
	mantissa, oddMantissa := param(paramMantissa), param(paramOddMantissa)
	evenRounding, oddRounding, right := param(paramEvenRounding), param(paramOddRounding), param(paramRight)
	var left, signShift, lastShift, negative simd.Vec
	if anyMultiplier {
		negative = t.Vec()
		left, signShift, lastShift = param(paramLeft), param(paramSign), param(paramLastShift)
	}
	t.eachRow(func(_ int, sums []simd.Vec) {
		sum := sums[j]
		if form == mirroredForm {
			t.Emit("VPABSD", sum, magnitude)
			sum = magnitude
			defer t.giveSign(sums[j], magnitude)
		}
		if anyMultiplier {
			t.Emit("VPSLLVD", left, sum, sum)
			t.Emit("VPSRLVD", signShift, sum, negative)
		}
		t.Emit("VPSHUFD", oddToEven, sum, odd)
		t.Emit("VPMULDQ", mantissa, sum, sum)
		t.Emit("VPMULDQ", oddMantissa, odd, odd)
		t.Emit("VPADDQ", evenRounding, sum, sum)
		t.Emit("VPADDQ", oddRounding, odd, odd)
		if anyMultiplier { // the product's top half then holds all of bits 31 to 62
			t.Emit("VPADDQ", sum, sum, sum)
			t.Emit("VPADDQ", odd, odd, odd)
		}
		if t.IsAVX512() {
			t.Emit("VPSHUFD", oddToEven, sum, evenLanes, odd)
		} else {
			t.Emit("VPSHUFD", oddToEven, sum, sum)
			t.Emit("VPBLENDD", 0x55, sum, odd, odd)
		}
		if anyMultiplier {
			t.SubI(odd, odd, negative)
		}
		t.Emit("VPSRAVD", right, odd, sum)
		if anyMultiplier { // rounding before the last bit of the shift alone cannot overflow
			t.AddI(sum, sum, lastShift)
			t.Emit("VPSRAVD", lastShift, sum, sum)
		}
	})
}

// giveSign replaces each lane of d by magnitude, with d's sign.
func (t *tile) giveSign(d, magnitude simd.Vec) {
	if !t.IsAVX512() {
		t.Emit("VPSIGND", d, magnitude, d)
		return
	}
	t.SarI(d, d, 31)
	t.Xor(magnitude, magnitude, d)
	t.SubI(d, magnitude, d)
}

func (t *tile) requantizeNEON(j int, param func(int) simd.Vec, anyMultiplier bool) {
	mantissa, right := param(paramMantissa), param(paramRight)
	var left, signShift, negative simd.Vec
	if anyMultiplier {
		left, signShift, negative = param(paramLeft), param(paramSign), t.Vec()
	}
	t.eachRow(func(_ int, sums []simd.Vec) {
		sum := sums[j]
		if anyMultiplier {
			t.Do(simd.Op{NEON: "sshl.4s"}, sum, sum, left)
			t.Do(simd.Op{NEON: "ushl.4s"}, negative, sum, signShift)
		}
		t.Do(simd.Op{NEON: "sqrdmulh.4s"}, sum, sum, mantissa)
		if anyMultiplier {
			t.SubI(sum, sum, negative)
		}
		t.Do(simd.Op{NEON: "srshl.4s"}, sum, sum, right)
	})
}

// packBytes narrows up to four vectors to unsigned bytes in the first, adding the zero point on the way.
func (t *tile) packBytes(sums []simd.Vec, zero simd.Vec, inOrder, areDoubled bool) simd.Vec {
	narrow := func(x86, neon, half, whole, from string, d, second simd.Vec) {
		if !t.IsNEON() {
			t.Emit(x86, second, d, d)
			return
		}
		t.Neon(neon+" %v."+half+", %v."+from, d, d)
		if second != d {
			t.Neon(neon+"2 %v."+whole+", %v."+from, d, second)
		}
	}
	for j := 0; j < len(sums); j += 2 {
		narrow("VPACKSSDW", "sqxtn", "4h", "8h", "4s", sums[j], sums[min(j+1, len(sums)-1)])
		t.Do(simd.Op{X86: "VPADDSW", NEON: "sqadd.8h"}, sums[j], sums[j], zero)
		if areDoubled {
			t.Emit("VPSRAW", 1, sums[j], sums[j])
		}
	}
	v := sums[0]
	narrow("VPACKUSWB", "sqxtun", "8b", "16b", "8h", v, sums[(len(sums)-1)&^1])
	if inOrder && !t.IsNEON() {
		t.Scope(func() {
			spare := sums[len(sums)-1]
			if spare == v {
				spare = t.Vec()
			}
			orderPacked(t.Func, v, spare)
		})
	}
	return v
}

// orderPacked sorts the bytes of four vectors of int32 that x86 has packed, which it does within each 128 bits.
func orderPacked(f *simd.Func, v, spare simd.Vec) {
	var order []byte
	for i, blocks := 0, f.Bytes/16; i < f.Lanes(); i++ {
		order = binary.LittleEndian.AppendUint32(order, uint32(i%blocks*4+i/blocks))
	}
	f.Move(spare, f.Pattern(order))
	f.Emit("VPERMD", v, spare, v)
}
