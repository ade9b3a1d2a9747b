package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("rotary", simd.Kernel{
		Name: "addProducts", Params: "tensors *[5][]float32, rows [][5]int32, width int, sign float32", Body: addProducts,
	})
}

func addProducts(f *simd.Func) {
	const count, sliceBytes = 5, 24
	tensors, row, sign := f.Arg("tensors"), f.Arg("rows"), f.ArgVec("sign")
	var width simd.Mem
	f.Scope(func() { width = f.Spill(f.Arg("width")) })
	f.Repeat(f.Len("rows"), func() {
		at := make([]simd.Reg, count)
		for i := range at {
			at[i] = f.Reg()
			f.LoadInt(at[i], row.At(4*i), simd.I32)
			f.Shift(at[i], 2)
			f.Inc(at[i], tensors.At(i*sliceBytes))
		}
		step := func(bytes int, load func(simd.Vec, simd.Mem), store func(simd.Mem, simd.Vec)) {
			v := f.Vecs(count - 1)
			for i, source := range at[1:] {
				load(v[i], source.At(0))
			}
			f.MulF(v[0], v[0], v[1])
			f.MulF(v[2], v[2], v[3])
			f.FMA(v[0], v[2], sign, v[0])
			store(at[0].At(0), v[0])
			for _, pointer := range at {
				f.Inc(pointer, bytes)
			}
		}
		left := f.Copy(width)
		f.Each(left, f.Lanes(), 1, func(_ int, part *simd.Part) {
			if part != nil && !f.IsAVX512() { // without masks, single lanes are quicker than five parts of vectors
				f.Repeat(left, func() { step(4, f.Broadcast, f.StoreLane) })
				return
			}
			step(f.Bytes,
				func(v simd.Vec, m simd.Mem) { f.Load(v, m, simd.F32, part) },
				func(m simd.Mem, v simd.Vec) { f.Store(m, v, simd.F32, part) })
		})
		f.Inc(row, 4*count)
	})
}
