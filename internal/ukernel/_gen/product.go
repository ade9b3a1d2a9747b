package main

import (
	"fmt"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("product",
		simd.Kernel{Name: "multiply", Params: "p *Product", Body: multiply},
		simd.Kernel{Name: "widenWeights", Params: "p *Product, vectors int", Body: widenWeights},
		simd.Kernel{Name: "sumRows", Params: "p *Product, run int", Body: sumRows,
			Targets: []*simd.Target{simd.AVX512VNNI, simd.AVXVNNI, simd.NEONDot}},
	)
}

// mostVectors is the width of the widest tile.
const mostVectors = 4

// panelVectors returns the widest tile that has the registers to be tall.
func panelVectors(t *simd.Target) int {
	if t.Vectors == 16 {
		return 2
	}
	return mostVectors
}

// tileHeights lists the heights of tiles that are so many vectors wide.
func tileHeights(f *simd.Func, vectors int) []int {
	switch {
	case f.IsNEON():
		return []int{5, 4, 2, 1}
	case vectors > panelVectors(f.Target):
		return []int{2, 1}
	case vectors*8 > f.Vectors-4:
		return []int{6, 5, 4, 2, 1}
	}
	return []int{8, 7, 4, 2, 1}
}

// prefetches reports whether a tile has the time and a register to fetch the next panel's weights.
func prefetches(f *simd.Func, height, vectors int) bool {
	return !f.IsNEON() && height < 8 && height*vectors >= 10
}

// multiply covers one panel with the narrowest tiles that hold its columns.
func multiply(f *simd.Func) {
	t, done := newTile(f), f.NewLabel("done")
	t.flushIfAsked()
	left := f.Spill(t.rowCount())
	t.totals = f.Local((f.Vectors + 1) * f.Bytes)
	for vectors := 1; vectors <= mostVectors; vectors++ {
		f.If(t.field("Cols"), simd.LE, vectors*f.Lanes(), func() {
			heights := tileHeights(f, vectors)
			var inputs []simd.Vec
			if f.IsNEON() { // taken first, since only low registers can supply 16-bit elements
				inputs = f.Vecs(heights[0])
			}
			t.cover(left, heights, func(height simd.Mem) {
				t.compute(height, heights, vectors, func(t *tile) { t.sum(inputs) }, (*tile).finish)
			})
			f.Jump(done)
		})
	}
	f.Place(done)
}

// sum runs the inner loop that the Product names.
func (t *tile) sum(inputs []simd.Vec) {
	t.start()
	rows, summed := t.inputOffsets(), t.NewLabel("summed")
	when := func(loop string, body func()) {
		t.If(t.field("loop"), simd.EQ, "$const_loop"+loop, func() {
			body()
			t.Jump(summed)
		})
	}
	for _, l := range loops {
		switch {
		case l.targetIn(t.Target) == nil || l.isNarrow && len(rows) > fewRows:
		case l.takesWords():
			when(l.name, func() { t.sumNibbles(l, rows, inputs) })
		default:
			when(l.name, func() { t.sumWords(l, rows, inputs) })
		}
	}
	if len(t.sums[0]) <= panelVectors(t.Target) {
		when("GivenSums", func() { t.addGivenSums(rows) })
	}
	t.Place(summed)
}

func (t *tile) addGivenSums(rows []simd.Reg) {
	a := t.Copy(t.field("A"))
	for i, sums := range t.sums {
		t.Inc(rows[i], a)
		for j, sum := range sums {
			t.Scope(func() { t.AddI(sum, sum, t.Operand(rows[i].At(j*t.Bytes))) })
		}
	}
}

// A walk is the state of an inner loop.
type walk struct {
	*tile
	*weightReader
	loop   loop
	rows   []simd.Reg // where each starts in A
	a, end simd.Reg
	inputs []simd.Vec // on NEON, the words of each row
	flip   *simd.Vec  // for a loop that flipsInput
}

// sumWords goes through every word of every tap.
func (t *tile) sumWords(l loop, rows []simd.Reg, inputs []simd.Vec) {
	w := &walk{tile: t, loop: l, rows: rows, a: t.Reg(), end: t.Reg()}
	w.weightReader = newWeightReader(t, l, len(t.sums[0]))
	if l.flipsInput(t.Target) {
		w.flip = new(t.setting("inputFlip"))
	}
	switch {
	case t.IsNEON():
		w.inputs = inputs[:len(rows)]
		w.sumNEON()
	case l.isDot() && len(rows) == 1:
		w.sumRowInHalves()
	default:
		w.sumX86()
	}
}

func (w *walk) sumX86() {
	var ahead simd.Reg
	if prefetches(w.Func, len(w.sums), len(w.sums[0])) {
		ahead = w.Copy(w.field("ahead"))
		defer w.Put(w.field("ahead"), ahead)
	}
	w.eachRun(func() {
		w.DoWhile(w.a, simd.LT, w.end, func() {
			if ahead != (simd.Reg{}) {
				w.Prefetch(ahead.At(0))
				w.Inc(ahead, w.field("aheadStep"))
			}
			w.stepX86(w.sums)
		})
	})
}

// sumRowInHalves is for one row of bytes. Its few sums would wait on each other, so the odd
// words have sums of their own. Floats cannot: their result would depend on the height of the tile.
func (w *walk) sumRowInHalves() {
	odd := w.Grid(1, len(w.sums[0]))
	for _, sum := range odd[0] {
		w.Zero(sum)
	}
	w.eachRun(func() {
		w.Dec(w.end, 4)
		w.While(w.a, simd.LT, w.end, func() {
			w.stepX86(w.sums)
			w.stepX86(odd)
		})
		w.If(w.a, simd.EQ, w.end, func() { w.stepX86(w.sums) })
	})
	for j, sum := range w.sums[0] {
		w.AddI(sum, sum, odd[0][j])
	}
}

// eachRun calls body with a and end around the words of each tap, before a row's offset is added.
func (w *walk) eachRun(body func()) {
	w.eachTap(1, func(tap simd.Reg) {
		w.LoadInt(w.a, tap.At(0), simd.I32)
		w.Inc(w.a, w.field("A"))
		w.Set(w.end, w.field("Run"))
		w.Inc(w.end, w.a)
		w.startTap()
		body()
	})
}

// eachTap calls body with a pointer into Taps, which moves on by so many at a time.
func (t *tile) eachTap(together int, body func(tap simd.Reg)) {
	tap := t.Copy(t.field("Taps"))
	t.DoWhile(tap, simd.LT, t.field("tapsEnd"), func() {
		body(tap)
		t.Inc(tap, 4*together)
	})
}

// stepX86 takes the next row of weights, and the 32-bit words of each row of inputs that meet it.
func (w *walk) stepX86(rows [][]simd.Vec) {
	if len(rows) <= fewRows { // which wait on the weights
		w.prefetchWeights()
	}
	for word := range w.loop.words {
		w.Scope(func() {
			weights, input, product := w.read(word), w.Vec(), w.Vec()
			for i, sums := range rows {
				if at := w.a.Plus(w.rows[i]).At(4 * word); w.flip != nil {
					w.Emit("VPXORD.BCST", at, *w.flip, input)
				} else {
					w.Broadcast(input, at)
				}
				w.multiplyX86(sums, weights, input, product)
			}
		})
	}
	w.nextWeights()
	w.Inc(w.a, 4*w.loop.words)
}

// multiplyX86 may spoil input.
func (w *walk) multiplyX86(sums, weights []simd.Vec, input, product simd.Vec) {
	for j := 0; j < len(sums); j++ {
		switch {
		case w.loop.isFloat():
			w.FMA(sums[j], input, weights[j], sums[j])
		case w.loop.isDot():
			w.DotBytes(sums[j], input, weights[j])
		case j == len(sums)-2: // two products, then two sums: in turns, AMD's cores give one scheduler all the products
			w.Emit("VPMADDWD", weights[j], input, product)
			w.Emit("VPMADDWD", weights[j+1], input, input)
			w.AddI(sums[j], sums[j], product)
			w.AddI(sums[j+1], sums[j+1], input)
			return
		default:
			w.Emit("VPMADDWD", weights[j], input, product)
			w.AddI(sums[j], sums[j], product)
		}
	}
}

// sumNEON takes four words of each row at a time, as the elements of one vector, then what is left.
// Narrow weights take longer to read than the inputs, and go without that.
func (w *walk) sumNEON() {
	w.eachRun(func() {
		if !w.loop.isNarrow {
			w.Dec(w.end, 16)
			w.While(w.a, simd.LE, w.end, func() {
				w.Comment("inner loop %s of %d rows by %d vectors", w.loop.name, len(w.rows), len(w.sums[0]))
				w.stepsNEON(4)
			})
			w.Inc(w.end, 16)
		}
		w.While(w.a, simd.LT, w.end, func() { w.stepsNEON(w.loop.words) })
	})
}

func (w *walk) stepsNEON(words int) {
	register := map[int]string{1: "s", 2: "d", 4: "q"}[words]
	for i, v := range w.inputs {
		w.Neon("ldr "+register+"%d, [x%d, x%d]", v.N, w.a.N, w.rows[i].N)
	}
	for word := range words {
		w.Scope(func() { w.multiplyNEON(w.read(word%w.loop.words), word) })
		if (word+1)%w.loop.words == 0 {
			w.nextWeights()
		}
	}
	w.Inc(w.a, 4*words)
}

func (w *walk) multiplyNEON(weights []simd.Vec, word int) {
	var forms []string
	switch {
	case w.loop.isFloat():
		forms = []string{fmt.Sprintf("fmla %%v.4s, %%v.4s, %%v.s[%d]", word)}
	case w.loop.isDot():
		forms = []string{fmt.Sprintf("sdot %%v.4s, %%v.16b, %%v.4b[%d]", word)}
	default:
		forms = []string{
			fmt.Sprintf("smlal %%v.4s, %%v.4h, %%v.h[%d]", 2*word),
			fmt.Sprintf("smlal2 %%v.4s, %%v.8h, %%v.h[%d]", 2*word+1),
		}
	}
	for _, form := range forms {
		for j, weight := range weights {
			for i, sums := range w.sums {
				w.Neon(form, sums[j], weight, w.inputs[i])
			}
		}
	}
}

// sumRows adds up run bytes at each tap of each row, as the matrix product would read them.
func sumRows(f *simd.Func) {
	run := f.Arg("run")
	sum := func(t *tile) {
		t.eachSum(t.Zero)
		rows, flip, ones, v := t.inputOffsets(), t.setting("inputFlip"), t.InRegister(t.Int(0x01010101)), t.Vec()
		t.eachTap(1, func(tap simd.Reg) {
			a := t.Reg()
			t.LoadInt(a, tap.At(0), simd.I32)
			t.Inc(a, t.field("A"))
			t.Each(t.Copy(run), t.Bytes, 1, func(_ int, part *simd.Part) {
				for i, sums := range t.sums {
					t.Load(v, a.Plus(rows[i]), simd.Byte, part)
					if t.IsNEON() {
						t.Neon("sdot %v.4s, %v.16b, %v.16b", sums[0], v, ones)
						continue
					}
					if t.IsAVX512() {
						t.Xor(v, v, flip)
						if part != nil {
							t.Emit("VMOVDQU8.Z", v, part.Mask(), v)
						}
					}
					t.DotBytes(sums[0], v, ones)
				}
				t.Inc(a, t.Bytes)
			})
		})
	}
	store := func(t *tile) {
		terms := t.pointer("RowTerms", t.row)
		t.eachRow(func(i int, sums []simd.Vec) {
			t.Reduce(sums[0], t.AddI)
			t.StoreLane(terms.At(i*rowBytes), sums[0])
		})
	}
	t, heights := newTile(f), []int{4, 1}
	t.cover(f.Spill(t.rowCount()), heights, func(height simd.Mem) { t.compute(height, heights, 1, sum, store) })
}
