package main

import (
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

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
	inOneChain, inChains := w.sumX86, w.sumRowInHalves
	if t.IsNEON() {
		w.inputs = inputs[:len(rows)]
		inOneChain = func() { w.sumNEON([][][]simd.Vec{w.sums}) }
		inChains = func() { w.inChains(min(4, busySums/w.sumCount()), w.sumNEON) }
	}
	switch {
	case !w.waitsOnSums():
		inOneChain()
	case l.isFloat():
		t.IfElse(t.field("flags"), simd.AnyBit, "$const_AnyOrder", inChains, inOneChain)
	default:
		inChains()
	}
}

// busySums is how many independent sums keep two multipliers busy, each of which takes four cycles.
const busySums = 8

func (t *tile) sumCount() int { return len(t.sums) * len(t.sums[0]) }

// waitsOnSums reports whether the tile would gain from several chains of sums. Floats may have them only
// where no taller tile could take the row instead, since that would round in another way.
func (w *walk) waitsOnSums() bool {
	switch {
	case w.loop.isNarrow && w.IsNEON(), w.loop.isNarrow && w.loop.isFloat(): // reading the weights takes longer
		return false
	case w.loop.isFloat():
		return len(w.sums) == 1
	case w.IsNEON():
		return 2*w.sumCount() <= busySums
	}
	return w.loop.isDot() && len(w.sums) == 1
}

// inChains has sum deal the words out to that many sets of sums, and then adds those up.
func (w *walk) inChains(count int, sum func(chains [][][]simd.Vec)) {
	add := w.AddI
	if w.loop.isFloat() {
		add = w.AddF
	}
	chains := [][][]simd.Vec{w.sums}
	for range count - 1 {
		chain := w.Grid(len(w.sums), len(w.sums[0]))
		for _, v := range slices.Concat(chain...) {
			w.Zero(v)
		}
		chains = append(chains, chain)
	}
	sum(chains)
	totals := slices.Concat(w.sums...)
	for _, chain := range chains[1:] {
		for i, v := range slices.Concat(chain...) {
			add(totals[i], totals[i], v)
		}
	}
}

func (w *walk) sumX86() {
	w.fetchingAhead(func(fetch func()) {
		w.eachRun(func() {
			w.DoWhile(w.a, simd.LT, w.end, func() {
				fetch()
				w.stepX86(w.sums)
			})
		})
	})
}

// fetchingAhead gives sum what each of its steps does to fetch the next panel's weights.
func (w *walk) fetchingAhead(sum func(fetch func())) {
	if !prefetches(w.Func, len(w.sums), len(w.sums[0])) {
		sum(func() {})
		return
	}
	ahead := w.Copy(w.field("ahead"))
	sum(func() {
		w.Prefetch(ahead.At(0))
		w.Inc(ahead, w.field("aheadStep"))
	})
	w.Put(w.field("ahead"), ahead)
}

// sumRowInHalves gives the odd words of one row sums of their own.
func (w *walk) sumRowInHalves() {
	w.inChains(2, func(chains [][][]simd.Vec) {
		w.eachRun(func() {
			w.Dec(w.end, 4)
			w.While(w.a, simd.LT, w.end, func() {
				w.stepX86(chains[0])
				w.stepX86(chains[1])
			})
			w.If(w.a, simd.EQ, w.end, func() { w.stepX86(chains[0]) })
		})
	})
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
func (w *walk) sumNEON(chains [][][]simd.Vec) {
	w.eachRun(func() {
		if !w.loop.isNarrow {
			w.eachWholeVector(func() {
				w.markInnerLoop(w.loop, len(chains))
				w.stepsNEON(chains, 4)
			})
		}
		w.While(w.a, simd.LT, w.end, func() { w.stepsNEON(chains, w.loop.words) })
	})
}

// eachWholeVector repeats step, which moves a on, while a vector of the run is left.
func (w *walk) eachWholeVector(step func()) {
	w.Dec(w.end, w.Bytes)
	w.While(w.a, simd.LE, w.end, step)
	w.Inc(w.end, w.Bytes)
}

// loadWordsNEON loads the next 1, 2 or 4 words of a row.
func (w *walk) loadWordsNEON(v simd.Vec, row, words int) {
	register := map[int]string{1: "s", 2: "d", 4: "q"}[words]
	w.Neon("ldr "+register+"%d, [x%d, x%d]", v.N, w.a.N, w.rows[row].N)
}

// markInnerLoop is for tools/neon_estimate.py.
func (t *tile) markInnerLoop(l loop, chains int) {
	t.Comment("inner loop %s of %d rows by %d vectors in %d chains", l.name, len(t.sums), len(t.sums[0]), chains)
}

func (w *walk) stepsNEON(chains [][][]simd.Vec, words int) {
	for i, v := range w.inputs {
		w.loadWordsNEON(v, i, words)
	}
	for word := range words {
		w.Scope(func() { w.multiplyNEON(chains[word%len(chains)], w.read(word%w.loop.words), word) })
		if (word+1)%w.loop.words == 0 {
			w.nextWeights()
		}
	}
	w.Inc(w.a, 4*words)
}

func (w *walk) multiplyNEON(rows [][]simd.Vec, weights []simd.Vec, word int) {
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
			for i, sums := range rows {
				w.Neon(form, sums[j], weight, w.inputs[i])
			}
		}
	}
}
