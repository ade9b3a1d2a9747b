package optimized

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

var tunedForShorts = []op.Code{op.CodeAveragePool2D, op.CodeMean, op.CodeSum, op.CodeSoftmax}

func (s Set) addImageKernels(r *registry.Table) {
	for code, prepare := range map[op.Code]kernels.OpFunc{
		op.CodeMaxPool2D:             s.preparePool,
		op.CodeAveragePool2D:         s.preparePool,
		op.CodeMean:                  s.prepareReduction,
		op.CodeSum:                   s.prepareReduction,
		op.CodeReduceMax:             s.prepareReduction,
		op.CodeReduceMin:             s.prepareReduction,
		op.CodeArgMax:                s.prepareSearch,
		op.CodeArgMin:                s.prepareSearch,
		op.CodeSoftmax:               s.prepareSoftmax,
		op.CodeLogSoftmax:            s.prepareLogSoftmax,
		op.CodeL2Normalization:       s.prepareL2Normalization,
		op.CodeResizeBilinear:        s.prepareResize,
		op.CodeResizeNearestNeighbor: s.prepareResize,
	} {
		ofUsualSize := kernels.OpFunc(func(p kernels.Prep) (kernels.Step, error) {
			if !isUsualSize(p.Input(0)) || !isUsualSize(p.Output(0)) {
				return nil, kernels.ErrDeclined
			}
			return prepare(p)
		})
		r.Add(code, func(n *kernels.Node) (kernels.Op, error) {
			in := n.Inputs[0].Info
			takesShorts := in.Type == tensor.Int16 && quant.Scaled(in) && slices.Contains(tunedForShorts, code)
			if !isFloatOrByte(in.Type) && !takesShorts && code != op.CodeResizeNearestNeighbor {
				return nil, kernels.ErrDeclined
			}
			return ofUsualSize, nil
		})
	}
}

// isUsualSize rules out empty tensors, and those whose working memory could overflow a 32-bit int.
func isUsualSize(t *tensor.Tensor) bool { return t.Len() > 0 && t.Len() <= math.MaxInt/16 }

func isFloatOrByte(t tensor.Type) bool {
	return t == tensor.Float32 || t == tensor.Int8 || t == tensor.Uint8
}
