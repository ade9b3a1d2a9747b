package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	toFloat := func(f *simd.Func, x simd.Vec) { f.ToFloat(x, x) }
	family("cast",
		castKernel("floatsOfU8", simd.F32, simd.U8, toFloat),
		castKernel("floatsOfI8", simd.F32, simd.I8, toFloat),
		castKernel("floatsOfI32", simd.F32, simd.I32, toFloat),
		castKernel("floatsOfBools", simd.F32, simd.U8, func(f *simd.Func, x simd.Vec) {
			f.MinI(x, x, f.Int(1))
			f.ToFloat(x, x)
		}),
		castKernel("truncateToU8", simd.U8, simd.F32, func(f *simd.Func, x simd.Vec) {
			f.MinF(x, f.Float(math.MaxUint8), x)
			f.ToIntTrunc(x, x) // a NaN gives 0 or the least int32, and storing saturates
		}),
		castKernel("truncateToI32", simd.I32, simd.F32, func(f *simd.Func, x simd.Vec) {
			whole := f.Vec()
			f.ToIntTrunc(whole, x)
			f.SelectF(x, x, simd.LT, f.Float(1<<31), whole, f.Int(math.MaxInt32))
		}),
	)
}

func castKernel(name string, to, from simd.Elem, convert func(*simd.Func, simd.Vec)) simd.Kernel {
	types := map[simd.Elem]string{simd.F32: "float32", simd.I32: "int32", simd.I8: "int8", simd.U8: "uint8"}
	return simd.Kernel{Name: name, Params: "dst []" + types[to] + ", src []" + types[from], Body: func(f *simd.Func) {
		dst, src := f.Arg("dst"), f.Arg("src")
		f.Each(f.Len("dst"), f.Lanes(), 4, func(vectors int, part *simd.Part) {
			for i, v := range f.Vecs(vectors) {
				f.Load(v, src.At(i*f.Span(from)), from, part)
				f.Scope(func() { convert(f, v) })
				f.Store(dst.At(i*f.Span(to)), v, to, part)
			}
			f.Inc(src, vectors*f.Span(from))
			f.Inc(dst, vectors*f.Span(to))
		})
	}}
}
