package optimized

import (
	"sync"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// basicLSTMKernel is for an LSTM with the basic kernel, which package lstm describes.
func (s Set) basicLSTMKernel(n *kernels.Node) (kernels.Op, error) {
	if !areConstant(n, lstm.BasicWeights, lstm.BasicBias) {
		return nil, kernels.ErrDeclined
	}
	// This is first called once the node's shapes have been checked.
	weights := sync.OnceValue(func() *gemm.Weights { return s.basicWeights(n.Inputs[lstm.BasicWeights], n.Inputs[lstm.BasicBias]) })
	return kernels.OpFunc(func(p kernels.Prep) (kernels.Step, error) {
		sums := p.Output(lstm.BasicSums)
		if !isUsualSize(sums) || weights() == nil {
			return nil, kernels.ErrDeclined
		}
		step := &basicStep{def: n, batches: sums.Shape()[0]}
		if sums.Type() != tensor.Float32 {
			step.curves, step.scale = lstm.TabledCurves(), lstm.NewBasicScale(n.Inputs[lstm.BasicBias].Quantization)
		}
		var err error
		if step.rowProduct, err = s.newRowProduct(p, weights(), step.batches, 4*sums.Len(), false); err != nil {
			return nil, err
		}
		return step, nil
	}), nil
}

// basicWeights returns nil if the matrix core cannot take them.
func (s Set) basicWeights(weights, bias *model.Tensor) *gemm.Weights {
	if weights.Type == tensor.Float32 {
		return s.stackWeights(tensor.Float32, 0, []*model.Tensor{weights}, []*model.Tensor{bias})
	}
	f := gemm.Filter{InputType: tensor.Uint8, OutputType: tensor.Int32, Biases: bias.Constant.Bytes()}
	f.Scheme, f.InputZero = quant.RawSums, lstm.BasicZero
	f.WeightType, f.WeightZero = tensor.Uint8, weights.Quantization.ZeroPoint()
	f.Phases.Size, f.Data[0] = 1, weights.Constant.Bytes()
	if !sumsFit(weights.Shape[1], view.As[int32](f.Biases)) {
		return nil
	}
	return s.newWeights(asMatrix(f, &operator.MatMul{Cols: weights.Shape[0], Depth: weights.Shape[1], RightTransposed: true}))
}

// A basicStep has the products at the start of its scratch memory.
type basicStep struct {
	*rowProduct
	def     *kernels.Node
	batches int
	// For the integer form:
	curves lstm.Curves
	scale  lstm.BasicScale
}

func (s *basicStep) Kernel() string { return "lstm, " + s.rowProduct.Kernel() }

func (s *basicStep) Run(c kernels.Call) error {
	row := func(t *tensor.Tensor, b int) []byte { return rowOf(t.Bytes(), b, len(t.Bytes())/s.batches) }
	for b := range s.batches {
		joined := row(c.Output(lstm.BasicJoined), b)
		width := copy(joined, row(c.Input(lstm.BasicInput), b))
		copy(joined[width:], row(c.Input(lstm.BasicActivation), b))
	}
	s.multiply(c, c.Scratch(), c.Output(lstm.BasicJoined).Bytes())
	for b := range s.batches {
		activation, state := row(c.Output(lstm.BasicNewActivation), b), row(c.Output(lstm.BasicNewState), b)
		old, sums := row(c.Input(lstm.BasicState), b), row(c.Output(lstm.BasicSums), b)
		if s.weights.Scheme == quant.Float {
			s.advanceFloats(activation, state, old, sums, rowOf(c.Scratch(), b, len(sums)))
			continue
		}
		for i, product := range view.As[int32](rowOf(c.Scratch(), b, 2*len(sums))) {
			view.As[int16](sums)[i] = s.scale.Of(product)
		}
		s.curves.AdvanceBasic(activation, view.As[int16](state), view.As[int16](old), view.As[int16](sums))
	}
	lstm.KeepBasicStates(c, s.def.Inputs)
	return nil
}

// advanceFloats copies the products to sums, and spoils them.
func (s *basicStep) advanceFloats(activation, state, old, sums, products []byte) {
	copy(sums, products)
	size, cells := len(state), len(state)/4
	input, candidate := rowOf(products, 0, size), rowOf(products, 1, size)
	forget, output := rowOf(products, 2, size), rowOf(products, 3, size)
	floatLogistic.Run(s.tier, input, input, cells)
	floatTanh.Run(s.tier, candidate, candidate, cells)
	floatLogistic.Run(s.tier, products[2*size:], products[2*size:], 2*cells)
	combine(s.tier, floatMul, candidate, candidate, input)
	combine(s.tier, floatMul, state, old, forget)
	combine(s.tier, floatAdd, state, state, candidate)
	floatTanh.Run(s.tier, activation, state, cells)
	combine(s.tier, floatMul, activation, activation, output)
}
