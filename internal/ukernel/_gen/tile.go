package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	const params = "dst, src *byte, n *Nest, count int"
	family("tile",
		simd.Kernel{Name: "copyTiles", Params: params, Body: nested((*tileNest).copies)},
		simd.Kernel{Name: "shuffleTiles", Params: params, Body: nested((*tileNest).shuffles),
			Targets: []*simd.Target{simd.AVX512VBMI, simd.AVX2, simd.NEON}},
		simd.Kernel{Name: "transposeTiles", Params: params, Body: nested((*tileNest).transpositions)},
	)
}

// The offsets of a Loop's fields.
const loopExtent, loopSrc, loopDst = 0, 8, 16

// A tileNest writes the three loops of a Nest, once for each variant of its tile.
type tileNest struct {
	*simd.Func
	dst, src, nest simd.Reg
	count          simd.Mem
	done           simd.Label
}

func nested(variants func(*tileNest)) func(*simd.Func) {
	return func(f *simd.Func) {
		n := &tileNest{Func: f, done: f.NewLabel("done")}
		f.Scope(func() { n.count = f.Spill(f.Arg("count")) })
		n.dst, n.src, n.nest = f.Arg("dst"), f.Arg("src"), f.Arg("n")
		variants(n)
		f.Place(n.done)
	}
}

// tile returns the address of a field of the Tile that the Nest starts with.
func (n *tileNest) tile(field string) simd.Mem { return n.nest.Field("Tile_" + field) }

// repeat runs tile at each place, and leaves the function. It takes four general registers.
func (n *tileNest) repeat(tile func()) {
	inner, middle, outer := n.nest.Field("Nest_inner"), n.nest.Field("Nest_middle"), n.nest.Field("Nest_outer")
	srcStep, dstStep, tiles, rows := n.Copy(inner.At(loopSrc)), n.Copy(inner.At(loopDst)), n.Reg(), n.Reg()
	n.DoWhile(n.count, simd.GT, 0, func() {
		n.Set(rows, middle.At(loopExtent))
		n.countDown(rows, func() {
			n.Set(tiles, inner.At(loopExtent))
			n.countDown(tiles, func() {
				tile()
				n.advance(srcStep, dstStep)
			})
			n.advance(middle.At(loopSrc), middle.At(loopDst))
		})
		n.advance(outer.At(loopSrc), outer.At(loopDst))
		n.Dec(n.count, 1)
	})
	n.Jump(n.done)
}

// countDown runs body left times, at least once. It needs no comparison, which tells in loops this short.
func (n *tileNest) countDown(left simd.Reg, body func()) {
	top := n.NewLabel("loop")
	n.Place(top)
	n.Scope(body)
	n.Dec(left, 1)
	if n.IsNEON() {
		n.Emit("CBNZ", left, top)
	} else {
		n.Emit("JNE", top)
	}
}

func (n *tileNest) advance(src, dst simd.Scalar) {
	n.Inc(n.src, src)
	n.Inc(n.dst, dst)
}

// narrowed names the low 16, 32 or 64 bytes of a vector.
func (n *tileNest) narrowed(v simd.Vec, bytes int) simd.Vec {
	if n.IsNEON() {
		return v.As("F")
	}
	return v.As(map[int]string{16: "X", 32: "Y", 64: "Z"}[bytes])
}

// moveVector loads or stores a vector of any width.
func (n *tileNest) moveVector(from, to any) {
	if n.IsNEON() {
		n.Emit("FMOVQ", from, to)
	} else {
		n.Emit("VMOVUPS", from, to)
	}
}

// copies writes a run of up to two vectors as one move, or as two that overlap.
func (n *tileNest) copies() {
	size := n.Copy(n.tile("size"))
	n.If(size, simd.GT, 2*n.Bytes, func() { n.longCopies(size) })
	for width := n.Bytes; width >= 1; width /= 2 {
		n.If(size, simd.GT, width, func() {
			n.Dec(size, width)
			n.repeat(func() {
				n.copyBytes(n.dst.At(0), n.src.At(0), width)
				n.copyBytes(n.dst.Plus(size), n.src.Plus(size), width)
			})
		})
		n.If(size, simd.EQ, width, func() { n.repeat(func() { n.copyBytes(n.dst.At(0), n.src.At(0), width) }) })
	}
}

// longCopies aligns every store of a run but the first and the last.
func (n *tileNest) longCopies(size simd.Reg) {
	const unroll = 4
	last, lastGroup, at := size, n.Copy(size), n.Reg()
	n.Dec(last, n.Bytes)
	n.Dec(lastGroup, unroll*n.Bytes)
	copyVectors := func(vectors int) func() {
		return func() {
			for i := range vectors {
				n.copyBytes(n.dst.Plus(at).At(i*n.Bytes), n.src.Plus(at).At(i*n.Bytes), n.Bytes)
			}
			n.Inc(at, vectors*n.Bytes)
		}
	}
	n.repeat(func() {
		n.copyBytes(n.dst.At(0), n.src.At(0), n.Bytes)
		n.Set(at, n.dst)
		n.Keep(at, -n.Bytes)
		n.Inc(at, n.Bytes)
		n.Dec(at, n.dst)
		n.While(at, simd.LT, lastGroup, copyVectors(unroll))
		n.While(at, simd.LT, last, copyVectors(1))
		n.copyBytes(n.dst.Plus(last), n.src.Plus(last), n.Bytes)
	})
}

// copyBytes copies a power of two of bytes, up to a vector.
func (n *tileNest) copyBytes(dst, src simd.Mem, bytes int) {
	n.Scope(func() {
		if bytes >= 16 {
			v := n.narrowed(n.Vec(), bytes)
			n.moveVector(src, v)
			n.moveVector(v, dst)
			return
		}
		r := n.Reg()
		if bytes == 8 {
			n.Set(r, src)
		} else {
			n.LoadInt(r, src, map[int]simd.Elem{1: simd.U8, 2: simd.I16, 4: simd.I32}[bytes])
		}
		n.StoreInt(dst, r, bytes)
	})
}
