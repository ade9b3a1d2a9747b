package conv

import "github.com/tfl-go/tfl/internal/base/sizes"

// Costs are counted in multiply-add instructions, of which a core does about two in a cycle.
const (
	// callCost keeps one call of a micro-kernel near 100 µs.
	callCost = 600_000
	// TaskCost is the least work that is worth handing to another worker.
	TaskCost = 24_000
)

// The cache sizes that tiles aim for: what nearly every core of the last ten years has.
const (
	firstCache  = 32 << 10
	secondCache = 512 << 10
)

// rowCost returns the cost of one row of the product, which computes that many pixels.
func (l *Layer) rowCost(pixels int) int {
	w, k := l.Weights, l.Weights.Kernel
	if l.Depthwise() {
		cols := pixels * w.Channels()
		vectors := roundUp(cols, k.DepthwiseCols()) / k.Lanes
		taps := w.Depth()
		if !k.Integer() && !l.slides(pixels) { // a load for each multiplication
			taps = taps * 3 / 2
		}
		return vectors*(taps+k.Costs.Finish) + l.partialCost(cols%k.DepthwiseCols())
	}
	cols := pixels * w.Channels() / l.Groups
	inputs := (w.Cols.Size + (pixels-1)*l.Cols.Stride) * w.Inputs.Size // in a row of the window
	words := w.Rows.Size * sizes.CeilDiv(inputs*k.InputSize(), 4)
	vectors := k.Vectors(cols)
	// Each panel loads the row's words again, and has its own addresses to work out.
	panelsCost := sizes.CeilDiv(vectors, k.PanelVectors) * (words/4 + 2*k.Costs.Finish)
	return l.Groups * (vectors*(words+k.Costs.Finish) + panelsCost + l.partialCost(cols%k.Lanes))
}

// slides reports whether neighbouring rows of a depthwise product share their loads.
func (l *Layer) slides(pixels int) bool {
	return pixels == 1 && l.Cols.Dilation == 1 && l.Cols.Out > 1 && l.Weights.Kernel.Slides(l.Cols.Size, l.Cols.Stride)
}

// partialCost returns the cost of storing the columns that do not fill a vector.
func (l *Layer) partialCost(cols int) int {
	if cols == 0 {
		return 0
	}
	return l.Weights.Kernel.Costs.PartialVector
}

// Cost returns the layer's work in multiply-add instructions.
func (l *Layer) Cost() float64 {
	pixels := l.choosePixels(l.Cols.Out, mayOverlap)
	return float64(l.Batch) * float64(l.Rows.Out) * float64(sizes.CeilDiv(l.Cols.Out, pixels)) * float64(l.rowCost(pixels))
}

// tasksWorth returns how many tasks a chain of that cost is worth. Large tensors count too: the steps beside it
// are likely to be shared, and a lone core would fetch the others' parts from their caches.
func tasksWorth(layers []Layer, cost float64) float64 {
	const perByte = 0.5
	first, last := &layers[0], &layers[len(layers)-1]
	input := float64(first.Rows.In) * float64(first.Cols.In) * float64(first.inPixel())
	if k := last.Weights.Kernel; k.Integer() && !k.SumsBytes() { // which multiplies and adds in two instructions
		cost *= 2
	}
	return (cost + perByte*float64(last.Batch)*(input+float64(last.OutputBytes()))) / TaskCost
}

// flushesSubnormals reports whether the layer's calls are long enough to afford ukernel.FlushSubnormals.
// The answer can change a result, so it follows from the shapes alone.
func (l *Layer) flushesSubnormals() bool {
	const leastSteps = 512 // of the inner loop, over all rows
	return !l.Weights.Kernel.Integer() && float64(l.Rows.Out)*float64(l.Cols.Out)*float64(l.Weights.Depth()) >= leastSteps
}
