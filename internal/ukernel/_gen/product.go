package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("product",
		simd.Kernel{Name: "multiply", Params: "p *Product", Body: multiply},
		simd.Kernel{Name: "multiplyRow", Params: "p *Product", Body: multiplyRow},
		simd.Kernel{Name: "widenWeights", Params: "p *Product, vectors int", Body: widenWeights},
		simd.Kernel{Name: "sumRows", Params: "p *Product, run int", Body: sumRows,
			Targets: []*simd.Target{simd.AVX512VNNI, simd.AVXVNNI, simd.NEONDot}},
		simd.Kernel{Name: "crossRows", Params: "p *Product", Body: crossRows, Targets: []*simd.Target{simd.AVX2}},
		simd.Kernel{Name: "crossColumns", Params: "p *Product, vectors int", Body: crossColumns,
			Targets: []*simd.Target{simd.AVX2}},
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
	case f.IsNEON() && vectors == 1: // fewer than eight sums would wait on each other
		return []int{8, 4, 2, 1}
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
	t.roundDownForBytes()
	left := f.Spill(t.rowCount())
	t.totals = f.Local((f.Vectors + 1) * f.Bytes)
	t.avoidHeight = t.avoidOddRows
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

// multiplyRow is multiply for one row. Its product is so short that choosing a height, and leaving each step of the
// epilogue after the first row, would take a tenth of the time.
func multiplyRow(f *simd.Func) {
	t, done := newTile(f), f.NewLabel("done")
	t.flushIfAsked()
	t.totals = f.Local((f.Vectors + 1) * f.Bytes)
	for vectors := mostVectors; vectors >= 1; vectors-- {
		f.If(t.field("Cols"), simd.GT, (vectors-1)*f.Lanes(), func() {
			var inputs []simd.Vec
			if f.IsNEON() { // a lone row may be paired with itself
				inputs = f.Vecs(2)
			}
			row := *t
			row.sums = f.Grid(1, vectors)
			f.Scope(func() { row.sum(inputs) })
			row.height = 1
			if f.IsNEON() {
				row.edge = f.Local(f.Bytes)
			}
			row.finish()
			f.Jump(done)
		})
	}
	f.Place(done)
}

// sum runs the inner loop that the Product names.
func (t *tile) sum(inputs []simd.Vec) {
	if !t.IsNEON() && len(t.sums) > fewRows {
		t.ifFlag("FetchResults", t.fetchResults)
	}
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
		case l.targetIn(t.Target) == nil || !l.suits(len(rows)):
		case l.takesRowPairs():
			when(l.name, func() { t.sumRowPairs(l, rows, inputs) })
		case l.takesWords():
			when(l.name, func() { t.sumNibbles(l, rows, inputs) })
		default:
			when(l.name, func() { t.sumWords(l, rows, inputs) })
		}
	}
	if len(t.sums[0]) <= panelVectors(t.Target) {
		if t.IsAVX2() {
			when("Halved", func() { t.sumHalved(rows) })
		}
		when("GivenSums", func() { t.addGivenSums(rows) })
	}
	t.Place(summed)
}

// fetchResults asks for the lines that the epilogue will touch, so that they arrive while the tile is summed.
// Where results are bytes, the further lines serve the next panels.
func (t *tile) fetchResults() {
	lines := func(body func(at simd.Mem)) func(int, []simd.Vec, simd.Mem) {
		return func(_ int, sums []simd.Vec, at simd.Mem) {
			for line := 0; line < len(sums)*t.Bytes; line += cacheLine {
				body(at.At(line))
			}
		}
	}
	t.eachOutput("C", 1, lines(t.PrefetchToWrite))
	t.ifFlag("AddResidual", func() { t.eachOutput("Residual", 1, lines(func(at simd.Mem) { t.Emit("PREFETCHT0", at) })) })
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
