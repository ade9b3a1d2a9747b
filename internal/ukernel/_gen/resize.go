package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	const pixels, rows = "dst, src []byte, taps []PixelTap, depth int", "dst, top, bottom []byte, n int, weight uint32"
	across := func(e simd.Elem) func(*simd.Func) { return func(f *simd.Func) { blendPixels(f, e) } }
	down := func(e simd.Elem) func(*simd.Func) { return func(f *simd.Func) { blendRows(f, e) } }
	family("resize",
		simd.Kernel{Name: "pickPixels", Params: pixels, Body: pickPixels},
		simd.Kernel{Name: "blendPixelsF32", Params: pixels, Body: across(simd.F32)},
		simd.Kernel{Name: "blendPixelsI8", Params: pixels, Body: across(simd.I8)},
		simd.Kernel{Name: "blendPixelsU8", Params: pixels, Body: across(simd.U8)},
		simd.Kernel{Name: "blendRowsF32", Params: rows, Body: down(simd.F32)},
		simd.Kernel{Name: "blendRowsI8", Params: rows, Body: down(simd.I8)},
		simd.Kernel{Name: "blendRowsU8", Params: rows, Body: down(simd.U8)},
	)
}

const blendBits = 10

// eachPixel covers each pixel with whole vectors of e, running over its end. Start prepares a pixel, and
// returns what makes a vector of it from its two sources.
func eachPixel(f *simd.Func, e simd.Elem, start func(tap simd.Reg) func(v simd.Vec, lo, hi simd.Reg)) {
	dst, src, taps, size := f.Arg("dst"), f.Arg("src"), f.Arg("taps"), f.Arg("depth")
	f.Times(size, f.Bytes*e.Size()/f.Span(e))
	f.Repeat(f.Len("taps"), func() {
		to, lo, hi, v := f.Copy(dst), f.Reg(), f.Reg(), f.Vec()
		f.LoadInt(lo, taps.Field("PixelTap_Lo"), simd.I32)
		f.Inc(lo, src)
		if e != simd.Byte {
			f.LoadInt(hi, taps.Field("PixelTap_Hi"), simd.I32)
			f.Inc(hi, src)
		}
		vector := start(taps)
		f.Inc(dst, size)
		f.DoWhile(to, simd.LT, dst, func() {
			vector(v, lo, hi)
			f.Store(to.At(0), v, simd.Byte, nil)
			f.Inc(to, f.Bytes)
			f.Inc(lo, f.Span(e))
		})
		f.Inc(taps, "$PixelTap__size")
	})
}

func pickPixels(f *simd.Func) {
	eachPixel(f, simd.Byte, func(simd.Reg) func(v simd.Vec, lo, hi simd.Reg) {
		return func(v simd.Vec, lo, _ simd.Reg) { f.Load(v, lo.At(0), simd.Byte, nil) }
	})
}

func blendPixels(f *simd.Func, e simd.Elem) {
	eachPixel(f, e, func(tap simd.Reg) func(v simd.Vec, lo, hi simd.Reg) {
		weight := fieldVec(f, tap.Field("PixelTap_Weight"))
		return func(v simd.Vec, lo, hi simd.Reg) {
			other := f.Vec()
			f.Load(v, lo.At(0), e, nil)
			f.Load(other, hi.At(0), e, nil)
			interpolate(f, e, v, other, weight)
			f.Inc(hi, f.Span(e))
		}
	})
}

// interpolate moves v towards other, which it spoils. Integers gain blendBits of fraction.
func interpolate(f *simd.Func, e simd.Elem, v, other, weight simd.Vec) {
	if e == simd.F32 {
		f.SubF(other, other, v)
		f.FMA(v, other, weight, v)
		return
	}
	f.SubI(other, other, v)
	f.MulI(other, other, weight)
	f.ShlI(v, v, blendBits)
	f.AddI(v, v, other)
}

func blendRows(f *simd.Func, e simd.Elem) {
	dst, top, bottom, weight := f.Arg("dst"), f.Arg("top"), f.Arg("bottom"), f.ArgVec("weight")
	half := f.InRegister(f.Int(1 << (2*blendBits - 1)))
	f.Each(f.Arg("n"), f.Lanes(), 2, func(vectors int, part *simd.Part) {
		for i := range vectors {
			v, other := f.Vec(), f.Vec()
			f.Load(v, top.At(i*f.Bytes), simd.I32, part)
			f.Load(other, bottom.At(i*f.Bytes), simd.I32, part)
			interpolate(f, e, v, other, weight)
			if e == simd.I8 { // ties round away from zero
				f.SarI(other, v, 31)
				f.AddI(v, v, other)
			}
			if e != simd.F32 {
				f.AddI(v, v, half)
				f.SarI(v, v, 2*blendBits)
			}
			f.Store(dst.At(i*f.Span(e)), v, e, part)
		}
		f.Inc(top, vectors*f.Bytes)
		f.Inc(bottom, vectors*f.Bytes)
		f.Inc(dst, vectors*f.Span(e))
	})
}
