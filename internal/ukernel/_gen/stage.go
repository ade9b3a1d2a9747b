package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	const params = "dst, src []byte, r *Runs, flip uint32"
	family("stage",
		simd.Kernel{Name: "flipRuns", Params: params, Body: flipRuns},
		simd.Kernel{Name: "widenRuns", Params: params, Body: widenRuns},
	)
}

// eachRun calls body with pointers to each run and a count of its source bytes, which body may spoil.
func eachRun(f *simd.Func, body func(to, from, size simd.Reg)) {
	dst, src, r := f.Arg("dst"), f.Arg("src"), f.Arg("r")
	f.Repeat(f.Copy(r.Field("Runs_Count")), func() {
		body(f.Copy(dst), f.Copy(src), f.Copy(r.Field("Runs_Size")))
		f.Inc(dst, r.Field("Runs_DstStride"))
		f.Inc(src, r.Field("Runs_SrcStride"))
	})
}

func flipRuns(f *simd.Func) {
	flip := f.ArgVec("flip")
	eachRun(f, func(to, from, size simd.Reg) {
		f.Each(size, f.Bytes, 4, func(vectors int, part *simd.Part) {
			for i, v := range f.Vecs(vectors) {
				f.Load(v, from.At(i*f.Bytes), simd.Byte, part)
				f.Xor(v, v, flip)
				f.Store(to.At(i*f.Bytes), v, simd.Byte, part)
			}
			f.Inc(from, vectors*f.Bytes)
			f.Inc(to, vectors*f.Bytes)
		})
	})
}

// widenRuns takes half a vector of bytes at a time.
func widenRuns(f *simd.Func) {
	flip, half := f.ArgVec("flip"), f.Bytes/2
	f.And(flip, flip, f.Int(0x00ff00ff))
	eachRun(f, func(to, from, size simd.Reg) {
		f.Each(size, half, 4, func(vectors int, part *simd.Part) {
			for i, v := range f.Vecs(vectors) {
				loadWidened(f, v, from.At(i*half), part)
				f.Xor(v, v, flip)
				if part != nil {
					f.Shift(size, 1)
					part = f.Part(size)
				}
				f.Store(to.At(i*f.Bytes), v, simd.Byte, part)
			}
			f.Inc(from, vectors*half)
			f.Inc(to, vectors*f.Bytes)
		})
	})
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
