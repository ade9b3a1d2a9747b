package main

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// This file has the loops that take half the multiplications. The file of the same name in ukernel explains them.

// crossBytes is ukernel's.
const crossBytes = 8

func (t *tile) halving(name string) simd.Mem { return t.field("halving+halving_" + name) }

// rowCrosses returns the address of the term of the tile's first row.
func (t *tile) rowCrosses() simd.Reg {
	at := t.Copy(t.row)
	t.Shift(at, -1) // a term has half the bytes of a Row
	t.Inc(at, t.halving("rows"))
	return at
}

func loopNamed(name string) loop {
	return loops[slices.IndexFunc(loops, func(l loop) bool { return l.name == name })]
}

func (t *tile) sumHalved(rows []simd.Reg) {
	t.Scope(t.subtractCrosses)
	w := &walk{tile: t, loop: loopNamed("Int16"), rows: rows, a: t.Reg(), end: t.Reg()}
	w.weightReader = newWeightReader(t, w.loop, len(t.sums[0]))
	w.fetchingAhead(func(fetch func()) {
		w.eachRun(func() {
			w.Set(w.end, w.halving("run"))
			w.Inc(w.end, w.a)
			w.DoWhile(w.a, simd.LT, w.end, func() {
				fetch()
				w.stepHalved()
			})
			w.Dec(w.end, w.halving("run"))
			w.Inc(w.end, w.field("Run"))
			w.While(w.a, simd.LT, w.end, func() { w.stepX86(w.sums) })
		})
	})
}

// subtractCrosses starts from sums that are alike in every row.
func (t *tile) subtractCrosses() {
	crosses, term := t.rowCrosses(), t.Vec()
	for j, sum := range t.sums[0] {
		t.SubI(sum, sum, t.Operand(t.halving("columns").At(j*t.Bytes)))
	}
	for i, sums := range slices.Backward(t.sums) {
		t.Broadcast(term, crosses.At(4*i))
		for j, sum := range sums {
			t.SubI(sum, t.sums[0][j], term)
		}
	}
}

// stepHalved takes two words of each row, and two rows of weights. Those that find no register stay in memory.
func (w *walk) stepHalved() {
	inputs, spare := w.Vecs(2), w.Vecs(2)
	weights := make([]simd.Vec, 2*w.vectors)
	for k := range weights {
		weights[k] = w.Operand(w.b.At(k * w.Bytes))
		if w.FreeVecs() > 0 {
			weights[k] = w.InRegister(weights[k])
		}
	}
	for i, sums := range w.sums {
		for word, input := range inputs {
			w.Broadcast(input, w.a.Plus(w.rows[i]).At(4*word))
		}
		factors := [][]simd.Vec{spare, inputs}[2-w.vectors:] // the last vector may spoil the inputs
		for j, pair := range factors {
			w.Emit("VPADDW", weights[w.vectors+j], inputs[0], pair[0])
			w.Emit("VPADDW", weights[j], inputs[1], pair[1])
			w.Emit("VPMADDWD", pair[1], pair[0], pair[0])
		}
		for j, sum := range sums {
			w.AddI(sum, sum, factors[j][0])
		}
	}
	w.Inc(w.b, len(weights)*w.Bytes)
	w.Inc(w.a, crossBytes)
}

// crossRows multiplies each word by its neighbour. That gives every product twice, so it keeps the even lanes.
func crossRows(f *simd.Func) {
	const swapWords = 0xb1
	sum := func(t *tile) {
		t.eachSum(t.Zero)
		rows, words, swapped := t.inputOffsets(), t.Vec(), t.Vec()
		t.eachTap(1, func(tap simd.Reg) {
			a, count := t.Reg(), t.Copy(t.halving("run"))
			t.LoadInt(a, tap.At(0), simd.I32)
			t.Inc(a, t.field("A"))
			for size := t.Bytes; size >= crossBytes; size /= 2 {
				t.While(count, simd.GE, size, func() {
					for i, sums := range t.sums {
						t.loadFirst(words, a.Plus(rows[i]), size)
						t.Emit("VPSHUFD", swapWords, words, swapped)
						t.Emit("VPMADDWD", words, swapped, swapped)
						t.AddI(sums[0], sums[0], swapped)
					}
					t.Inc(a, size)
					t.Dec(count, size)
				})
			}
		})
	}
	store := func(t *tile) {
		crosses, other := t.rowCrosses(), t.Vec().As("X")
		t.eachRow(func(i int, sums []simd.Vec) {
			low := sums[0].As("X")
			t.Emit("VEXTRACTI128", 1, sums[0], other)
			t.AddI(low, low, other)
			t.Emit("VPUNPCKHQDQ", low, low, other)
			t.AddI(low, low, other)
			t.StoreLane(crosses.At(4*i), low)
		})
	}
	t, heights := newTile(f), []int{6, 1}
	t.cover(f.Spill(t.rowCount()), heights, func(height simd.Mem) { t.compute(height, heights, 1, sum, store) })
}

// loadFirst loads 32, 16 or 8 bytes, and clears the rest of d.
func (t *tile) loadFirst(d simd.Vec, at simd.Mem, size int) {
	switch size {
	case t.Bytes:
		t.Load(d, at, simd.Byte, nil)
	case t.Bytes / 2:
		t.Emit("VMOVUPS", at, d.As("X"))
	default:
		t.Emit("VMOVQ", at, d.As("X"))
	}
}

func crossColumns(f *simd.Func) {
	t := newTile(f)
	for _, l := range []loop{loopNamed("Int8"), loopNamed("Int16")} {
		for vectors := 1; vectors <= panelVectors(f.Target); vectors++ {
			f.If(t.field("loop"), simd.EQ, "$const_loop"+l.name, func() {
				f.If(f.Arg("vectors"), simd.EQ, vectors, func() { t.crossPanel(l, vectors) })
			})
		}
	}
}

// crossPanel also widens weights of a byte into Spare.
func (t *tile) crossPanel(l loop, vectors int) {
	r, dst, crosses := newWeightReader(t, l, vectors), t.Copy(t.field("Spare")), t.Vecs(vectors)
	next := func() []simd.Vec {
		weights := r.read(0)
		r.nextWeights()
		if l.weights == "Int8" {
			for j, v := range weights {
				t.Store(dst.At(j*t.Bytes), v, simd.Byte, nil)
			}
			t.Inc(dst, vectors*t.Bytes)
		}
		return weights
	}
	for _, cross := range crosses {
		t.Zero(cross)
	}
	t.eachTap(1, func(simd.Reg) {
		left := t.Copy(t.halving("run"))
		t.DoWhile(left, simd.GT, 0, func() {
			first, second := next(), next()
			for j, cross := range crosses {
				t.Emit("VPMADDWD", second[j], first[j], first[j])
				t.AddI(cross, cross, first[j])
			}
			t.Dec(left, crossBytes)
		})
		t.Set(left, t.field("Run"))
		t.Dec(left, t.halving("run"))
		t.While(left, simd.GT, 0, func() {
			next()
			t.Dec(left, 4)
		})
	})
	for j, cross := range crosses {
		t.Store(t.halving("columns").At(j*t.Bytes), cross, simd.Byte, nil)
	}
}
