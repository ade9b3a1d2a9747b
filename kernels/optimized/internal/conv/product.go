package conv

import (
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A product computes a band as a matrix product or a depthwise one. Its lists of rows and taps are an
// indirection buffer, so strides, dilations and groups need no im2col.
type product struct {
	*stage
	rows  ukernel.Rows // of a whole band
	taps  ukernel.Taps
	slide ukernel.Slide
	// lone is the filter for one pixel at a time, if a row of the product has several of floats.
	lone packedWeights

	// halves says that blocks of enough rows take half the multiplications: see ukernel.Product.Halve.
	halves bool

	spareAt, weightsAt, crossesAt int // in a worker's scratch
}

func newProduct(s *stage) *product {
	p := &product{stage: s}
	p.taps, p.rows = ukernel.NewTaps(s.listTaps()), ukernel.NewRows(s.listRows())
	if s.isDepthwise() && s.slides(s.schedule.Pixels) {
		p.slide = ukernel.Slide{Line: s.perLine, Width: s.Cols.Size, Stride: s.Cols.Stride, Pitch: s.in.pixel}
		s.schedule.Block = roundUp(s.schedule.Block, s.perLine)
	}
	p.halves = !s.isDepthwise() && !s.Weights.IsWide() && s.paysToHalve(min(p.rows.Len(), s.schedule.Block), len(s.Taps), s.Panels)
	return p
}

// paysToHalve is for that many rows, which pass over each of panels.
func (s *stage) paysToHalve(rows, taps int, panels []gemm.Panel) bool {
	last := &panels[len(panels)-1]
	cols := min(last.Col+last.Cols-panels[0].Col, s.schedule.Pixels*s.Weights.Channels()/s.Groups)
	return s.Kernel.PaysToHalve(rows, cols, taps, s.Used)
}

func (s *stage) listTaps() []int32 {
	taps := make([]int32, len(s.Taps))
	for i, tap := range s.Taps {
		taps[i] = int32(tap.Y*s.Rows.Dilation*s.in.row + s.in.at(tap.X*s.Cols.Dilation-s.in.origin) + tap.Offset)
	}
	return taps
}

// listRows returns those of the product for a whole band.
func (s *stage) listRows() []ukernel.Row {
	rows, pixels := make([]ukernel.Row, s.schedule.Band*s.perLine), s.schedule.Pixels
	for i := range s.perLine {
		x := min(i*pixels, s.Cols.Out-pixels) // the last may overlap the one before
		in, out := s.in.at(x*s.Cols.Stride-s.Cols.Pad), s.out.at(x)
		for y := range s.schedule.Band {
			rows[y*s.perLine+i] = ukernel.Row{In: int32(in + y*s.Rows.Stride*s.in.row), Out: int32(out + y*s.out.row)}
		}
	}
	return rows
}

func (p *product) rowUnit() int { return 1 }

func (p *product) heldBytes() int {
	const perEntry = 16
	return perEntry * (p.rows.Len() + len(p.Taps))
}

func (p *product) place(take func(bytes int) int) {
	rowBytes := len(p.Taps) * p.Run
	if p.halves {
		p.spareAt = take(p.Kernel.HalvingBytes(rowBytes))
		p.crossesAt = take(4 * p.rows.Len())
	} else {
		p.spareAt = take(p.Kernel.SpareBytes(p.rows.Len(), rowBytes))
	}
	if !p.Weights.IsConstant() {
		p.weightsAt = take(p.ScratchBytes())
	}
}

// start returns the arguments that all of the stage's calls share.
func (p *product) start() ukernel.Product {
	return ukernel.Product{Rows: p.rows, Taps: p.taps, Run: p.Run, Slide: p.slide, Finish: &p.finish}
}

func (p *product) computeBand(down *pass, y, rows int, to target, panels []gemm.Panel) {
	args, weights, block := p.start(), p.packedWeights, p.schedule.Block
	args.A, args.Spare = p.input(down, y, rows), down.scratch[p.spareAt:]
	if !p.Weights.IsConstant() || p.TakesBiases {
		weights.operands = down.operands
	}
	alone := p.spreadsNaN(args.A, rows)
	for first, count := 0, rows*p.perLine; first < count; {
		end := count
		// A short remainder joins the block before it, unless the terms have no room for that.
		if count-first > block+block/2 || p.Flags&ukernel.AddRowTerms != 0 {
			end = min(count, first+block)
		}
		args.Rows = p.rows.Slice(first, end)
		args.RowTerms = p.rowTerms(down.terms, down.scratch, y+first, end-first)
		if alone {
			p.multiplyAlone(args, to)
		} else {
			p.multiply(&args, weights, to, panels, down.scratch)
		}
		first = end
		if first < count && ended(down.ctx) {
			return
		}
	}
}

// multiply passes one block over each of panels.
func (p *product) multiply(args *ukernel.Product, weights packedWeights, to target, panels []gemm.Panel, scratch []byte) {
	input, size, summedGroup := args.A, p.finish.Size(), -1
	var prepared [2]int // the columns and the stride of the last call, which most panels share
	for len(panels) > 0 {
		panel := &panels[0]
		args.A = input[p.inputOffset(panel):]
		if panel.Group != summedGroup && p.sumsRows() {
			p.Kernel.SumRows(args, p.Used)
		}
		if panel.Group != summedGroup && p.halves {
			p.halve(args, panels, scratch)
		}
		summedGroup = panel.Group
		panels = panels[p.load(args, weights, panels):]
		p.aim(args, to, panel.Col*size)
		if p.isDepthwise() {
			p.Kernel.Depthwise(args)
			continue
		}
		if shape := [2]int{args.Cols, args.BStride}; shape != prepared {
			p.Kernel.Prepare(args)
			prepared = shape
		}
		p.Kernel.MultiplyPrepared(args)
	}
	args.A = input
}

// halve readies a block for the panels of one group.
func (p *product) halve(args *ukernel.Product, panels []gemm.Panel, scratch []byte) {
	args.Halve(nil, 0)
	if rows := args.Rows.Len(); p.paysToHalve(rows, len(p.Taps), panels) {
		args.Halve(view.As[int32](scratch[p.crossesAt:]), p.Used)
		p.Kernel.CrossRows(args)
	}
}

// inputOffset returns where a panel starts reading within a pixel.
func (p *product) inputOffset(panel *gemm.Panel) int {
	switch {
	case p.isDepthwise():
		return panel.Col * p.Weights.InputType.Size()
	case panel.Group == 0:
		return 0
	}
	return p.in.pixel / p.Groups * panel.Group
}
