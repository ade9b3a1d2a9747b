package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("window", simd.Kernel{Name: "depthwiseWindow", Params: "w *Window", Body: depthwiseWindow})
}

// windowTiles is that of package ukernel.
var windowTiles = []int{14, 12, 8, 7, 6, 4, 3, 1}

// A window goes down lines, along each in tiles, and through a tile's channels a vector at a time.
type window struct {
	*simd.Func
	w            simd.Reg
	pixel, twice simd.Reg // the distance between taps, and two of them
	line, first  simd.Reg // the tile's place, in outputs

	// Where each row of the tile's taps has its first output's middle, or 0 if it is padding; and where its results go.
	rows    [3]simd.Mem
	results simd.Mem
	// The taps before the first middle and after the last. One that is padding reads the middle, and is masked to zero.
	before, after windowEnd
}

type windowEnd struct {
	distance simd.Reg
	mask     simd.Mem
}

func (w *window) field(name string) simd.Mem { return w.w.Field("Window_" + name) }

func (w *window) ifFinishHas(flag string, then func(finish simd.Reg)) {
	w.Scope(func() {
		finish := w.Copy(w.field("Finish"))
		w.If(finish.Field("Finish_Flags"), simd.AnyBit, "$const_"+flag, func() { then(finish) })
	})
}

// ifPadded runs then if that side is padded, and the tile lies along it.
func (w *window) ifPadded(side string, then func()) {
	reaches := func(start simd.Reg, outputs simd.Scalar, count string) {
		end := w.Copy(start)
		w.Inc(end, outputs)
		w.If(end, simd.EQ, w.field(count), then)
	}
	w.If(w.field("Padded"), simd.AnyBit, "$const_"+side, map[string]func(){
		"Top":    func() { w.If(w.line, simd.EQ, 0, then) },
		"Left":   func() { w.If(w.first, simd.EQ, 0, then) },
		"Bottom": func() { reaches(w.line, 1, "Lines") },
		"Right":  func() { reaches(w.first, w.field("tile"), "Width") },
	}[side])
}

func depthwiseWindow(f *simd.Func) {
	w := &window{Func: f, w: f.Arg("w"), line: f.Copy(0), first: f.Reg(), results: f.Local(8)}
	f.SetFloatMode(simd.FlushSubnormals, func(then func()) { w.ifFinishHas("FlushSubnormals", func(simd.Reg) { then() }) })
	w.pixel, w.twice = f.Copy(w.field("InPixel")), f.Copy(w.field("InPixel"))
	f.Shift(w.twice, 1)
	w.rows = [3]simd.Mem{f.Local(8), f.Local(8), f.Local(8)}
	w.before, w.after = windowEnd{f.Reg(), f.Local(f.Bytes)}, windowEnd{f.Reg(), f.Local(f.Bytes)}
	f.DoWhile(w.line, simd.LT, w.field("Lines"), func() {
		f.Set(w.first, 0)
		f.DoWhile(w.first, simd.LT, w.field("Width"), func() {
			f.Scope(w.placeTile)
			w.computeTile()
			f.Inc(w.first, w.field("tile"))
		})
		f.Inc(w.line, 1)
	})
}

// placeTile moves a tile back that would pass the end of its line, and works out its addresses.
func (w *window) placeTile() {
	at, part := w.Copy(w.field("Width")), w.Reg()
	w.Dec(at, w.field("tile"))
	w.If(w.first, simd.GT, at, func() { w.Set(w.first, at) })
	add := func(index simd.Reg, factors ...string) {
		w.Set(part, index)
		for _, name := range factors {
			w.Times(part, w.field(name))
		}
		w.Inc(at, part)
	}
	w.Set(at, w.field("Out"))
	add(w.line, "OutLine")
	add(w.first, "OutPixel")
	w.Put(w.results, at)

	w.Set(at, w.field("In"))
	w.Inc(at, w.field("Middle"))
	add(w.line, "InLine")
	add(w.first, "Stride", "InPixel")
	w.Dec(at, w.field("InTap"))
	for _, row := range w.rows {
		w.Put(row, at)
		w.Inc(at, w.field("InTap"))
	}
	w.ifPadded("Top", func() { w.Put(w.rows[0], 0) })
	w.ifPadded("Bottom", func() { w.Put(w.rows[2], 0) })

	w.Set(w.before.distance, 0)
	w.Dec(w.before.distance, w.pixel)
	w.Set(w.after.distance, w.pixel)
	for side, end := range []windowEnd{w.before, w.after} {
		w.Store(end.mask, w.Int(-1), simd.I32, nil)
		w.ifPadded([]string{"Left", "Right"}[side], func() {
			w.Set(end.distance, 0)
			w.Store(end.mask, w.Int(0), simd.I32, nil)
		})
	}
}

func (w *window) computeTile() {
	done := w.NewLabel("computed")
	for _, outputs := range windowTiles {
		if outputs+4 > w.Vectors {
			continue
		}
		w.If(w.field("tile"), simd.EQ, outputs, func() {
			w.IfElse(w.field("Stride"), simd.EQ, 1, func() { w.acrossChannels(outputs, 1) }, func() { w.acrossChannels(outputs, 2) })
			w.Jump(done)
		})
	}
	w.Place(done)
}

func (w *window) acrossChannels(outputs, stride int) {
	w.Comment("%d outputs at a stride of %d", outputs, stride)
	channel, end, b, at := w.Copy(0), w.Copy(w.field("Cols")), w.Copy(w.field("B")), w.Reg()
	w.Shift(end, 2)
	sums := w.Vecs(outputs)
	w.DoWhile(channel, simd.LT, end, func() {
		w.Set(at, w.field("Params"))
		w.Load(sums[0], at.Plus(channel), simd.F32, nil)
		for _, sum := range sums[1:] {
			w.Move(sum, sums[0])
		}
		for y, row := range w.rows {
			w.Scope(func() {
				weights := w.Vecs(3)
				for k, weight := range weights {
					w.Load(weight, b.At((3*y+k)*w.Bytes), simd.F32, nil)
				}
				w.Set(at, row)
				addRow := func() {
					w.Inc(at, channel)
					w.addRow(sums, weights, at, stride)
				}
				if y == 1 {
					addRow()
				} else {
					w.IfElse(at, simd.NE, 0, addRow, func() { w.addZeros(sums, weights) })
				}
			})
		}
		w.clamp(sums, "ClampBelow", "Min", w.MaxF)
		w.clamp(sums, "ClampAbove", "Max", w.MinF)
		w.Set(at, w.results)
		w.Inc(at, channel)
		step := w.Copy(w.field("OutPixel"))
		for _, sum := range sums {
			w.Store(at.At(0), sum, simd.F32, nil)
			w.Inc(at, step)
		}
		w.Inc(b, 9*w.Bytes)
		w.Inc(channel, w.Bytes)
	})
}

// addRow loads each input once, for every output that it meets. At starts at the first output's middle.
func (w *window) addRow(sums, weights []simd.Vec, at simd.Reg, stride int) {
	input, last := w.Vec(), (len(sums)-1)*stride+2
	loadEnd := func(end windowEnd) {
		w.Load(input, at.Plus(end.distance), simd.F32, nil)
		w.Scope(func() { w.And(input, input, w.Operand(end.mask)) })
	}
	for x := range last + 1 {
		switch {
		case x == 0:
			loadEnd(w.before)
		case x == last:
			if x%2 == 1 { // at is still on the one before the last middle
				w.Inc(at, w.pixel)
			}
			loadEnd(w.after)
		case x%2 == 0:
			w.Load(input, at.Plus(w.pixel), simd.F32, nil)
		default:
			if x > 1 {
				w.Inc(at, w.twice)
			}
			w.Load(input, at.At(0), simd.F32, nil)
		}
		addToNeighbours(w.Func, sums, weights, input, x, stride)
	}
}

// addZeros does what a row of padding would, which matters to the sign of a zero and to infinite weights.
func (w *window) addZeros(sums, weights []simd.Vec) {
	zero, total := w.Vec(), weights[0]
	w.Zero(zero)
	w.MulF(total, total, zero)
	for _, weight := range weights[1:] {
		w.FMA(total, weight, zero, total)
	}
	for _, sum := range sums {
		w.AddF(sum, sum, total)
	}
}

// clamp keeps a NaN.
func (w *window) clamp(sums []simd.Vec, flag, setting string, nearer func(d, a, b simd.Vec)) {
	w.ifFinishHas(flag, func(finish simd.Reg) {
		limit := w.Vec()
		w.Broadcast(limit, finish.Field("Finish_"+setting))
		for _, sum := range sums {
			nearer(sum, limit, sum)
		}
	})
}
