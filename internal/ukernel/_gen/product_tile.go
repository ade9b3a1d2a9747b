package main

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// rowBytes is the size of a Row, and of a RowTerm.
const rowBytes = 8

// A tile is the part of a Product that is summed in registers: a few rows, by a few vectors of columns.
//
// Tiles of one width keep their sums in the same registers whatever their height. Each height has its own
// inner loops, and they all go on to one epilogue, which leaves each of its steps after the last row in use.
type tile struct {
	*simd.Func
	p    simd.Reg // the Product
	row  simd.Reg // the first row's byte offset in Rows
	sums [][]simd.Vec

	// In the epilogue, height holds one of heights. Elsewhere those are nil, and sums has just the rows in use.
	height  simd.Scalar
	heights []int
	edge    simd.Mem // room for a vector of each row
	totals  simd.Mem // room for a copy of sums, and for aligning it

	// Where the tile's columns start, how many remain from there, and their part of Params.
	column, columns, params simd.Scalar
	// avoidHeight, unless nil, jumps to shorter where a tile must not have that height.
	avoidHeight func(height int, shorter simd.Label)
}

func (t *tile) field(name string) simd.Mem { return t.p.Field("Product_" + name) }

// pointer loads a slice of the Product and moves it on by some bytes.
func (t *tile) pointer(name string, offset simd.Scalar) simd.Reg {
	r := t.Copy(t.field(name))
	if offset != 0 {
		t.Inc(r, offset)
	}
	return r
}

func newTile(f *simd.Func) *tile {
	t := &tile{Func: f, p: f.Arg("p"), row: f.Copy(0)}
	t.column, t.columns, t.params = 0, t.field("Cols"), t.field("Params")
	return t
}

func (t *tile) rowCount() simd.Mem { return t.field("Rows").At(8) }

// cover runs body for tiles of these heights, which descend to 1, until the count of rows left is used up.
// Body finds the height in memory.
func (t *tile) cover(left simd.Mem, heights []int, body func(height simd.Mem)) {
	height := t.Local(8)
	t.While(left, simd.GT, 0, func() {
		t.chooseHeight(height, left, heights)
		t.Scope(func() { body(height) })
		rows := t.Copy(height)
		t.Dec(left, rows)
		t.Times(rows, rowBytes)
		t.Inc(t.row, rows)
	})
}

// chooseHeight leaves the last rows to the second height where that divides them, since short tiles are slow.
func (t *tile) chooseHeight(height, left simd.Mem, heights []int) {
	t.Scope(func() {
		rows, chosen := t.Copy(left), t.NewLabel("chosen")
		for i, h := range heights {
			shorter := t.NewLabel("shorter")
			t.JumpIf(rows, simd.LT, h, shorter)
			if t.avoidHeight != nil {
				t.avoidHeight(h, shorter)
			}
			if i == 0 && h > 2 && heights[1] == h-1 {
				t.If(rows, simd.LT, h*(h-1), func() {
					for tiles := 2; tiles < h; tiles++ {
						t.JumpIf(rows, simd.EQ, tiles*(h-1), shorter)
					}
				})
			}
			t.Put(height, h)
			t.Jump(chosen)
			t.Place(shorter)
		}
		t.Place(chosen)
	})
}

// compute writes sum for each of heights, and finish once for them all.
func (t *tile) compute(height simd.Mem, heights []int, vectors int, sum, finish func(*tile)) {
	summed := t.NewLabel("summed")
	for _, h := range heights {
		t.If(height, simd.EQ, h, func() {
			t.Comment("%d rows by %d vectors", h, vectors)
			exact := *t
			exact.sums = t.Grid(h, vectors) // registers are taken in order, so these start the grid below
			sum(&exact)
			t.Jump(summed)
		})
	}
	t.Place(summed)
	t.Comment("the epilogue of %d vectors", vectors)
	shared := *t
	shared.sums = t.Grid(heights[0], vectors)
	shared.height, shared.heights = t.Copy(height), heights
	if t.IsNEON() {
		shared.edge = t.Local(heights[0] * t.Bytes)
	}
	finish(&shared)
}

// eachRow calls body for each row in use.
func (t *tile) eachRow(body func(i int, sums []simd.Vec)) {
	done := t.NewLabel("lastRow")
	for i, sums := range t.sums {
		if slices.Contains(t.heights, i) {
			t.JumpIf(t.height, simd.EQ, i, done)
		}
		t.Scope(func() { body(i, sums) })
	}
	if len(t.heights) > 1 {
		t.Place(done)
	}
}

// inputOffsets loads where each of the tile's rows starts in A.
func (t *tile) inputOffsets() []simd.Reg {
	offsets := make([]simd.Reg, len(t.sums))
	for i := range offsets {
		offsets[i] = t.Reg()
	}
	t.Scope(func() {
		rows := t.pointer("Rows", t.row)
		for i, r := range offsets {
			t.LoadInt(r, rows.At(i*rowBytes), simd.I32)
		}
	})
	return offsets
}

// outputs returns the address of the tile's first column in the named slice, whose elements have that size.
func (t *tile) outputs(name string, size int) simd.Reg {
	base := t.pointer(name, 0)
	if t.column != 0 {
		t.Scope(func() {
			offset := t.Copy(t.column)
			t.Times(offset, size)
			t.Inc(base, offset)
		})
	}
	return base
}

// eachOutput calls body with each row's sums and their address in the named slice.
func (t *tile) eachOutput(name string, size int, body func(i int, sums []simd.Vec, at simd.Mem)) {
	t.Scope(func() {
		base, rows, at := t.outputs(name, size), t.pointer("Rows", t.row), t.Reg()
		t.eachRow(func(i int, sums []simd.Vec) {
			t.LoadInt(at, rows.At(i*rowBytes+4), simd.I32)
			if t.IsNEON() && len(sums) > 1 { // where an index costs an instruction at each use
				t.Inc(at, base)
				body(i, sums, at.At(0))
			} else {
				body(i, sums, base.Plus(at))
			}
		})
	})
}

// eachEdge loops over the rows, with each one's address in the named slice and its vector in t.edge.
// Without masks, part of a vector takes many instructions to copy, so those are not repeated for each row.
func (t *tile) eachEdge(name string, size int, body func(at, edge simd.Mem)) {
	t.Scope(func() {
		base, row, edge := t.outputs(name, size), t.pointer("Rows", t.row), t.Reg()
		t.Point(edge, t.edge)
		t.Repeat(t.Copy(t.height), func() {
			at := t.Reg()
			t.LoadInt(at, row.At(4), simd.I32)
			t.Inc(at, base)
			body(at.At(0), edge.At(0))
			t.Inc(row, rowBytes)
			t.Inc(edge, t.Bytes)
		})
	})
}

// eachVector calls body for each vector of columns, with a way to its parameters.
func (t *tile) eachVector(body func(j int, param func(int) simd.Vec)) {
	t.Scope(func() {
		params := t.Copy(t.params)
		for j := range t.sums[0] {
			if j > 0 {
				t.Inc(params, t.field("paramBytes"))
			}
			t.Scope(func() {
				body(j, func(i int) simd.Vec {
					v := t.Operand(params.At(i * t.Bytes))
					if len(t.sums) > 1 && t.FreeVecs() > 2 {
						return t.InRegister(v)
					}
					return v
				})
			})
		}
	})
}

// start gives every row the first parameter, the bias.
func (t *tile) start() {
	t.Scope(func() {
		params := t.Copy(t.params)
		for j, first := range t.sums[0] {
			if j > 0 {
				t.Inc(params, t.field("paramBytes"))
			}
			t.Load(first, params.At(0), simd.Byte, nil)
			for _, row := range t.sums[1:] {
				t.Move(row[j], first)
			}
		}
	})
}

func (t *tile) eachSum(body func(sum simd.Vec)) {
	t.eachRow(func(_ int, sums []simd.Vec) {
		for _, sum := range sums {
			body(sum)
		}
	})
}

// withTail calls body with the columns beyond the first skip, of which it can take whole at most.
// The part is nil where there are that many.
func (t *tile) withTail(skip, whole int, body func(part *simd.Part)) {
	t.Scope(func() {
		count := t.Copy(t.columns)
		t.Dec(count, skip)
		t.IfElse(count, simd.GE, whole, func() { body(nil) }, func() { body(t.Part(count)) })
	})
}

// ifFlag runs then if the Finish has that flag.
func (t *tile) ifFlag(name string, then func()) {
	t.If(t.field("flags"), simd.AnyBit, "$const_"+name, then)
}

func (t *tile) flushIfAsked() {
	t.SetFloatMode(simd.FlushSubnormals, func(then func()) { t.ifFlag("FlushSubnormals", then) })
}

// setting fills a new vector from a 32-bit field of the Finish.
func (t *tile) setting(name string) simd.Vec {
	v := t.Vec()
	t.Scope(func() { t.Broadcast(v, t.Copy(t.field("Finish")).Field("Finish_"+name)) })
	return v
}
