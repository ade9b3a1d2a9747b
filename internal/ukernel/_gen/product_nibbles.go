package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// blockInputs is ukernel.BlockInputs.
const blockInputs = 32

// A nibbleWalk multiplies bytes by 4-bit weights, a block at a time. The registers hold one block's sums, which may
// have 16 bits, and the totals wait on the stack. Tall tiles leave few general registers, hence the spills.
type nibbleWalk struct {
	*tile
	*weightReader
	loop            loop
	rows            []simd.Reg
	inputs          []simd.Vec
	a, stop, totals simd.Reg
}

func (t *tile) sumNibbles(l loop, rows []simd.Reg, inputs []simd.Vec) {
	tap, end := t.totals.At(t.Vectors*t.Bytes-16), t.totals.At(t.Vectors*t.Bytes-8) // no tile has that many sums
	w := &nibbleWalk{tile: t, loop: l, rows: rows, inputs: inputs, a: t.Reg(), stop: t.Reg(), totals: t.Reg()}
	w.weightReader = newWeightReader(t, l, len(t.sums[0]))
	t.Point(w.totals, t.totals.At(t.Bytes-1))
	t.Keep(w.totals, -t.Bytes)
	w.eachTotal(func(sum simd.Vec, total simd.Mem) {
		t.Store(total, sum, simd.Byte, nil)
		t.Zero(sum)
	})
	t.Set(w.stop, t.field("Taps"))
	t.DoWhile(w.stop, simd.LT, t.field("tapsEnd"), func() {
		t.Put(tap, w.stop)
		t.LoadInt(w.a, w.stop.At(0), simd.I32)
		t.Inc(w.a, t.field("A"))
		t.Set(w.stop, t.field("Run"))
		t.Inc(w.stop, w.a)
		t.Put(end, w.stop)
		t.DoWhile(w.a, simd.LT, end, w.block)
		t.Set(w.stop, tap)
		t.Inc(w.stop, 4)
	})
	w.eachTotal(func(sum simd.Vec, total simd.Mem) { t.Load(sum, total, simd.Byte, nil) })
}

func (w *nibbleWalk) total(i, j int) simd.Mem { return w.totals.At((i*len(w.sums[0]) + j) * w.Bytes) }

func (w *nibbleWalk) eachTotal(body func(sum simd.Vec, total simd.Mem)) {
	for i, sums := range w.sums {
		for j, sum := range sums {
			body(sum, w.total(i, j))
		}
	}
}

func (w *nibbleWalk) block() {
	w.Point(w.stop, w.a.At(blockInputs))
	w.DoWhile(w.a, simd.LT, w.stop, func() {
		if w.IsNEON() {
			w.stepNEON()
		} else {
			w.stepX86()
		}
		w.nextWeights()
		w.Inc(w.a, 8)
	})
	for j := range w.sums[0] {
		w.Scope(func() { w.addToTotals(j) })
	}
	if w.loop.hasBlocks() {
		if w.vectors > panelVectors(w.Target) {
			w.prefetchNextPanels(mostVectors * w.Bytes / 2)
		}
		w.Set(w.stop, w.stride)
		w.Shift(w.stop, -1)
		w.Inc(w.b, w.stop)
	}
}

// stepX86 takes two words. A stored nibble is 8 more than its weight.
func (w *nibbleWalk) stepX86() {
	if len(w.sums) <= fewRows {
		w.prefetchWeights()
	}
	weights, input, product := w.Vecs(w.vectors), w.Vec(), w.Vec()
	for word := range 2 {
		for j, d := range weights {
			w.Load(d, w.place(w.b, j, w.Bytes), simd.Byte, nil)
			if word == 1 {
				w.ShrI(d, d, 4)
			}
			w.And(d, d, w.Pattern([]byte{0x0f}))
			w.Emit("VPSUBB", w.Pattern([]byte{8}), d, d)
		}
		for i, sums := range w.sums {
			w.Broadcast(input, w.a.Plus(w.rows[i]).At(4*word))
			for j, sum := range sums {
				if w.loop.hasShortSums() {
					w.Emit("VPMADDUBSW", weights[j], input, product)
					w.Emit("VPADDW", product, sum, sum)
				} else {
					w.DotBytes(sum, input, weights[j])
				}
			}
		}
	}
}

func (w *nibbleWalk) stepNEON() {
	for i := range w.sums {
		w.Neon("ldr d%d, [x%d, x%d]", w.inputs[i].N, w.a.N, w.rows[i].N)
	}
	low, high := w.Vec(), w.Vec()
	for j := range w.vectors {
		w.Load(high, w.place(w.b, j, w.Bytes), simd.Byte, nil)
		w.Neon("shl %v.16b, %v.16b, #4", low, high)
		for word, weights := range []simd.Vec{low, high} {
			w.Neon("sshr %v.16b, %v.16b, #4", weights, weights)
			for i, sums := range w.sums {
				w.Neon("sdot %v.4s, %v.16b, %v.4b[%d]", sums[j], weights, w.inputs[i], word)
			}
		}
	}
}

// addToTotals empties one vector of each row's sums.
func (w *nibbleWalk) addToTotals(j int) {
	scales := w.Vec()
	if w.loop.hasBlocks() {
		w.halvesAsFloats(scales, w.place(w.b, j, w.Bytes/2), 0)
	}
	for i, sums := range w.sums {
		w.Scope(func() {
			sum, total := sums[j], w.Vec()
			if w.loop.hasShortSums() {
				w.Emit("VPMADDWD", w.Pattern([]byte{1, 0}), sum, sum)
			}
			w.Load(total, w.total(i, j), simd.Byte, nil)
			if w.loop.hasBlocks() {
				w.ToFloat(sum, sum)
				w.FMA(total, sum, scales, total)
			} else {
				w.AddI(total, total, sum)
			}
			w.Store(w.total(i, j), total, simd.Byte, nil)
			w.Zero(sum)
		})
	}
}
