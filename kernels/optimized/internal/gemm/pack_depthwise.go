package gemm

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
)

// DepthwisePanelBytes is how much of each pixel one call takes: little enough for the rows of a window
// to stay in the first-level cache until the next row of outputs reads them again.
const DepthwisePanelBytes = 256

// A depthwisePacker lays a filter out for Depthwise. Where the kernel's weights are int8 and a tap's do not
// fit, the tap is listed again for what is left over.
type depthwisePacker struct{ *Packed }

func newDepthwisePacker(p *Packed) depthwisePacker {
	d, k, w := depthwisePacker{p}, p.Kernel, p.weights
	for y := range w.Rows.Size {
		for x := range w.Cols.Size {
			for range d.pieces(y, x) {
				p.Taps = append(p.Taps, Tap{Y: y, X: x})
			}
		}
	}
	for len(p.Taps)%k.DepthwiseTaps != 0 {
		p.Taps = append(p.Taps, p.Taps[len(p.Taps)-1]) // nothing is left over for these
	}
	paramsFor := func(cols int) int { return roundUp(cols, k.DepthwiseCols()) / k.Lanes * k.ParamBytes(p.Flags) }
	width := DepthwisePanelBytes / w.InputType.Size()
	for col := 0; col < p.columns(); col += width {
		p.Panels = append(p.Panels, Panel{
			Col: col, Cols: min(width, p.columns()-col), Data: k.DepthwiseBytes(col, len(p.Taps)), Params: paramsFor(col),
		})
	}
	p.dataSize = k.DepthwiseBytes(p.columns(), len(p.Taps))
	p.paramsSize = paramsFor(p.columns())
	p.tempSize = 8 * len(p.Taps) // a weight and an offset for each
	return d
}

// pieces returns how many weights of the kernel it takes to add up to the largest at a tap.
func (d depthwisePacker) pieces(y, x int) int {
	pieces, w := 1, d.weights
	if w.RowFactor() != 0 {
		for channel := range w.Channels() {
			weight := int(w.word(w.at(channel, y, x)))
			pieces = max(pieces, sizes.CeilDiv(weight, math.MaxInt8), sizes.CeilDiv(-weight, -math.MinInt8))
		}
	}
	return pieces
}

func (d depthwisePacker) fill(f *Filter, p Panel, data []byte, sums []int32, temp []byte) {
	weights, offsets := view.As[int32](temp)[:len(d.Taps)], view.As[int32](temp)[len(d.Taps):][:len(d.Taps)]
	for i, tap := range d.Taps {
		offsets[i] = int32(tap.Y*f.Rows.Stride + tap.X*f.Cols.Stride)
	}
	least, most := int32(math.MinInt32), int32(math.MaxInt32)
	if d.Kernel.SumsBytes() {
		least, most = math.MinInt8, math.MaxInt8
	}
	for col := range p.Cols {
		stored, first := f.at((p.Col+col)%f.Channels(), 0, 0)
		var left, sum int32
		for i, offset := range offsets {
			if i == 0 || d.Taps[i] != d.Taps[i-1] {
				left = f.word(stored, first+int(offset))
				sum += left
			}
			weights[i] = min(max(left, least), most)
			left -= weights[i]
		}
		sums[col] = sum
		d.Kernel.SetDepthwiseWeights(data, col, weights)
	}
}
