package optimized

import (
	"github.com/tfl-go/tfl/kernels/internal/mediapipe"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/op"
)

func (s Set) addMatrixKernels(r *registry.Table) {
	for _, code := range []op.Code{op.CodeConv2D, op.CodeConv3D, op.CodeDepthwiseConv2D, op.CodeFullyConnected, op.CodeBatchMatMul} {
		r.Add(code, s.productKernel)
	}
	r.Add(op.CodeBatchMatMul, s.shortMatricesKernel)
	r.Add(op.CodeTransposeConv, s.transposedKernel)
	r.Add(op.CodeConv3DTranspose, s.transposedKernel)
	r.AddCustom(mediapipe.TransposeBiasName, s.transposedKernel)
	for _, code := range []op.Code{
		op.CodeRNN, op.CodeUnidirectionalSequenceRNN, op.CodeBidirectionalSequenceRNN,
		op.CodeLSTM, op.CodeUnidirectionalSequenceLSTM, op.CodeBidirectionalSequenceLSTM,
	} {
		r.Add(code, s.recurrentKernel)
	}
	r.Add(op.CodeSVDF, s.svdfKernel)
}
