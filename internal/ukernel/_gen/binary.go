package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// A combiner emits d = a op b for one vector, and leaves a and b as they are.
type combiner func(d, a, b simd.Vec)

func init() {
	family("binary",
		clampedBinary("addF32", (*simd.Func).AddF),
		clampedBinary("subF32", (*simd.Func).SubF),
		clampedBinary("mulF32", (*simd.Func).MulF),
		clampedBinary("divF32", (*simd.Func).DivF),
		plainBinary("maxF32", keepingNaN((*simd.Func).MaxF)),
		plainBinary("minF32", keepingNaN((*simd.Func).MinF)),
		plainBinary("squaredDifferenceF32", func(f *simd.Func, d, a, b simd.Vec) {
			f.SubF(d, a, b)
			f.MulF(d, d, d)
		}),
		plainBinary("preluF32", func(f *simd.Func, d, a, b simd.Vec) {
			f.MulF(d, a, b)
			f.SelectF(d, a, simd.LT, f.Float(0), d, a)
		}),
		plainBinary("addI32", (*simd.Func).AddI),
		plainBinary("subI32", (*simd.Func).SubI),
		plainBinary("mulI32", (*simd.Func).MulI),

		shortBinary("addQ16", shortSum),
		shortBinary("mulQ16", shortProduct),
		binaryKernel("gateSum", simd.I32, 2, gateSum),
		byteBinary("linearQ8", linearSum),
		byteBinary("addQ8", exactSum),
		byteBinary("mulQ8", exactProduct),
		byteBinary("squaredDifferenceQ8", exactSquaredDifference),
		byteBinary("preluQ8", exactRectifier),
		byteBinary("maxQ8", func(f *simd.Func, _ simd.Reg) combiner { return f.MaxU8 }),
		byteBinary("minQ8", func(f *simd.Func, _ simd.Reg) combiner { return f.MinU8 }),
	)
}

// binaryOperand is one side of a binary kernel, as it walks a row.
type binaryOperand struct {
	row, at, repeats simd.Reg
	stride           simd.Mem
	vecs             []simd.Vec
}

// binaryKernel covers rows of elements. An operand that repeats along a row is broadcast as the row
// starts, and its loads are skipped by a branch that is always predicted.
func binaryKernel(name string, e simd.Elem, unroll int, setup func(f *simd.Func, p simd.Reg) combiner) simd.Kernel {
	return simd.Kernel{Name: name, Params: "dst, a, b []byte, rows, columns int, p *Binary", Body: func(f *simd.Func) {
		dst, p := f.Arg("dst"), f.Arg("p")
		var sides [2]binaryOperand
		for i, names := range [][2]string{{"a", "A"}, {"b", "B"}} {
			walk := "Binary_" + names[1] + "+Walk_"
			sides[i] = binaryOperand{f.Arg(names[0]), f.Reg(), f.Reg(), p.Field(walk + "Stride"), f.Vecs(unroll)}
			f.LoadInt(sides[i].repeats, p.Field(walk+"Repeats"), simd.U8)
		}
		combine := setup(f, p)
		f.Repeat(f.Arg("rows"), func() {
			for _, side := range sides {
				side.startRow(f, e)
			}
			count := f.Arg("columns")
			f.Each(count, f.Span(e)/e.Size(), unroll, func(vectors int, part *simd.Part) {
				for _, side := range sides {
					side.load(f, e, vectors, part)
				}
				d := f.Vec()
				for i := range vectors {
					f.Scope(func() { combine(d, sides[0].vecs[i], sides[1].vecs[i]) })
					f.Store(dst.At(i*f.Span(e)), d, e, part)
				}
				if part == nil {
					f.Inc(dst, vectors*f.Span(e))
				} else {
					f.Shift(count, e.Size()/2)
					f.Inc(dst, count)
				}
			})
		})
	}}
}

func (o binaryOperand) startRow(f *simd.Func, e simd.Elem) {
	f.Set(o.at, o.row)
	f.Inc(o.row, o.stride)
	f.If(o.repeats, simd.NE, 0, func() {
		switch first := o.vecs[0]; {
		case e == simd.I16:
			value := f.Reg()
			f.LoadInt(value, o.at.At(0), e)
			f.Splat(first, value)
		case e != simd.Byte:
			f.Broadcast(first, o.at.At(0))
		case f.IsNEON():
			f.Neon("ld1r {%v.16b}, [x%d]", first, o.at.N)
		default:
			f.Emit("VPBROADCASTB", o.at.At(0), first)
		}
		for _, v := range o.vecs[1:] {
			f.Move(v, o.vecs[0])
		}
	})
}

func (o binaryOperand) load(f *simd.Func, e simd.Elem, vectors int, part *simd.Part) {
	f.If(o.repeats, simd.EQ, 0, func() {
		for i, v := range o.vecs[:vectors] {
			f.Load(v, o.at.At(i*f.Span(e)), e, part)
		}
		f.Inc(o.at, vectors*f.Span(e))
	})
}

type laneOperation func(f *simd.Func, d, a, b simd.Vec)

func plainBinary(name string, operation laneOperation) simd.Kernel {
	return binaryKernel(name, simd.F32, 4, func(f *simd.Func, _ simd.Reg) combiner {
		return func(d, a, b simd.Vec) { operation(f, d, a, b) }
	})
}

func clampedBinary(name string, operation laneOperation) simd.Kernel {
	return binaryKernel(name, simd.F32, 4, func(f *simd.Func, p simd.Reg) combiner {
		lo, hi := fieldVec(f, p.Field("Binary_lo")), fieldVec(f, p.Field("Binary_hi"))
		return func(d, a, b simd.Vec) {
			operation(f, d, a, b)
			f.MaxF(d, lo, d)
			f.MinF(d, hi, d)
		}
	})
}

// keepingNaN makes MaxF or MinF pass on a NaN from either side, as they do on arm64.
func keepingNaN(operation laneOperation) laneOperation {
	return func(f *simd.Func, d, a, b simd.Vec) {
		operation(f, d, a, b)
		if !f.IsNEON() {
			f.SelectF(d, a, simd.EQ, a, d, a)
		}
	}
}
