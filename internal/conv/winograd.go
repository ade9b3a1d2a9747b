package conv

import (
	"math"

	"github.com/tfl-go/tfl/internal/quant"
	"github.com/tfl-go/tfl/internal/shape"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/internal/view"
)

// winogradSize returns the side of the tiles in which Winograd's method computes the layer, or 1 if
// it does not. The method spares multiplications but enlarges the weights, so it needs many tiles.
func (l *Layer) winogradSize() int {
	const leastChannels, leastTiles, leastCachedTiles, leastProducts = 16, 36, 16, 1 << 21
	plain := func(w shape.Window) bool { return w.Size == 3 && w.Stride == 1 && w.Dilation == 1 }
	w := l.Weights
	if w.Scheme != quant.Float || l.Groups > 1 || !plain(l.Rows) || !plain(l.Cols) || min(w.Inputs.Size, w.channels()) < leastChannels ||
		float64(l.Rows.Out*l.Cols.Out)*float64(w.depth()*w.channels()) < leastProducts {
		return 1
	}
	for _, size := range []int{4, 2} {
		tiles, cached := ceilDiv(l.Rows.Out, size)*ceilDiv(l.Cols.Out, size), l.WeightBytes()/9*(size+2)*(size+2) <= secondCache
		if min(l.Rows.Out, l.Cols.Out) >= 2*size && (tiles >= leastTiles || cached && tiles >= leastCachedTiles) {
			return size
		}
	}
	return 1
}

// A blend is a weighted sum of the values at some offsets, as a depthwise product.
type blend struct {
	taps    ukernel.Taps
	weights []byte
}

// newBlend weighs values that lie a stride apart, in that many columns.
func newBlend(format ukernel.Format, factors []float32, stride, cols int) blend {
	var taps, bits []int32
	for i, factor := range factors {
		if factor != 0 {
			taps, bits = append(taps, int32(i*stride)), append(bits, int32(math.Float32bits(factor)))
		}
	}
	b := blend{ukernel.NewTaps(taps), view.Aligned(format.DepthwiseBytes(cols, len(taps)))}
	for col := range cols {
		format.SetDepthwiseWeights(b.weights, col, bits)
	}
	return b
}

// A winogradPacker gives each panel one matrix for each point of a transformed tile.
type winogradPacker struct {
	*matrixPacker
	*ukernel.Winograd
	points int
}

func newWinogradPacker(p *packed, format ukernel.Format, f *Filter, how packing) *winogradPacker {
	w := &winogradPacker{Winograd: ukernel.NewWinograd(how.tile), points: (how.tile + 2) * (how.tile + 2)}
	w.matrixPacker = newMatrixPacker(p, format, f, how, f.Inputs.Size)
	for i := range p.panels {
		p.panels[i].data = p.panels[i].data / 9 * w.points
	}
	return w
}

func (w *winogradPacker) sizes() (data, params, temp int) {
	data, params, temp = w.matrixPacker.sizes()
	return data / 9 * w.points, params, temp + w.words*w.panels[0].stride
}

// fill packs each panel as a plain convolution would, and blends its nine taps into the points.
func (w *winogradPacker) fill(f *Filter, panels []panel, data, params, temp []byte) {
	plain, vector := temp[:w.words*panels[0].stride], 4*w.format.Lanes()
	product := ukernel.Product{A: plain, Cols: w.format.Lanes(), Params: w.format.NewParams(1), Finish: &ukernel.Finish{}}
	rows := ukernel.EvenRows(len(plain)/9/vector, vector, vector)
	for _, p := range panels {
		matrix, to := f.Inputs.Size*p.stride, data[p.data:]
		p.data, product.Rows = 0, rows.Slice(0, matrix/vector)
		w.matrixPacker.fill(f, []panel{p}, plain, params, temp[len(plain):])
		for point := range w.points {
			var factors [9]float32
			for tap := range factors {
				factors[tap] = w.Weights[point/(w.Size+2)][tap/3] * w.Weights[point%(w.Size+2)][tap%3]
			}
			b := newBlend(w.format, factors[:], matrix, product.Cols)
			product.Taps, product.B, product.C = b.taps, b.weights, to[point*matrix:]
			w.format.Depthwise(&product)
		}
	}
}

// A winograd computes a stage's bands in blocks of tiles: it transforms their inputs, multiplies
// each point by its matrix, and transforms the products back.
type winograd struct {
	*ukernel.Winograd
	stage *stage
	side  int // of a transformed tile
	// A block has at most tileRows by tileCols tiles.
	tileRows, tileCols int

	// The bytes that one tile takes at a point, those between points, and those between lines.
	inTile, outTile, inPoint, outPoint, inLine, outLine int
	inputsAt, productsAt, linesAt, edgeAt               int // in a worker's scratch

	tiles, pixels ukernel.Rows
	oneTap        ukernel.Taps
	noBias        []byte
	plain         ukernel.Finish
	outputRows    []blend
}

func newWinograd(s *stage, size int) *winograd {
	w := &winograd{Winograd: ukernel.NewWinograd(size), stage: s, side: size + 2, oneTap: ukernel.NewTaps([]int32{0})}
	w.inTile, w.outTile = roundUp(s.inPixel(), 4*s.format.Lanes()), s.panels[0].stride
	const largeWeightRows = 112
	// Few tiles stay in cache, but each block reads all of the weights again.
	tiles := max(secondCache/2/(w.side*w.side*(w.inTile+w.outTile)), 16)
	if w.side*w.side*s.inPixel()*s.Weights.channels() > secondCache {
		tiles = max(tiles, largeWeightRows/size)
	}
	across, down := ceilDiv(s.Cols.Out, size), ceilDiv(s.Rows.Out, size)
	w.tileCols = ceilDiv(across, ceilDiv(across, tiles))
	w.tileRows = min(down, tiles/w.tileCols)
	tiles = w.tileRows * w.tileCols

	// One more cache line keeps points and lines out of each other's cache sets.
	apart := func(bytes int) int { return roundUp(bytes, 2*view.Alignment) + view.Alignment }
	w.inPoint, w.outPoint = apart(tiles*w.inTile), apart(tiles*w.outTile)
	w.inLine, w.outLine = apart((w.tileCols*size+2)*s.inPixel()+view.Alignment), apart(w.tileCols*size*w.outTile)
	w.tiles, w.pixels = ukernel.EvenRows(tiles, w.inTile, w.outTile), ukernel.EvenRows(w.tileCols*size, w.outTile, s.out.pixel)
	w.noBias = s.format.NewParams(s.format.PanelVectors())
	for _, factors := range w.Outputs {
		w.outputRows = append(w.outputRows, newBlend(s.format, factors, w.outLine, w.outTile/4))
	}
	return w
}

func (w *winograd) place(take func(bytes int) int) {
	w.inputsAt, w.productsAt = take(w.side*w.side*w.inPoint), take(w.side*w.side*w.outPoint)
	w.linesAt = take(w.side * max(w.inLine, w.outLine))
	w.edgeAt = take(w.side * w.inLine)
}

// compute writes that many output rows from row first, which starts a tile.
func (w *winograd) compute(image, dst, residual, scratch []byte, first, rows int, panels []panel) {
	s, down := w.stage, ceilDiv(rows, w.Size)
	inputs, products := scratch[w.inputsAt:], scratch[w.productsAt:]
	for x := 0; x < s.Cols.Out; x += w.tileCols * w.Size {
		cols := min(w.tileCols*w.Size, s.Cols.Out-x)
		across := ceilDiv(cols, w.Size)
		for y := range down {
			w.spread(inputs[y*across*w.inTile:], image, scratch, first+y*w.Size, x, across)
		}
		for i := range panels {
			p := &panels[i]
			w.multiply(products, inputs, p, down*across)
			for y := range down {
				at := y*w.Size*s.out.row + x*s.out.pixel + 4*p.col
				last := ukernel.Product{A: scratch[w.linesAt:], Rows: w.pixels.Slice(0, cols), Finish: &s.finish}
				s.load(&last, s.data, s.params, panels[i:])
				w.collect(last.A, products[y*across*w.outTile:], p, across)
				for _, b := range w.outputRows[:min(w.Size, rows-y*w.Size)] {
					last.Taps, last.B = b.taps, b.weights
					s.aim(&last, dst, residual, at)
					s.format.Depthwise(&last)
					at += s.out.row
				}
			}
		}
	}
}

// spread transforms a row of tiles whose first output is at y and x: down the columns of the image,
// which tiles share, then across.
func (w *winograd) spread(inputs, image, scratch []byte, y, x, tiles int) {
	s, tier, lines := w.stage, w.stage.format.Tier, scratch[w.linesAt:]
	top, left, width := y-s.Rows.Pad, x-s.Cols.Pad, tiles*w.Size+2
	// The image fills these bytes of each line, and padding the rest.
	start := min(max(-left, 0), width) * s.in.pixel
	end := max(min(s.Cols.In-left, width)*s.in.pixel, start)
	if start < end {
		down := ukernel.Lines{Count: 1, Size: roundUp(end-start, 4*s.format.Lanes()), DstPoint: w.inLine, SrcPoint: s.in.row}
		at, rows := top*s.in.row+left*s.in.pixel+start, image
		if top < 0 || top+w.side > s.Rows.In || at+(w.side-1)*s.in.row+down.Size > len(image) {
			rows, down.SrcPoint = scratch[w.edgeAt:][:w.side*w.inLine], w.inLine
			clear(rows)
			for i := max(-top, 0); i < min(w.side, s.Rows.In-top); i++ {
				copy(rows[i*w.inLine:], image[at+i*s.in.row:][:end-start])
			}
			at = 0
		}
		w.Spread(tier, lines[start:], rows[at:], down)
	}
	ukernel.FillRuns(tier, lines, ukernel.Runs{Count: w.side, Size: start, DstStride: w.inLine}, 0)
	ukernel.FillRuns(tier, lines[end:], ukernel.Runs{Count: w.side, Size: width*s.in.pixel - end, DstStride: w.inLine}, 0)
	for line := range w.side {
		w.Spread(tier, inputs[line*w.side*w.inPoint:], lines[line*w.inLine:], ukernel.Lines{
			Count: tiles, Size: w.inTile, DstStep: w.inTile, SrcStep: w.Size * s.in.pixel, DstPoint: w.inPoint, SrcPoint: s.in.pixel,
		})
	}
}

func (w *winograd) multiply(products, inputs []byte, p *panel, tiles int) {
	s := w.stage
	product := ukernel.Product{
		Rows: w.tiles.Slice(0, tiles), Taps: w.oneTap, Run: s.inPixel(), BStride: p.stride, Cols: p.stride / 4,
		Ahead: s.Weights.Inputs.Size * p.stride, Params: w.noBias, Finish: &w.plain,
	}
	for point := range w.side * w.side {
		product.A, product.C = inputs[point*w.inPoint:], products[point*w.outPoint:]
		product.B = s.data[p.data+point*s.Weights.Inputs.Size*p.stride:]
		s.format.Multiply(&product)
	}
}

// collect transforms a row of tiles back, across. The blends of outputRows then go down the lines.
func (w *winograd) collect(lines, products []byte, p *panel, tiles int) {
	for line := range w.side {
		w.Collect(w.stage.format.Tier, lines[line*w.outLine:], products[line*w.side*w.outPoint:], ukernel.Lines{
			Count: tiles, Size: p.stride, DstStep: w.Size * w.outTile, SrcStep: w.outTile, DstPoint: w.outTile, SrcPoint: w.outPoint,
		})
	}
}
