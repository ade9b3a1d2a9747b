package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	const params = "dst []int32, src []byte, s *Search"
	family("arg",
		simd.Kernel{Name: "argByteRows", Params: params, Body: argByteRows},
		simd.Kernel{Name: "argFloatRows", Params: params, Body: argFloatRows},
		simd.Kernel{Name: "argByteColumns", Params: params, Body: func(f *simd.Func) { argColumns(f, simd.U8, argByteColumn) }},
		simd.Kernel{Name: "argFloatColumns", Params: params, Body: func(f *simd.Func) { argColumns(f, simd.F32, argFloatColumn) }},
	)
}

// A byte's key is its flipped value above its inverted index, so the largest key is the first largest byte.
const keyIndexBits = 23

// firstKey returns what, XORed with a shifted byte at index 0, gives its key.
func firstKey(f *simd.Func, s simd.Reg) simd.Vec {
	key := fieldVec(f, s.Field("Search_Flip"))
	f.ShrI(key, key, 24)
	f.ShlI(key, key, keyIndexBits)
	f.Or(key, key, f.Int(1<<keyIndexBits-1))
	return key
}

func makeKey(f *simd.Func, v, key simd.Vec, step int32) {
	f.ShlI(v, v, keyIndexBits)
	f.Xor(v, v, key)
	f.SubI(key, key, f.Int(step))
}

func indexOfKey(f *simd.Func, v simd.Vec) {
	mask := f.Int(1<<keyIndexBits - 1)
	f.And(v, v, mask)
	f.Xor(v, v, mask)
}

// eachSearchedRow stores the first lane of what search leaves in best.
func eachSearchedRow(f *simd.Func, s simd.Reg, row rowFolder, src stream, search func(best simd.Vec)) {
	dst, step := f.Arg("dst"), f.Copy(s.Field("Search_DstStep"))
	f.Shift(step, 2)
	f.Repeat(f.Copy(s.Field("Search_Lines")), func() {
		best := f.Vec()
		search(best)
		f.StoreLane(dst.At(0), best)
		f.Inc(dst, step)
		row.next(src)
	})
}

func argByteRows(f *simd.Func) {
	s, src := f.Arg("s"), looseStream(f, "src", simd.U8, 1)
	row, first := newRowFolder(f, f.Copy(s.Field("Search_Length"))), firstKey(f, s)
	f.SubI(first, first, f.Iota())
	eachSearchedRow(f, s, row, src, func(best simd.Vec) {
		key := f.Vec()
		f.Move(key, first)
		row.fold(best, f.Int(0), f.MaxI, 1, []stream{src}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			at[0].load(f, v, i, part)
			makeKey(f, v, key, int32(f.Lanes()))
		})
		indexOfKey(f, best)
	})
}

// argFloatRows finds the largest value, and then the least index that holds it.
func argFloatRows(f *simd.Func) {
	s, src := f.Arg("s"), looseStream(f, "src", simd.F32, 1)
	lowest, none := f.Float(float32(math.Inf(-1))), f.Int(math.MaxInt32)
	row, flip := newRowFolder(f, f.Copy(s.Field("Search_Length")), lowest, none), fieldVec(f, s.Field("Search_Flip"))
	flipped := func(v simd.Vec, at []stream, i int, part *simd.Part) {
		at[0].load(f, v, i, part)
		f.Xor(v, v, flip)
	}
	eachSearchedRow(f, s, row, src, func(best simd.Vec) {
		top, index := f.Vec(), f.Vec()
		row.fold(top, lowest, maxOfNumbers(f), 2, []stream{src}, flipped)
		f.Move(index, f.Iota())
		row.fold(best, none, f.MinI, 1, []stream{src}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			flipped(v, at, i, part)
			f.SelectF(v, v, simd.EQ, top, index, none)
			f.AddI(index, index, f.Int(int32(f.Lanes())))
		})
		f.Comment("nothing beats a NaN that comes first")
		f.Broadcast(top, src.At(0))
		f.SelectF(best, top, simd.EQ, top, best, f.Int(0))
	})
}

// A columnSearch leaves in index the answer for one vector of lines. Each call of its loop gets the next values.
type columnSearch func(f *simd.Func, s simd.Reg, index simd.Vec, loadFirst func(simd.Vec), loop func(body func(v simd.Vec)))

func argColumns(f *simd.Func, e simd.Elem, search columnSearch) {
	s := f.Arg("s")
	streams := []stream{{Reg: f.Arg("dst"), elem: simd.I32}, looseStream(f, "src", e, 1)}
	newRagged(f, s.Field("Search_Lines"), f.Lanes()).sweep(1, streams, func(at []stream, _ int, part *simd.Part) {
		index := f.Vec()
		loadFirst := func(v simd.Vec) { at[1].load(f, v, 0, part) }
		search(f, s, index, loadFirst, func(body func(simd.Vec)) {
			f.Scope(func() {
				next, v := at[1].from(f.Copy(at[1].Reg)), f.Vec()
				f.Repeat(f.Copy(s.Field("Search_Length")), func() {
					next.load(f, v, 0, part)
					body(v)
					f.Inc(next.Reg, s.Field("Search_Stride"))
				})
			})
		})
		at[0].store(f, 0, index, part)
	})
}

func argByteColumn(f *simd.Func, s simd.Reg, index simd.Vec, _ func(simd.Vec), loop func(func(simd.Vec))) {
	key := firstKey(f, s)
	f.Zero(index)
	loop(func(v simd.Vec) {
		makeKey(f, v, key, 1)
		f.MaxI(index, index, v)
	})
	indexOfKey(f, index)
}

func argFloatColumn(f *simd.Func, s simd.Reg, index simd.Vec, loadFirst func(simd.Vec), loop func(func(simd.Vec))) {
	flip, best, here := fieldVec(f, s.Field("Search_Flip")), f.Vec(), f.Vec()
	loadFirst(best)
	f.Xor(best, best, flip)
	f.Zero(index)
	f.Zero(here)
	loop(func(v simd.Vec) {
		f.Xor(v, v, flip)
		f.SelectF(index, v, simd.GT, best, here, index)
		f.SelectF(best, v, simd.GT, best, v, best)
		f.AddI(here, here, f.Int(1))
	})
}
