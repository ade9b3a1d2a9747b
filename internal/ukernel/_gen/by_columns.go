package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("by_columns", simd.Kernel{Name: "dotRows", Params: "p *Product, rows []Row", Body: dotRows})
}

// mostDotRows is that of package ukernel.
const mostDotRows = 4

func dotRows(f *simd.Func) {
	f.SetFloatMode(simd.FlushSubnormals, func(always func()) { always() })
	count := f.Spill(f.Len("rows"))
	for height := 1; height <= mostDotRows; height++ {
		f.If(count, simd.EQ, height, func() { dotRowsOfHeight(f, height) })
	}
}

func dotRowsOfHeight(f *simd.Func, height int) {
	p, rows := f.Arg("p"), f.Arg("rows")
	inputs := make([]simd.Reg, height)
	for i := range inputs {
		inputs[i] = f.Reg()
		f.LoadInt(inputs[i], rows.At(i*rowBytes), simd.I32)
		f.Inc(inputs[i], p.Field("Product_A"))
	}
	column, results := f.Copy(p.Field("Product_B")), f.Spill(p.Field("Product_C"))
	f.Repeat(f.Spill(p.Field("Product_Cols")), func() {
		sums := f.Grid(height, 2)
		f.Scope(func() { dotColumn(f, p, inputs, column, sums) })
		for i, pair := range sums {
			f.AddF(pair[0], pair[0], pair[1])
			f.Reduce(pair[0], f.AddF)
			f.Scope(func() {
				at := f.Reg()
				f.LoadInt(at, rows.At(i*rowBytes+4), simd.I32)
				f.Inc(at, results)
				f.StoreLane(at.At(0), pair[0])
			})
		}
		f.Inc(results, 4)
		f.Inc(column, p.Field("Product_BStride"))
	})
}

// dotColumn leaves each row's products in two vectors of sums.
func dotColumn(f *simd.Func, p simd.Reg, inputs []simd.Reg, column simd.Reg, sums [][]simd.Vec) {
	for _, pair := range sums {
		f.Zero(pair[0])
		f.Zero(pair[1])
	}
	at, left, ahead := f.Copy(0), f.Copy(p.Field("Product_Run")), f.Copy(p.Field("Product_BStride"))
	f.Shift(left, -2)
	// The columns of a cache may lie pages apart, and the CPU's own fetching stops at each page.
	f.Shift(ahead, 2)
	f.Inc(ahead, column)
	f.Each(left, f.Lanes(), 2, func(vectors int, part *simd.Part) {
		f.Prefetch(ahead.Plus(at))
		weights, input := f.Vec(), f.Vec()
		for j := range vectors {
			f.Load(weights, column.Plus(at).At(j*f.Bytes), simd.F32, part)
			for i, row := range inputs {
				f.Load(input, row.Plus(at).At(j*f.Bytes), simd.F32, part)
				f.FMA(sums[i][j], input, weights, sums[i][j])
			}
		}
		f.Inc(at, vectors*f.Bytes)
	})
}
