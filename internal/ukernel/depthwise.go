package ukernel

import (
	"encoding/binary"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
)

// DepthwiseCols returns how many columns Depthwise takes at a time: one vector of A.
func (k *Kernel) DepthwiseCols() int {
	if k.Integer() {
		return 4 * k.Lanes
	}
	return k.Lanes
}

// DepthwiseBytes returns the size of B for that many columns and taps. A weight is as large as the input of
// a matrix product, whatever the kernel's Weights.
func (k *Kernel) DepthwiseBytes(cols, taps int) int {
	return k.wholeCols(cols) * taps * k.InputSize()
}

// wholeCols rounds up to a multiple of DepthwiseCols.
func (k *Kernel) wholeCols(cols int) int {
	return (cols + k.DepthwiseCols() - 1) &^ (k.DepthwiseCols() - 1)
}

// DepthwiseLane returns the place of a column's parameters. Interleaving bytes works within each 128
// bits of a vector, which deals the columns out to the four vectors of sums, four at a time.
func (k *Kernel) DepthwiseLane(col int) int {
	if !k.Integer() {
		return col
	}
	within := col % k.DepthwiseCols()
	return col - within + within%16/4*k.Lanes + within/16*4 + within%4
}

// SetDepthwiseWeights stores a column's weights in B, one for each tap. They are integers, or the
// bits of floats.
func (k *Kernel) SetDepthwiseWeights(b []byte, col int, weights []int32) {
	cols, together, size := k.DepthwiseCols(), k.DepthwiseTaps, k.InputSize()
	lane := k.DepthwiseLane(col)
	b = b[(lane/cols*cols*len(weights)+lane%cols*together)*size:]
	for tap, w := range weights {
		switch at := b[(tap&^(together-1)*cols+tap&(together-1))*size:]; size {
		case 1:
			at[0] = byte(w)
		case 2:
			binary.NativeEndian.PutUint16(at, uint16(w))
		default:
			binary.NativeEndian.PutUint32(at, uint32(w))
		}
	}
}

// A Slide says that a Product's rows come in whole lines of Line, each Stride pixels after the one
// before, and its taps in runs of Width neighbouring pixels. Pixels are Pitch bytes apart.
type Slide struct{ Line, Width, Stride, Pitch int }

// Slides reports whether k can use a Slide of that width and stride.
func (k *Kernel) Slides(width, stride int) bool {
	return !k.Integer() && k.Tier != isa.Go && (width == 3 || width == 5) && (stride == 1 || stride == 2)
}

// Depthwise computes, for each row and column,
//
//	C[row][col] = finish(bias[col] + sum over taps of A[row + tap + col] * B[tap][col])
//
// The taps come in multiples of DepthwiseTaps. It reads whole vectors of A, whose integers are bytes
// for every kernel, and they finish ToBytes.
func (k *Kernel) Depthwise(p *Product) {
	if p.Rows.Len() == 0 {
		return
	}
	if p.Cols < 1 || len(p.Taps.list)&(k.DepthwiseTaps-1) != 0 || k.Integer() && p.Finish.Flags&ToBytes == 0 {
		panic("ukernel: malformed depthwise product")
	}
	_ = p.B[k.DepthwiseBytes(p.Cols, len(p.Taps.list))-1]
	cols := k.wholeCols(p.Cols)
	k.check(p, k.Vectors(cols), cols*p.Finish.Size())
	if s := p.Slide; s.Line > 0 && (!k.Slides(s.Width, s.Stride) || p.Rows.Len()%s.Line != 0 || len(p.Taps.list)%s.Width != 0) {
		panic("ukernel: malformed slide")
	}
	p.loop = loopDepthwise
	k.depthwise(p)
}

func (k *Kernel) depthwise(p *Product) {
	switch {
	case k.Integer():
		depthwiseI8(k.Tier, p)
	case p.Slide.Line > 0:
		slideF32(k.Tier, p)
	default:
		depthwiseF32(k.Tier, p)
	}
}

func slideF32Go(p *Product) { depthwiseF32Go(p) }

func depthwiseF32Go(p *Product) {
	a, taps := view.As[float32](p.A), p.Taps.list
	weights, biases := view.As[[goLanes]float32](p.B), view.As[[goLanes]float32](p.Params)
	for i, row := range p.Rows.list {
		for col := 0; col < p.Cols; col += goLanes {
			bias, b := &biases[col/goLanes], weights[col/goLanes*len(taps):][:len(taps)]
			s0, s1, s2, s3 := bias[0], bias[1], bias[2], bias[3]
			for k, tap := range taps {
				x, w := (*[goLanes]float32)(a[int(row.In+tap)>>2+col:]), &b[k]
				s0, s1, s2, s3 = s0+x[0]*w[0], s1+x[1]*w[1], s2+x[2]*w[2], s3+x[3]*w[3]
			}
			p.finishFloats(i, col, [...]float32{s0, s1, s2, s3})
		}
	}
}

func depthwiseI8Go(p *Product) {
	const cols = 4 * goLanes
	taps := p.Taps.list
	weights, params := view.As[[4][goLanes]int16](p.B), view.As[int32](p.Params)
	for i, row := range p.Rows.list {
		for col := 0; col < p.Cols; col += goLanes {
			own := params[col*byteParams:]
			bias, b := (*[goLanes]int32)(own), weights[col/cols*len(taps):][:len(taps)]
			s0, s1, s2, s3 := bias[0], bias[1], bias[2], bias[3]
			for k, tap := range taps {
				x, w := (*[goLanes]byte)(p.A[int(row.In+tap)+col:]), &b[k][col/goLanes&3]
				s0, s1 = s0+int32(x[0])*int32(w[0]), s1+int32(x[1])*int32(w[1])
				s2, s3 = s2+int32(x[2])*int32(w[2]), s3+int32(x[3])*int32(w[3])
			}
			p.finishIntegers(i, col, own, [...]int32{s0, s1, s2, s3})
		}
	}
}
