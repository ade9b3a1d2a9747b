package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("unary",
		floatUnary("absF32", func(f *simd.Func, x simd.Vec) { f.AbsF(x, x) }),
		floatUnary("ceilF32", rounding(2, "frintp")),
		floatUnary("cosF32", func(f *simd.Func, x simd.Vec) { sineF(f, x, 0.5) }),
		floatUnary("eluF32", eluF),
		floatUnary("expF32", expF),
		floatUnary("floorF32", rounding(1, "frintm")),
		floatUnary("geluF32", geluF),
		floatUnary("hardSwishF32", hardSwishF),
		floatUnary("logF32", logF),
		floatUnary("logisticF32", logisticF),
		floatUnary("roundF32", rounding(0, "frintn")),
		floatUnary("rsqrtF32", func(f *simd.Func, x simd.Vec) {
			f.SqrtF(x, x)
			f.DivF(x, f.Float(1), x)
		}),
		floatUnary("sinF32", func(f *simd.Func, x simd.Vec) { sineF(f, x, 0) }),
		floatUnary("sqrtF32", func(f *simd.Func, x simd.Vec) { f.SqrtF(x, x) }),
		floatUnary("swishF32", swishF),
		floatUnary("tanhF32", tanhF),
		unaryKernel("gateF32", simd.F32, simd.F32, cubicGate),
		unaryKernel("quantizeI8", simd.F32, simd.I8, quantizeLanes),
		unaryKernel("quantizeU8", simd.F32, simd.U8, quantizeLanes),
		unaryKernel("quantizeI16", simd.F32, simd.I16, quantizeLanes),
		unaryKernel("dequantizeI8", simd.I8, simd.F32, dequantizeLanes),
		unaryKernel("dequantizeU8", simd.U8, simd.F32, dequantizeLanes),
		unaryKernel("dequantizeI16", simd.I16, simd.F32, dequantizeLanes),
		unaryKernel("widenF16", simd.I16, simd.F32, func(f *simd.Func, _ simd.Reg) func(simd.Vec) {
			return func(x simd.Vec) { widenHalves(f, x) }
		}),
	)
}

// longChains wait on their own results, so they take as many vectors at a time as sixteen registers allow.
var longChains = map[string]int{"swishF32": 4, "logisticF32": 5, "tanhF32": 5, "geluF32": 3, "gateF32": 3}

// unaryKernel loads elements as lanes, changes them and stores them. Setup gets the address of the
// Unary, loads what it needs from it, and returns the emitter for one vector.
func unaryKernel(name string, in, out simd.Elem, setup func(f *simd.Func, p simd.Reg) func(x simd.Vec)) simd.Kernel {
	return simd.Kernel{Name: name, Params: "dst, src []byte, n int, p *Unary", Body: func(f *simd.Func) {
		dst, src, change := f.Arg("dst"), f.Arg("src"), setup(f, f.Arg("p"))
		unroll := 2
		switch most := longChains[name]; {
		case f.IsAVX512():
			unroll = 4
		case f.IsNEON(): // whose constants take registers too
			unroll = min(max(most, unroll), 3)
		default:
			unroll = max(most, unroll)
		}
		f.Each(f.Arg("n"), f.Lanes(), unroll, func(vectors int, part *simd.Part) {
			xs := f.Vecs(vectors)
			for i, x := range xs {
				f.Load(x, src.At(i*f.Span(in)), in, part)
			}
			f.Interleave(vectors, func(i int) { change(xs[i]) })
			for i, x := range xs {
				f.Store(dst.At(i*f.Span(out)), x, out, part)
			}
			f.Inc(src, vectors*f.Span(in))
			f.Inc(dst, vectors*f.Span(out))
		})
	}}
}

func floatUnary(name string, function func(*simd.Func, simd.Vec)) simd.Kernel {
	return unaryKernel(name, simd.F32, simd.F32, func(f *simd.Func, _ simd.Reg) func(simd.Vec) {
		return func(x simd.Vec) { function(f, x) }
	})
}

// fieldVec returns a new vector that repeats a 32-bit field of a struct.
func fieldVec(f *simd.Func, field simd.Mem) simd.Vec {
	v := f.Vec()
	f.Broadcast(v, field)
	return v
}

func rounding(x86Mode int, neon string) func(*simd.Func, simd.Vec) {
	return func(f *simd.Func, x simd.Vec) {
		switch {
		case f.IsNEON():
			f.Do(simd.Op{NEON: neon + ".4s"}, x, x)
		case f.IsAVX512():
			f.Emit("VRNDSCALEPS", x86Mode, x, x)
		default:
			f.Emit("VROUNDPS", x86Mode, x, x)
		}
	}
}

// cubicGate computes x * logistic(linear*x + cubic*x^3).
func cubicGate(f *simd.Func, p simd.Reg) func(simd.Vec) {
	linear, cubic := fieldVec(f, p.Field("Unary_linear")), fieldVec(f, p.Field("Unary_cubic"))
	return func(x simd.Vec) {
		gate := f.Vec()
		f.MulF(gate, x, cubic)
		f.FMA(gate, gate, x, linear)
		f.MulF(gate, gate, x)
		logisticDivisor(f, gate, 0)
		f.DivF(x, x, gate)
	}
}

// quantizeLanes divides, since multiplying by the reciprocal would move ties.
func quantizeLanes(f *simd.Func, p simd.Reg) func(simd.Vec) {
	scale, zero := fieldVec(f, p.Field("Unary_scale")), fieldVec(f, p.Field("Unary_zero"))
	return func(x simd.Vec) {
		f.DivF(x, x, scale)
		if f.IsNEON() {
			f.Do(simd.Op{NEON: "fcvtas.4s"}, x, x)
			f.Do(simd.Op{NEON: "sqadd.4s"}, x, x, zero)
			return
		}
		f.SelectF(x, x, simd.EQ, x, x, f.Float(0))
		f.MaxF(x, x, f.Float(-1<<17))
		f.MinF(x, x, f.Float(1<<17))
		almostHalf := f.Vec() // adding it and truncating rounds ties away from zero
		f.And(almostHalf, x, f.Int(math.MinInt32))
		f.Or(almostHalf, almostHalf, f.Float(math.Nextafter32(0.5, 0)))
		f.AddF(x, x, almostHalf)
		f.ToIntTrunc(x, x)
		f.AddI(x, x, zero)
	}
}

func dequantizeLanes(f *simd.Func, p simd.Reg) func(simd.Vec) {
	scale, zero := fieldVec(f, p.Field("Unary_scale")), fieldVec(f, p.Field("Unary_zero"))
	return func(x simd.Vec) {
		f.SubI(x, x, zero)
		f.ToFloat(x, x)
		f.MulF(x, x, scale)
	}
}

// widenHalves converts float16 numbers that were loaded as I16.
func widenHalves(f *simd.Func, x simd.Vec) {
	switch {
	case f.IsNEON():
		f.Neon("xtn %v.4h, %v.4s", x, x)
		f.Neon("fcvtl %v.4s, %v.4h", x, x)
	case f.IsAVX512():
		f.Emit("VPMOVDW", x, x.As("Y"))
		f.Emit("VCVTPH2PS", x.As("Y"), x)
	default:
		f.Emit("VPACKSSDW", x, x, x)
		f.Emit("VPERMQ", 0b1000, x, x)
		f.Emit("VCVTPH2PS", x.As("X"), x)
	}
}
