package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("lookup", simd.Kernel{
		Name: "lookupU8", Params: "dst, src []byte, table *[256]byte", Body: lookupBytes,
		Targets: []*simd.Target{simd.AVX512VBMI, simd.AVX512, simd.AVX2, simd.NEON},
	})
}

func lookupBytes(f *simd.Func) {
	dst, src, lookUp := f.Arg("dst"), f.Arg("src"), loadByteTable(f, f.Arg("table"))
	f.Each(f.Len("dst"), f.Bytes, 2, func(vectors int, part *simd.Part) {
		xs := f.Vecs(vectors)
		for i, x := range xs {
			f.Load(x, src.At(i*f.Bytes), simd.Byte, part)
		}
		f.Interleave(vectors, func(i int) { lookUp(xs[i]) })
		for i, x := range xs {
			f.Store(dst.At(i*f.Bytes), x, simd.Byte, part)
		}
		f.Inc(src, vectors*f.Bytes)
		f.Inc(dst, vectors*f.Bytes)
	})
}

// loadByteTable prepares the 256 bytes at table, and returns an emitter that replaces each byte of x by
// its entry. The table takes 4 vector registers with VBMI, 16 on NEON, and otherwise the stack.
func loadByteTable(f *simd.Func, table simd.Reg) func(x simd.Vec) {
	if f.Target != simd.AVX512VBMI && !f.IsNEON() {
		return loadShuffledTable(f, table)
	}
	rows := f.Vecs(256 / f.Bytes)
	for i, row := range rows {
		f.Load(row, table.At(i*f.Bytes), simd.Byte, nil)
	}
	return func(x simd.Vec) {
		f.Scope(func() {
			if f.IsNEON() {
				lookUpNEON(f, x, rows)
				return
			}
			high, isHigh := f.Vec(), f.Mask()
			f.Emit("VPMOVB2M", x, isHigh)
			f.Move(high, x)
			f.Emit("VPERMI2B", rows[3], rows[2], high)
			f.Emit("VPERMI2B", rows[1], rows[0], x)
			f.Emit("VMOVDQU8", high, isHigh, x)
		})
	}
}

// lookUpNEON tries each quarter of the table; TBX leaves a byte alone whose index is 64 or more.
func lookUpNEON(f *simd.Func, x simd.Vec, rows []simd.Vec) {
	index := f.Vec()
	f.Move(index, x)
	for quarter, mnemonic := range []string{"tbl", "tbx", "tbx", "tbx"} {
		if quarter > 0 {
			f.Do(simd.Op{NEON: "sub.16b"}, index, index, f.Pattern([]byte{64}))
		}
		r := rows[4*quarter:]
		f.Neon(mnemonic+" %v.16b, {%v.16b, %v.16b, %v.16b, %v.16b}, %v.16b", x, r[0], r[1], r[2], r[3], index)
	}
}

// loadShuffledTable splits each half of the table into 8 rows of 16 bytes, each XORed with the one
// before. VPSHUFB gives 0 for a negative index, so as the index falls by 16 for each row, only the
// rows up to the byte's own add to its result, and they cancel down to that one.
func loadShuffledTable(f *simd.Func, table simd.Reg) func(x simd.Vec) {
	rows, spread := f.Local(256), "VBROADCASTI128"
	if f.IsAVX512() {
		spread = "VBROADCASTI32X4"
	}
	f.Scope(func() {
		row := f.Vec().As("X")
		for at := 0; at < 256; at += 16 {
			f.Emit("VMOVUPS", table.At(at), row)
			if at%128 != 0 {
				f.Emit("VXORPS", table.At(at-16), row, row)
			}
			f.Emit("VMOVUPS", row, rows.At(at))
		}
	})
	return func(x simd.Vec) {
		f.Scope(func() {
			index, entry, halves := f.Vec(), f.Vec(), f.Vecs(2)
			f.And(index, x, f.Pattern([]byte{0x7f}))
			for at := 0; at < 128; at += 16 {
				for i, sum := range halves {
					f.Emit(spread, rows.At(128*i+at), entry)
					if at == 0 {
						f.Emit("VPSHUFB", index, entry, sum)
						continue
					}
					f.Emit("VPSHUFB", index, entry, entry)
					f.Xor(sum, sum, entry)
				}
				if at < 112 {
					f.Emit("VPSUBB", f.Pattern([]byte{16}), index, index)
				}
			}
			if !f.IsAVX512() {
				f.Emit("VPBLENDVB", x, halves[1], halves[0], x)
				return
			}
			isHigh := f.Mask()
			f.Emit("VPMOVB2M", x, isHigh)
			f.Emit("VPBLENDMB", halves[1], halves[0], isHigh, x)
		})
	}
}
