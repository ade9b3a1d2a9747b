package optimized

import (
	"github.com/tfl-go/tfl/internal/conv"
	"github.com/tfl-go/tfl/internal/isa"
	"github.com/tfl-go/tfl/internal/quant"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/internal/view"
	"github.com/tfl-go/tfl/kernels"
)

// quantizeSpan is how many floats one task measures or quantizes.
const quantizeSpan = 8 << 10

// A dynamicRangeStep quantizes its input, an image or each row of a matrix at a time, and runs an
// integer product whose sums become floats again.
type dynamicRangeStep struct {
	*planStep
	tier       isa.Tier
	weights    *conv.Weights
	asymmetric bool
	perRow     bool

	images, imageLen, outBytes int
	termBytes, shared          int // the terms lie in the shared scratch, then the quantized input
	rowLen, span               int

	extents           [][2]float32
	image             []float32
	quantization      quant.Dynamic
	measure, quantize func(int, []byte)
}

func (c *layerChain) prepareDynamicRange(p kernels.Prep) (kernels.Step, error) {
	l := *c.first()
	s := &dynamicRangeStep{
		tier: c.tier, weights: l.Weights, asymmetric: l.Weights.Grouped(l.Groups).Asymmetric, perRow: l.TermPerRow,
		images: l.Batch, imageLen: p.Input(0).Len() / l.Batch, outBytes: l.OutputBytes(), span: quantizeSpan,
	}
	l.Batch = 1
	var err error
	if s.planStep, err = c.newPlanStep(p, []conv.Layer{l}); err != nil {
		return nil, err
	}
	terms := 1
	s.measure, s.quantize = s.measureSpan, s.quantizeSpan
	if s.perRow {
		terms, s.rowLen, s.quantize = l.Rows.In, l.Weights.Inputs.Size, s.quantizeRows
		s.span = max(1, quantizeSpan/s.rowLen) * s.rowLen
	}
	s.extents = make([][2]float32, (s.imageLen-1)/s.span+1)
	s.termBytes = (8*terms + view.Alignment - 1) &^ (view.Alignment - 1)
	s.shared = (s.termBytes + s.imageLen + view.Alignment - 1) &^ (view.Alignment - 1)
	s.reserve(p, s.shared)
	return s, nil
}

func (s *dynamicRangeStep) Run(c kernels.Call) error {
	in, out, b := view.As[float32](c.Input(0).Bytes()), c.Output(0).Bytes(), &s.buffers
	b.Terms, b.In = view.As[ukernel.RowTerm](c.Scratch()[:s.termBytes]), c.Scratch()[s.termBytes:s.shared]
	for i := range s.images {
		s.image, b.Out = in[i*s.imageLen:][:s.imageLen], out[i*s.outBytes:]
		if s.residual {
			b.Residual = c.Input(1).Bytes()[i*s.outBytes:]
		}
		if !s.perRow {
			c.Parallel(len(s.extents), s.measure)
			var lo, hi float32
			for _, extent := range s.extents {
				lo, hi = min(lo, extent[0]), max(hi, extent[1])
			}
			s.quantization = quant.NewDynamic(lo, hi, s.asymmetric)
			b.Terms[0], b.Zero = s.weights.DynamicTerm(s.quantization), byte(s.quantization.Zero)
		}
		c.Parallel(len(s.extents), s.quantize)
		s.runTasks(c, s.shared)
	}
	return nil
}

func (s *dynamicRangeStep) spanOf(task int) []float32 {
	return s.image[task*s.span : min((task+1)*s.span, s.imageLen)]
}

func (s *dynamicRangeStep) measureSpan(task int, _ []byte) {
	s.extents[task][0], s.extents[task][1] = ukernel.Extent(s.tier, s.spanOf(task))
}

func (s *dynamicRangeStep) quantizeSpan(task int, _ []byte) {
	ukernel.QuantizeDynamic(s.tier, view.As[int8](s.buffers.In[task*s.span:]), s.spanOf(task), s.quantization)
}

func (s *dynamicRangeStep) quantizeRows(task int, _ []byte) {
	terms, dst := s.buffers.Terms[task*s.span/s.rowLen:], view.As[int8](s.buffers.In[task*s.span:])
	quantizeEachRow(s.tier, s.weights, terms, dst, s.spanOf(task), s.asymmetric)
}
