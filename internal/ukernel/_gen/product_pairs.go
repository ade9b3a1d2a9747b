package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// SMMLA multiplies eight bytes of two rows by eight bytes of two columns, and adds to their four sums. Within the
// loop, the two vectors that hold four columns of a pair of rows are therefore regrouped:
//
//	a0 a1 a2 a3        a0 a1 b0 b1
//	b0 b1 b2 b3  <-->  a2 a3 b2 b3

// avoidOddRows keeps such a loop from tiles that would waste half of their last pair.
func (t *tile) avoidOddRows(height int, shorter simd.Label) {
	for _, l := range loops {
		if l.takesRowPairs() && l.targetIn(t.Target) != nil && !l.suits(height) {
			t.JumpIf(t.field("loop"), simd.EQ, "$const_loop"+l.name, shorter)
		}
	}
}

// sumRowPairs is sumWords for SMMLA. A lone row is paired with itself.
func (t *tile) sumRowPairs(l loop, rows []simd.Reg, inputs []simd.Vec) {
	paired := *t
	w := &walk{tile: &paired, loop: l, rows: rows, a: t.Reg(), end: t.Reg()}
	w.weightReader = newWeightReader(t, l, len(t.sums[0]))
	if len(rows) == 1 {
		w.rows = []simd.Reg{rows[0], rows[0]}
		w.sums = [][]simd.Vec{t.sums[0], t.Vecs(w.vectors)}
	}
	w.inputs = inputs[:len(w.rows)]
	w.regroupSums()
	w.eachRun(func() {
		w.eachWholeVector(func() {
			t.markInnerLoop(l, 1)
			w.stepPairs(2)
		})
		w.If(w.a, simd.LT, w.end, func() { w.stepPairs(1) })
	})
	w.regroupSums()
}

// regroupSums is its own inverse.
func (w *walk) regroupSums() {
	w.Scope(func() {
		low := w.Vec()
		for i := 0; i < len(w.sums); i += 2 {
			for j, first := range w.sums[i] {
				second := w.sums[i+1][j]
				w.Do(zipLongs[0], low, first, second)
				w.Do(zipLongs[1], second, first, second)
				w.Move(first, low)
			}
		}
	})
}

var zipLongs = [2]simd.Op{{NEON: "zip1.2d"}, {NEON: "zip2.2d"}}

// stepPairs takes one step of eight bytes, or two.
func (w *walk) stepPairs(steps int) {
	loaded := w.Vecs(2)
	for i := 0; i < len(w.rows); i += 2 {
		for k, v := range loaded {
			w.loadWordsNEON(v, i+k, 2*steps)
		}
		for step := range steps {
			w.Do(zipLongs[step], w.inputs[i+step], loaded[0], loaded[1])
		}
	}
	weights := w.Vecs(2)
	for step := range steps {
		for j := range w.vectors {
			for half, weight := range weights {
				w.Load(weight, w.b.At((2*j+half)*w.Bytes), simd.Byte, nil)
				for i := 0; i < len(w.rows); i += 2 {
					w.Neon("smmla %v.4s, %v.16b, %v.16b", w.sums[i+half][j], w.inputs[i+step], weight)
				}
			}
		}
		w.nextWeights()
	}
	w.Inc(w.a, 8*steps)
}
