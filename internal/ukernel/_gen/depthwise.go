package main

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	const params = "p *Product"
	family("depthwise",
		simd.Kernel{Name: "depthwiseF32", Params: params, Body: depthwiseFloats},
		simd.Kernel{Name: "slideF32", Params: params, Body: slideFloats},
		simd.Kernel{Name: "depthwiseI8", Params: params, Body: depthwiseBytes,
			Targets: []*simd.Target{simd.AVX512VNNI, simd.AVX512, simd.AVXVNNI, simd.AVX2, simd.NEONDot, simd.NEON}},
	)
}

// acrossColumns computes tiles of one height across the columns, vectors at a time. Sum gets a pointer into
// the weights, which it moves on.
func (t *tile) acrossColumns(height simd.Mem, heights []int, vectors int, sum func(*tile, simd.Reg), finish func(*tile)) {
	b, column, params := t.Copy(t.field("B")), t.Spill(0), t.Spill(t.field("Params"))
	t.column, t.columns, t.params = column, t.Spill(t.field("Cols")), params
	t.DoWhile(t.columns, simd.GT, 0, func() {
		t.Scope(func() {
			t.compute(height, heights, vectors, func(t *tile) {
				t.start()
				sum(t, b)
			}, finish)
		})
		step := t.Copy(t.field("paramBytes"))
		if vectors > 1 {
			t.Times(step, vectors)
		}
		t.Inc(params, step)
		t.Inc(column, vectors*t.Lanes())
		t.Dec(t.columns, vectors*t.Lanes())
	})
}

// floatInputs returns the address in A of the tile's first column.
func (t *tile) floatInputs() simd.Reg {
	base := t.Copy(t.column)
	t.Shift(base, 2)
	t.Inc(base, t.field("A"))
	return base
}

func depthwiseFloats(f *simd.Func) {
	t, heights := newTile(f), []int{8, 7, 4, 2, 1}
	t.flushIfAsked()
	t.cover(f.Spill(t.rowCount()), heights, func(height simd.Mem) {
		t.acrossColumns(height, heights, 1, (*tile).sumFloatTaps, (*tile).finishFloats)
	})
}

func (t *tile) sumFloatTaps(b simd.Reg) {
	rows, base, w := t.inputOffsets(), t.floatInputs(), t.Vec()
	t.eachTap(1, func(tap simd.Reg) {
		a := t.Reg()
		t.LoadInt(a, tap.At(0), simd.I32)
		t.Inc(a, base)
		t.Load(w, b.At(0), simd.F32, nil)
		for i, sums := range t.sums {
			t.Scope(func() { t.FMA(sums[0], w, t.Operand(a.Plus(rows[i])), sums[0]) })
		}
		t.Inc(b, t.Bytes)
	})
}

// slideFloats is depthwiseFloats for neighbours along a line, which share their loads.
func slideFloats(f *simd.Func) {
	t, heights := newTile(f), []int{14, 8, 7, 4, 2, 1}
	t.flushIfAsked()
	if f.IsAVX2() {
		heights = heights[1:]
	}
	end := f.Copy(t.rowCount())
	f.Times(end, rowBytes)
	f.DoWhile(t.row, simd.LT, f.Spill(end), func() {
		t.cover(f.Spill(t.slide("Line")), heights, func(height simd.Mem) {
			t.acrossColumns(height, heights, 1, (*tile).sumSliding, (*tile).finishFloats)
		})
	})
}

func (t *tile) slide(name string) simd.Mem { return t.field("Slide+Slide_" + name) }

func (t *tile) sumSliding(b simd.Reg) {
	base, pitch, first := t.floatInputs(), t.Copy(t.slide("Pitch")), t.pointer("Rows", t.row)
	t.LoadInt(first, first.At(0), simd.I32)
	t.Inc(base, first)
	ofWidth := func(width int) func() {
		return func() {
			if len(t.sums) == 1 { // which has no neighbour to stride to
				t.slideTaps(base, pitch, b, width, 1)
				return
			}
			t.IfElse(t.slide("Stride"), simd.EQ, 1,
				func() { t.slideTaps(base, pitch, b, width, 1) },
				func() { t.slideTaps(base, pitch, b, width, 2) })
		}
	}
	t.IfElse(t.slide("Width"), simd.EQ, 3, ofWidth(3), ofWidth(5))
}

// slideTaps loads each input of each row of the window once, for every output that it meets.
func (t *tile) slideTaps(base, pitch, b simd.Reg, width, stride int) {
	t.eachTap(width, func(tap simd.Reg) {
		a, weights, input := t.Reg(), t.weights(b, width), t.Vec()
		t.LoadInt(a, tap.At(0), simd.I32)
		t.Inc(a, base)
		twice := t.Copy(pitch)
		t.Shift(twice, 1)
		for x := range (len(t.sums)-1)*stride + width {
			if x%2 == 0 {
				t.Load(input, a.At(0), simd.F32, nil)
			} else {
				t.Load(input, a.Plus(pitch), simd.F32, nil)
				t.Inc(a, twice)
			}
			addToNeighbours(t.Func, slices.Concat(t.sums...), weights, input, x, stride)
		}
	})
}

// addToNeighbours adds input x of a line, times its weight, to the sum of each output whose window holds it.
func addToNeighbours(f *simd.Func, sums, weights []simd.Vec, input simd.Vec, x, stride int) {
	for k := min(x, len(weights)-1); k >= 0; k-- {
		if out := (x - k) / stride; (x-k)%stride == 0 && out < len(sums) {
			f.FMA(sums[out], input, weights[k], sums[out])
		}
	}
}

// depthwiseBytes takes a whole vector of bytes at a time, so four vectors of sums, and interleaves
// as many taps as one multiplication adds up.
func depthwiseBytes(f *simd.Func) {
	heights, together, step := []int{4, 3, 2, 1}, 4, (*tile).dotTaps
	switch f.Target {
	case simd.AVX512:
		together, step = 2, (*tile).pairTaps
	case simd.AVXVNNI:
		heights = []int{2, 1}
	case simd.AVX2:
		heights, together, step = []int{3, 2, 1}, 2, (*tile).pairTaps
	case simd.NEON:
		together, step = 1, (*tile).singleTap
	}
	sum := func(t *tile, b simd.Reg) {
		rows, base := t.inputOffsets(), t.pointer("A", t.column)
		t.eachTap(together, func(tap simd.Reg) {
			taps := make([]simd.Reg, together)
			for k := range taps {
				taps[k] = t.Reg()
				t.LoadInt(taps[k], tap.At(4*k), simd.I32)
				t.Inc(taps[k], base)
			}
			step(t, rows, taps, b)
		})
	}
	t := newTile(f)
	t.roundDownForBytes()
	t.cover(f.Spill(t.rowCount()), heights, func(height simd.Mem) {
		t.acrossColumns(height, heights, 4, sum, func(t *tile) { t.finishBytes(false) })
	})
}

// weights loads the next vectors of weights.
func (t *tile) weights(b simd.Reg, vectors int) []simd.Vec {
	weights := t.Vecs(vectors)
	for j, w := range weights {
		t.Load(w, b.At(j*t.Bytes), simd.Byte, nil)
	}
	t.Inc(b, vectors*t.Bytes)
	return weights
}

// The instructions that interleave the low and the high halves of two vectors.
var (
	zipBytes = [2]simd.Op{{X86: "VPUNPCKLBW", NEON: "zip1.16b"}, {X86: "VPUNPCKHBW", NEON: "zip2.16b"}}
	zipWords = [2]simd.Op{{X86: "VPUNPCKLWD", NEON: "zip1.8h"}, {X86: "VPUNPCKHWD", NEON: "zip2.8h"}}
)

func (t *tile) dotTaps(rows, taps []simd.Reg, b simd.Reg) {
	var weights []simd.Vec
	if t.IsAVX2() { // whose registers hold only one vector of them at a time
		weights = slices.Repeat(t.Vecs(1), 4)
		defer t.Inc(b, 4*t.Bytes)
	} else {
		weights = t.weights(b, 4)
	}
	loaded, pairs, quad := t.Vecs(4), t.Vecs(2), t.Vec()
	for i, sums := range t.sums {
		for k, v := range loaded {
			t.Load(v, taps[k].Plus(rows[i]), simd.Byte, nil)
		}
		for j, sum := range sums {
			if j%2 == 0 {
				t.Do(zipBytes[j/2], pairs[0], loaded[0], loaded[1])
				t.Do(zipBytes[j/2], pairs[1], loaded[2], loaded[3])
			}
			t.Do(zipWords[j%2], quad, pairs[0], pairs[1])
			if t.IsAVX2() {
				t.Load(weights[j], b.At(j*t.Bytes), simd.Byte, nil)
			}
			if t.IsNEON() {
				t.Neon("sdot %v.4s, %v.16b, %v.16b", sum, quad, weights[j])
			} else {
				t.DotBytes(sum, quad, weights[j])
			}
		}
	}
}

func (t *tile) pairTaps(rows, taps []simd.Reg, b simd.Reg) {
	loaded, pair, wide, zero := t.Vecs(2), t.Vec(), t.Vec(), t.Int(0)
	if t.FreeVecs() > 0 {
		zero = t.Vec()
		t.Zero(zero)
	}
	for i, sums := range t.sums {
		for k, v := range loaded {
			t.Load(v, taps[k].Plus(rows[i]), simd.Byte, nil)
		}
		for j, sum := range sums {
			if j%2 == 0 {
				t.Do(zipBytes[j/2], pair, loaded[0], loaded[1])
			}
			t.Do(zipBytes[j%2], wide, pair, zero)
			t.Emit("VPMADDWD", b.At(j*t.Bytes), wide, wide)
			t.AddI(sum, sum, wide)
		}
	}
	t.Inc(b, 4*t.Bytes)
}

func (t *tile) singleTap(rows, taps []simd.Reg, b simd.Reg) {
	weights, halves := t.weights(b, 2), t.Vecs(2)
	for i, sums := range t.sums {
		t.Load(halves[1], taps[0].Plus(rows[i]), simd.Byte, nil)
		t.Neon("uxtl %v.8h, %v.8b", halves[0], halves[1])
		t.Neon("uxtl2 %v.8h, %v.16b", halves[1], halves[1])
		for h, half := range halves {
			t.Neon("smlal %v.4s, %v.4h, %v.4h", sums[2*h], half, weights[h])
			t.Neon("smlal2 %v.4s, %v.8h, %v.8h", sums[2*h+1], half, weights[h])
		}
	}
}
