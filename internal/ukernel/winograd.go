package ukernel

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
)

// A Winograd computes Size outputs of a three-tap filter with Size+2 multiplications:
// outputs = Outputs * ((Weights * taps) .* (Inputs * inputs)).
type Winograd struct {
	Size                     int
	Inputs, Weights, Outputs [][]float32
}

// The larger transform evaluates at 0, ±nearPoint, ±farPoint and infinity. These points lose less precision
// than the usual ±1 and ±2.
const nearPoint, farPoint = 1 / math.Sqrt2, math.Sqrt2

var (
	by2 = Winograd{
		Size:    2,
		Inputs:  [][]float32{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}},
		Weights: [][]float32{{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}},
		Outputs: [][]float32{{1, 1, 1, 0}, {0, 1, -1, 1}},
	}
	by4 = Winograd{
		Size: 4,
		Inputs: [][]float32{
			{1, 0, -2.5, 0, 1, 0},
			{0, -farPoint, -2, nearPoint, 1, 0}, {0, farPoint, -2, -nearPoint, 1, 0},
			{0, -nearPoint, -0.5, farPoint, 1, 0}, {0, nearPoint, -0.5, -farPoint, 1, 0},
			{0, 1, 0, -2.5, 0, 1},
		},
		Weights: [][]float32{
			{1, 0, 0},
			{-2.0 / 3, -2.0 / 3 * nearPoint, -1.0 / 3}, {-2.0 / 3, 2.0 / 3 * nearPoint, -1.0 / 3},
			{1.0 / 6, farPoint / 6, 1.0 / 3}, {1.0 / 6, -farPoint / 6, 1.0 / 3},
			{0, 0, 1},
		},
		Outputs: [][]float32{
			{1, 1, 1, 1, 1, 0}, {0, nearPoint, -nearPoint, farPoint, -farPoint, 0}, {0, 0.5, 0.5, 2, 2, 0}, {0, nearPoint / 2, -nearPoint / 2, 2 * farPoint, -2 * farPoint, 1},
		},
	}
)

// NewWinograd returns the transform for 2 outputs or 4.
func NewWinograd(size int) *Winograd {
	if size == by2.Size {
		return &by2
	}
	return &by4
}

// Lines describes Count transforms of Size bytes each, a whole number of vectors.
// Steps lead from one transform to the next, and Points between its values, in bytes.
type Lines struct {
	Count, Size        int
	DstStep, SrcStep   int
	DstPoint, SrcPoint int
}

func (l *Lines) check(tier isa.Tier, dst, src []byte, dstPoints, srcPoints int) {
	if l.Count < 1 || l.Size < 1 || l.Size%tileVectorBytes(tier) != 0 {
		panic("ukernel: malformed lines")
	}
	_ = dst[(l.Count-1)*l.DstStep+(dstPoints-1)*l.DstPoint+l.Size-1]
	_ = src[(l.Count-1)*l.SrcStep+(srcPoints-1)*l.SrcPoint+l.Size-1]
}

// Spread multiplies each line by the matrix Inputs.
func (w *Winograd) Spread(tier isa.Tier, dst, src []byte, l Lines) {
	if l.check(tier, dst, src, w.Size+2, w.Size+2); w == &by2 {
		spreadBy2(tier, dst, src, &l)
	} else {
		spreadBy4(tier, dst, src, &l)
	}
}

// Collect multiplies each line by the matrix Outputs.
func (w *Winograd) Collect(tier isa.Tier, dst, src []byte, l Lines) {
	if l.check(tier, dst, src, w.Size, w.Size+2); w == &by2 {
		collectBy2(tier, dst, src, &l)
	} else {
		collectBy4(tier, dst, src, &l)
	}
}

// Conclude is Collect for tiles of 4 outputs, which then adds a bias to each float of a line, and clamps it.
func (w *Winograd) Conclude(tier isa.Tier, dst, src []byte, l Lines, biases []byte, lo, hi float32) {
	l.check(tier, dst, src, by4.Size, by4.Size+2)
	concludeBy4(tier, dst, src, &l, biases[:l.Size:len(biases)], lo, hi)
}

func concludeBy4Go(dst, src []byte, l *Lines, biases []byte, lo, hi float32) {
	collectBy4Go(dst, src, l)
	for line := range l.Count {
		for point := range by4.Size {
			results := view.As[float32](dst[line*l.DstStep+point*l.DstPoint:])
			for i, bias := range view.As[float32](biases) {
				results[i] = min(max(results[i]+bias, lo), hi)
			}
		}
	}
}

func spreadBy2Go(dst, src []byte, l *Lines)  { transform[float32](l, dst, src, by2.Inputs) }
func spreadBy4Go(dst, src []byte, l *Lines)  { transform[float32](l, dst, src, by4.Inputs) }
func collectBy2Go(dst, src []byte, l *Lines) { transform[float32](l, dst, src, by2.Outputs) }
func collectBy4Go(dst, src []byte, l *Lines) { transform[float32](l, dst, src, by4.Outputs) }

func transform[T int16 | int32 | float32, F int32 | float32](l *Lines, dst, src []byte, matrix [][]F) {
	for line := range l.Count {
		for i, factors := range matrix {
			out := view.As[T](dst[line*l.DstStep+i*l.DstPoint:][:l.Size])
			clear(out)
			for k, factor := range factors {
				if factor == 0 {
					continue
				}
				for j, x := range view.As[T](src[line*l.SrcStep+k*l.SrcPoint:])[:len(out)] {
					out[j] += T(factor) * x
				}
			}
		}
	}
}
