package gemm

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/tensor"
)

// Weights is a node's Filter, ready to be packed. It is safe for concurrent use.
type Weights struct {
	Filter
	// Kernel has the input, the vectors and the costs of every packing, though not the weights of each.
	Kernel *ukernel.Kernel

	store       *Store
	multipliers []quant.Multiplier // for the Integer scheme
	flags       int                // how sums become the filter's own results
	largestSum  func() int64

	mu     sync.Mutex
	packed map[Packing]*Packed
	biased *Weights // the last result of WithBiasesRaised
}

// NewWeights returns nil unless the micro-kernels give the reference's results for f. It packs nothing yet,
// since the best packing depends on the shapes.
func NewWeights(tier isa.Tier, store *Store, f Filter) *Weights {
	w := &Weights{Filter: f, store: store, packed: map[Packing]*Packed{}}
	if f.Scheme == quant.Integer || f.Scheme == quant.WideInteger {
		w.multipliers = make([]quant.Multiplier, f.Outputs.Size)
		for channel := range w.multipliers {
			w.multipliers[channel] = f.Multiplier(channel)
		}
	}
	if !w.Filter.makeSupported(w.multipliers) {
		return nil
	}
	w.Kernel, w.flags = plainKernel(tier, &f), w.finishingFlags()
	w.largestSum = sync.OnceValue(w.findLargestSum)
	return w
}

// Unbound has w, which is new or nil, take its weights and biases with each run.
func (w *Weights) Unbound() *Weights {
	if w != nil {
		w.Data = [mostBuffers][]byte{}
	}
	return w
}

// WithBiasesRaised returns the same constant weights with more added to each channel's float bias.
func (w *Weights) WithBiasesRaised(more []float32) *Weights {
	biases := slices.Clone(more)
	for i, bias := range view.As[float32](w.Biases) {
		biases[i] += bias
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.biased == nil || !bytes.Equal(w.biased.Biases, view.Bytes(biases)) { // so that plans share one
		f := w.Filter
		f.Biases = view.Bytes(biases)
		w.biased = NewWeights(w.Kernel.Tier, w.store, f)
	}
	return w.biased
}

// ForInputs returns the weights that so many of each tap's inputs meet, from the first on.
func (w *Weights) ForInputs(first, count int) *Weights {
	f := w.Filter
	f.Start += first * f.Inputs.Stride
	f.Inputs.Size = count
	return NewWeights(w.Kernel.Tier, w.store, f)
}

// plainKernel returns the kernel that reads f's weights as floats, or as the fewest bytes that hold them.
func plainKernel(tier isa.Tier, f *Filter) *ukernel.Kernel {
	if f.Scheme == quant.Float {
		return ukernel.FindKernel(tier, ukernel.Float32)
	}
	if f.InputType == tensor.Int16 {
		return ukernel.FindShortKernel(tier)
	}
	k := ukernel.FindKernel(tier, ukernel.Int8)
	if f.weightOffset() != 0 && !k.SumsBytes() { // less their zero point, the weights need nine bits
		return ukernel.FindKernel(tier, ukernel.Int16)
	}
	return k
}

// fewWeights stay in the first-level cache even as floats, so keeping them narrow would only cost time.
const fewWeights = 8 << 10

// fewHalves stay in the second-level cache as floats. Every worker would widen them again for each of its bands.
const fewHalves = 64 << 10

// kernelFor returns the kernel that multiplies by a packing.
func (w *Weights) kernelFor(how Packing) *ukernel.Kernel {
	weights := w.Kernel.Weights
	switch {
	case w.IsWide():
		return w.Kernel
	case w.hasBlocks():
		weights = ukernel.BlockInt4
	case how.Method == ByWinograd && w.Kernel.Integer():
		weights = ukernel.Int16
	case how.Method != ByMatrix || !w.IsConstant() || w.Channels()*w.Depth() <= fewWeights:
	case w.WeightType == tensor.Float16:
		if w.Channels()*w.Depth() > fewHalves {
			weights = ukernel.Float16
		}
	case w.Kernel.Integer() && w.WeightType == tensor.Int4 && w.WeightZero == 0:
		weights = ukernel.Int4
	case w.scaledBlock() == 0 || how.Pixels > 1 || how.Groups > 1:
	case w.WeightType == tensor.Int8:
		weights = ukernel.ScaledInt8
	case w.WeightType == tensor.Int4 && w.scaledBlock()%2 == 0:
		weights = ukernel.ScaledInt4
	}
	return ukernel.FindKernel(w.Kernel.Tier, weights)
}

// scaledBlock returns how many inputs share a scale in every column of a plain matrix of integers that stand
// for floats, or 0 if the filter is anything else.
func (f *Filter) scaledBlock() int {
	const leastBlock = 16 // below which the scales outweigh what they save
	block := min(f.Reals.Run, f.Inputs.Size)
	if block < min(leastBlock, f.Inputs.Size) || f.Reals.Zeros != nil || f.Depth() != f.Inputs.Size || !f.isDense() ||
		f.Inputs.Size%block != 0 || f.Reals.Run%block != 0 {
		return 0
	}
	return block
}

// RowFactor, times the sum of a row's inputs, makes up for weights that are packed without their zero point.
// It is 0 unless the kernel takes bytes and the weights, less their zero point, may not fit one.
func (w *Weights) RowFactor() int32 {
	if !w.Kernel.SumsBytes() {
		return 0
	}
	return w.weightOffset()
}

// InputFlip returns what to XOR the input's bytes with for the kernel, and what that adds to their values.
func (w *Weights) InputFlip() (flip byte, shift int32) {
	switch signed := w.InputType == tensor.Int8; {
	case !w.Kernel.Integer() || w.IsWide() || signed == (w.Kernel.Input == ukernel.Int8):
		return 0, 0
	case signed:
		return 0x80, 128
	default:
		return 0x80, -128
	}
}

// DynamicTerm returns the term of a row whose input was quantized with d.
func (w *Weights) DynamicTerm(d quant.Dynamic) ukernel.RowTerm {
	_, shift := w.InputFlip()
	return ukernel.RowTerm{Term: d.Zero + shift, Scale: d.Scale}
}

func (w *Weights) finishingFlags() int {
	anyFails := func(test func(quant.Multiplier) bool) bool {
		return slices.ContainsFunc(w.multipliers, func(m quant.Multiplier) bool { return !test(m) })
	}
	switch {
	case w.IsWide():
		return 0
	case w.hasBlocks():
		return ukernel.AddRowTerms | ukernel.ToFloats | ukernel.FloatSums
	case w.Scheme == quant.DynamicRange:
		return ukernel.AddRowTerms | ukernel.ToFloats
	case w.Scheme != quant.Integer:
		return 0
	case w.Range.Min >= w.OutputZero && !anyFails(ukernel.ShortMultiplier):
		return ukernel.ToBytes
	case anyFails(ukernel.MirrorsSigns):
		return ukernel.ToBytes | ukernel.AnyMultiplier
	}
	return ukernel.ToBytes | ukernel.AnyMultiplier | ukernel.Mirrored
}

// setParams stores the parameters of a column that computes channel. Sum adds up the channel's weights,
// each less its zero point.
func (w *Weights) setParams(p *Packed, params []byte, lane, channel int, sum, bias int32) {
	channel %= w.Outputs.Size
	var column ukernel.Column
	switch w.Scheme {
	case quant.Float:
		view.As[int32](params)[lane] = bias
		return
	case quant.DynamicRange:
		column.Factor = -sum
		if w.hasBlocks() {
			column.Factor = sum ^ math.MinInt32 // the bits of a float
		}
		column.Scale = w.Scales[min(channel, len(w.Scales)-1)]
		column.FloatBias = math.Float32frombits(uint32(bias))
	default:
		_, shift := w.InputFlip()
		column.Bias = bias - (w.InputZero+shift)*sum
		column.Factor = w.RowFactor()
		if w.multipliers != nil {
			column.Multiplier = w.multipliers[channel]
		}
	}
	p.Kernel.SetColumn(params, lane, column, p.Flags)
}

// IsExactInTiles reports whether Winograd's method, in tiles of that side, gives every integer sum exactly.
func (w *Weights) IsExactInTiles(side int) bool {
	limit := ukernel.NewIntegerWinograd(side).Limit()
	return int64(w.Depth())*math.MaxUint8*math.MaxUint8 < limit || w.largestSum() < limit
}

// findLargestSum returns the most that a channel's weights make of unsigned bytes, in either direction.
func (w *Weights) findLargestSum() (largest int64) {
	for channel := range w.Channels() {
		up, down := w.signedSums(channel)
		largest = max(largest, up, down)
	}
	return largest * math.MaxUint8
}

func roundUp(n, unit int) int { return sizes.CeilDiv(n, unit) * unit }
