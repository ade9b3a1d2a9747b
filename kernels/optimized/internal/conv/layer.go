package conv

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A Layer is a convolution with its shapes settled. A matrix product is one with a single column of pixels.
type Layer struct {
	Weights *gemm.Weights
	Batch   int
	// Rows and Cols may have a negative Pad, and may reach past the input on either side.
	Rows, Cols operator.Window
	Groups     int
	// Out places the results, if they are not simply a tensor of their own.
	Out *Placement
	Epilogue
	// TermPerRow says that Buffers.Terms has one entry for each row, and not one for the image.
	TermPerRow bool
	// TakesBiases has Buffers.Biases, in whole vectors, stand in for those of constant floats. The layer is pointwise.
	TakesBiases bool

	isSegment bool
	// skippedRows lie between two rows of a phase's input.
	skippedRows int
}

// A Placement gives the byte offset of the first result, and the bytes between results along each axis.
type Placement struct{ Start, Image, Row, Pixel int }

// Bounds is an interval of floats.
type Bounds struct{ Min, Max float32 }

// Unbounded returns the interval that holds every float.
func Unbounded() Bounds { return Bounds{float32(math.Inf(-1)), float32(math.Inf(1))} }

// An Epilogue is what follows a layer's sums while they are in registers or in cache, in order.
// Integer results have only After, since their Filter holds their activation.
type Epilogue struct {
	First    Bounds
	Residual bool      // adds Buffers.Residual
	Slopes   []float32 // for negative results: one, or one for each channel; or nil
	Last     Bounds
	// After lists what follows in cache, with AfterScratch bytes of the worker's scratch.
	After        []Finisher
	AfterScratch int
	// WholeRows has every stretch consist of whole rows of the output.
	WholeRows bool
}

// A Finisher changes a stretch of results in place. It gets the same stretch of Buffers.Residual, if there is one.
type Finisher interface {
	Finish(results, residual, scratch []byte)
	String() string
}

// NewEpilogue returns the epilogue of a filter's own activation.
func NewEpilogue(f *gemm.Filter) Epilogue {
	e := Epilogue{First: Unbounded(), Last: Unbounded()}
	if f.Scheme == quant.Float || f.Scheme == quant.DynamicRange {
		e.Last.Min, e.Last.Max = quant.FloatBounds(f.Activation)
	}
	return e
}

func (e *Epilogue) addTo(f *ukernel.Finish) {
	f.FirstMin, f.FirstMax, f.Min, f.Max = e.First.Min, e.First.Max, e.Last.Min, e.Last.Max
	flag := func(flag int, on bool) {
		if on {
			f.Flags |= flag
		}
	}
	flag(ukernel.ClampFirst, e.First != Unbounded())
	flag(ukernel.AddResidual, e.Residual)
	flag(ukernel.ApplySlopes, e.Slopes != nil)
	flag(ukernel.ClampBelow, e.Last.Min != Unbounded().Min)
	flag(ukernel.ClampAbove, e.Last.Max != Unbounded().Max)
}

// slopes returns the Slopes of a row of cols results, with room for whole vectors.
func (e *Epilogue) slopes(cols, lanes int) []float32 {
	if e.Slopes == nil {
		return nil
	}
	slopes := make([]float32, cols+lanes)
	for i := range slopes {
		slopes[i] = e.Slopes[i%len(e.Slopes)]
	}
	return slopes
}

// Depthwise reports whether each output channel reads only the input channel of its own number.
func (l *Layer) Depthwise() bool {
	w := l.Weights
	return l.Groups > 1 && l.Groups == w.Channels() && w.Inputs.Size == 1 && w.Scheme != quant.DynamicRange
}

// Pointwise reports whether each output pixel reads only the input pixel in its own place.
func (l *Layer) Pointwise() bool { return isIdentity(l.Rows) && isIdentity(l.Cols) }

// hasOnePixel is false for a segment, whose width depends on the chain and so on the threads.
func (l *Layer) hasOnePixel() bool { return !l.isSegment && l.Batch*l.Rows.Out*l.Cols.Out == 1 }

func isIdentity(w operator.Window) bool {
	return w.Size == 1 && w.Pad == 0 && w.In == w.Out && (w.Stride == 1 || w.Out == 1)
}

// Line returns the window that takes n inputs as they are.
func Line(n int) operator.Window {
	return operator.Window{In: n, Out: n, Size: 1, Stride: 1, Dilation: 1}
}

// The bytes in one pixel.
func (l *Layer) inPixel() int  { return l.Groups * l.Weights.Inputs.Size * l.Weights.InputType.Size() }
func (l *Layer) outPixel() int { return l.Weights.Channels() * l.Weights.OutputType.Size() }

// OutputBytes returns the size of one image of results.
func (l *Layer) OutputBytes() int { return l.Rows.Out * l.Cols.Out * l.outPixel() }

// weightBytes returns the size of the weights as the multipliers meet them.
func (l *Layer) weightBytes() int {
	return l.Weights.Channels() * l.Weights.Depth() * l.Weights.Kernel.Weights.Bits() / 8
}

func (l *Layer) placement() Placement {
	if l.Out != nil {
		return *l.Out
	}
	return Placement{Image: l.OutputBytes(), Row: l.Cols.Out * l.outPixel(), Pixel: l.outPixel()}
}

// reach returns how many inputs lie between the first tap of n outputs and just past their last.
func reach(w operator.Window, n int) int { return (n-1)*w.Stride + w.Span() }

func padded(w operator.Window) bool { return w.Pad > 0 || reach(w, w.Out)-w.Pad > w.In }

// Fits reports whether a plan can take the layer. A dilation or a padding that is huge beside the work would
// make its frames huge too, and the offsets within a band have 32 bits.
func (l *Layer) Fits() bool {
	if width := segmentWidth([]Layer{*l}); width > 0 {
		return l.hasSanePadding() && new(l.segment(0, width)).FitsUncut()
	}
	return l.FitsUncut()
}

// FitsUncut is Fits for a layer whose rows are not cut into segments.
func (l *Layer) FitsUncut() bool {
	const mostBandBytes = 1 << 29
	frameRow := (paddedSize(l.Cols) + float64(l.Cols.In)) * float64(2*l.inPixel()) // bytes may be widened
	leastBand := max(frameRow, float64(l.placement().Row)) * float64(l.Rows.Span()+l.Rows.Stride)
	return l.hasSanePadding() && leastBand < mostBandBytes
}

func (l *Layer) hasSanePadding() bool {
	const mostPaddingRatio, freePixels = 4, 64
	isSane := func(w operator.Window) bool {
		touched := float64(w.In) + float64(w.Out)*float64(w.Size)
		return paddedSize(w) <= mostPaddingRatio*(touched+freePixels)
	}
	return isSane(l.Rows) && isSane(l.Cols)
}

func paddedSize(w operator.Window) float64 {
	return float64(w.Out-1)*float64(w.Stride) + float64(w.Span())
}

func roundUp(n, unit int) int { return sizes.CeilDiv(n, unit) * unit }
