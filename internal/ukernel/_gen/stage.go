package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	const params = "dst, src []byte, r *Runs, bits uint32"
	family("stage",
		simd.Kernel{Name: "flipRuns", Params: params, Body: flipRuns},
		simd.Kernel{Name: "widenRuns", Params: params, Body: widenRuns},
		simd.Kernel{Name: "fillRuns", Params: params, Body: fillRuns},
	)
}

// eachRun covers every run with calls of move, which takes whole source bytes to width times as many
// at the destination. A run that ends in part of a vector overlaps its last whole one, if it has any.
func eachRun(f *simd.Func, whole, width int, move func(to, from simd.Mem, in, out *simd.Part)) {
	dst, src, r := f.Arg("dst"), f.Arg("src"), f.Arg("r")
	count, size := f.Copy(r.Field("Runs_Count")), f.Copy(r.Field("Runs_Size"))
	repeat := func(body func()) {
		f.Repeat(count, func() {
			body()
			f.Inc(dst, r.Field("Runs_DstStride"))
			f.Inc(src, r.Field("Runs_SrcStride"))
		})
	}
	f.IfElse(size, simd.LT, whole, func() {
		written := f.Copy(size)
		f.Times(written, width)
		in, out := f.Part(size), f.Part(written)
		repeat(func() { move(dst.At(0), src.At(0), in, out) })
	}, func() {
		repeat(func() {
			to, from, left := f.Copy(dst), f.Copy(src), f.Copy(size)
			for _, vectors := range []int{4, 1} {
				f.While(left, simd.GT, vectors*whole, func() {
					for i := range vectors {
						f.Scope(func() { move(to.At(i*whole*width), from.At(i*whole), nil, nil) })
					}
					f.Inc(from, vectors*whole)
					f.Inc(to, vectors*whole*width)
					f.Dec(left, vectors*whole)
				})
			}
			f.Inc(from, left)
			f.Times(left, width)
			move(to.Plus(left).At(-whole*width), from.At(-whole), nil, nil)
		})
	})
}

func flipRuns(f *simd.Func) {
	flip, v := f.ArgVec("bits"), f.Vec()
	eachRun(f, f.Bytes, 1, func(to, from simd.Mem, in, out *simd.Part) {
		f.Load(v, from, simd.Byte, in)
		f.Xor(v, v, flip)
		f.Store(to, v, simd.Byte, out)
	})
}

func widenRuns(f *simd.Func) {
	flip, v := f.ArgVec("bits"), f.Vec()
	f.And(flip, flip, f.Int(0x00ff00ff))
	eachRun(f, f.Bytes/2, 2, func(to, from simd.Mem, in, out *simd.Part) {
		loadWidened(f, v, from, in)
		f.Xor(v, v, flip)
		f.Store(to, v, simd.Byte, out)
	})
}

func fillRuns(f *simd.Func) {
	pattern := f.ArgVec("bits")
	eachRun(f, f.Bytes, 1, func(to, _ simd.Mem, _, out *simd.Part) { f.Store(to, pattern, simd.Byte, out) })
}

// loadWidened fills v with unsigned bytes, each in 16 bits.
func loadWidened(f *simd.Func, v simd.Vec, m simd.Mem, part *simd.Part) {
	switch {
	case part != nil:
		f.Load(v, m, simd.Byte, part)
	case f.IsNEON():
		f.Emit("FMOVD", m, v.As("F"))
	default:
		f.Emit("VPMOVZXBW", m, v)
		return
	}
	if f.IsNEON() {
		f.Neon("uxtl %v.8h, %v.8b", v, v)
	} else {
		f.Emit("VPMOVZXBW", v.As(map[int]string{64: "Y", 32: "X"}[f.Bytes]), v)
	}
}
