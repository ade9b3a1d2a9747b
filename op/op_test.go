package op_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tfl-go/tfl/op"
)

func TestNames(t *testing.T) {
	for value, want := range map[fmt.Stringer]string{
		op.CodeConv2D: "CONV_2D", op.CodeStableHLOCase: "STABLEHLO_CASE", op.Code(900): "BUILTIN_900", op.Code(-1): "BUILTIN_-1",
		op.PaddingValid: "VALID", op.ActivationRelu6: "RELU6", op.Activation(6): "6", op.Activation(-1): "-1",
		op.LSHProjectionDense: "DENSE", op.WeightsShuffled4x16Int8: "SHUFFLED4x16INT8", op.LSTMKernelBasic: "BASIC",
		op.CombinerSqrtn: "SQRTN", op.MirrorSymmetric: "SYMMETRIC", op.ReduceAny: "ANY", op.RNGThreefry: "THREEFRY",
	} {
		assert.Equal(t, want, value.String())
	}
}

func TestNewestVersion(t *testing.T) {
	for code, want := range map[op.Code]int{
		op.CodeAdd: 6, op.CodeStableHLOBroadcastInDim: 1, op.CodeStableHLOSort: 0, op.CodeCustom: 0, 900: 0, -1: 0,
	} {
		assert.Equal(t, want, code.NewestVersion(), code)
	}
}
