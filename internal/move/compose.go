package move

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel"
)

// maxPairs bounds the work of Compose, and the pieces of its result.
const maxPairs = 256

// Compose returns second as it is when its input in is not stored, but taken straight from where first
// gets its output out. Both moves must number their inputs alike. It reports false if strided
// pieces cannot say that.
func Compose(first Move, out int, second Move, in int) (Move, bool) {
	if len(first)*len(second) > maxPairs {
		return nil, false
	}
	var m Move
	for _, reader := range second {
		if reader.Fill != nil || reader.In != in {
			m = append(m, reader)
			continue
		}
		for _, writer := range first {
			if writer.Out != out {
				continue
			}
			p, ok := through(writer, reader)
			if !ok {
				return nil, false
			}
			p.In, p.Fill, p.Out = writer.In, writer.Fill, reader.Out
			m = m.add(p)
		}
	}
	return m, true
}

var nothing = Piece{Axes: []Axis{{Extent: 0}}}

// through returns the offsets and axes of the piece that reader makes of what writer wrote.
func through(writer, reader Piece) (Piece, bool) {
	backwards := writer.inverted() // so that, like reader, it has the tensor between them as its source
	written, read := backwards.reach(ukernel.Reach{Hi: 1}), reader.reach(ukernel.Reach{Hi: 1})
	switch {
	case written.Hi <= read.Lo || read.Hi <= written.Lo:
		return nothing, true
	case writer.IsRun() && written.Lo <= read.Lo && read.Hi <= written.Hi:
		reader.Src += writer.Src - writer.Dst
		return reader, true
	case reader.IsRun() && read.Lo <= written.Lo && written.Hi <= read.Hi:
		writer.Dst += reader.Dst - reader.Src
		return writer, true
	}
	places, ok := placeValues(backwards, reader)
	if !ok {
		return Piece{}, false
	}
	w, wOK := inDigits(backwards, places)
	r, rOK := inDigits(reader, places)
	return intersection(w, r), wOK && rOK
}

// placeValues returns the source strides of both pieces, ascending from 1. Where each divides the next
// they are the places of a number system, in which each piece takes a range of every digit.
func placeValues(a, b Piece) ([]int, bool) {
	places := []int{1}
	for _, axis := range slices.Concat(a.Axes, b.Axes) {
		places = append(places, max(sourceStep(axis), 1))
	}
	slices.Sort(places)
	places = slices.Compact(places)
	for i, place := range places[1:] {
		if place%places[i] != 0 {
			return nil, false
		}
	}
	return places, true
}

// A digitRange is the values that one digit of a source offset takes, and the stride that it has on
// the piece's other side.
type digitRange struct{ first, count, stride int }

// A digitBox is a piece by the digits of its source offsets.
type digitBox struct {
	digits  []digitRange
	origin  int    // the offset on the other side, for the first of every digit
	repeats []Axis // those that stay at one source offset
}

// inDigits reports false if p's source offsets are not a range of each digit.
func inDigits(p Piece, places []int) (digitBox, bool) {
	var b digitBox
	var axes []Axis
	for _, a := range p.Axes {
		switch {
		case a.Src == 0:
			b.repeats = append(b.repeats, a)
		case a.Src < 0:
			axes = append(axes, p.flip(a))
		default:
			axes = append(axes, a)
		}
	}
	b.origin, b.digits = p.Dst, make([]digitRange, len(places))
	for i, left := len(places)-1, p.Src; i >= 0; i, left = i-1, left%places[i] {
		b.digits[i] = digitRange{first: left / places[i], count: 1}
	}
	for _, a := range axes {
		if !b.spread(a, places) {
			return b, false
		}
	}
	return b, true
}

// spread assigns an axis to the digit of its stride, and what carries over to the higher ones.
func (b *digitBox) spread(a Axis, places []int) bool {
	for i := slices.Index(places, a.Src); b.digits[i].count == 1; i++ {
		d := &b.digits[i]
		if i == len(places)-1 || d.first+a.Extent <= places[i+1]/places[i] {
			d.count, d.stride = a.Extent, a.Dst
			return true
		}
		base := places[i+1] / places[i]
		if d.first != 0 || a.Extent%base != 0 {
			break
		}
		d.count, d.stride = base, a.Dst
		a.Extent, a.Dst = a.Extent/base, a.Dst*base
	}
	return false
}

// intersection returns the piece from the other side of from to the other side of to.
func intersection(from, to digitBox) Piece {
	p := Piece{Src: from.origin, Dst: to.origin, Axes: to.repeats}
	for i, f := range from.digits {
		t := to.digits[i]
		first, end := max(f.first, t.first), min(f.first+f.count, t.first+t.count)
		if end <= first {
			return nothing
		}
		p.Src += (first - f.first) * f.stride
		p.Dst += (first - t.first) * t.stride
		p.Axes = append(p.Axes, Axis{end - first, f.stride, t.stride})
	}
	return p
}
