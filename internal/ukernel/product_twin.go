package ukernel

import (
	"github.com/tfl-go/tfl/internal/base/half"
	"github.com/tfl-go/tfl/internal/base/view"
)

// goLanes is the width of the portable tier's vectors.
const goLanes = 4

func multiplyRowGo(p *Product) { multiplyGo(p) }

// multiplyGo takes goLanes columns at a time, of a kernel with any number of lanes.
func multiplyGo(p *Product) {
	for col := 0; col < p.Cols; col += goLanes {
		params := view.As[int32](p.Params[col/p.kernel.Lanes*p.paramBytes:])[col%p.kernel.Lanes:]
		finishIntegers := func(row int, sums [goLanes]int32) { p.finishIntegers(row, col, params, sums) }
		switch {
		case p.loop == loopGivenSums:
			for i, row := range p.Rows.list {
				sums := [goLanes]int32(view.As[int32](p.A[row.In:])[col:])
				for j := range sums {
					sums[j] += params[j]
				}
				finishIntegers(i, sums)
			}
		case p.loop == loopHalved:
			for i := range p.Rows.list {
				finishIntegers(i, p.sumHalved([goLanes]int32(params), i, col))
			}
		case p.loop == loopBlockInt4 || p.loop == loopDotBlockInt4:
			multiplyColumns(p, col, [goLanes]float32{}, p.sumBlocksTap, func(row int, sums [goLanes]float32) {
				p.finishFloatSums(row, col, params, sums)
			})
		case p.kernel.Integer():
			multiplyColumns(p, col, [goLanes]int32(params), p.sumIntegerTap, finishIntegers)
		default:
			bias := [goLanes]float32(view.As[float32](view.Bytes(params)))
			multiplyColumns(p, col, bias, p.sumFloatTap, func(row int, sums [goLanes]float32) {
				p.finishFloats(row, col, sums)
			})
		}
	}
}

// A tapView is what two rows read at one tap, and the weights that they meet there.
type tapView struct {
	first, second []byte
	panel         []byte // from the tap's first row on
	col           int    // within the panel
}

// multiplyColumns takes two rows at a time, which is as many sums as Go keeps in registers.
func multiplyColumns[T any](p *Product, col int, bias [goLanes]T,
	sum func(x, y [goLanes]T, tap tapView) (_, _ [goLanes]T),
	finish func(row int, sums [goLanes]T),
) {
	rows, panel, tapBytes := p.Rows.list, p.B, p.Run/4*p.BStride
	if panelCols := p.kernel.PanelVectors * p.kernel.Lanes; col >= panelCols {
		panel, col = panel[p.SecondPanel:], col-panelCols
	}
	if p.loop == p.kernel.loop { // not widened
		tapBytes = p.kernel.TapBytes(p.Run, p.BStride)
	}
	for i := 0; i < len(rows); i += 2 {
		next := min(i+1, len(rows)-1)
		x, y := bias, bias
		for n, tap := range p.Taps.list {
			x, y = sum(x, y, tapView{p.A[rows[i].In+tap:][:p.Run], p.A[rows[next].In+tap:][:p.Run], panel[n*tapBytes:], col})
		}
		finish(i, x)
		if next != i {
			finish(next, y)
		}
	}
}

// chunkWords is how many words of input have their weights unpacked at a time, on the stack.
const chunkWords = 64

func (p *Product) sumFloatTap(x, y [goLanes]float32, tap tapView) (_, _ [goLanes]float32) {
	if p.loop == loopFloat32 {
		return sumFloats(x, y, tap.first, tap.second, view.As[float32](tap.panel)[tap.col:], p.BStride/4)
	}
	var chunk [chunkWords * goLanes]float32
	for at := 0; at < p.Run; at += 4 * chunkWords {
		words := min(chunkWords, (p.Run-at)/4)
		for word := range words {
			p.unpackFloats((*[goLanes]float32)(chunk[word*goLanes:]), tap.panel, at/4+word, tap.col)
		}
		x, y = sumFloats(x, y, tap.first[at:][:4*words], tap.second[at:], chunk[:], goLanes)
	}
	return x, y
}

// unpackFloats reads the narrow weights that a word of input meets, from a column on.
func (p *Product) unpackFloats(dst *[goLanes]float32, panel []byte, word, col int) {
	if p.loop == loopFloat16 {
		for j, bits := range view.As[uint16](panel[word*p.BStride:])[col:][:goLanes] {
			dst[j] = half.ToFloat32(bits)
		}
		return
	}
	row, raise, lower := word, 0, 0
	if p.loop == loopScaledInt4 {
		row, raise, lower = word/2, 4-word%2*4, 4
	}
	scales := (*[goLanes]float32)(view.As[float32](panel)[col:])
	for j, stored := range (*[goLanes]byte)(panel[(p.kernel.ScaleRows()+row)*p.BStride+col:]) {
		dst[j] = float32(int8(stored<<(raise&7))>>(lower&7)) * scales[j]
	}
}

func (p *Product) sumIntegerTap(x, y [goLanes]int32, tap tapView) (_, _ [goLanes]int32) {
	switch k := p.kernel; {
	case k.TakesWords:
		return p.sumWords(x, tap.first, tap.panel, tap.col), p.sumWords(y, tap.second, tap.panel, tap.col)
	case k.SumsBytes():
		return p.sumBytes(x, tap.first, tap), p.sumBytes(y, tap.second, tap)
	case p.loop == loopInt16 && !k.SplitsPairs:
		return sumIntegers(x, y, tap.first, tap.second, view.As[int16](tap.panel)[2*tap.col:], p.BStride/2)
	case p.loop == loopInt8 && !k.SplitsPairs:
		return sumIntegers(x, y, tap.first, tap.second, view.As[int8](tap.panel)[2*tap.col:], p.BStride)
	}
	var chunk [chunkWords * 2 * goLanes]int16
	for at := 0; at < p.Run; at += 4 * chunkWords {
		words := min(chunkWords, (p.Run-at)/4)
		for word := range words {
			p.unpackPairs((*[2 * goLanes]int16)(chunk[word*2*goLanes:]), tap.panel[(at/4+word)*p.BStride:], tap.col)
		}
		x, y = sumIntegers(x, y, tap.first[at:][:4*words], tap.second[at:], chunk[:], 2*goLanes)
	}
	return x, y
}

// unpackPairs reads, from a column of a panel's row on, the two weights of each.
func (p *Product) unpackPairs(dst *[2 * goLanes]int16, row []byte, col int) {
	for j := range goLanes {
		switch p.loop {
		case loopInt4:
			dst[2*j], dst[2*j+1] = int16(nibble(row[col+j], 0)), int16(nibble(row[col+j], 1))
		case loopInt8:
			split := view.As[int8](row)[2*col:]
			dst[2*j], dst[2*j+1] = int16(split[j]), int16(split[goLanes+j])
		default:
			split := view.As[int16](row)[2*col:]
			dst[2*j], dst[2*j+1] = split[j], split[goLanes+j]
		}
	}
}

// nibble returns the first or the second half of a byte, with its sign.
func nibble(b byte, which int) int8 { return int8(b<<((4-4*which)&4)) >> 4 }

// sumBytes serves only Twins: no portable kernel sums bytes.
func (p *Product) sumBytes(sums [goLanes]int32, inputs []byte, tap tapView) [goLanes]int32 {
	step := p.kernel.StepBytes
	for i, input := range inputs {
		row := tap.panel[i/step*p.BStride:]
		for j := range sums {
			var weight int8
			if at := step*(tap.col+j) + i%step; p.loop == loopDotInt4 {
				weight = nibble(row[at/2], at%2)
			} else {
				weight = int8(row[at])
			}
			sums[j] += p.inputByte(input) * int32(weight)
		}
	}
	return sums
}

func (p *Product) inputByte(b byte) int32 {
	if p.kernel.Input == Int8 {
		return int32(int8(b))
	}
	return int32(b ^ byte(p.Finish.inputFlip))
}

func widenWeightsGo(p *Product, vectors int) {
	k, cols := p.kernel, vectors*p.kernel.Lanes
	for i := range len(p.Taps.list) * p.Run / 4 {
		tap, word := i/(p.Run/4), i%(p.Run/4)
		panel, dst := p.B[tap*k.TapBytes(p.Run, p.BStride):], p.Spare[4*i*cols:][:4*cols]
		switch {
		case !k.Integer():
			for col := 0; col < cols; col += goLanes {
				p.unpackFloats((*[goLanes]float32)(view.As[float32](dst)[col:]), panel, word, col)
			}
		case k.SumsBytes():
			for at := range dst {
				dst[at] = byte(nibble(panel[word*p.BStride+at/2], at%2))
			}
		default:
			wide := view.As[int16](dst)
			for col, both := range panel[word*p.BStride:][:cols] {
				first, step := 2*col, 1
				if k.SplitsPairs {
					first, step = 2*col-col%goLanes, goLanes
				}
				wide[first], wide[first+step] = int16(nibble(both, 0)), int16(nibble(both, 1))
			}
		}
	}
}

func sumFloats(x, y [goLanes]float32, a0, a1 []byte, weights []float32, stride int) (_, _ [goLanes]float32) {
	first := view.As[float32](a0)
	second := view.As[float32](a1)[:len(first)]
	x0, x1, x2, x3, y0, y1, y2, y3 := x[0], x[1], x[2], x[3], y[0], y[1], y[2], y[3]
	for k, u := range first {
		v, w := second[k], (*[goLanes]float32)(weights[k*stride:])
		x0, y0 = x0+u*w[0], y0+v*w[0]
		x1, y1 = x1+u*w[1], y1+v*w[1]
		x2, y2 = x2+u*w[2], y2+v*w[2]
		x3, y3 = x3+u*w[3], y3+v*w[3]
	}
	return [...]float32{x0, x1, x2, x3}, [...]float32{y0, y1, y2, y3}
}

// sumIntegers keeps the two rows in the halves of 64-bit sums, so that one multiplication serves both.
func sumIntegers[W int8 | int16](x, y [goLanes]int32, a0, a1 []byte, weights []W, stride int) (_, _ [goLanes]int32) {
	first := view.As[[2]int16](a0)
	second := view.As[[2]int16](a1)[:len(first)]
	var s0, s1, s2, s3 int64
	for k := range first {
		w := (*[2 * goLanes]W)(weights[k*stride:])
		u := int64(first[k][0]) + int64(second[k][0])<<32
		v := int64(first[k][1]) + int64(second[k][1])<<32
		s0 += u*int64(w[0]) + v*int64(w[1])
		s1 += u*int64(w[2]) + v*int64(w[3])
		s2 += u*int64(w[4]) + v*int64(w[5])
		s3 += u*int64(w[6]) + v*int64(w[7])
	}
	for j, s := range [...]int64{s0, s1, s2, s3} {
		x[j] += int32(s)
		y[j] += int32((s - int64(int32(s))) >> 32)
	}
	return x, y
}

func sumRowsGo(p *Product, run int) {
	for i, row := range p.Rows.list {
		var sum int32
		for _, tap := range p.Taps.list {
			for _, b := range p.A[row.In+tap:][:run] {
				sum += p.inputByte(b)
			}
		}
		p.RowTerms[i].Term = sum
	}
}
