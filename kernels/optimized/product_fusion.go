package optimized

import (
	"bytes"
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels/optimized/internal/conv"
	"github.com/tfl-go/tfl/op"
)

// liftLayers turns each product of constant weights into a layerChain of one, for the passes to grow.
func liftLayers(g *ir.Graph) {
	for n := range g.All {
		o, ok := n.Op.(*productOp)
		if !ok || n.Opaque {
			continue
		}
		if chain := o.chain(n.In[0].Tensor.Shape(), n.In[1].Tensor.Shape()); chain != nil {
			g.Replace(&ir.Node{Def: n.Def, Fusion: chain, In: n.In[:1], Out: n.Out}, n)
		}
	}
}

// chainOf returns the layers that a node runs, or nil. N may be nil.
func chainOf(n *ir.Node) *layerChain {
	if n == nil {
		return nil
	}
	chain, _ := n.Fusion.(*layerChain)
	return chain
}

// framesTooLarge is why a layer that does not fit is declined.
const framesTooLarge = "the padding or dilation is too large beside the convolution's work"

// grow replaces a chain's node and others by one with these inputs and that output.
func grow(g *ir.Graph, n *ir.Node, in []*ir.Value, out *ir.Value, others ...*ir.Node) *ir.Node {
	members := append([]*ir.Node{n}, others...)
	slices.SortFunc(members, inRunningOrder)
	grown := &ir.Node{Def: n.Def, Fusion: n.Fusion, In: in, Out: []*ir.Value{out}}
	g.Replace(grown, members...)
	return grown
}

func withInput(n *ir.Node, first *ir.Value) []*ir.Value {
	return append([]*ir.Value{first}, n.In[1:]...)
}

func isConvolution(n *ir.Node) bool {
	return n.Def.Code == op.CodeConv2D || n.Def.Code == op.CodeDepthwiseConv2D
}

// soleProducer returns the node of one of these operators whose only use is to make n's first input.
func soleProducer(n *ir.Node, codes ...op.Code) *ir.Node {
	if in := n.In[0]; in.SoleReader() == n && in.Producer.Is(codes...) {
		return in.Producer
	}
	return nil
}

// knownInts returns the values of an integer tensor that has exactly n, or nil.
func knownInts(v *ir.Value, n int) []int {
	if !v.Known || v.Tensor.Len() != n {
		return nil
	}
	return operator.Ints(v.Tensor)
}

// absorbPadding lets a convolution pad its own input, where a PAD of rows and columns came first.
func absorbPadding(g *ir.Graph, n *ir.Node, c *layerChain) {
	pad := soleProducer(n, op.CodePad, op.CodePadV2)
	if pad == nil || !isConvolution(n) {
		return
	}
	sizes, in := knownInts(pad.In[1], 8), pad.In[0].Tensor
	if sizes == nil || sizes[0]|sizes[1]|sizes[6]|sizes[7] != 0 || slices.Min(sizes) < 0 || in.Len() == 0 {
		return
	}
	if len(pad.In) > 2 && pad.In[2] != nil &&
		(!pad.In[2].Known || !bytes.Equal(pad.In[2].Tensor.Bytes(), quant.PaddingValue(n.In[0].Tensor.Info()))) {
		return
	}
	l := *c.first()
	l.Rows.In, l.Rows.Pad = in.Shape()[1], l.Rows.Pad+sizes[2]
	l.Cols.In, l.Cols.Pad = in.Shape()[2], l.Cols.Pad+sizes[4]
	if !l.Fits() {
		g.Decline(framesTooLarge, pad, n)
		return
	}
	*c.first() = l
	grow(g, n, withInput(n, pad.In[0]), n.Out[0], pad)
}

// absorbBatchSpace turns SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND into a dilated convolution.
func absorbBatchSpace(g *ir.Graph, n *ir.Node, c *layerChain) {
	split, merge := soleProducer(n, op.CodeSpaceToBatchND), n.Out[0].SoleReader()
	l := *c.first()
	if split == nil || !merge.Is(op.CodeBatchToSpaceND) || !isConvolution(n) || c.residual || c.dynamicRange() ||
		l.Rows.Stride != 1 || l.Cols.Stride != 1 {
		return
	}
	block, pads, crops := knownInts(split.In[1], 2), knownInts(split.In[2], 4), knownInts(merge.In[2], 4)
	in, out := split.In[0].Tensor, merge.Out[0].Tensor
	if block == nil || pads == nil || crops == nil || !slices.Equal(block, knownInts(merge.In[1], 2)) {
		return
	}
	if in.Len() == 0 || out.Len() == 0 {
		return
	}
	l.Batch = in.Shape()[0]
	for axis, w := range []*operator.Window{&l.Rows, &l.Cols} {
		w.In, w.Out = in.Shape()[1+axis], out.Shape()[1+axis]
		w.Pad = w.Pad*block[axis] + pads[2*axis] - crops[2*axis]
		w.Dilation *= block[axis]
	}
	if !l.Fits() {
		g.Decline(framesTooLarge, split, n, merge)
		return
	}
	*c.first() = l
	grow(g, n, withInput(n, split.In[0]), merge.Out[0], split, merge)
}

// joinChains runs convolutions that follow one another band by band, where that is faster.
func (s Set) joinChains(g *ir.Graph) {
	var everySeries [][]*ir.Node
	isListed := map[*ir.Node]bool{}
	for first := range g.All {
		if chainOf(first) == nil || isListed[first] {
			continue
		}
		var series []*ir.Node
		for n := first; n != nil; n = nextInSeries(n) {
			isListed[n] = true
			series = append(series, n)
		}
		everySeries = append(everySeries, series)
	}
	for _, series := range everySeries {
		s.joinSeries(g, series)
	}
}

// joinSeries cuts a series of single layers into chains.
func (s Set) joinSeries(g *ir.Graph, nodes []*ir.Node) {
	layers := make([]conv.Layer, len(nodes))
	for i, n := range nodes {
		layers[i] = *chainOf(n).first()
	}
	for _, length := range conv.Chains(layers, max(s.Threads, 1)) {
		if length > 1 {
			last := nodes[length-1]
			chainOf(last).layers = layers[:length]
			grow(g, last, withInput(last, nodes[0].In[0]), last.Out[0], nodes[:length-1]...)
		}
		nodes, layers = nodes[length:], layers[length:]
	}
}

// nextInSeries returns the convolution that alone reads n's results, if they could share a plan.
func nextInSeries(n *ir.Node) *ir.Node {
	next := n.Out[0].SoleReader()
	c, following := chainOf(n), chainOf(next)
	if following == nil || next.In[0] != n.Out[0] || !isConvolution(n) || !isConvolution(next) {
		return nil
	}
	if c.residual || c.pooled != nil || c.last().WholeRows || c.dynamicRange() || following.dynamicRange() {
		return nil
	}
	return next
}

// writeConcatenationsInPlace has chains write their channels straight into a CONCATENATION's output.
func writeConcatenationsInPlace(g *ir.Graph) {
	for n := range g.All {
		needsCopy := func(v *ir.Value) bool { return !writesInPlace(v, n) }
		if !n.Is(op.CodeConcatenation) || slices.ContainsFunc(n.In, needsCopy) {
			continue
		}
		out, start := n.Out[0].Tensor, 0
		size, last := out.Type().Size(), len(out.Shape())-1
		pixel := out.Shape()[last] * size
		for i, v := range n.In {
			l := chainOf(v.Producer).last()
			row := l.Cols.Out * pixel
			l.Out = &conv.Placement{Start: start, Image: l.Rows.Out * row, Row: row, Pixel: pixel}
			start += v.Tensor.Shape()[last] * size
			if i < len(n.In)-1 {
				grow(g, v.Producer, v.Producer.In, n.Out[0])
			} else {
				grow(g, v.Producer, v.Producer.In, n.Out[0], n)
			}
		}
	}
}

// writesInPlace reports whether v's producer can write it as a run of channels of join's output.
func writesInPlace(v *ir.Value, join *ir.Node) bool {
	c := chainOf(v.Producer)
	if c == nil || v.SoleReader() != join {
		return false
	}
	const mostElements = 1 << 26 // keeps the offsets within a band to 32 bits
	l, in, out := c.last(), v.Tensor, join.Out[0].Tensor
	lastAxis := len(out.Shape()) - 1
	storesPlainly := !c.residual && !c.dynamicRange() && l.After == nil && l.Out == nil
	if !joinsChannels(join) || !storesPlainly || out.Len() >= mostElements {
		return false
	}
	pixelsAreRuns := in.Shape()[lastAxis]*in.Type().Size()*l.Rows.Out*l.Cols.Out == l.OutputBytes()
	from, to := in.Quantization(), out.Quantization()
	return pixelsAreRuns && from.Scale() == to.Scale() && from.ZeroPoint() == to.ZeroPoint()
}
