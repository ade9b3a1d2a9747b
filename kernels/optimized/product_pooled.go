package optimized

import (
	"errors"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/optimized/internal/conv"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// Segmentation networks pool an image's features, repeat them at every pixel, and join them to the pixels' own. A 1x1
// convolution of that has the same share of each sum everywhere. So that share is computed once, and is the bias.

// absorbPooledFeatures gives a float layer its pixels' own features as the first input, and the pooled ones as the second.
func absorbPooledFeatures(g *ir.Graph, n *ir.Node, c *layerChain) {
	join, l := soleProducer(n, op.CodeConcatenation), c.first()
	isFloat := l.Weights.WeightType == tensor.Float32 || l.Weights.WeightType == tensor.Float16
	if join == nil || len(join.In) != 2 || n.Def.Code != op.CodeConv2D || c.residual || !isFloat || !joinsChannels(join) {
		return
	}
	if !l.Pointwise() || l.Batch != 1 || l.Groups != 1 {
		return
	}
	for i, v := range join.In {
		own := join.In[1-i]
		if v.SoleReader() != join || !repeatsOnePixel(v.Producer) || own.Tensor.Len() == 0 {
			continue
		}
		pooledAt, ownAt := 0, rowWidth(v)
		if i == 1 {
			pooledAt, ownAt = rowWidth(own), 0
		}
		pooled, whole := matrixLayer(1), l.Weights
		pooled.Weights = whole.ForInputs(pooledAt, rowWidth(v))
		pooled.Epilogue = conv.Epilogue{First: conv.Unbounded(), Last: conv.Unbounded()}
		l.Weights, l.TakesBiases, c.pooled = whole.ForInputs(ownAt, rowWidth(own)), true, &pooled
		grow(g, n, []*ir.Value{own, v.Producer.In[0]}, n.Out[0], v.Producer, join)
		return
	}
}

// joinsChannels reports whether a CONCATENATION is along the last axis, and does nothing else.
func joinsChannels(join *ir.Node) bool {
	o := join.Def.Options.(*op.Concatenation)
	return (o.Axis == -1 || o.Axis == len(join.Out[0].Tensor.Shape())-1) && o.Activation == op.ActivationNone
}

// repeatsOnePixel reports whether n makes an image of which each pixel is its whole input. N may be nil.
func repeatsOnePixel(n *ir.Node) bool {
	if !n.Is(op.CodeResizeBilinear, op.CodeResizeNearestNeighbor, op.CodeBroadcastTo, op.CodeTile) {
		return false
	}
	channels := rowWidth(n.Out[0])
	return channels > 0 && rowWidth(n.In[0]) == channels && n.In[0].Tensor.Len() == channels
}

// A pooledStep has a layer of one pixel leave its results in the shared scratch, as the biases of a chain's last.
type pooledStep struct {
	*planStep
	pooled *planStep
}

func (c *layerChain) preparePooled(p kernels.Prep) (kernels.Step, error) {
	pooled, err := c.newPlanStep(p, []conv.Layer{*c.pooled})
	if err != nil {
		return nil, err
	}
	own, err := c.newPlanStep(p, c.layers)
	if err != nil {
		return nil, errors.Join(err, pooled.Close())
	}
	biasBytes := view.Padded(c.pooled.OutputBytes())
	pooled.reserve(p, biasBytes)
	own.reserve(p, biasBytes)
	return &pooledStep{own, pooled}, nil
}

func (s *pooledStep) Kernel() string { return s.planStep.Kernel() + ", pooled features once" }

func (s *pooledStep) Close() error { return errors.Join(s.pooled.Close(), s.planStep.Close()) }

func (s *pooledStep) Run(c kernels.Call) error {
	biases := c.Scratch()[:s.shared]
	s.pooled.buffers.In, s.pooled.buffers.Out = c.Input(1).Bytes(), biases
	s.pooled.runTasks(c)
	s.buffers.Biases = biases
	return s.planStep.Run(c)
}
