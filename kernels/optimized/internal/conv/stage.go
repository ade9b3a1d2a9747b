package conv

import (
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A stage is one layer of a plan, ready to compute any of its output rows.
type stage struct {
	Layer
	schedule Schedule
	packedWeights
	method method
	index  int // counted from the plan's last stage

	source source
	before *stage // for fromStage and viaBuffer
	frame  *frame // unless inPlace
	in     grid
	out    grid
	// results lists the stretches of a row of out.
	results []stretch

	perLine int // rows of the product in a row of the image
	finish  ukernel.Finish
	slopes  []float32

	frameAt, bufferAt, termsAt int // in a worker's scratch
}

// packedWeights are a layout, and the weights in it if they are constant.
type packedWeights struct {
	*gemm.Packed
	operands gemm.Operands
}

// A source says how a stage comes by its input.
type source uint8

const (
	inPlace   source = iota // it reads the plan's input where that lies
	copied                  // it copies the plan's input into its frame
	fromStage               // the stage before writes into its frame
	viaBuffer               // the stage before writes to a buffer, since the frame has another type
)

// A method is a *product, a *wide, a *window or a *winograd, whose computeBand writes some rows of the image for some panels.
type method interface {
	// rowUnit returns the multiple of rows that bands start on.
	rowUnit() int
	// place takes the method's parts of a worker's scratch.
	place(take func(bytes int) int)
	// heldBytes is about the memory of its tables.
	heldBytes() int
}

// A target is where results go, and the residual that lies like them, if there is one.
type target struct{ results, residual []byte }

func (t target) from(offset int) target {
	t.results = t.results[offset:]
	if t.residual != nil {
		t.residual = t.residual[offset:]
	}
	return t
}

// stageSettings is what a stage takes from its place in a chain.
type stageSettings struct {
	out   grid
	flip  byte // what byte results are XORed with
	isFed bool // by a stage before it
}

// newStage packs the layer's weights, and adds them to those that the plan must release.
func (p *Plan) newStage(l Layer, schedule Schedule, settings stageSettings, reserve gemm.Reserver) (*stage, error) {
	s := &stage{Layer: l, schedule: schedule, out: settings.out, perLine: sizes.CeilDiv(l.Cols.Out, schedule.Pixels)}
	var err error
	if s.packedWeights, err = p.pack(l.Weights, schedule.Packing, reserve); err != nil {
		return nil, err
	}
	s.results = s.out.stretches(l.Cols.Out)
	s.finish = s.Finish(settings.flip)
	l.addTo(&s.finish)
	// qemu, unlike a CPU, would also flush the small float16 weights as it widens them.
	if l.flushesSubnormals() && s.Kernel.Weights != ukernel.Float16 {
		s.finish.Flags |= ukernel.FlushSubnormals
	}
	if l.hasOnePixel() { // with more, the threads would decide which are alone in a tile
		s.finish.Flags |= ukernel.AnyOrder
	}
	s.slopes = l.Epilogue.slopes(schedule.Pixels*l.Weights.Channels(), s.Kernel.Lanes)
	if schedule.Method == gemm.ByWinograd {
		s.method = newWinograd(s)
		return s, nil
	}
	if s.takesWindow() {
		s.method = newWindow(s, settings.isFed)
		return s, nil
	}
	s.chooseInput(settings.isFed)
	product := newProduct(s)
	s.method = product
	if l.Weights.IsWide() {
		s.method = newWide(product)
	}
	if schedule.Method == gemm.ByMatrix && schedule.Pixels > 1 && !s.Kernel.Integer() {
		product.lone, err = p.pack(l.Weights, gemm.Packing{Groups: 1, Pixels: 1, WholeRows: true}, reserve)
	}
	return s, err
}

// fetchResults is for a plan's last stage. A panel writes a little of each row, which no CPU foresees.
func (s *stage) fetchResults() {
	if _, isProduct := s.method.(*product); isProduct {
		s.finish.Flags |= ukernel.FetchResults
	}
}

func (s *stage) isDepthwise() bool { return s.schedule.Method == gemm.ByChannel }

// sumsRows reports whether the product needs the sum of each row's inputs.
func (s *stage) sumsRows() bool {
	return s.Flags&ukernel.AddRowTerms != 0 && s.Weights.Scheme != quant.DynamicRange
}

// chooseInput decides whether the product can read its input where it lies.
func (s *stage) chooseInput(isFed bool) {
	flip, _ := s.Weights.InputFlip()
	phases := s.phases(s.schedule.Pixels)
	widens, readsPastPixels := s.Kernel.Input == ukernel.Int16 && !s.Weights.IsWide(), s.Used != s.Run
	if s.isDepthwise() {
		widens = false
		readsPastPixels = s.schedule.Pixels*s.Weights.Channels()%s.Kernel.DepthwiseCols() != 0
	} else if s.Kernel.FlipsInput {
		s.finish.SetInputFlip(flip)
		flip = 0
	}
	image := plainGrid((1+s.skippedRows)*s.Cols.In*s.inPixel(), s.inPixel())
	s.in = image
	if isFed || widens || flip != 0 || phases > 1 || readsPastPixels || padded(s.Rows) || padded(s.Cols) {
		s.useFrame(newFrame(s.Kernel.Tier, s.Cols, image, phases, flip, widens))
	}
	// A dilated window shares more rows with the last band than it adds, and those should not move for each band.
	if kept := s.Rows.Span() - s.Rows.Stride; isFed && kept > s.schedule.Band*s.Rows.Stride {
		s.frame.rows = min(s.frame.rows+2*kept, reach(s.Rows, s.Rows.Out))
	}
}

func (s *stage) useFrame(f *frame) {
	s.source, s.frame, s.in = copied, f, f.grid
	f.rows = reach(s.Rows, s.schedule.Band)
}

// heldBytes is about the memory of the stage and its tables.
func (s *stage) heldBytes() int {
	const perStage, perStretch = 2048, 16
	return perStage + perStretch*len(s.results) + 4*len(s.slopes) + s.method.heldBytes()
}

// place gives the stage its parts of a worker's scratch from offset at, and returns their end.
func (s *stage) place(at int) int {
	take := func(bytes int) int {
		at += view.Padded(bytes)
		return at - view.Padded(bytes)
	}
	if s.source != inPlace {
		s.frameAt = take(s.frame.bytes())
	}
	s.method.place(take)
	if s.source == viaBuffer {
		s.bufferAt = take(s.frame.rows * s.frame.image.row)
	}
	if s.Flags&ukernel.AddRowTerms != 0 {
		s.termsAt = take(8 * s.schedule.Block)
	}
	return at
}

// rowTerms returns those of n rows of the product. With TermPerRow, the first is row first.
func (s *stage) rowTerms(given []ukernel.RowTerm, scratch []byte, first, n int) []ukernel.RowTerm {
	switch {
	case s.Flags&ukernel.AddRowTerms == 0:
		return nil
	case s.TermPerRow:
		return given[first:]
	}
	terms := view.As[ukernel.RowTerm](scratch[s.termsAt:])[:n]
	if !s.sumsRows() {
		for i := range terms {
			terms[i] = given[0]
		}
	}
	return terms
}

// load gives a product the weights of the first of panels, or of two, and returns how many.
func (s *stage) load(product *ukernel.Product, weights packedWeights, panels []gemm.Panel) (taken int) {
	if s.slopes != nil {
		product.Slopes = s.slopes[panels[0].Col:]
	}
	return weights.Load(product, weights.operands, panels)
}

// aim has a product write its results from offset at.
func (s *stage) aim(product *ukernel.Product, to target, at int) {
	product.C = to.results[at:]
	if s.Residual {
		product.Residual = to.residual[at:]
	}
}
