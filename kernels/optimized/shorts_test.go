package optimized_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func TestInt16ArithmeticMatchesTheReference(t *testing.T) {
	for code, options := range map[op.Code]any{
		op.CodeAdd: &op.Add{}, op.CodeSub: &op.Sub{Activation: op.ActivationRelu}, op.CodeMul: &op.Mul{},
	} {
		for _, other := range [][]int{{7, 53}, {53}, {7, 1}} {
			g := modeltest.New()
			a, b := g.Input(tensor.Int16, 7, 53).Quantized(3e-5, 0), g.Input(tensor.Int16, other...).Quantized(7e-5, 0)
			g.Output(g.Op(code, options, a, b).Quantized(6e-5, 0))
			optest.Run(t, g)
			assert.Contains(t, optest.Steps(t, g)[0], " q16", fmt.Sprint(code))
		}
	}
}

func TestAFunctionOfManyInt16IsATable(t *testing.T) {
	g := modeltest.New()
	g.Output(g.Op(op.CodeTanh, nil, g.Input(tensor.Int16, 100, 200).Quantized(1e-4, 0)).Quantized(1.0/32768, 0))
	optest.Run(t, g)
	assert.Contains(t, optest.Steps(t, g)[0], "table i16")
}

func TestInt16MaxPoolMatchesTheReference(t *testing.T) {
	g := modeltest.New()
	o := &op.Pool2D{StrideH: 2, StrideW: 1, FilterHeight: 3, FilterWidth: 2, Activation: op.ActivationRelu6}
	g.Output(g.Op(op.CodeMaxPool2D, o, g.Input(tensor.Int16, 2, 9, 7, 5).Quantized(3e-4, 0)).Quantized(3e-4, 0))
	optest.Run(t, g)
	assertTuned(t, optest.Steps(t, g))
}

func TestInt16AveragePoolMatchesTheReference(t *testing.T) {
	for _, o := range []*op.Pool2D{
		{StrideH: 2, StrideW: 1, FilterHeight: 3, FilterWidth: 2, Activation: op.ActivationRelu6},
		{StrideH: 1, StrideW: 1, FilterHeight: 7, FilterWidth: 6},
		{Padding: op.PaddingValid, StrideH: 1, StrideW: 1, FilterHeight: 9, FilterWidth: 7},
	} {
		g := modeltest.New()
		g.Output(g.Op(op.CodeAveragePool2D, o, g.Input(tensor.Int16, 2, 9, 7, 21).Quantized(3e-4, 0)).Quantized(3e-4, 0))
		optest.Run(t, g)
		assertTuned(t, optest.Steps(t, g))
	}
}

func TestInt16SumsMatchTheReference(t *testing.T) {
	for code, scale := range map[op.Code]float32{op.CodeMean: 1e-4, op.CodeSum: 1e-2} {
		for _, axes := range [][]int32{{1, 2}, {3}, {0, 2}, {0, 1, 2, 3}} {
			g := modeltest.New()
			x := g.Input(tensor.Int16, 2, 30, 25, 37).Quantized(3e-4, 0)
			g.Output(g.Op(code, &op.Reducer{}, x, g.Ints(axes...)).Quantized(scale, 0))
			optest.Run(t, g)
			assertTuned(t, optest.Steps(t, g))
		}
	}
}

func TestInt16SoftmaxMatchesTheReference(t *testing.T) {
	for _, rows := range []int{3, 300} { // the second takes a table
		for _, scale := range []float32{1e-5, 3e-4, 0.01} {
			g := modeltest.New()
			x := g.Input(tensor.Int16, rows, 41).Quantized(scale, 0)
			g.Output(g.Op(op.CodeSoftmax, &op.Softmax{Beta: 1}, x).Quantized(1.0/32768, 0))
			optest.Run(t, g)
			assertTuned(t, optest.Steps(t, g))
			optest.NoAllocs(t, g)
		}
	}
}
