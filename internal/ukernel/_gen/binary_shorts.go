package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// shortBinary makes a kernel for int16 tensors of a combiner whose result has yet to be scaled and clamped.
func shortBinary(name string, setup func(f *simd.Func, p simd.Reg) combiner) simd.Kernel {
	return binaryKernel(name, simd.I16, 2, func(f *simd.Func, p simd.Reg) combiner {
		least, most := keptField(f, p.Field("Binary_leastShort")), keptField(f, p.Field("Binary_mostShort"))
		combine, scale := setup(f, p), loadScaling(f, p, "scale")
		return func(d, a, b simd.Vec) {
			combine(d, a, b)
			scale(d)
			f.MaxI(d, d, least)
			f.MinI(d, d, most)
		}
	})
}

func shortSum(f *simd.Func, p simd.Reg) combiner {
	scaleA, scaleB, sign := loadScaling(f, p, "scaleA"), loadScaling(f, p, "scaleB"), keptField(f, p.Field("Binary_signB"))
	return func(d, a, b simd.Vec) {
		other := f.Vec()
		f.Move(d, a)
		f.Move(other, b)
		scaleA(d)
		scaleB(other)
		f.MulI(other, other, sign)
		f.AddI(d, d, other)
	}
}

func shortProduct(f *simd.Func, _ simd.Reg) combiner { return f.MulI }

func gateSum(f *simd.Func, p simd.Reg) combiner {
	bounded := func(side string) func(d, x simd.Vec) {
		scale, most := loadScaling(f, p, "scale"+side), keptField(f, p.Field("Binary_bound"+side))
		least := kept(f, func() simd.Vec {
			negated := f.Vec()
			f.SubI(negated, f.Int(0), most)
			return negated
		})
		return func(d, x simd.Vec) {
			f.MaxI(d, x, least)
			f.MinI(d, d, most)
			scale(d)
		}
	}
	saturate := func(x simd.Vec) {
		f.MaxI(x, x, f.Int(math.MinInt16))
		f.MinI(x, x, f.Int(math.MaxInt16))
	}
	scaleA, scaleB := bounded("A"), bounded("B")
	return func(d, a, b simd.Vec) {
		other := f.Vec()
		scaleA(d, a)
		scaleB(other, b)
		saturate(other)
		f.AddI(d, d, other)
		saturate(d)
	}
}
