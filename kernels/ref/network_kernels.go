package ref

import (
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
)

func addNetworkKernels(r *kernels.Registry) {
	for code, prepare := range map[op.Code]kernels.OpFunc{
		op.CodeConv2D:          convolution,
		op.CodeDepthwiseConv2D: convolution,
		op.CodeTransposeConv:   convolution,
		op.CodeConv3D:          convolution,
		op.CodeConv3DTranspose: convolution,
		op.CodeFullyConnected:  matrixProduct,
		op.CodeBatchMatMul:     matrixProduct,
	} {
		r.Add(code, stateless(prepare))
	}
}
