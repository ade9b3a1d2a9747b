package main

import (
	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// rowBytes is the size of a Row, and of a RowTerm.
const rowBytes = 8

// A tile is the part of a Product that is summed in registers: a few rows, by a few vectors of columns.
type tile struct {
	*simd.Func
	p    simd.Reg // the Product
	row  simd.Reg // the first row's byte offset in Rows
	sums [][]simd.Vec

	// Where the tile's columns start, how many remain from there, and their part of Params.
	column, columns, params simd.Scalar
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

// eachHeight covers the Product's rows with tiles of these heights, which descend to 1. It leaves
// the last rows to the second height where that divides them, since short tiles are slow.
func eachHeight(f *simd.Func, heights []int, body func(t *tile, height int)) {
	t := newTile(f)
	t.cover(f.Spill(t.field("Rows").At(8)), heights, body)
}

func newTile(f *simd.Func) *tile { return &tile{Func: f, p: f.Arg("p"), row: f.Copy(0)} }

// cover is eachHeight for the next rows, whose count it uses up.
func (t *tile) cover(left simd.Mem, heights []int, body func(t *tile, height int)) {
	f := t.Func
	for i, height := range heights {
		next := f.NewLabel("shorter")
		f.While(left, simd.GE, height, func() {
			if i == 0 && height > 2 && heights[1] == height-1 {
				f.If(left, simd.LT, height*(height-1), func() {
					for tiles := 2; tiles < height; tiles++ {
						f.JumpIf(left, simd.EQ, tiles*(height-1), next)
					}
				})
			}
			f.Comment("%d rows", height)
			body(t, height)
			f.Inc(t.row, height*rowBytes)
			f.Dec(left, height)
		})
		f.Place(next)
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

// eachOutput calls body with each row's sums and their address in the named slice, whose elements
// have that size.
func (t *tile) eachOutput(name string, size int, body func(sums []simd.Vec, at simd.Mem)) {
	t.Scope(func() {
		base, rows, offset := t.pointer(name, 0), t.pointer("Rows", t.row), t.Reg()
		if t.column != 0 {
			t.Set(offset, t.column)
			t.Times(offset, size)
			t.Inc(base, offset)
		}
		for i, sums := range t.sums {
			t.LoadInt(offset, rows.At(i*rowBytes+4), simd.I32)
			t.Scope(func() { body(sums, base.Plus(offset)) })
		}
	})
}

// eachVector calls body for each vector of columns, with its sums from every row, and a way to its
// parameters. A vector's parameters take stride vectors of Params.
func (t *tile) eachVector(stride int, body func(sums []simd.Vec, param func(int) simd.Vec)) {
	t.Scope(func() {
		params := t.Copy(t.params)
		for j := range t.sums[0] {
			var sums []simd.Vec
			for _, row := range t.sums {
				sums = append(sums, row[j])
			}
			t.Scope(func() {
				body(sums, func(i int) simd.Vec {
					v := t.Operand(params.At((j*stride + i) * t.Bytes))
					if len(sums) > 1 && t.FreeVecs() > 2 {
						return t.InRegister(v)
					}
					return v
				})
			})
		}
	})
}

// start gives every row the first parameter, the bias.
func (t *tile) start(height, vectors, stride int) {
	t.sums = t.Grid(height, vectors)
	t.eachVector(stride, func(sums []simd.Vec, param func(int) simd.Vec) {
		t.Move(sums[0], param(0))
		for _, sum := range sums[1:] {
			t.Move(sum, sums[0])
		}
	})
}

func (t *tile) eachSum(body func(sum simd.Vec)) {
	for _, row := range t.sums {
		for _, sum := range row {
			body(sum)
		}
	}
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
	end := t.NewLabel("no" + name)
	t.Scope(func() {
		t.JumpIf(t.Copy(t.Copy(t.field("Finish")).Field("Finish_Flags")), simd.NoBit, "$const_"+name, end)
	})
	t.Scope(then)
	t.Place(end)
}

// setting fills a new vector from a 32-bit field of the Finish.
func (t *tile) setting(name string) simd.Vec {
	v := t.Vec()
	t.Scope(func() { t.Broadcast(v, t.Copy(t.field("Finish")).Field("Finish_"+name)) })
	return v
}
