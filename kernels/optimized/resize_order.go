package optimized

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

var resizeOperators = []op.Code{op.CodeResizeBilinear, op.CodeResizeNearestNeighbor}

// delayResizes has a 1x1 convolution run before the enlargement that it follows, on fewer pixels. One mixes only
// channels and the other only pixels, so they commute.
func delayResizes(g *ir.Graph) {
	nodes, isChanged := slices.Collect(g.All), false
	places := map[*ir.Node]int{} // of the resizes
	for i, n := range nodes {
		if n.Is(resizeOperators...) {
			places[n] = i
		}
		resize := enlargementBefore(n)
		if resize == nil {
			continue
		}
		image := resize.In[0]
		small := image.Tensor.Shape()
		mixed := n.Out[0].WithShape(tensor.Shape{small[0], small[1], small[2], rowWidth(n.Out[0])})
		resize.In = withInput(resize, mixed)
		n.Out, resize.Out = []*ir.Value{mixed}, n.Out
		redirectConvolution(n, image, n.Def.Options)
		resize.Redefine(resize.Def.Options)
		nodes[places[resize]], nodes[i], isChanged = n, resize, true
	}
	if isChanged {
		g.Relink(nodes)
	}
}

// enlargementBefore returns the resize that n follows, if n is a convolution that gains from going first.
func enlargementBefore(n *ir.Node) *ir.Node {
	const leastChannels = 16 // with fewer, resizing a result costs as much as computing it
	if !isLocalConvolution(n) || variesByPixel(n.In[1]) {
		return nil
	}
	resize, options := soleProducer(n, resizeOperators...), n.Def.Options.(*op.Conv2D)
	if resize == nil || options.StrideH != 1 || rowWidth(n.In[1]) < leastChannels {
		return nil
	}
	small, large := resize.In[0].Tensor, n.In[0].Tensor
	isLinear := large.Type() == tensor.Float32 && options.Activation == op.ActivationNone
	from, to := small.Quantization(), large.Quantization()
	onlyRepeats := resize.Is(op.CodeResizeNearestNeighbor) && from.Scale() == to.Scale() && from.ZeroPoint() == to.ZeroPoint()
	if !isLinear && !onlyRepeats || small.Len() > large.Len()/2 {
		return nil
	}
	return resize
}
