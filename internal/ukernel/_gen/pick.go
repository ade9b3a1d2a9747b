package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("pick",
		simd.Kernel{Name: "largestUnsigned", Params: "values []int32", Result: "int32", Body: largestUnsigned},
		simd.Kernel{Name: "sumPicked", Params: "dst, table []float32, indices []int32, scale float32", Body: sumPicked},
	)
}

func largestUnsigned(f *simd.Func) {
	larger := func(d, a, b simd.Vec) { f.Do(simd.Op{X86: "VPMAXUD", NEON: "umax.4s"}, d, a, b) }
	values, largest, v := f.Arg("values"), f.Vec(), f.Vec()
	f.Zero(largest)
	f.Each(f.Len("values"), f.Lanes(), 4, func(vectors int, part *simd.Part) {
		for i := range vectors {
			f.Load(v, values.At(i*f.Bytes), simd.I32, part)
			larger(largest, largest, v)
		}
		f.Inc(values, vectors*f.Bytes)
	})
	f.Reduce(largest, larger)
	f.Result(largest)
}

// sumPicked goes through the indices once for each cache line of a row.
func sumPicked(f *simd.Func) {
	const chains = 4 // of sums, so that none waits on the one before
	dst, table, rowBytes, scale := f.Arg("dst"), f.Arg("table"), f.Len("dst"), f.ArgVec("scale")
	f.Shift(rowBytes, 2)
	f.Each(f.Len("dst"), f.Lanes(), cacheLine/f.Bytes, func(vectors int, part *simd.Part) {
		sums, indices, left := f.Grid(chains, vectors), f.Arg("indices"), f.Len("indices")
		for _, chain := range sums {
			for _, sum := range chain {
				f.Zero(sum)
			}
		}
		for _, together := range []int{chains, 1} {
			f.While(left, simd.GE, together, func() {
				row := f.Reg()
				for i, chain := range sums[:together] {
					f.LoadInt(row, indices.At(4*i), simd.I32)
					f.Times(row, rowBytes)
					addVectors(f, chain, table.Plus(row), part)
				}
				f.Inc(indices, 4*together)
				f.Dec(left, together)
			})
		}
		for j, total := range sums[0] {
			for _, chain := range sums[1:] {
				f.AddF(total, total, chain[j])
			}
			f.MulF(total, total, scale)
			f.Store(dst.At(j*f.Bytes), total, simd.F32, part)
		}
		f.Inc(dst, vectors*f.Bytes)
		f.Inc(table, vectors*f.Bytes)
	})
}

// addVectors adds to each of sums the floats that lie side by side from at.
func addVectors(f *simd.Func, sums []simd.Vec, at simd.Mem, part *simd.Part) {
	for j, sum := range sums {
		f.Scope(func() {
			if part == nil {
				f.AddF(sum, sum, f.Operand(at.At(j*f.Bytes)))
				return
			}
			v, address := f.Vec(), f.Reg()
			f.Point(address, at)
			f.Load(v, address.At(0), simd.F32, part)
			f.AddF(sum, sum, v)
		})
	}
}
