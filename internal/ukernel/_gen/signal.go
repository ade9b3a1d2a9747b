package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("signal",
		simd.Kernel{Name: "butterflies", Params: "points []Points, roots []complex64", Body: butterflies},
		simd.Kernel{Name: "untangle", Params: "points []Points, roots []complex64", Body: untangle},
		simd.Kernel{Name: "moduli", Params: "dst []float32, src []complex64",
			Targets: []*simd.Target{simd.AVX2, simd.NEON}, Body: moduli}, // square roots are no quicker in wider vectors
		simd.Kernel{Name: "peaksU8", Params: "peaks []float32, scores []uint8, width, stride int", Body: peaksU8},
	)
}

// The size of the real parts of a Points, and of all of it.
const partBytes, pointBytes = 64, 128

func butterflies(f *simd.Func) {
	even, end, half := f.Arg("points"), f.Len("points"), f.Len("roots")
	f.Times(end, pointBytes)
	f.Inc(end, even)
	f.Times(half, pointBytes)
	f.While(even, simd.LT, end, func() {
		odd, root, cos, sin := f.Copy(even), f.Arg("roots"), f.Vec(), f.Vec()
		f.Inc(odd, half)
		f.Repeat(f.Len("roots"), func() {
			f.Broadcast(cos, root.At(0))
			f.Broadcast(sin, root.At(4))
			for off := 0; off < partBytes; off += f.Bytes {
				f.Scope(func() {
					re, im, turned := f.Vec(), f.Vec(), f.Vecs(2)
					f.Load(re, odd.At(off), simd.F32, nil)
					f.Load(im, odd.At(off+partBytes), simd.F32, nil)
					f.MulF(turned[1], re, sin)
					f.FMA(turned[1], im, cos, turned[1])
					f.MulF(turned[0], re, cos)
					f.MulF(im, im, sin)
					f.SubF(turned[0], turned[0], im)
					for part, t := range turned {
						at, e, sum := off+part*partBytes, re, im
						f.Load(e, even.At(at), simd.F32, nil)
						f.AddF(sum, e, t)
						f.SubF(e, e, t)
						f.Store(even.At(at), sum, simd.F32, nil)
						f.Store(odd.At(at), e, simd.F32, nil)
					}
				})
			}
			f.Inc(root, 8)
			f.Inc(even, pointBytes)
			f.Inc(odd, pointBytes)
		})
		f.Set(even, odd)
	})
}

// untangle goes inwards from both ends.
func untangle(f *simd.Func) {
	a, b, root := f.Arg("points"), f.Len("points"), f.Arg("roots")
	f.Times(b, pointBytes)
	f.Inc(b, a)
	cos, sin := f.Vec(), f.Vec()
	f.Repeat(f.Len("roots"), func() {
		f.Dec(b, pointBytes)
		f.Broadcast(cos, root.At(0))
		f.Broadcast(sin, root.At(4))
		for off := 0; off < partBytes; off += f.Bytes {
			f.Scope(func() { untangleVector(f, a.At(off), b.At(off), cos, sin) })
		}
		f.Inc(a, pointBytes)
		f.Inc(root, 8)
	})
}

func untangleVector(f *simd.Func, a, b simd.Mem, cos, sin simd.Vec) {
	halved := func(at simd.Mem) simd.Vec {
		v := f.Vec()
		f.Load(v, at, simd.F32, nil)
		f.MulF(v, v, f.Float(0.5))
		return v
	}
	of := func(operation func(d, x, y simd.Vec), x, y simd.Vec) simd.Vec {
		v := f.Vec()
		operation(v, x, y)
		return v
	}
	aRe, aIm, bRe, bIm := halved(a), halved(a.At(partBytes)), halved(b), halved(b.At(partBytes))
	evenRe, evenIm := of(f.AddF, aRe, bRe), of(f.SubF, aIm, bIm)
	oddRe, oddIm := of(f.AddF, aIm, bIm), of(f.SubF, bRe, aRe)
	turnedRe, turnedIm := of(f.MulF, oddRe, cos), of(f.MulF, oddRe, sin)
	f.SubF(turnedRe, turnedRe, of(f.MulF, oddIm, sin))
	f.FMA(turnedIm, oddIm, cos, turnedIm)
	store := func(at simd.Mem, operation func(d, x, y simd.Vec), x, y simd.Vec) {
		f.Scope(func() { f.Store(at, of(operation, x, y), simd.F32, nil) })
	}
	store(a, f.AddF, evenRe, turnedRe)
	store(a.At(partBytes), f.AddF, evenIm, turnedIm)
	store(b, f.SubF, evenRe, turnedRe)
	store(b.At(partBytes), f.SubF, turnedIm, evenIm)
}

// moduli takes a vector of complex numbers at a time, and widens each half of it to float64.
func moduli(f *simd.Func) {
	dst, src, left := f.Arg("dst"), f.Arg("src"), f.Len("dst")
	low, high := f.Vec(), f.Vec()
	f.While(left, simd.GT, 0, func() {
		if f.IsNEON() {
			f.Load(high, src.At(0), simd.F32, nil)
			f.Neon("fcvtl %v.2d, %v.2s", low, high)
			f.Neon("fcvtl2 %v.2d, %v.4s", high, high)
		} else {
			f.Emit("VCVTPS2PD", src.At(0), low)
			f.Emit("VCVTPS2PD", src.At(f.Bytes/2), high)
		}
		for _, v := range []simd.Vec{low, high} {
			f.Do(simd.Op{X86: "VMULPD", NEON: "fmul.2d"}, v, v, v)
		}
		f.Do(simd.Op{X86: "VHADDPD", NEON: "faddp.2d"}, low, low, high)
		f.Do(simd.Op{X86: "VSQRTPD", NEON: "fsqrt.2d"}, low, low)
		if f.IsNEON() {
			f.Neon("fcvtn %v.2s, %v.2d", low, low)
		} else {
			f.Emit("VCVTPD2PSY", low, low.As("X"))
			f.Emit("VPERMILPS", 0b11_01_10_00, low.As("X"), low.As("X")) // VHADDPD interleaved the halves
		}
		f.StoreFirst(dst.At(0), low, f.Bytes/2, nil)
		f.Inc(src, f.Bytes)
		f.Inc(dst, f.Bytes/2)
		f.Dec(left, f.Lanes()/2)
	})
}

func peaksU8(f *simd.Func) {
	peaks, row, width, stride := f.Arg("peaks"), f.Arg("scores"), f.Arg("width"), f.Arg("stride")
	peak, v := f.Vec(), f.Vec()
	f.Repeat(f.Len("peaks"), func() {
		f.IfElse(width, simd.GE, f.Bytes, func() { // the last vector may overlap the one before
			at, last := f.Copy(row), f.Copy(row)
			f.Inc(last, width)
			f.Dec(last, f.Bytes)
			f.Load(peak, last.At(0), simd.Byte, nil)
			f.While(at, simd.LT, last, func() {
				f.MaxU8(peak, peak, f.Operand(at.At(0)))
				f.Inc(at, f.Bytes)
			})
		}, func() {
			f.Load(peak, row.At(0), simd.Byte, f.Part(width))
		})
		f.Reduce(peak, f.MaxU8)
		for _, bits := range []int{16, 8} { // gather each lane's largest byte in its top one
			f.ShlI(v, peak, bits)
			f.MaxU8(peak, peak, v)
		}
		f.ShrI(peak, peak, 24)
		f.ToFloat(peak, peak)
		f.StoreLane(peaks.At(0), peak)
		f.Inc(peaks, 4)
		f.Inc(row, stride)
	})
}
