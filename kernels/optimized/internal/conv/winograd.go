package conv

import (
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A winograd computes a stage's bands in blocks of tiles: it transforms their inputs, multiplies
// each point by its matrix, and transforms the products back.
type winograd struct {
	floats     *ukernel.Winograd
	exact      *ukernel.IntegerWinograd // or nil
	checker    *tileChecker             // for floats
	stage      *stage
	size, side int // of a tile of outputs, and of a transformed one
	// A block has at most tileRows by tileCols tiles.
	tileRows, tileCols int

	// The bytes that one tile takes at a point, those between points, and those between lines.
	inTile, outTile, inPoint, outPoint, inLine, outLine int
	inputsAt, productsAt, linesAt, spareAt, crossesAt   int // in a worker's scratch

	tiles, pixels ukernel.Rows
	noBias        []byte
	plain         ukernel.Finish
	outputRows    []gemm.Blend
}

// newWinograd plans s in tiles, and sets its band and its block to suit them. Floats are read where they lie,
// and integers are widened into a frame of whole tiles.
func newWinograd(s *stage) *winograd {
	w := &winograd{stage: s, size: s.schedule.Tile, side: s.schedule.Tile + 2}
	s.in = plainGrid(s.Cols.In*s.inPixel(), s.inPixel())
	if s.Kernel.Integer() {
		cols := s.Cols
		cols.Out = roundUp(cols.Out, w.size)
		flip, _ := s.Weights.InputFlip()
		s.useFrame(newFrame(s.Kernel.Tier, cols, s.in, 1, flip, true))
	}
	w.layOutBlocks()
	s.schedule.Band, s.schedule.Block = w.tileRows*w.size, w.pixels.Len()
	w.noBias = view.Aligned(s.Kernel.PanelVectors * s.Kernel.ParamBytes(0))
	if s.Kernel.Integer() {
		s.useFrame(s.frame) // for the new band
		w.exact = ukernel.NewIntegerWinograd(w.size)
		return w
	}
	w.floats, w.checker = ukernel.NewWinograd(w.size), newTileChecker(w)
	for _, factors := range w.floats.Outputs {
		w.outputRows = append(w.outputRows, gemm.NewBlend(s.Kernel, factors, w.outLine, w.outTile/4))
	}
	return w
}

func (w *winograd) layOutBlocks() {
	s, size := w.stage, w.size
	w.inTile, w.outTile = roundUp(s.in.pixel, 4*s.Kernel.Lanes), s.Panels[0].Stride
	const largeWeightRows = 112
	// Few tiles stay in cache, but each block reads all of the weights again.
	tiles := max(secondCache/2/(w.side*w.side*(w.inTile+w.outTile)), 16)
	if w.side*w.side*s.in.pixel*s.Weights.Channels() > secondCache {
		tiles = max(tiles, largeWeightRows/size)
	}
	across, down := sizes.CeilDiv(s.Cols.Out, size), sizes.CeilDiv(s.Rows.Out, size)
	w.tileCols = sizes.CeilDiv(across, sizes.CeilDiv(across, tiles))
	w.tileRows = min(down, tiles/w.tileCols)
	tiles = w.tileRows * w.tileCols

	// One more cache line keeps points and lines out of each other's cache sets.
	apart := func(bytes int) int { return roundUp(bytes, 2*view.Alignment) + view.Alignment }
	w.inPoint, w.outPoint = apart(tiles*w.inTile), apart(tiles*w.outTile)
	w.inLine, w.outLine = apart((w.tileCols*size+2)*s.in.pixel+view.Alignment), apart(w.tileCols*size*w.outTile)
	w.tiles, w.pixels = ukernel.EvenRows(tiles, w.inTile, w.outTile), ukernel.EvenRows(w.tileCols*size, w.outTile, s.out.pixel)
}

func (w *winograd) rowUnit() int { return w.size }

func (w *winograd) heldBytes() int { return 8 * (w.tiles.Len() + w.pixels.Len()) }

func (w *winograd) place(take func(bytes int) int) {
	inputs := w.side * w.side * w.inPoint
	if w.checker != nil {
		w.checker.place(take)
		inputs = max(inputs, w.checker.patchBytes()+w.stage.PlainBytes())
	}
	w.inputsAt, w.productsAt = take(inputs), take(w.side*w.side*w.outPoint)
	w.linesAt = take(w.side * max(w.inLine, w.outLine))
	w.spareAt = take(w.side * max(w.inLine, w.outLine))
	if w.stage.paysToHalve(w.tiles.Len(), 1, w.stage.Panels) {
		w.crossesAt = take(4 * w.side * w.side * w.tiles.Len())
	}
}

// A tileBlock is the tiles that are transformed together.
type tileBlock struct {
	y, x         int // of its first output, in the image
	rows, cols   int // of outputs
	down, across int // in tiles
	// uneven marks the tiles, row by row, that are left to the checker. It is nil if there are none.
	uneven []bool
}

// computeBand writes that many output rows from row first, which starts a tile.
func (w *winograd) computeBand(pass *pass, first, rows int, to target, panels []gemm.Panel) {
	s := w.stage
	b := tileBlock{y: first, rows: rows, down: sizes.CeilDiv(rows, w.size)}
	var framed []byte
	if w.exact != nil {
		framed = s.input(pass, first, b.down*w.size)
	}
	for ; b.x < s.Cols.Out; b.x += w.tileCols * w.size {
		b.cols = min(w.tileCols*w.size, s.Cols.Out-b.x)
		b.across = sizes.CeilDiv(b.cols, w.size)
		if even := w.spread(pass, &b, framed); even > 0 {
			w.finish(pass, &b, to, panels)
		}
		if b.uneven != nil {
			w.checker.computePlainly(pass, &b, to, panels)
		}
	}
}

// spread transforms a block's inputs, marks its uneven tiles, and returns how many others it has.
func (w *winograd) spread(pass *pass, b *tileBlock, framed []byte) (even int) {
	s, scratch := w.stage, pass.scratch
	even, b.uneven = b.down*b.across, nil
	for y := range b.down {
		into := scratch[w.inputsAt+y*b.across*w.inTile:]
		if w.exact != nil {
			w.spreadIntegers(into, framed[y*w.size*s.in.row+s.in.at(b.x-s.Cols.Pad):], scratch, b.across)
			continue
		}
		w.spreadFloats(into, pass.image, scratch, b.y+y*w.size, b.x, b.across)
		flags := view.As[bool](scratch[w.checker.flagsAt:])[:b.down*b.across]
		if count := w.checker.check(flags[y*b.across:][:b.across], pass.image, scratch, b.y+y*w.size, b.x); count > 0 {
			even, b.uneven = even-count, flags
		}
	}
	return even
}

// finish multiplies a block's transformed inputs by each panel, and writes the results.
func (w *winograd) finish(pass *pass, b *tileBlock, to target, panels []gemm.Panel) {
	s, scratch := w.stage, pass.scratch
	products := scratch[w.productsAt:]
	last := ukernel.Product{Finish: &s.finish}
	last.RowTerms = s.rowTerms(pass.terms, scratch, 0, w.pixels.Len())
	for i := range panels {
		p := &panels[i]
		w.multiply(scratch, panels, i, b.down*b.across)
		s.load(&last, s.packedWeights, panels[i:])
		for y := range b.down {
			height := min(w.size, b.rows-y*w.size)
			for first, end := b.evenRun(y, 0); first < end; first, end = b.evenRun(y, end) {
				last.Rows = w.pixels.Slice(0, min(end*w.size, b.cols)-first*w.size)
				from := products[(y*b.across+first)*w.outTile:]
				at := y*w.size*s.out.row + (b.x+first*w.size)*s.out.pixel + p.Col*s.finish.Size()
				if w.exact != nil {
					w.finishIntegers(&last, from, to, scratch, at, height, p)
				} else {
					w.finishFloats(&last, from, to, scratch, at, height, p)
				}
			}
		}
	}
}

// evenRun returns the next run of tiles in row y that are not uneven, from tile x on. It is empty at the end.
func (b *tileBlock) evenRun(y, x int) (first, end int) {
	if b.uneven == nil {
		return x, b.across
	}
	row := b.uneven[y*b.across:][:b.across]
	for first = x; first < len(row) && row[first]; {
		first++
	}
	for end = first; end < len(row) && !row[end]; {
		end++
	}
	return first, end
}

// multiply takes a block's inputs to the products of one of panels, which come in order.
func (w *winograd) multiply(scratch []byte, panels []gemm.Panel, index, tiles int) {
	s, p := w.stage, &panels[index]
	inputs, products := scratch[w.inputsAt:], scratch[w.productsAt:]
	halves := s.paysToHalve(tiles, 1, panels)
	matrix := s.Run / 4 * p.Stride
	product := ukernel.Product{
		Rows: w.tiles.Slice(0, tiles), Taps: ukernel.OneTap, Run: s.Run, BStride: p.Stride, Cols: p.Stride / 4,
		Ahead: matrix, Params: w.noBias, Finish: &w.plain,
	}
	s.Kernel.Prepare(&product)
	for point := range w.side * w.side {
		product.A, product.C = inputs[point*w.inPoint:], products[point*w.outPoint:]
		product.B = s.operands.Data[p.Data+point*matrix:]
		if halves {
			product.Halve(view.As[int32](scratch[w.crossesAt:])[point*tiles:], s.Used)
		}
		if halves && index == 0 {
			s.Kernel.CrossRows(&product)
		}
		s.Kernel.MultiplyPrepared(&product)
	}
}

// acrossInputs describes one line of a row of tiles, on its way to their points.
func (w *winograd) acrossInputs(tiles int) ukernel.Lines {
	pixel := w.stage.in.pixel
	return ukernel.Lines{Count: tiles, Size: w.inTile, DstStep: w.inTile, SrcStep: w.size * pixel, DstPoint: w.inPoint, SrcPoint: pixel}
}

// acrossProducts describes the way of a panel's products back to one line of a row of tiles.
func (w *winograd) acrossProducts(tiles int, p *gemm.Panel) ukernel.Lines {
	return ukernel.Lines{Count: tiles, Size: p.Stride, DstStep: w.size * w.outTile, SrcStep: w.outTile, DstPoint: w.outTile, SrcPoint: w.outPoint}
}
