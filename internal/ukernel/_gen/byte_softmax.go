package main

import (
	"fmt"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("byte_softmax",
		simd.Kernel{
			Name: "byteExps", Params: "exps, sums []int32, src []byte, table *[256]int32, length int, flip int32", Body: byteExps,
			Targets: []*simd.Target{simd.AVX512, simd.AVX2}, // NEON has no lookup of words
		},
		simd.Kernel{
			Name: "byteShares", Params: "dst []byte, exps []int32, shares []Share, length int, flip int32", Body: byteShares,
		},
	)
}

// termBits is what an exponential loses when it is added to its row's sum.
const termBits = 12

func byteExps(f *simd.Func) {
	exps, sums := stream{Reg: f.Arg("exps"), elem: simd.I32}, f.Arg("sums")
	src, flip, zero := looseStream(f, "src", simd.U8, 1), f.ArgVec("flip"), f.Int(0)
	lookUp, row := loadWordTable(f, f.Arg("table")), newRowFolder(f, f.Arg("length"))
	f.Repeat(f.Len("sums"), func() {
		top, sum := f.Vec(), f.Vec()
		load := func(v simd.Vec, at []stream, i int, part *simd.Part) {
			at[0].load(f, v, i, part)
			f.Xor(v, v, flip)
		}
		row.fold(top, zero, f.MaxI, 2, []stream{src}, load)
		row.fold(sum, zero, f.AddI, 1, []stream{src, exps}, func(v simd.Vec, at []stream, i int, part *simd.Part) {
			load(v, at, i, part)
			f.SubI(v, top, v)
			if part != nil { // what lies beyond the row may be above its top
				f.And(v, v, row.keep)
			}
			lookUp(v)
			at[1].store(f, i, v, nil)
			f.AddI(v, v, f.Int(1<<(termBits-1)))
			f.ShrI(v, v, termBits)
		})
		f.StoreLane(sums.At(0), sum)
		f.Inc(sums, 4)
		row.next(src, exps)
	})
}

// loadWordTable returns an emitter that replaces each lane of x, from 0 to 255, by its entry.
// AVX-512 keeps the table in 16 registers, since its gathers are slow on AMD's cores.
func loadWordTable(f *simd.Func, table simd.Reg) func(x simd.Vec) {
	if !f.IsAVX512() {
		return func(x simd.Vec) {
			f.Scope(func() {
				index, wanted := f.Vec(), f.Vec()
				if index.N == 4 { // which qemu 7.2 takes for no index
					index, wanted = wanted, index
				}
				f.Move(index, x)
				f.Zero(x)
				f.Emit("VPCMPEQD", wanted, wanted, wanted)
				f.Emit("VPGATHERDD", wanted, fmt.Sprintf("(%v)(%v*4)", table, index), x)
			})
		}
	}
	rows := f.Vecs(16)
	for i, row := range rows {
		f.Load(row, table.At(i*f.Bytes), simd.I32, nil)
	}
	var choose func(d, x simd.Vec, rows []simd.Vec)
	choose = func(d, x simd.Vec, rows []simd.Vec) {
		if len(rows) == 2 {
			f.Move(d, x)
			f.Emit("VPERMI2D", rows[1], rows[0], d)
			return
		}
		f.Scope(func() {
			half, upper, isUpper := len(rows)/2, f.Vec(), f.Mask()
			choose(d, x, rows[:half])
			choose(upper, x, rows[half:])
			f.Emit("VPTESTMD", f.Int(int32(half*f.Lanes())), x, isUpper)
			f.Emit("VMOVDQA32", upper, isUpper, d)
		})
	}
	return func(x simd.Vec) {
		f.Scope(func() {
			entries := f.Vec()
			choose(entries, x, rows)
			f.Move(x, entries)
		})
	}
}

func byteShares(f *simd.Func) {
	dst, exps := looseStream(f, "dst", simd.U8, 1), stream{Reg: f.Arg("exps"), elem: simd.I32}
	shares, flip, row := f.Arg("shares"), f.ArgVec("flip"), newRagged(f, f.Arg("length"), f.Lanes())
	f.Repeat(f.Len("shares"), func() {
		mantissa, right := fieldVec(f, shares.Field("Share_mantissa")), rightCount(f, shares.Field("Share_right"))
		row.sweep(2, []stream{dst, exps}, func(at []stream, vectors int, part *simd.Part) {
			for i, v := range f.Vecs(vectors) {
				at[1].load(f, v, i, nil)
				highProduct(f, v, mantissa)
				shiftRightBy(f, v, right)
				f.AddI(v, v, f.Int(1))
				f.ShrI(v, v, 1)
				f.MinI(v, v, f.Int(255))
				f.Xor(v, v, flip)
				at[0].store(f, i, v, part)
			}
		})
		f.Inc(shares, 8)
		row.next(dst, exps)
	})
}
