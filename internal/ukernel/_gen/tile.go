package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	const params = "dst, src *byte, n *Nest, extents *loopExtents"
	family("tile",
		simd.Kernel{Name: "copyTiles", Params: params, Body: nested((*tileNest).copies)},
		simd.Kernel{Name: "shuffleTiles", Params: params, Body: nested((*tileNest).shuffles),
			Targets: []*simd.Target{simd.AVX512VBMI, simd.AVX2, simd.NEON}},
		simd.Kernel{Name: "transposeTiles", Params: params, Body: nested((*tileNest).transpositions)},
	)
}

// fetchDistance is how far ahead tiles prefetch. Those that straddle cache lines, or skip some,
// outrun the hardware's own guesses.
const fetchDistance = 1024

// A tileNest writes the loops of a Nest, once for each variant of its tile.
type tileNest struct {
	*simd.Func
	dst, src, nest simd.Reg
	extents        [4]simd.Mem
	planes         simd.Mem // the turns left of the third loop
	done           simd.Label
}

func nested(variants func(*tileNest)) func(*simd.Func) {
	return func(f *simd.Func) {
		n := &tileNest{Func: f, planes: f.Local(8), done: f.NewLabel("done")}
		f.Scope(func() {
			extents := f.Arg("extents")
			for i := range n.extents {
				n.extents[i] = f.Spill(extents.At(8 * i))
			}
		})
		n.dst, n.src, n.nest = f.Arg("dst"), f.Arg("src"), f.Arg("n")
		variants(n)
		f.Place(n.done)
	}
}

// tile returns the address of a field of the Tile that the Nest starts with.
func (n *tileNest) tile(field string) simd.Mem { return n.nest.Field("Tile_" + field) }

// repeat runs tile at each place, and leaves the function. It takes four general registers.
func (n *tileNest) repeat(tile func()) {
	n.repeatRows(func(tiles simd.Reg, next func()) {
		n.countDown(tiles, func() {
			tile()
			next()
		})
	})
}

// repeatSmall is repeat for a tile of a few instructions, which the loop's own would slow. It takes
// two at a time, and prefetches for both once.
func (n *tileNest) repeatSmall(tile func(), prefetched ...simd.Reg) {
	if n.IsNEON() {
		n.repeat(tile)
		return
	}
	n.repeatRows(func(tiles simd.Reg, next func()) {
		pair, second := n.NewLabel("pair"), n.NewLabel("second")
		n.JumpIf(tiles, simd.AnyBit, 1, second)
		n.Place(pair)
		n.Scope(tile)
		next()
		n.Place(second)
		for _, pointer := range prefetched {
			n.Emit("PREFETCHT0", pointer.At(fetchDistance))
		}
		n.Scope(tile)
		next()
		n.Dec(tiles, 2)
		n.Emit("JGT", pair)
	})
}

// repeatRows has row do the innermost loop, of so many tiles. Next moves on from one to the next.
func (n *tileNest) repeatRows(row func(tiles simd.Reg, next func())) {
	step := func(i int) (src, dst simd.Scalar) {
		at := n.nest.Field("Nest_steps").At(16 * i)
		return at, at.At(8)
	}
	src, dst := step(0)
	srcStep, dstStep, tiles, rows := n.Copy(src), n.Copy(dst), n.Reg(), n.Reg()
	rowSrc, rowDst := step(1)
	var rowTiles simd.Scalar = n.extents[0]
	if n.FreeRegs() > 3 { // a row often has just two or three tiles, whose loads these would crowd
		rowSrc, rowDst, rowTiles = n.Copy(rowSrc), n.Copy(rowDst), n.Copy(rowTiles)
	}
	n.DoWhile(n.extents[3], simd.GT, 0, func() {
		n.Set(rows, n.extents[2])
		n.Put(n.planes, rows)
		n.DoWhile(n.planes, simd.GT, 0, func() {
			n.Set(rows, n.extents[1])
			n.countDown(rows, func() {
				n.Set(tiles, rowTiles)
				row(tiles, func() { n.advance(srcStep, dstStep) })
				n.advance(rowSrc, rowDst)
			})
			n.advance(step(2))
			n.Dec(n.planes, 1)
		})
		n.advance(step(3))
		n.Dec(n.extents[3], 1)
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
			var prefetched []simd.Reg
			if width >= 16 {
				prefetched = []simd.Reg{n.src, n.dst}
			}
			n.repeatSmall(func() {
				n.copyBytes(n.dst.At(0), n.src.At(0), width)
				n.copyBytes(n.dst.Plus(size), n.src.Plus(size), width)
			}, prefetched...)
		})
		n.If(size, simd.EQ, width, func() { n.repeatSmall(func() { n.copyBytes(n.dst.At(0), n.src.At(0), width) }) })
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
			vecs := n.Vecs(vectors)
			for i, v := range vecs {
				n.moveVector(n.src.Plus(at).At(i*n.Bytes), n.narrowed(v, n.Bytes))
			}
			for i, v := range vecs {
				n.moveVector(n.narrowed(v, n.Bytes), n.dst.Plus(at).At(i*n.Bytes))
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
