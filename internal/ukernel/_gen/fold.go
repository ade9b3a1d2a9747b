package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	windows := func(name string, kind foldKind) simd.Kernel {
		return simd.Kernel{
			Name: name + "Windows", Params: "dst, src []byte, fold *Fold, w *Windows",
			Body: func(f *simd.Func) { foldWindows(f, kind) },
		}
	}
	rows := func(name string, kind foldKind) simd.Kernel {
		return simd.Kernel{
			Name: name + "Rows", Params: "dst, src []byte, fold *Fold, rows, length int",
			Body: func(f *simd.Func) { foldRows(f, kind) },
		}
	}
	family("fold",
		windows("sumFloat", sumFloats), windows("maxFloat", maxFloats), windows("deviation", sumDeviations),
		windows("sumByte", sumBytes), windows("sumShort", sumShorts), windows("sumInt", sumInts), windows("maxByte", maxBytes),
		rows("sumFloat", sumFloats), rows("maxFloat", maxFloats), rows("sumByte", sumBytes), rows("sumShort", sumShorts),
		simd.Kernel{Name: "requantizeSums", Params: "dst []byte, sums []int32, p *Binary", Body: requantizeSums},
	)
}

// A folding is the vector operations of one kind of fold.
type folding struct {
	in, out  simd.Elem
	identity simd.Vec
	prepare  func(v simd.Vec) // makes an input a term
	combine  func(d, term, total simd.Vec)
	finish   func(total simd.Vec)
	centered bool // prepare follows the subtraction of Fold.Centers
}

// A foldKind loads what it needs from a Fold.
type foldKind func(f *simd.Func, fold simd.Reg) folding

func leaveAlone(simd.Vec) {}

func sumFloats(f *simd.Func, fold simd.Reg) folding {
	scale, clamp := fieldVec(f, fold.Field("Fold_Scale")), floatClamp(f, fold, "Fold")
	return folding{in: simd.F32, out: simd.F32, identity: f.Int(0), prepare: leaveAlone, combine: f.AddF, finish: func(v simd.Vec) {
		f.MulF(v, v, scale)
		clamp(v)
	}}
}

func sumDeviations(f *simd.Func, fold simd.Reg) folding {
	k := sumFloats(f, fold)
	k.centered, k.prepare = true, func(v simd.Vec) { f.MulF(v, v, v) }
	return k
}

func maxFloats(f *simd.Func, fold simd.Reg) folding {
	flip, clamp := flipper(f, fieldVec(f, fold.Field("Fold_Flip"))), floatClamp(f, fold, "Fold")
	return folding{in: simd.F32, out: simd.F32, identity: f.Float(-math.MaxFloat32), prepare: flip, combine: maxOfNumbers(f), finish: func(v simd.Vec) {
		flip(v)
		clamp(v)
	}}
}

func sumInts(f *simd.Func, _ simd.Reg) folding {
	return folding{in: simd.I32, out: simd.I32, identity: f.Int(0), prepare: leaveAlone, combine: f.AddI, finish: leaveAlone}
}

func sumBytes(f *simd.Func, fold simd.Reg) folding {
	k, mask := sumInts(f, fold), fieldVec(f, fold.Field("Fold_Flip"))
	f.ShrI(mask, mask, 24)
	k.in, k.prepare = simd.U8, flipper(f, mask)
	return k
}

func sumShorts(f *simd.Func, fold simd.Reg) folding {
	k := sumInts(f, fold)
	k.in = simd.I16
	return k
}

func maxBytes(f *simd.Func, fold simd.Reg) folding {
	flip, lo, hi := flipper(f, fieldVec(f, fold.Field("Fold_Flip"))), fieldVec(f, fold.Field("Fold_ByteLo")), fieldVec(f, fold.Field("Fold_ByteHi"))
	return folding{in: simd.Byte, out: simd.Byte, identity: lo, prepare: flip, combine: f.MaxU8, finish: func(v simd.Vec) {
		f.MinU8(v, v, hi)
		flip(v)
	}}
}

func flipper(f *simd.Func, mask simd.Vec) func(simd.Vec) {
	return func(v simd.Vec) { f.Xor(v, v, mask) }
}

func foldWindows(f *simd.Func, kind foldKind) {
	fold, w := f.Arg("fold"), f.Arg("w")
	k := kind(f, fold)
	streams := []stream{looseStream(f, "dst", k.out, 1), looseStream(f, "src", k.in, 1)}
	width := newRagged(f, w.Field("Windows_Width"), f.Span(k.in)/k.in.Size())
	if k.centered {
		f.Set(fold, fold.Field("Fold_Centers"))
		streams = append(streams, stream{Reg: fold, elem: simd.F32})
	}
	f.Repeat(f.Spill(w.Field("Windows_Count")), func() {
		width.sweep(4, streams, func(at []stream, vectors int, part *simd.Part) {
			foldOneWindow(f, k, w, at, vectors, part)
		})
		width.next(streams[0])
		f.Inc(streams[1].Reg, w.Field("Windows_Step"))
	})
}

// foldOneWindow folds some vectors of channels. At holds the destination, the source and any centers.
func foldOneWindow(f *simd.Func, k folding, w simd.Reg, at []stream, vectors int, part *simd.Part) {
	totals, v := f.Vecs(vectors), f.Vec()
	var centers []simd.Vec
	for i, total := range totals {
		f.Move(total, k.identity)
		if k.centered {
			centers = append(centers, f.Vec())
			at[2].load(f, centers[i], i, part)
		}
	}
	eachTap(f, w, at[1], k.centered, func(tap stream) {
		for i, total := range totals {
			tap.load(f, v, i, part)
			if k.centered {
				f.SubF(v, v, centers[i])
			}
			k.prepare(v)
			k.combine(total, v, total)
		}
	})
	for i, total := range totals {
		k.finish(total)
		at[0].store(f, i, total, part)
	}
}

// eachTap points at each position of a window in turn. A flat window has one row, which saves registers.
func eachTap(f *simd.Func, w simd.Reg, first stream, flat bool, body func(stream)) {
	row := func(start simd.Reg) {
		tap := first.from(f.Copy(start))
		f.Repeat(f.Copy(w.Field("Windows_Cols")), func() {
			body(tap)
			f.Inc(tap.Reg, w.Field("Windows_ColStride"))
		})
	}
	f.Scope(func() {
		if flat {
			row(first.Reg)
			return
		}
		start := f.Copy(first.Reg)
		var rows simd.Scalar
		if f.IsAVX512() || f.IsNEON() {
			rows = f.Copy(w.Field("Windows_Rows"))
		} else { // partial loads need the register
			rows = f.Spill(w.Field("Windows_Rows"))
		}
		f.Repeat(rows, func() {
			row(start)
			f.Inc(start, w.Field("Windows_RowStride"))
		})
	})
}

func foldRows(f *simd.Func, kind foldKind) {
	k := kind(f, f.Arg("fold"))
	dst, src := f.Arg("dst"), looseStream(f, "src", k.in, 1)
	row := newRowFolder(f, f.Arg("length"), k.identity)
	f.Repeat(f.Arg("rows"), func() {
		total := f.Vec()
		row.fold(total, k.identity, k.combine, 4, []stream{src}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			at[0].load(f, v, i, part)
			k.prepare(v)
		})
		k.finish(total)
		f.StoreLane(dst.At(0), total)
		f.Inc(dst, 4)
		row.next(src)
	})
}

func requantizeSums(f *simd.Func) {
	p, dst, sums := f.Arg("p"), f.Arg("dst"), f.Arg("sums")
	scale := loadScaling(f, p, "scale")
	sumZero, zero := fieldVec(f, p.Field("Binary_zeroA")), fieldVec(f, p.Field("Binary_zero"))
	lowByte := func(field string) simd.Vec {
		v := fieldVec(f, p.Field(field))
		f.ShrI(v, v, 24)
		return v
	}
	least, most, flip := lowByte("Binary_least"), lowByte("Binary_most"), lowByte("Binary_flip")
	f.Each(f.Len("sums"), f.Lanes(), 1, func(_ int, part *simd.Part) {
		v := f.Vec()
		f.Load(v, sums.At(0), simd.I32, part)
		f.SubI(v, v, sumZero)
		scale(v)
		f.AddI(v, v, zero)
		f.MaxI(v, v, least)
		f.MinI(v, v, most)
		f.Xor(v, v, flip)
		f.Store(dst.At(0), v, simd.U8, part)
		f.Inc(sums, f.Bytes)
		f.Inc(dst, f.Lanes())
	})
}
