package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("norm",
		simd.Kernel{Name: "normalizeRows", Params: "dst, src, scales, shifts []float32, n *Norm", Body: normalizeRows},
		simd.Kernel{Name: "affineRows", Params: "dst, src, means, scales, shifts []float32, n *Norm", Body: affineRows},
		simd.Kernel{Name: "softmaxRows", Params: "dst, src []float32, rows, length int, beta float32", Body: softmaxRows},
		simd.Kernel{Name: "logSoftmaxRows", Params: "dst, src []float32, rows, length int", Body: logSoftmaxRows},
	)
}

func floatStream(f *simd.Func, name string) stream { return stream{Reg: f.Arg(name), elem: simd.F32} }

// writeAffine writes a row: what load makes of the sources, times its scale plus its shift, clamped.
func writeAffine(f *simd.Func, row *ragged, dst stream, sources []stream,
	load func(v simd.Vec, at []stream, i int, part *simd.Part), clamp func(v simd.Vec),
) {
	f.Scope(func() {
		// These two are loaded afresh for each row, so the sweep may use them up.
		scales, shifts := floatStream(f, "scales"), floatStream(f, "shifts")
		row.sweep(2, append([]stream{dst}, sources...), func(at []stream, vectors int, part *simd.Part) {
			v, scale, shift := f.Vec(), f.Vec(), f.Vec()
			for i := range vectors {
				load(v, at[1:], i, part)
				scales.load(f, scale, i, part)
				shifts.load(f, shift, i, part)
				f.FMA(shift, v, scale, shift)
				clamp(shift)
				at[0].store(f, i, shift, part)
			}
			f.Inc(scales.Reg, vectors*f.Bytes)
			f.Inc(shifts.Reg, vectors*f.Bytes)
		})
	})
}

func affineRows(f *simd.Func) {
	n, dst, src := f.Arg("n"), floatStream(f, "dst"), floatStream(f, "src")
	row, clamp := newRagged(f, n.Field("Norm_Length"), f.Lanes()), floatClamp(f, n, "Norm")
	f.Repeat(f.Copy(n.Field("Norm_Rows")), func() {
		sources := []stream{src, floatStream(f, "means")}
		writeAffine(f, row, dst, sources, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			f.Scope(func() {
				mean := f.Vec()
				at[0].load(f, v, i, part)
				at[1].load(f, mean, i, part)
				f.SubF(v, v, mean)
			})
		}, clamp)
		row.next(dst, src)
	})
}

func normalizeRows(f *simd.Func) {
	n, dst, src := f.Arg("n"), floatStream(f, "dst"), looseStream(f, "src", simd.F32, 4)
	row, clamp := newRowFolder(f, n.Field("Norm_Length")), floatClamp(f, n, "Norm")
	f.Repeat(f.Copy(n.Field("Norm_Rows")), func() {
		mean, gain := f.Vec(), f.Vec()
		rowStatistics(f, n, row, src, mean, gain)
		standardize := func(v simd.Vec) {
			f.SubF(v, v, mean)
			f.MulF(v, v, gain)
		}
		weighted, done := f.NewLabel("weighted"), f.NewLabel("written")
		f.Scope(func() { f.JumpIf(f.Len("scales"), simd.GT, 0, weighted) })
		row.mapTo(dst, src, func(v simd.Vec) {
			standardize(v)
			clamp(v)
		})
		f.Jump(done)
		f.Place(weighted)
		writeAffine(f, row.ragged, dst, []stream{src}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			at[0].load(f, v, i, part)
			standardize(v)
		}, clamp)
		f.Place(done)
		row.next(dst, src)
	})
}

func rowStatistics(f *simd.Func, n simd.Reg, row rowFolder, src stream, mean, gain simd.Vec) {
	apply := func(op func(d, a, b simd.Vec), v simd.Vec, field string) {
		f.Scope(func() { op(v, fieldVec(f, n.Field("Norm_"+field)), v) })
	}
	f.Zero(mean)
	f.Scope(func() {
		centered := f.Reg()
		f.LoadInt(centered, n.Field("Norm_Count"), simd.I32)
		f.If(centered, simd.NE, 0, func() {
			row.fold(mean, f.Int(0), f.AddF, 4, []stream{src}, loadTerm(f))
			f.DivF(mean, mean, fieldVec(f, n.Field("Norm_Count"))) // exact for a flat row, unlike a product
		})
	})
	row.fold(gain, f.Int(0), f.AddF, 4, []stream{src}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
		at[0].load(f, v, i, part)
		f.SubF(v, v, mean)
		f.MulF(v, v, v)
	})
	apply(f.MulF, gain, "SquareScale")
	apply(f.AddF, gain, "Epsilon")
	apply(f.MaxF, gain, "Floor")
	f.SqrtF(gain, gain)
	apply(f.DivF, gain, "Gain")
}

func softmaxRows(f *simd.Func) {
	dst, src := floatStream(f, "dst"), looseStream(f, "src", simd.F32, 4)
	gain := kept(f, func() simd.Vec {
		beta := f.ArgVec("beta")
		f.MulF(beta, beta, f.Float(math.Log2E))
		f.MinF(beta, beta, f.Float(math.MaxFloat32))
		return beta
	})
	lowest := f.Float(-math.MaxFloat32)
	row := newRowFolder(f, f.Arg("length"), lowest)
	f.Repeat(f.Arg("rows"), func() {
		top, sum, lastExps := f.Vec(), f.Vec(), f.Vec()
		row.fold(top, lowest, maxOfNumbers(f), 4, []stream{src}, loadTerm(f))
		f.Zero(sum)
		row.sweep(3, []stream{src, dst}, func(at []stream, vectors int, part *simd.Part) {
			exps := f.Vecs(vectors)
			for i, v := range exps {
				at[0].load(f, v, i, part)
			}
			f.Interleave(vectors, func(i int) {
				f.SubF(exps[i], exps[i], top)
				f.MulF(exps[i], exps[i], gain)
				powerTermF(f, exps[i])
			})
			if part != nil { // reading a partial store back would stall
				f.Move(lastExps, exps[0])
				f.And(exps[0], exps[0], row.keep)
			}
			for i, v := range exps {
				if part == nil {
					at[1].store(f, i, v, nil)
				}
				if i > 0 {
					f.AddF(exps[0], exps[0], v)
				}
			}
			f.AddF(sum, sum, exps[0])
		})
		f.Reduce(sum, f.AddF)
		f.DivF(sum, f.Float(1), sum)
		row.sweep(4, []stream{dst}, func(at []stream, vectors int, part *simd.Part) {
			for i := range vectors {
				v := lastExps
				if part == nil {
					v = top
					at[0].load(f, v, i, nil)
				}
				f.MulF(v, v, sum)
				at[0].store(f, i, v, part)
			}
		})
		row.next(dst, src)
	})
}

func logSoftmaxRows(f *simd.Func) {
	dst, src := floatStream(f, "dst"), looseStream(f, "src", simd.F32, 4)
	lowest := f.Float(-math.MaxFloat32)
	row := newRowFolder(f, f.Arg("length"), lowest)
	f.Repeat(f.Arg("rows"), func() {
		top, sum := f.Vec(), f.Vec()
		row.fold(top, lowest, maxOfNumbers(f), 4, []stream{src}, loadTerm(f))
		row.fold(sum, f.Int(0), f.AddF, 1, []stream{src}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			at[0].load(f, v, i, part)
			f.SubF(v, v, top)
			f.MulF(v, v, f.Float(math.Log2E))
			powerTermF(f, v)
		})
		logF(f, sum)
		row.mapTo(dst, src, func(v simd.Vec) {
			f.SubF(v, v, top)
			f.SubF(v, v, sum)
		})
		row.next(dst, src)
	})
}

func loadTerm(f *simd.Func) func(v simd.Vec, at []stream, i int, part *simd.Part) {
	return func(v simd.Vec, at []stream, i int, part *simd.Part) { at[0].load(f, v, i, part) }
}
