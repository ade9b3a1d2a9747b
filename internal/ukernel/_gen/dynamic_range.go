package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("dynamic_range",
		simd.Kernel{Name: "extentF32", Params: "extent *[2]float32, src []float32", Body: extentF32},
		simd.Kernel{Name: "quantizeDynamic", Params: "dst []int8, src []float32, inverse, zero, lo, hi float32", Body: func(f *simd.Func) { quantizeDynamic(f, simd.I8) }},
		simd.Kernel{Name: "roundDynamic", Params: "dst, src []float32, inverse, zero, lo, hi, scale float32", Body: func(f *simd.Func) { quantizeDynamic(f, simd.F32) }},
	)
}

// extentF32 compares bits, among which a NaN is the largest on every target. The lows have their sign flipped.
func extentF32(f *simd.Func) {
	const unroll = 4
	src, lows, highs, v := f.Arg("src"), f.Vecs(unroll), f.Vecs(unroll), f.Vec()
	for i := range unroll {
		f.Zero(lows[i])
		f.Zero(highs[i])
	}
	f.Each(f.Len("src"), f.Lanes(), unroll, func(vectors int, part *simd.Part) {
		for i := range vectors {
			f.Load(v, src.At(i*f.Bytes), simd.F32, part)
			f.MaxI(highs[i], v, highs[i])
			f.Xor(v, v, f.Int(math.MinInt32))
			f.MaxI(lows[i], v, lows[i])
		}
		f.Inc(src, vectors*f.Bytes)
	})
	for _, partial := range [][]simd.Vec{lows, highs} {
		for _, other := range partial[1:] {
			f.MaxI(partial[0], partial[0], other)
		}
		f.Reduce(partial[0], f.MaxI)
	}
	extent := f.Arg("extent")
	f.Xor(lows[0], lows[0], f.Int(math.MinInt32))
	f.StoreLane(extent.At(0), lows[0])
	f.StoreLane(extent.At(4), highs[0])
}

// quantizeDynamic stores the integers, or as floats the numbers that they stand for.
func quantizeDynamic(f *simd.Func, out simd.Elem) {
	dst, src := f.Arg("dst"), f.Arg("src")
	inverse, zero, lo, hi := f.ArgVec("inverse"), f.ArgVec("zero"), f.ArgVec("lo"), f.ArgVec("hi")
	var scale simd.Vec
	if out == simd.F32 {
		scale = f.ArgVec("scale")
	}
	f.Each(f.Len("src"), f.Lanes(), 4, func(vectors int, part *simd.Part) {
		half, values := f.Vec(), f.Vecs(vectors)
		packsTogether := out == simd.I8 && vectors == 4 && !f.IsAVX512()
		for i, v := range values {
			f.Load(v, src.At(i*f.Bytes), simd.F32, part)
			f.MulF(v, v, inverse)
			f.AddF(v, v, zero)
			f.MaxF(v, v, lo)
			f.MinF(v, v, hi)
			// Adding just under a half, with the value's sign, then truncating rounds ties away from zero.
			f.And(half, v, f.Int(math.MinInt32))
			f.Or(half, half, f.Float(math.Nextafter32(0.5, 0)))
			f.AddF(v, v, half)
			f.ToIntTrunc(v, v)
			if out == simd.F32 {
				f.ToFloat(v, v)
				f.SubF(v, v, zero)
				f.MulF(v, v, scale)
			}
			if !packsTogether {
				f.Store(dst.At(i*f.Span(out)), v, out, part)
			}
		}
		if packsTogether {
			f.Store(dst.At(0), packSignedBytes(f, values), simd.Byte, nil)
		}
		f.Inc(src, vectors*f.Bytes)
		f.Inc(dst, vectors*f.Span(out))
	})
}

// packSignedBytes narrows four vectors of int32 into the first.
func packSignedBytes(f *simd.Func, v []simd.Vec) simd.Vec {
	narrowPair(f, "VPACKSSDW", "sqxtn", [3]string{"4h", "8h", "4s"}, v[0], v[1])
	narrowPair(f, "VPACKSSDW", "sqxtn", [3]string{"4h", "8h", "4s"}, v[2], v[3])
	narrowPair(f, "VPACKSSWB", "sqxtn", [3]string{"8b", "16b", "8h"}, v[0], v[2])
	if !f.IsNEON() {
		orderPacked(f, v[0], v[1])
	}
	return v[0]
}
