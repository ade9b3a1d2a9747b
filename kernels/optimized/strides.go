package optimized

import (
	"slices"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A strided 1x1 convolution reads only every so many rows and columns of its input. Where nothing else reads the
// rest, as at the end of a ResNet's stage, the image is thinned: only those pixels are computed.

// mostThinning keeps products of strides small.
const mostThinning = 64

// A thinning says which images are thinned, and by what stride.
type thinning struct {
	strides map[*ir.Value]int
	thinned map[*ir.Value]*ir.Value
	written []*ir.Node
}

// hoistStrides moves strides to the earliest nodes that can take them.
func hoistStrides(g *ir.Graph) {
	nodes := slices.Collect(g.All)
	t := thinning{strides: map[*ir.Value]int{}, thinned: map[*ir.Value]*ir.Value{}}
	for _, n := range slices.Backward(nodes) {
		if stride := t.commonStride(n); stride > 1 {
			t.strides[n.Out[0]] = stride
		}
	}
	if len(t.strides) == 0 {
		return
	}
	for _, n := range nodes {
		switch {
		case isLocalConvolution(n) && (t.thinned[n.In[0]] != nil || t.strides[n.Out[0]] > 0):
			t.rewriteConvolution(n)
		case isPixelwise(n) && t.strides[n.Out[0]] > 0:
			t.rewritePixelwise(n)
		}
		t.written = append(t.written, n)
	}
	g.Relink(t.written)
}

// isLocalConvolution is false for dynamic range, whose scale follows from every pixel.
func isLocalConvolution(n *ir.Node) bool {
	o, isTuned := n.Op.(*productOp)
	if !n.Is(op.CodeConv2D) || !isTuned || n.In[0].Tensor.Len() == 0 || n.Out[0].Tensor.Len() == 0 {
		return false
	}
	options := n.Def.Options.(*op.Conv2D)
	isPlain := options.StrideH == options.StrideW && options.StrideH <= mostThinning &&
		options.DilationH == 1 && options.DilationW == 1
	return isPlain && o.filter.Scheme != quant.DynamicRange && !o.filter.RoundsInput && o.filter.IsConstant()
}

// isPixelwise reports whether n is elementwise, and each input is a whole image or the same for every pixel.
func isPixelwise(n *ir.Node) bool {
	if !n.IsOpen() || formulaOf(n) == nil || len(n.Out[0].Tensor.Shape()) != 4 {
		return false
	}
	return !slices.ContainsFunc(n.In, func(v *ir.Value) bool {
		isImage := !v.Known && v.Tensor.Shape().Equal(n.Out[0].Tensor.Shape())
		return !isImage && variesByPixel(v)
	})
}

func variesByPixel(v *ir.Value) bool {
	shape := v.Tensor.Shape()
	return shape[max(len(shape)-3, 0):max(len(shape)-1, 0)].Len() != 1
}

// commonStride returns the stride with which every reader takes n's result, if n can keep to those pixels.
func (t *thinning) commonStride(n *ir.Node) (stride int) {
	if !isLocalConvolution(n) && !isPixelwise(n) || n.Out[0].Pinned || !variesByPixel(n.Out[0]) {
		return 1
	}
	for _, reader := range n.Out[0].Readers {
		own := t.strideOf(reader)
		if stride != 0 && own != stride || own > mostThinning {
			return 1
		}
		stride = own
	}
	return stride
}

// strideOf returns the stride with which n reads its images.
func (t *thinning) strideOf(n *ir.Node) int {
	switch {
	case isPixelwise(n):
		return max(t.strides[n.Out[0]], 1)
	case isLocalConvolution(n) && !variesByPixel(n.In[1]): // its window is 1x1
		return max(t.strides[n.Out[0]], 1) * n.Def.Options.(*op.Conv2D).StrideH
	}
	return 1
}

func thinnedValue(v *ir.Value, stride int) *ir.Value {
	s := v.Tensor.Shape()
	return v.WithShape(tensor.Shape{s[0], sizes.CeilDiv(s[1], stride), sizes.CeilDiv(s[2], stride), s[3]})
}

// thinOutput gives n its thinned result, and returns the stride, which may be 1.
func (t *thinning) thinOutput(n *ir.Node) int {
	whole := n.Out[0]
	if t.strides[whole] == 0 {
		return 1
	}
	t.thinned[whole] = thinnedValue(whole, t.strides[whole])
	n.Out = []*ir.Value{t.thinned[whole]}
	return t.strides[whole]
}

func (t *thinning) rewritePixelwise(n *ir.Node) {
	stride := t.thinOutput(n)
	n.In = slices.Clone(n.In)
	for i, v := range n.In {
		switch {
		case t.thinned[v] != nil:
			n.In[i] = t.thinned[v]
		case variesByPixel(v):
			n.In[i] = thinnedValue(v, stride)
			begin, end, steps := fourInts(0, 0, 0, 0), fourInts(v.Tensor.Shape()...), fourInts(1, stride, stride, 1)
			t.insert(n, op.CodeStridedSlice, &op.StridedSlice{}, n.In[i], v, begin, end, steps)
		}
	}
	n.Redefine(n.Def.Options)
}

func fourInts(values ...int) *ir.Value { return ir.Parameter(tensor.Shape{4}, values) }

// insert writes a new node, whose errors are blamed on near.
func (t *thinning) insert(near *ir.Node, code op.Code, options any, out *ir.Value, in ...*ir.Value) {
	n := &ir.Node{Def: &kernels.Node{Index: near.Def.Index, Code: code, Version: 1}, In: in, Out: []*ir.Value{out}}
	n.Redefine(options)
	t.written = append(t.written, n)
}

func (t *thinning) rewriteConvolution(n *ir.Node) {
	options, in := *n.Def.Options.(*op.Conv2D), n.In[0]
	stride := options.StrideH * t.thinOutput(n)
	switch {
	case t.thinned[in] != nil:
		in, stride = t.thinned[in], 1
	case variesByPixel(n.In[1]) && options.Padding == op.PaddingSame: // which would pad in another way for the new stride
		in, options.Padding = t.padded(n), op.PaddingValid
	}
	options.StrideH, options.StrideW = stride, stride
	redirectConvolution(n, in, &options)
}

// redirectConvolution gives n another image and these options. Its other inputs keep their declarations, by which the
// program knows the weights.
func redirectConvolution(n *ir.Node, image *ir.Value, options any) {
	declared := n.Def.Inputs
	n.In = withInput(n, image)
	n.Redefine(options)
	copy(n.Def.Inputs[1:], declared[1:])
}

// padded returns a convolution's input with the padding that its options still give.
func (t *thinning) padded(n *ir.Node) *ir.Value {
	in := n.In[0].Tensor.Shape()
	c, _ := operator.NewConv(op.CodeConv2D, n.Def.Options, in, n.In[1].Tensor.Shape(), nil) // its rule has passed
	shape, pads := slices.Clone(in), make([]int, 8)
	for i, w := range []operator.Window{c.Rows, c.Cols} {
		axis := 1 + i
		shape[axis] = max((w.Out-1)*w.Stride+w.Span(), w.Pad+w.In)
		pads[2*axis], pads[2*axis+1] = w.Pad, shape[axis]-w.Pad-w.In
	}
	out := n.In[0].WithShape(shape)
	t.insert(n, op.CodePad, nil, out, n.In[0], ir.Parameter(tensor.Shape{4, 2}, pads))
	return out
}
