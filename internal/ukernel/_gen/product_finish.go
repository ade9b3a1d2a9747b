package main

import (
	"encoding/binary"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// The vectors of Params for one vector of integer columns, as package ukernel lays them out.
const (
	paramFactor = iota + 1
	paramMantissa
	paramOddMantissa
	paramEvenRounding
	paramOddRounding
	paramRight
	paramLeft
	paramSign
	paramLastShift

	paramScale, paramFloatBias = paramMantissa, paramOddMantissa
)

// finishFloats adds the residual, applies the activations and stores the sums.
func (t *tile) finishFloats() {
	t.ifFlag("earlyFloatSteps", func() {
		t.ifFlag("ClampFirst", func() {
			t.Scope(func() { t.bound("FirstMin", t.MaxF) })
			t.bound("FirstMax", t.MinF)
		})
		t.ifFlag("AddResidual", func() { t.withLastVector(t.addResidual) })
		t.ifFlag("ApplySlopes", t.applySlopes)
	})
	t.ifFlag("ClampBelow", func() { t.bound("Min", t.MaxF) })
	t.ifFlag("ClampAbove", func() { t.bound("Max", t.MinF) })
	t.withLastVector(t.storeFloats)
}

// withLastVector calls body with the lanes of the last vector that are columns, or nil if all are.
func (t *tile) withLastVector(body func(last int, part *simd.Part)) {
	last := len(t.sums[0]) - 1
	t.withTail(last*t.Lanes(), t.Lanes(), func(part *simd.Part) { body(last, part) })
}

func (t *tile) addResidual(last int, part *simd.Part) {
	byEdge := part != nil && t.IsNEON()
	if byEdge {
		t.eachEdge("Residual", 4, func(at, edge simd.Mem) { t.CopyPart(edge, at.At(last*t.Bytes), simd.F32, part) })
	}
	t.eachOutput("Residual", 4, func(i int, sums []simd.Vec, at simd.Mem) {
		residual := t.Vec()
		for j, sum := range sums {
			switch {
			case j == last && byEdge:
				t.Load(residual, t.edge.At(i*t.Bytes), simd.F32, nil)
			case j == last && part != nil:
				t.Load(residual, at.At(j*t.Bytes), simd.F32, part)
			default:
				t.Scope(func() { t.AddF(sum, sum, t.Operand(at.At(j*t.Bytes))) })
				continue
			}
			t.AddF(sum, sum, residual)
		}
	})
}

func (t *tile) storeFloats(last int, part *simd.Part) {
	byEdge := part != nil && !t.IsAVX512()
	if !byEdge || last > 0 {
		t.eachOutput("C", 4, func(_ int, sums []simd.Vec, at simd.Mem) {
			for j, sum := range sums[:last] {
				t.Store(at.At(j*t.Bytes), sum, simd.F32, nil)
			}
			if !byEdge {
				t.Store(at.At(last*t.Bytes), sums[last], simd.F32, part)
			}
		})
	}
	if byEdge {
		t.storeByEdge(last, last*t.Bytes, simd.F32, part)
	}
}

// storeByEdge stores a part of vector j of each row, that many bytes into the row's results.
func (t *tile) storeByEdge(j, offset int, e simd.Elem, part *simd.Part) {
	t.eachRow(func(i int, sums []simd.Vec) { t.Store(t.edge.At(i*t.Bytes), sums[j], simd.Byte, nil) })
	t.eachEdge("C", e.Size(), func(at, edge simd.Mem) { t.CopyPart(at.At(offset), edge, e, part) })
}

// bound keeps a NaN. Each side is a step of its own, since they take the multipliers' turns and RELU needs one.
func (t *tile) bound(setting string, nearer func(d, a, b simd.Vec)) {
	limit := t.setting(setting)
	t.eachSum(func(sum simd.Vec) { nearer(sum, limit, sum) })
}

// applySlopes multiplies negative sums by their column's slope.
func (t *tile) applySlopes() {
	slopes := t.Copy(t.column)
	t.Shift(slopes, 2)
	t.Inc(slopes, t.field("Slopes"))
	zero, slope, scaled := t.Vec(), t.Vec(), t.Vec()
	t.Zero(zero)
	for j := range t.sums[0] {
		t.Load(slope, slopes.At(j*t.Bytes), simd.F32, nil)
		t.eachRow(func(_ int, row []simd.Vec) {
			t.MulF(scaled, row[j], slope)
			t.SelectF(row[j], row[j], simd.LT, zero, scaled, row[j])
		})
	}
}

// eachRowTerm calls body for each sum, with one field of its row's RowTerm and some of its parameters.
func (t *tile) eachRowTerm(offset int, wanted []int, body func(sum, term simd.Vec, params []simd.Vec)) {
	terms, term := t.pointer("RowTerms", t.row), t.Vec()
	t.eachVector(func(j int, param func(int) simd.Vec) {
		var params []simd.Vec
		for _, i := range wanted {
			params = append(params, param(i))
		}
		t.eachRow(func(i int, sums []simd.Vec) {
			t.Broadcast(term, terms.At(i*rowBytes+offset))
			body(sums[j], term, params)
		})
	})
}

// finish applies the steps that the Finish lists to a matrix product's sums, and stores them.
func (t *tile) finish() {
	done := t.NewLabel("finished")
	t.ifFlag("integerSteps", func() { t.finishIntegers(done) })
	t.finishFloats()
	t.Place(done)
}

// finishIntegers goes to done if it has stored the sums.
func (t *tile) finishIntegers(done simd.Label) {
	converted := t.NewLabel("converted")
	t.ifFlag("AddRowTerms", func() {
		t.ifFlag("FloatSums", func() {
			t.eachRowTerm(0, []int{paramFactor}, func(sum, term simd.Vec, params []simd.Vec) {
				t.ToFloat(term, term)
				t.FMA(sum, term, params[0], sum)
			})
			t.Jump(converted)
		})
		t.eachRowTerm(0, []int{paramFactor}, func(sum, term simd.Vec, params []simd.Vec) {
			t.MulI(term, term, params[0])
			t.AddI(sum, sum, term)
		})
	})
	t.ifFlag("ToBytes", func() {
		t.finishBytes(true)
		t.Jump(done)
	})
	t.ifFlag("ToFloats", func() {
		t.eachSum(func(sum simd.Vec) { t.ToFloat(sum, sum) })
		t.Place(converted)
		t.eachRowTerm(4, []int{paramScale, paramFloatBias}, func(sum, scale simd.Vec, params []simd.Vec) {
			t.MulF(scale, scale, params[0])
			t.MulF(sum, sum, scale)
			t.AddF(sum, sum, params[1])
		})
	})
}

// finishBytes requantizes and stores the sums. Unless inOrder, they are in the order that unpacking
// bytes leaves them in, which packing undoes.
func (t *tile) finishBytes(inOrder bool) {
	scaled := t.NewLabel("scaled")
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

	zero, flip := t.setting("zero"), t.setting("flip")
	t.eachRow(func(_ int, sums []simd.Vec) {
		v := t.packBytes(sums, zero, inOrder)
		t.Xor(v, v, flip)
	})
	t.ifFlag("ClampBytes", func() {
		lo, hi := t.setting("low"), t.setting("high")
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
func (t *tile) packBytes(sums []simd.Vec, zero simd.Vec, inOrder bool) simd.Vec {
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
