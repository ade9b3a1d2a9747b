package optimized

import (
	"math"
	"sync"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/svdf"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// An svdfStep finds every filter's response in one matrix product, and then weighs each batch's memories.
type svdfStep struct {
	*rowProduct
	svdf.Layer
	// weigh appends responses to a batch's memories, which have moved up by one, and fills its outputs.
	weigh func(c kernels.Call, out, memories, responses []byte)
}

func (s Set) svdfKernel(n *kernels.Node) (kernels.Op, error) {
	if !areConstant(n, svdf.Features) || n.Options.(*op.SVDF).Activation == op.ActivationSignBit {
		return nil, kernels.ErrDeclined
	}
	features := sync.OnceValue(func() *gemm.Weights {
		in := n.Inputs[svdf.Input]
		return s.stackWeights(in.Type, in.Quantization.ZeroPoint(), []*model.Tensor{n.Inputs[svdf.Features]}, nil)
	})
	return kernels.OpFunc(func(p kernels.Prep) (kernels.Step, error) {
		step := &svdfStep{Layer: svdf.NewLayer(p)}
		if p.Output(0).Len() == 0 || p.Input(svdf.State).Len() > math.MaxInt32/16 || features() == nil {
			return nil, kernels.ErrDeclined
		}
		taken := view.Padded(4 * step.Batches * step.Filters) // by the responses
		switch p.Input(svdf.State).Type() {
		case tensor.Int8:
			step.weigh = weighIntegers[int8](step.Layer, p)
		case tensor.Int16:
			step.weigh = weighIntegers[int16](step.Layer, p)
		default:
			step.weigh = s.weighFloats(step.Layer, p, taken)
			taken += 4 * step.Filters * step.Memory
		}
		var err error
		if step.rowProduct, err = s.newRowProduct(p, features(), step.Batches, taken, step.AsymmetricQuantizeInputs); err != nil {
			return nil, err
		}
		return step, nil
	}), nil
}

func (s *svdfStep) Kernel() string { return "svdf, " + s.rowProduct.Kernel() }

func (s *svdfStep) Run(c kernels.Call) error {
	state, out := c.Input(svdf.State), c.Output(0).Bytes()
	memories := state.Bytes()
	s.multiply(c, c.Scratch(), c.Input(svdf.Input).Bytes())
	copy(memories, memories[state.Type().Size():]) // what moves into a memory's last place is replaced
	for b := range s.Batches {
		s.weigh(c, rowOf(out, b, len(out)/s.Batches), rowOf(memories, b, len(memories)/s.Batches), rowOf(c.Scratch(), b, 4*s.Filters))
	}
	return nil
}

// weighFloats keeps its products in the scratch memory, from an offset on.
func (s Set) weighFloats(l svdf.Layer, p kernels.Prep, offset int) func(c kernels.Call, out, memories, responses []byte) {
	activate, sum := cellActivation(s.Tier, l.Activation), sumFold(tensor.Float32)
	quantized := p.Input(svdf.Time).Type() != tensor.Float32
	if quantized {
		sum.Scale = p.Input(svdf.Time).Quantization().Scale()
	}
	return func(c kernels.Call, out, memories, responses []byte) {
		for f, response := range view.As[float32](responses) {
			view.As[float32](memories)[(f+1)*l.Memory-1] = response
		}
		weights, products := c.Input(svdf.Time).Bytes(), c.Scratch()[offset:][:len(memories)]
		if quantized {
			ukernel.FloatsOfI8(s.Tier, view.As[float32](products), view.As[int8](weights))
			weights = products
		}
		combine(s.Tier, floatMul, products, weights, memories)
		ukernel.FoldRows(s.Tier, out, products, &sum, l.Units, l.Rank*l.Memory)
		if bias := c.Input(svdf.Bias); bias != nil {
			combine(s.Tier, floatAdd, out, out, bias.Bytes())
		}
		activate(out, out)
	}
}

func weighIntegers[State int8 | int16](l svdf.Layer, p kernels.Prep) func(c kernels.Call, out, memories, responses []byte) {
	scales, length := svdf.NewScales(p), l.Rank*l.Memory
	zero := int64(scales.StateZero)
	return func(c kernels.Call, out, memories, responses []byte) {
		state, weights := view.As[State](memories), view.As[State](c.Input(svdf.Time).Bytes())
		for f, response := range view.As[int32](responses) {
			state[(f+1)*l.Memory-1] = State(scales.Remembered(int64(response)))
		}
		bias := c.Input(svdf.Bias)
		for unit := range out {
			var sum int64
			if bias != nil {
				sum = int64(view.As[int32](bias.Bytes())[unit])
			}
			remembered := rowOf(state, unit, length)
			for i, weight := range rowOf(weights, unit, length) {
				sum += int64(weight) * (int64(remembered[i]) - zero)
			}
			out[unit] = byte(scales.Output(sum))
		}
	}
}
