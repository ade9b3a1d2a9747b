package main

import (
	"fmt"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

var integerTargets = []*simd.Target{simd.AVX512VNNI, simd.AVX512, simd.AVX2, simd.NEONDot, simd.NEON}

func init() {
	const params = "p *Product"
	family("product",
		simd.Kernel{Name: "multiplyF32", Params: params, Body: func(f *simd.Func) { multiply(f, false) }},
		simd.Kernel{Name: "multiplyI8", Params: params, Targets: integerTargets, Body: func(f *simd.Func) { multiply(f, true) }},
		simd.Kernel{Name: "finishSums", Params: params, Body: finishSums},
		simd.Kernel{Name: "sumRows", Params: "p *Product, run int", Targets: []*simd.Target{simd.AVX512VNNI, simd.NEONDot}, Body: sumRows},
	)
}

// tileHeights lists the heights of tiles that are so many vectors wide.
func tileHeights(f *simd.Func, vectors int) []int {
	switch {
	case f.IsNEON():
		return []int{5, 4, 2, 1}
	case vectors > 2 && !f.IsAVX512():
		return []int{2, 1}
	case vectors*8 > f.Vectors-4:
		return []int{6, 5, 4, 2, 1}
	}
	return []int{8, 7, 4, 2, 1}
}

// prefetches reports whether a tile has the time and a register to fetch the next panel's weights.
func prefetches(f *simd.Func, height, vectors int) bool {
	return f.IsAVX512() && height < 8 && height*vectors >= 12
}

// eachTile covers one panel with the narrowest tiles that hold its columns, up to widest vectors.
func eachTile(f *simd.Func, widest int, heights func(vectors int) []int, body func(t *tile, height, vectors int)) {
	done := f.NewLabel("done")
	for vectors := 1; vectors <= widest; vectors++ {
		wider := f.NewLabel("wider")
		f.Scope(func() { f.JumpIf(f.Arg("p").Field("Product_Cols"), simd.GT, vectors*f.Lanes(), wider) })
		f.Scope(func() {
			eachHeight(f, heights(vectors), func(t *tile, height int) {
				t.column, t.columns, t.params = 0, t.field("Cols"), t.field("Params")
				body(t, height, vectors)
			})
		})
		f.Jump(done)
		f.Place(wider)
	}
	f.Place(done)
}

func multiply(f *simd.Func, integer bool) {
	heights := func(vectors int) []int { return tileHeights(f, vectors) }
	eachTile(f, 4, heights, func(t *tile, height, vectors int) { t.multiplyTile(height, vectors, integer) })
}

func finishSums(f *simd.Func) {
	widest := 4
	if f.Target == simd.AVX2 {
		widest = 2
	}
	eachTile(f, widest, func(int) []int { return []int{4, 1} }, func(t *tile, height, vectors int) {
		t.start(height, vectors, integerParams)
		t.Scope(func() {
			rows, a := t.inputOffsets(), t.Copy(t.field("A"))
			for i, sums := range t.sums {
				for j, sum := range sums {
					t.Scope(func() { t.AddI(sum, sum, t.Operand(a.Plus(rows[i]).At(j*t.Bytes))) })
				}
			}
		})
		t.finishIntegers()
	})
}

func (t *tile) multiplyTile(height, vectors int, integer bool) {
	var inputs []simd.Vec
	if t.IsNEON() { // taken first, since only low registers can supply 16-bit elements
		inputs = t.Vecs(height)
	}
	t.start(height, vectors, map[bool]int{false: 1, true: integerParams}[integer])
	switch {
	case integer && !t.IsNEON() && t.Target != simd.AVX512VNNI:
		t.IfElse(t.field("weightBytes"), simd.EQ, 2, func() { t.sumTile(inputs, true, true) }, func() { t.sumTile(inputs, true, false) })
	case integer && t.Target == simd.AVX512VNNI && height == 1:
		t.Scope(t.sumRowInHalves)
	default:
		t.Scope(func() { t.sumTile(inputs, integer, false) })
	}
	if integer {
		t.finishIntegers()
	} else {
		t.finishFloats()
	}
}

// sumTile goes through every word of every tap. Only NEON has inputs.
func (t *tile) sumTile(inputs []simd.Vec, integer, byteWeights bool) {
	rows, a, end, b := t.inputOffsets(), t.Reg(), t.Reg(), t.Copy(t.field("B"))
	var flip *simd.Vec
	if integer && t.Target == simd.AVX512VNNI {
		flip = new(t.setting("inputFlip"))
	}
	var ahead simd.Reg
	if prefetches(t.Func, len(t.sums), len(t.sums[0])) {
		ahead = t.Copy(t.field("ahead"))
		defer t.Put(t.field("ahead"), ahead)
	}
	t.eachRun(a, end, func() {
		if t.IsNEON() {
			t.runNEON(inputs, rows, a, end, b, integer)
			return
		}
		t.DoWhile(a, simd.LT, end, func() {
			if ahead != (simd.Reg{}) {
				t.Prefetch(ahead.At(0))
				t.Inc(ahead, t.field("aheadStep"))
			}
			t.stepX86(rows, a, t.weightsX86(b, byteWeights), flip, integer)
			t.Inc(b, t.field("BStride"))
			t.Inc(a, 4)
		})
	})
}

// sumRowInHalves is sumTile for one row of bytes. Its few sums would wait on each other, so the odd
// words have sums of their own. Floats cannot: their result would depend on the height of the tile.
func (t *tile) sumRowInHalves() {
	rows, a, end, b := t.inputOffsets(), t.Reg(), t.Reg(), t.Copy(t.field("B"))
	stride, flip, odd := t.Copy(t.field("BStride")), t.setting("inputFlip"), *t
	odd.sums = t.Grid(1, len(t.sums[0]))
	odd.eachSum(t.Zero)
	step := func(half *tile) {
		t.Scope(func() { half.stepX86(rows, a, t.weightsX86(b, false), &flip, true) })
		t.Inc(b, stride)
		t.Inc(a, 4)
	}
	t.eachRun(a, end, func() {
		t.Dec(end, 4)
		t.While(a, simd.LT, end, func() {
			step(t)
			step(&odd)
		})
		t.If(a, simd.EQ, end, func() { step(t) })
	})
	for j, sum := range t.sums[0] {
		t.AddI(sum, sum, odd.sums[0][j])
	}
}

// eachRun calls body with a and end around the words of each tap, before a row's offset is added.
func (t *tile) eachRun(a, end simd.Reg, body func()) {
	t.eachTap(1, func(tap simd.Reg) {
		t.LoadInt(a, tap.At(0), simd.I32)
		t.Inc(a, t.field("A"))
		t.Set(end, t.field("Run"))
		t.Inc(end, a)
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

// weightsX86 loads the weights that one word of each row meets.
func (t *tile) weightsX86(b simd.Reg, byteWeights bool) []simd.Vec {
	weights := t.Vecs(len(t.sums[0]))
	for j, w := range weights {
		at := j * t.Bytes
		if byteWeights {
			at /= 2
			t.Emit("VPMOVSXBW", b.At(at), w)
		} else {
			t.Load(w, b.At(at), simd.Byte, nil)
		}
		if len(t.sums) <= 2 && at%64 == 0 { // so few rows wait on the weights
			t.Emit("PREFETCHT0", b.At(1024+at))
		}
	}
	return weights
}

// stepX86 takes one 32-bit word of each row: a float, four bytes, or two 16-bit numbers.
func (t *tile) stepX86(rows []simd.Reg, a simd.Reg, weights []simd.Vec, flip *simd.Vec, integer bool) {
	word, product := t.Vec(), t.Vec()
	for i, sums := range t.sums {
		if flip != nil {
			t.Emit("VPXORD.BCST", a.Plus(rows[i]), *flip, word)
		} else {
			t.Broadcast(word, a.Plus(rows[i]))
		}
		for j, sum := range sums {
			switch {
			case !integer:
				t.FMA(sum, word, weights[j], sum)
			case t.Target == simd.AVX512VNNI:
				t.Emit("VPDPBUSD", weights[j], word, sum)
			default:
				t.Emit("VPMADDWD", weights[j], word, product)
				t.AddI(sum, sum, product)
			}
		}
	}
}

// runNEON takes four words of each row at a time, as the elements of one vector, then single words.
func (t *tile) runNEON(inputs []simd.Vec, rows []simd.Reg, a, end, b simd.Reg, integer bool) {
	stride := t.Copy(t.field("BStride"))
	steps := func(words int, register string) {
		if words > 1 {
			t.Comment("inner loop of %d rows by %d vectors", len(rows), len(t.sums[0]))
		}
		for i, v := range inputs {
			t.Neon("ldr "+register+"%d, [x%d, x%d]", v.N, a.N, rows[i].N)
		}
		for word := range words {
			t.Scope(func() { t.stepNEON(inputs, word, b, integer) })
			t.Inc(b, stride)
		}
		t.Inc(a, 4*words)
	}
	t.Dec(end, 16)
	t.While(a, simd.LE, end, func() { steps(4, "q") })
	t.Inc(end, 16)
	t.While(a, simd.LT, end, func() { steps(1, "s") })
}

func (t *tile) stepNEON(inputs []simd.Vec, word int, b simd.Reg, integer bool) {
	weights := t.Vecs(len(t.sums[0]))
	for j, w := range weights {
		t.Load(w, b.At(j*t.Bytes), simd.Byte, nil)
	}
	var forms []string
	switch {
	case !integer:
		forms = []string{fmt.Sprintf("fmla %%v.4s, %%v.4s, %%v.s[%d]", word)}
	case t.Target == simd.NEONDot:
		forms = []string{fmt.Sprintf("sdot %%v.4s, %%v.16b, %%v.4b[%d]", word)}
	default:
		forms = []string{
			fmt.Sprintf("smlal %%v.4s, %%v.4h, %%v.h[%d]", 2*word),
			fmt.Sprintf("smlal2 %%v.4s, %%v.8h, %%v.h[%d]", 2*word+1),
		}
	}
	for _, form := range forms {
		for j, w := range weights {
			for i, sums := range t.sums {
				t.Neon(form, sums[j], w, inputs[i])
			}
		}
	}
}

// sumRows adds up run bytes at each tap of each row, as the matrix product would read them.
func sumRows(f *simd.Func) {
	run := f.Arg("run")
	eachHeight(f, []int{4, 1}, func(t *tile, height int) {
		t.sums = t.Grid(height, 1)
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
					t.Xor(v, v, flip)
					if part != nil {
						t.Emit("VMOVDQU8.Z", v, part.Mask(), v)
					}
					t.Emit("VPDPBUSD", ones, v, sums[0])
				}
				t.Inc(a, t.Bytes)
			})
		})
		terms := t.pointer("RowTerms", t.row)
		for i, sums := range t.sums {
			t.Reduce(sums[0], t.AddI)
			t.StoreLane(terms.At(i*rowBytes), sums[0])
		}
	})
}
