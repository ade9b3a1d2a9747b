package main

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("wide",
		simd.Kernel{Name: "finishWide", Params: "w *WideSums", Body: finishWide},
		simd.Kernel{Name: "depthwiseShorts", Params: "p *Product", Body: depthwiseShorts},
	)
}

// finishWide goes down one vector of columns at a time, with their gains and offsets in registers.
func finishWide(f *simd.Func) {
	w := f.Arg("w")
	field := func(name string) simd.Mem { return w.Field("WideSums_" + name) }
	least, most := fieldVec(f, field("Least")), fieldVec(f, field("Most"))
	column := f.Copy(0) // in bytes of the results
	from := func(name string, size int) simd.Reg {
		at := f.Copy(column)
		f.Times(at, size/2)
		f.Inc(at, field(name))
		return at
	}
	f.Each(f.Copy(field("Cols")), f.Lanes(), 1, func(_ int, part *simd.Part) {
		gains, offsets := f.Vecs(2), f.Vecs(2)
		f.Scope(func() {
			atGains, atOffsets := from("Gains", 8), from("Offsets", 8)
			for i := range 2 {
				f.Load(gains[i], atGains.At(i*f.Bytes), simd.Byte, nil)
				f.Load(offsets[i], atOffsets.At(i*f.Bytes), simd.Byte, nil)
			}
		})
		sums, results, row, out := from("Sums", 4), from("C", 2), f.Copy(field("Rows")), f.Reg()
		f.Repeat(f.Copy(field("Rows").At(8)), func() {
			halves := f.Vecs(2)
			addParts(f, halves, sums, field("Parts"), field("PartStride"))
			for i, half := range halves {
				f.Scope(func() { scaleDown(f, half, gains[i], offsets[i]) })
			}
			f.LoadInt(out, row.At(4), simd.I32)
			f.Inc(out, results)
			storeShorts(f, out.At(0), halves, least, most, part)
			f.Inc(row, rowBytes)
			f.Inc(sums, field("RowStride"))
		})
		f.Inc(column, f.Bytes/2)
	})
}

// addParts sums a vector of int32 from each part into two of float64.
func addParts(f *simd.Func, halves []simd.Vec, sums simd.Reg, parts, stride simd.Mem) {
	load := func(d simd.Vec, at simd.Reg, half int) {
		if !f.IsNEON() {
			f.Emit("VCVTDQ2PD", at.At(half*f.Bytes/2), d)
			return
		}
		f.Emit("FMOVD", at.At(8*half), d.As("F"))
		f.Neon("sxtl %v.2d, %v.2s", d, d)
		f.Neon("scvtf %v.2d, %v.2d", d, d)
	}
	for i, half := range halves {
		load(half, sums, i)
	}
	f.If(parts, simd.GT, 1, func() {
		at, left, v := f.Copy(sums), f.Copy(parts), f.Vec()
		f.DoWhile(left, simd.GT, 1, func() {
			f.Inc(at, stride)
			for i, half := range halves {
				load(v, at, i)
				f.Do(simd.Op{X86: "VADDPD", NEON: "fadd.2d"}, half, half, v)
			}
			f.Dec(left, 1)
		})
	})
}

// scaleDown turns float64 sums into the integers nearest to sum*gain + offset: as int64 on NEON, and as half a vector
// of int32 on x86.
func scaleDown(f *simd.Func, v, gain, offset simd.Vec) {
	if f.IsNEON() {
		result := f.Vec()
		f.Move(result, offset)
		f.Do(simd.Op{NEON: "fmla.2d"}, result, v, gain)
		f.Neon("fcvtns %v.2d, %v.2d", v, result)
		return
	}
	f.Emit("VFMADD132PD", gain, offset, v)
	// What is too small converts to the least int32 by itself.
	f.Emit("VMINPD", f.Pattern(binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.MaxInt32))), v, v)
	if f.IsAVX512() {
		f.Emit("VCVTPD2DQ", v, v.As("Y"))
	} else {
		f.Emit("VCVTPD2DQY", v, v.As("X"))
	}
}

// storeShorts clamps and stores the two halves that scaleDown left.
func storeShorts(f *simd.Func, at simd.Mem, halves []simd.Vec, least, most simd.Vec, part *simd.Part) {
	if f.IsAVX2() && part == nil { // where packing them is quicker than joining them
		low, high := halves[0].As("X"), halves[1].As("X")
		for _, half := range []simd.Vec{low, high} {
			f.MaxI(half, half, least.As("X"))
			f.MinI(half, half, most.As("X"))
		}
		f.Emit("VPACKSSDW", high, low, low)
		f.Emit("VMOVUPS", low, at)
		return
	}
	joinHalves(f, halves[0], halves[1])
	f.MaxI(halves[0], halves[0], least)
	f.MinI(halves[0], halves[0], most)
	f.Store(at, halves[0], simd.I16, part)
}

// joinHalves makes one vector of int32, in low, of two that scaleDown left.
func joinHalves(f *simd.Func, low, high simd.Vec) {
	switch {
	case f.IsNEON():
		narrowPair(f, "", "sqxtn", [3]string{"2s", "4s", "2d"}, low, high)
	case f.IsAVX512():
		f.Emit("VINSERTI64X4", 1, high.As("Y"), low, low)
	default:
		f.Emit("VINSERTI128", 1, high.As("X"), low, low)
	}
}

// depthwiseShorts takes two taps at a time, and two vectors of int16 from each.
func depthwiseShorts(f *simd.Func) {
	const vectors = 4
	p := f.Arg("p")
	field := func(name string) simd.Mem { return p.Field("Product_" + name) }
	row, sums := f.Copy(field("Rows")), f.Grid(vectors/2, 2)
	f.Repeat(f.Copy(field("Rows").At(8)), func() {
		for _, sum := range slices.Concat(sums...) {
			f.Zero(sum)
		}
		start, at, tap, weights := f.Reg(), [2]simd.Reg{f.Reg(), f.Reg()}, f.Copy(field("Taps")), f.Copy(field("B"))
		f.LoadInt(start, row.At(0), simd.I32)
		f.Inc(start, field("A"))
		f.DoWhile(tap, simd.LT, field("tapsEnd"), func() {
			inputs := f.Vecs(2)
			for k, r := range at {
				f.LoadInt(r, tap.At(4*k), simd.I32)
			}
			for j, pair := range sums {
				for k, input := range inputs {
					f.Load(input, start.Plus(at[k]).At(j*f.Bytes), simd.Byte, nil)
				}
				f.Scope(func() { addShortProducts(f, pair, inputs, weights.At(2*j*f.Bytes)) })
			}
			f.Inc(weights, vectors*f.Bytes)
			f.Inc(tap, 8)
		})
		f.LoadInt(start, row.At(4), simd.I32)
		f.Inc(start, field("C"))
		for j, pair := range sums {
			storeInTurns(f, start.At(2*j*f.Bytes), pair)
		}
		f.Inc(row, rowBytes)
	})
}

// addShortProducts adds the first four columns of each eight to the first of sums, and the others to the second.
func addShortProducts(f *simd.Func, sums, inputs []simd.Vec, weights simd.Mem) {
	factors, spare := []simd.Vec{f.Operand(weights), f.Operand(weights.At(f.Bytes))}, f.Vec()
	for k := range 2 {
		if f.IsNEON() {
			f.Do(simd.Op{NEON: []string{"uzp1.8h", "uzp2.8h"}[k]}, spare, factors[0], factors[1])
			f.Neon("smlal %v.4s, %v.4h, %v.4h", sums[0], inputs[k], spare)
			f.Neon("smlal2 %v.4s, %v.8h, %v.8h", sums[1], inputs[k], spare)
			continue
		}
		f.Do(zipWords[k], spare, inputs[0], inputs[1])
		f.Emit("VPMADDWD", factors[k], spare, spare)
		f.AddI(sums[k], sums[k], spare)
	}
}

// storeInTurns stores 128 bits of one vector, then of the other, and so on.
func storeInTurns(f *simd.Func, at simd.Mem, pair []simd.Vec) {
	const block = 16
	for i := range 2 * f.Bytes / block {
		switch v, to := pair[i%2], at.At(i*block); {
		case f.IsNEON():
			f.Store(to, v, simd.Byte, nil)
		case i < 2:
			f.Emit("VMOVUPS", v.As("X"), to)
		case f.IsAVX512():
			f.Emit("VEXTRACTI32X4", i/2, v, to)
		default:
			f.Emit("VEXTRACTI128", 1, v, to)
		}
	}
}
