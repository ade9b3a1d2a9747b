package gemm

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/tensor"
)

// IsWide reports whether the inputs have 16 bits, so that a sum may need more than 32.
func (f *Filter) IsWide() bool { return f.InputType == tensor.Int16 }

// MostWideProducts is how many products of any int16 and int8 fit in 32 bits, made even.
const MostWideProducts = 510

// HasNarrowSums reports whether these weights keep every sum of a wide filter within 32 bits.
func (w *Weights) HasNarrowSums() bool {
	// largestSum covers the weights of one sign, times 255.
	return w.Depth() <= MostWideProducts || 2*w.largestSum()/math.MaxUint8 < 1<<16
}

func (w *Weights) wideBias(channel int) int64 {
	if w.Scheme == quant.Integer || w.Biases == nil {
		return int64(w.bias(channel))
	}
	return view.As[int64](w.Biases)[channel%w.Outputs.Size]
}

// WideResult returns a channel's result for a sum without its bias.
func (w *Weights) WideResult(channel int, sum int64) int16 {
	m, sum := w.multipliers[channel%w.Outputs.Size], sum+w.wideBias(channel)
	if w.Scheme == quant.Integer {
		return int16(w.Range.Clamp(m.ApplySum(sum)))
	}
	return int16(w.Range.Clamp(m.ApplyWide(sum)))
}

// WideColumns returns the gains and offsets with which ukernel.FinishWide gives WideResult, or nil if none do.
func (w *Weights) WideColumns() (gains, offsets []float64) {
	// The numbers stay below 2^53 where the bias is small, and either the shift or the depth.
	const mostBias, mostShift, mostDepth = 1 << 36, 36, 1 << 14
	if w.Scheme != quant.WideInteger {
		return nil, nil
	}
	gains, offsets = make([]float64, w.Channels()+w.Kernel.Lanes), make([]float64, w.Channels()+w.Kernel.Lanes)
	for channel := range w.Channels() {
		m, bias := w.multipliers[channel%w.Outputs.Size], w.wideBias(channel)
		shift := 15 - m.Shift
		if shift < 1 || bias < -mostBias || bias > mostBias || shift > mostShift && w.Depth() > mostDepth || w.Depth() >= 1<<24 {
			return nil, nil
		}
		gains[channel] = math.Ldexp(float64(m.Short()), -shift)
		offsets[channel] = math.Ldexp(float64(2*bias*int64(m.Short())+1), -shift-1) // the 1 sends ties up
	}
	return gains, offsets
}

// A wideDepthwisePacker lays a filter out for DepthwiseShorts.
type wideDepthwisePacker struct{ *Packed }

func newWideDepthwisePacker(p *Packed) wideDepthwisePacker {
	for y := range p.weights.Rows.Size {
		for x := range p.weights.Cols.Size {
			p.Taps = append(p.Taps, Tap{Y: y, X: x})
		}
	}
	if len(p.Taps)%2 != 0 { // the last pair gets a tap whose weights are 0
		p.Taps = append(p.Taps, p.Taps[0])
	}
	width := p.Kernel.DepthwiseCols()
	for col := 0; col < p.columns(); col += width {
		p.Panels = append(p.Panels, Panel{Col: col, Cols: min(width, p.columns()-col), Stride: 2 * width, Data: p.dataSize})
		p.dataSize += len(p.Taps) * 2 * width
	}
	return wideDepthwisePacker{p}
}

func (d wideDepthwisePacker) fill(f *Filter, p Panel, data []byte, _ []int32, _ []byte) {
	weights := view.As[int16](data)
	for i, tap := range d.Taps[:f.Depth()] {
		for col := range p.Cols {
			weights[d.Kernel.ShortWeight(i, col)] = int16(f.integer(f.at(p.Col+col, tap.Y, tap.X)))
		}
	}
}
