package optimized

import (
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/detection"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/op"
)

func (s Set) addIndexKernels(r *registry.Table) {
	for code, prepare := range map[op.Code]kernels.OpFunc{
		op.CodeCast:               s.cast,
		op.CodeDynamicUpdateSlice: s.prepareUpdateSlice,
		op.CodeGather:             s.prepareGather,
		op.CodeGatherND:           prepareGatherND,
		op.CodeSelect:             prepareSelect,
		op.CodeSelectV2:           prepareSelect,
		op.CodeRFFT2D:             s.rowTransforms,
		op.CodeComplexAbs:         s.modulus,
	} {
		r.Add(code, func(*kernels.Node) (kernels.Op, error) { return prepare, nil })
	}
	r.AddCustom(detection.Operator, detection.Kernel(func(peaks []float32, scores []uint8, width, stride int) {
		rows := max(sweepTaskBytes/stride, 1) // keeps each call short
		for len(peaks) > rows {
			ukernel.PeaksU8(s.Tier, peaks[:rows], scores, width, stride)
			peaks, scores = peaks[rows:], scores[rows*stride:]
		}
		ukernel.PeaksU8(s.Tier, peaks, scores, width, stride)
	}))
}

// newCallSweep is newSweep for work that reads more of the node than its first input.
func newCallSweep(
	p kernels.Prep, units, cost int, work func(c kernels.Call, first, end int),
) func(c kernels.Call, dst, src []byte) {
	var call kernels.Call
	s := newSweep(p, units, cost, func(_, _ []byte, first, end int, _ []byte) { work(call, first, end) })
	return func(c kernels.Call, dst, src []byte) {
		call = c
		s.run(c, dst, src)
	}
}
