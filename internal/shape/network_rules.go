package shape

import "github.com/tfl-go/tfl/op"

var networkRules = map[op.Code]*Rule{
	op.CodeConv2D:          convRule,
	op.CodeDepthwiseConv2D: convRule,
	op.CodeConv3D:          convRule,
	op.CodeTransposeConv:   transposedConvRule,
	op.CodeConv3DTranspose: transposedConvRule,
	op.CodeFullyConnected:  fullyConnectedRule,
	op.CodeBatchMatMul:     batchMatMulRule,
}
