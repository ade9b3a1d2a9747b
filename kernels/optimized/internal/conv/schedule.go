package conv

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/tensor"
)

// A Schedule says how to compute a layer. It follows from the shapes and the kernel alone.
type Schedule struct {
	gemm.Packing
	// Band is in rows of the image, and Block in rows of the product. Winograd's method has tiles instead.
	Band, Block int
}

// scheduleChain returns the schedule of each of layers, which read one another in turn.
func scheduleChain(layers []Layer) []Schedule {
	schedules, last := make([]Schedule, len(layers)), len(layers)-1
	l, pixels := &layers[last], 1
	if l.placement().Pixel == l.outPixel() {
		pixels = l.choosePixels(l.Cols.Out, mayOverlap)
	}
	schedules[last] = l.schedule(pixels, lastBand(layers, pixels))
	for i := last - 1; i >= 0; i-- {
		l, reader := &layers[i], &layers[i+1]
		pixels := 1
		if reader.phases(schedules[i+1].Pixels) == 1 {
			pixels = l.choosePixels(l.Cols.Out, mayOverlap)
		}
		schedules[i] = l.schedule(pixels, reach(reader.Rows, schedules[i+1].Band))
	}
	return schedules
}

// schedule completes the choice of so many pixels in a row of the product, and rows in a band.
func (l *Layer) schedule(pixels, band int) Schedule {
	s := Schedule{Band: min(band, l.Rows.Out), Block: l.blockRows(pixels)}
	s.Groups, s.Pixels = l.Groups, pixels
	switch tile := l.winogradTile(); {
	case l.Depthwise():
		s.Method = gemm.ByChannel
	case tile > 1:
		s.Method, s.Tile = gemm.ByWinograd, tile
	default:
		s.WholeRows = l.Groups == 1 && (l.Cols.Dilation == 1 || l.Cols.Size == 1)
		if pixels > 1 {
			s.Stride = l.Cols.Stride
		}
	}
	return s
}

// phases returns into how many parts the columns of the input are sorted, so that a depthwise product of
// several pixels finds their inputs side by side.
func (l *Layer) phases(pixels int) int {
	if l.Depthwise() && pixels > 1 {
		return l.Cols.Stride
	}
	return 1
}

// lastBand returns the rows in a band of a chain's last layer.
func lastBand(layers []Layer, pixels int) int {
	const mostBandBytes = 1 << 28 // offsets within a band have 32 bits
	l := &layers[len(layers)-1]
	inputRow := l.Cols.In * l.inPixel() * l.Rows.Stride
	band := max(1, l.blockRows(pixels)/sizes.CeilDiv(l.Cols.Out, pixels))
	if len(layers) > 1 || l.Depthwise() {
		band = chainBand(layers)
	} else if padded(l.Rows) || padded(l.Cols) { // rows that two bands share are copied for both
		band = max(band, min(4*(l.Rows.Span()-1), secondCache/4/inputRow))
	}
	return min(band, max(1, mostBandBytes/max(l.placement().Row, inputRow*(1+l.skippedRows))))
}

// chainBand returns how many rows of a chain's output keep all of its frames in cache.
func chainBand(layers []Layer) int {
	perRow, rows := 0, 1
	for i := len(layers) - 1; i >= 0; i-- {
		l := &layers[i]
		rows *= l.Rows.Stride
		perRow += rows * l.Cols.In * l.inPixel()
	}
	return max(2, secondCache/2/perRow)
}

// straightened returns a pointwise layer with its pixels as one long column, since bands and tasks are cut
// between rows, and its schedule. It reports false for a layer whose rows matter.
func (l Layer) straightened() (Layer, Schedule, bool) {
	out := l.placement()
	if !l.Pointwise() || l.WholeRows || out.Row != l.Cols.Out*out.Pixel || out.Image != l.Rows.Out*out.Row {
		return l, Schedule{}, false
	}
	total, pixels := l.Batch*l.Rows.Out*l.Cols.Out, 1
	l.Batch, l.Rows, l.Cols = 1, Line(total), Line(1)
	if out.Pixel == l.outPixel() {
		pixels = l.choosePixels(total, mustDivide)
	}
	l.Rows, l.Cols = Line(total/pixels), Line(pixels)
	out.Row = pixels * out.Pixel
	l.Out = &out
	return l, l.schedule(pixels, lastBand([]Layer{l}, pixels)), true
}

// mostPixels returns how many pixels one row of the product may compute.
func (l *Layer) mostPixels() int {
	w := l.Weights
	switch {
	case l.winogradTile() > 1 || w.IsWide():
		return 1
	case l.Depthwise():
		return max(1, 9*w.Kernel.DepthwiseCols()/w.Channels())
	case !w.IsConstant() || l.Groups > 1 || l.Cols.Dilation > 1 && l.Cols.Size > 1 || l.TermPerRow || w.RowFactor() != 0:
		return 1
	case w.Scheme == quant.Float && (l.Cols.Size == 1 || l.Cols.Out < 16):
		// Too little is gained to pay for checking the input: see spreadsNaN.
		return 1
	}
	return max(1, w.Kernel.PanelVectors*w.Kernel.Lanes/w.Channels())
}

// An ending says whether the last row of the product on a line may compute some pixels again.
type ending bool

const mayOverlap, mustDivide ending = true, false

// choosePixels returns how many pixels one row of the product computes, on lines of that width.
func (l *Layer) choosePixels(width int, end ending) int {
	const worthLargerWeights = 0.93 // of the best cost so far: each pixel more has its own copy of them
	cost := func(pixels int) float64 {
		total := float64(sizes.CeilDiv(width, pixels)) * float64(l.rowCost(pixels))
		if l.phases(pixels) > 1 { // the input is sorted by column first
			total += float64(width * l.Cols.Stride * l.Rows.Stride * 2)
		}
		return total
	}
	best := 1
	for pixels := 2; pixels <= min(l.mostPixels(), width); pixels++ {
		if (end == mayOverlap || width%pixels == 0) && cost(pixels) < worthLargerWeights*cost(best) {
			best = pixels
		}
	}
	return best
}

// blockRows returns how many rows of the product pass over one panel before the next panel's turn.
// Small weights stay in cache anyway, so the rows should too; large ones should be read few times.
func (l *Layer) blockRows(pixels int) int {
	const tiles = 24 // a multiple of the tallest tiles
	w := l.Weights
	if l.Depthwise() {
		return max(callCost/4/(w.Depth()*gemm.DepthwisePanelBytes/w.Kernel.Lanes), tiles)
	}
	perRow := pixels * (l.inPixel()*l.Cols.Stride*l.Rows.Stride + l.outPixel())
	rows := firstCache / perRow
	if l.weightBytes() > firstCache {
		rows = secondCache / 2 / perRow
	}
	if l.weightBytes() > secondCache {
		rows = secondCache / (pixels * l.inPixel())
	}
	panels := sizes.CeilDiv(w.Kernel.Vectors(w.Channels()), w.Kernel.PanelVectors)
	rows = min(rows, callCost/max(l.rowCost(pixels)/panels, 1))
	return max(rows/tiles, 2) * tiles
}

// winogradTile returns the side of the tiles in which Winograd's method computes the layer, or 1 if it
// does not. The method spares multiplications but enlarges the weights, so it needs many tiles.
func (l *Layer) winogradTile() int {
	const leastChannels, leastTiles, leastCachedTiles, leastProducts = 16, 36, 16, 1 << 21
	const mostCachedImages = 4
	isPlain := func(w operator.Window) bool { return w.Size == 3 && w.Stride == 1 && w.Dilation == 1 }
	w, k := l.Weights, l.Weights.Kernel
	switch {
	case !isPlain(l.Rows) || !isPlain(l.Cols) || l.Groups > 1 || min(w.Inputs.Size, w.Channels()) < leastChannels:
		return 1
	case l.isSegment: // a phase may look plain, but chains depend on the threads and the method must not
		return 1
	case w.IsWide(): // its transformed inputs would pass 16 bits
		return 1
	case k.SumsBytes(), k.Integer() && k.Tier == isa.Go: // as quick without it; and the twin's sums do not wrap
		return 1
	case float64(l.Rows.Out*l.Cols.Out)*float64(w.Depth()*w.Channels()) < leastProducts:
		return 1
	}
	pointBytes := w.Channels() * w.Inputs.Size * k.InputSize()
	for _, side := range []int{4, 2} {
		tiles := sizes.CeilDiv(l.Rows.Out, side) * sizes.CeilDiv(l.Cols.Out, side)
		// The images of a batch, or the layers of a volume, also find the weights in the third-level cache.
		staysInCache := pointBytes*(side+2)*(side+2) <= secondCache*min(l.Batch, mostCachedImages)
		pays := tiles >= leastTiles && w.WeightType != tensor.Int4 || staysInCache && tiles >= leastCachedTiles
		if pays && min(l.Rows.Out, l.Cols.Out) >= 2*side && (!k.Integer() || w.IsExactInTiles(side)) {
			return side
		}
	}
	return 1
}
