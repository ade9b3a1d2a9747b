package ukernel

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
)

// A core with one integer multiplier and three adders gains from trading half of the products for sums:
//
//	x0*w0 + x2*w2 = (x0 + w2)*(x2 + w0) - x0*x2 - w0*w2
//
// The cross terms belong to a row alone and to a column alone, so each is worked out once for many. Everything
// wraps in 32 bits, and so the result is exact. This is Winograd's inner product, not his convolution.

// crossBytes is the two words of input that one step takes.
const crossBytes = 8

// halvedCols is the width of the widest panel that is halved.
const halvedCols = 16

type halving struct {
	run     int // the bytes at each tap that go in such steps, or 0. The rest is multiplied plainly.
	rows    []int32
	columns [halvedCols]int32
}

// PaysToHalve reports whether Halve speeds up a product of that size, whose taps have so many bytes of real input.
func (k *Kernel) PaysToHalve(rows, cols, taps, used int) bool {
	if !k.Tier.Has(isa.Zen2) || !k.canHalve() || rows <= FewRows || used < crossBytes {
		return false
	}
	// In cycles of a Zen 2. A step is one row by one panel, and saves a quarter of its four.
	const savedInStep, rowStep, rowTap, rowEnd, panelStep, panelEnd, tileRow = 1, 0.4, 1, 4, 4, 100, 3
	steps, panels := float64(taps)*float64(used/crossBytes), float64(k.Vectors(cols))/float64(k.PanelVectors)
	perRow := panels*(steps*savedInStep-tileRow) - steps*rowStep - float64(taps*rowTap) - rowEnd
	return float64(rows)*perRow > panels*(steps*panelStep+panelEnd)
}

func (k *Kernel) canHalve() bool {
	return (k.loop == loopInt8 || k.loop == loopInt16) && k.PanelVectors*k.Lanes == halvedCols && !k.SplitsPairs
}

// HalvingBytes is SpareBytes for a product that is halved.
func (k *Kernel) HalvingBytes(rowBytes int) int {
	if k.loop == loopInt16 {
		return 0
	}
	return rowBytes * halvedCols
}

// Halve has p take half the multiplications, with crosses as the term of each row: see CrossRows. A used of 0
// undoes that. Within the first used bytes of each tap, the sum of any input and any weight must fit 16 bits.
func (p *Product) Halve(crosses []int32, used int) {
	p.halving.rows, p.halving.run = crosses, used&^(crossBytes-1)
}

// CrossRows fills the terms that Halve was given. They serve for any weights.
func (k *Kernel) CrossRows(p *Product) {
	_ = p.halving.rows[p.Rows.Len()-1]
	p.checkInput(p.halving.run)
	crossRows(k.Tier, p)
}

func (k *Kernel) multiplyHalved(p *Product) {
	vectors := k.Vectors(p.Cols)
	if !k.canHalve() || vectors > k.PanelVectors || p.BStride != vectors*k.Lanes*k.WeightBytes || p.halving.run > p.Run {
		panic("ukernel: malformed halving")
	}
	_ = p.halving.rows[p.Rows.Len()-1]
	stored, stride := p.B, p.BStride
	p.ahead, p.aheadStep = uintptr(unsafe.Pointer(&stored[0])), 0
	if p.Ahead > 0 {
		p.fetchAhead(crossBytes / 4)
	}
	wide := stored
	if k.loop == loopInt8 {
		wide = p.Spare[:len(p.Taps.list)*p.Run*vectors*k.Lanes]
	}
	crossColumns(k.Tier, p, vectors)
	p.B, p.BStride, p.loop = wide, 4*vectors*k.Lanes, loopHalved
	multiply(k.Tier, p)
	p.B, p.BStride, p.loop = stored, stride, k.loop
}

func crossRowsGo(p *Product) {
	for i, row := range p.Rows.list {
		var sum int32
		for _, tap := range p.Taps.list {
			for _, x := range view.As[[4]int16](p.A[row.In+tap:][:p.halving.run]) {
				sum += int32(x[0])*int32(x[2]) + int32(x[1])*int32(x[3])
			}
		}
		p.halving.rows[i] = sum
	}
}

// crossColumnsGo also widens weights of a byte into Spare.
func crossColumnsGo(p *Product, vectors int) {
	cols, tapWords := vectors*p.kernel.Lanes, p.Run/4
	weights := view.As[int16](p.B)
	if p.loop == loopInt8 {
		weights = view.As[int16](p.Spare)
		for i, w := range p.B[:2*cols*tapWords*len(p.Taps.list)] {
			weights[i] = int16(int8(w))
		}
	}
	clear(p.halving.columns[:])
	for tap := range p.Taps.list {
		for word := 0; word < p.halving.run/4; word += 2 {
			step := weights[2*cols*(tap*tapWords+word):]
			for i, w := range step[:2*cols] {
				p.halving.columns[i/2] += int32(w) * int32(step[2*cols+i])
			}
		}
	}
}

// sumHalved is the twin of the inner loop, for one row.
func (p *Product) sumHalved(sums [goLanes]int32, row, col int) [goLanes]int32 {
	weights, stride := view.As[int16](p.B)[2*col:], p.BStride/2
	for j := range sums {
		sums[j] -= p.halving.rows[row] + p.halving.columns[col+j]
		for n, tap := range p.Taps.list {
			x := view.As[int16](p.A[p.Rows.list[row].In+tap:][:p.Run])
			w := func(i int) int16 { return weights[(n*len(x)+i)/2*stride+2*j+i%2] }
			for i := range x {
				switch {
				case 2*i >= p.halving.run:
					sums[j] += int32(x[i]) * int32(w(i))
				case i%4 < 2:
					sums[j] += int32(x[i]+w(i+2)) * int32(x[i+2]+w(i))
				}
			}
		}
	}
	return sums
}
