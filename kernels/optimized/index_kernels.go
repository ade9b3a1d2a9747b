package optimized

import (
	"github.com/tfl-go/tfl/internal/detection"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
)

func (s Set) addIndexKernels(r *kernels.Registry) {
	for code, prepare := range map[op.Code]kernels.OpFunc{
		op.CodeCast:       s.cast,
		op.CodeGather:     prepareGather,
		op.CodeSelect:     prepareSelect,
		op.CodeSelectV2:   prepareSelect,
		op.CodeRFFT2D:     s.rowTransforms,
		op.CodeComplexAbs: prepareModulus,
	} {
		r.Add(code, func(*kernels.Node) (kernels.Op, error) { return prepare, nil })
	}
	for _, code := range []op.Code{op.CodeLSTM, op.CodeUnidirectionalSequenceLSTM, op.CodeBidirectionalSequenceLSTM} {
		r.Add(code, s.lstmKernel)
	}
	r.AddCustom(detection.Operator, detection.Kernel(func(peaks []float32, scores []uint8, width, stride int) {
		for rows := max(spanElements*16/stride, 1); len(peaks) > rows; peaks, scores = peaks[rows:], scores[rows*stride:] {
			ukernel.PeaksU8(s.Tier, peaks[:rows], scores, width, stride)
		}
		ukernel.PeaksU8(s.Tier, peaks, scores, width, stride)
	}))
}

// spanElements is how many elements of a cheap loop are worth a task.
const spanElements = 1 << 14

// A spanStep shares the items of a loop among the workers.
type spanStep struct {
	name  string
	tasks int
	call  kernels.Call
	task  func(int, []byte)
}

// newSpanStep calls body for consecutive spans of the items, span of them at a time.
func newSpanStep(name string, items, span int, body func(c kernels.Call, first, end int, scratch []byte)) *spanStep {
	s := &spanStep{name: name, tasks: (items + span - 1) / span}
	s.task = func(i int, scratch []byte) { body(s.call, i*span, min((i+1)*span, items), scratch) }
	return s
}

func (s *spanStep) Run(c kernels.Call) error {
	s.call = c
	c.Parallel(s.tasks, s.task)
	return nil
}

func (s *spanStep) Kernel() string { return s.name }
