package optimized

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/numeric/pointwise"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A rotary embedding turns the halves a and b of each row x. Exporters spell it in two ways:
//
//	CONCATENATION(a*cos - b*sin, b*cos + a*sin)
//	x*cos + CONCATENATION(-b, a)*sin
//
// In both, each half of the result is the sum or the difference of two products, whatever their factors.

const (
	// leastRotaryHalf leaves pairs of neighbours to the formulas, which take many rows in a vector.
	leastRotaryHalf = 2
	// mostRotaryRows bounds the tables, which a pass makes before any limit has been checked.
	mostRotaryRows = 1 << 16
)

// A rotaryMatch is the nodes of one, as they are found.
type rotaryMatch struct {
	members []*ir.Node
	factors [2][4]rotaryFactor // of each half
	signs   [2]float32
	out     *ir.Value
}

// A rotaryFactor is the rows of a value, from a column on.
type rotaryFactor struct {
	v      *ir.Value
	column int
}

// fuseRotary makes one step of the rotary embedding that has this CONCATENATION, with the slices before it and the
// transpositions after it.
func (s Set) fuseRotary(g *ir.Graph, join *ir.Node) {
	whole := join.Out[0].Tensor
	shape, last := whole.Shape(), len(whole.Shape())-1
	if whole.Type() != tensor.Float32 || len(join.In) != 2 || !joinsChannels(join) {
		return
	}
	half := join.In[0].Tensor.Shape()
	if !isSized(join.Out[0]) || 2*half[last] != shape[last] || half[last] < leastRotaryHalf || shape[:last].Len() > mostRotaryRows {
		return
	}
	m := &rotaryMatch{members: []*ir.Node{join}}
	if !m.takeJoinedSums(join) {
		m = &rotaryMatch{members: []*ir.Node{join}}
		if !m.takeSumOfJoined(join, half[last]) {
			return
		}
	}
	m.takeSlices()
	results := longestDetourFrom(m.out, hasPlainRows)
	fusion, in := m.layOut(s, half, results.layout[:last].offsets())
	if slices.ContainsFunc(in, func(v *ir.Value) bool { return !isSized(v) }) {
		return
	}
	members := slices.SortedFunc(slices.Values(slices.Concat(m.members, results.moves)), inRunningOrder)
	g.Replace(&ir.Node{Def: join.Def, Fusion: fusion, In: in, Out: []*ir.Value{results.far}}, members...)
}

// layOut returns the fusion and its inputs, for halves of that shape and rows of results that start at those places.
func (m *rotaryMatch) layOut(s Set, half tensor.Shape, results []int) (fusion *rotaryOp, in []*ir.Value) {
	fusion = &rotaryOp{set: s, rows: len(results), width: half[len(half)-1]}
	for h := range fusion.halves {
		rows := make([][5]int32, len(results))
		for row, start := range results {
			rows[row][0] = int32(start + h*fusion.width)
		}
		for i, factor := range m.factors[h] {
			source, starts := m.locate(factor, half)
			if !slices.Contains(in, source) {
				in = append(in, source)
			}
			fusion.halves[h].inputs[i] = slices.Index(in, source)
			for row, start := range starts {
				rows[row][1+i] = int32(start)
			}
		}
		fusion.halves[h].ProductSums = ukernel.NewProductSums(rows, fusion.width, m.signs[h])
	}
	return fusion, in
}

// take returns the node of one of these operators that makes v for one use alone, or nil.
func (m *rotaryMatch) take(v *ir.Value, codes ...op.Code) *ir.Node {
	if v.SoleReader() == nil || !isPlainArithmetic(v.Producer, codes...) {
		return nil
	}
	m.members = append(m.members, v.Producer)
	return v.Producer
}

// isPlainArithmetic reports whether n has no activation, and no input that it stretches along a row. N may be nil.
func isPlainArithmetic(n *ir.Node, codes ...op.Code) bool {
	if !n.Is(codes...) || pointwise.Activation(n.Def.Options) != op.ActivationNone {
		return false
	}
	return !slices.ContainsFunc(n.In, func(v *ir.Value) bool { return rowWidth(v) != rowWidth(n.Out[0]) })
}

func rowWidth(v *ir.Value) int {
	shape := v.Tensor.Shape()
	return shape[max(len(shape)-1, 0):].Len()
}

func (m *rotaryMatch) takeJoinedSums(join *ir.Node) bool {
	for h, v := range join.In {
		sum := m.take(v, op.CodeAdd, op.CodeSub)
		if sum == nil {
			return false
		}
		first, second := m.take(sum.In[0], op.CodeMul), m.take(sum.In[1], op.CodeMul)
		if first == nil || second == nil {
			return false
		}
		m.factors[h] = [4]rotaryFactor{{v: first.In[0]}, {v: first.In[1]}, {v: second.In[0]}, {v: second.In[1]}}
		m.signs[h] = 1
		if sum.Is(op.CodeSub) {
			m.signs[h] = -1
		}
	}
	m.out = join.Out[0]
	return true
}

func (m *rotaryMatch) takeSumOfJoined(join *ir.Node, half int) bool {
	joined, negation := join.Out[0], join.In[0].Producer
	bySine := joined.SoleReader()
	if !isPlainArithmetic(bySine, op.CodeMul) || join.In[0].SoleReader() == nil || !isNegation(negation) {
		return false
	}
	sum := bySine.Out[0].SoleReader()
	if !isPlainArithmetic(sum, op.CodeAdd) || !sum.Out[0].Tensor.Shape().Equal(joined.Tensor.Shape()) {
		return false
	}
	byCosine := m.take(otherInput(sum, bySine.Out[0]), op.CodeMul)
	if byCosine == nil {
		return false
	}
	for h, turned := range []*ir.Value{negation.In[0], join.In[1]} {
		column := h * half
		m.factors[h] = [4]rotaryFactor{
			{byCosine.In[0], column}, {byCosine.In[1], column}, {turned, 0}, {otherInput(bySine, joined), column},
		}
	}
	m.members, m.signs, m.out = append(m.members, negation, bySine, sum), [2]float32{-1, 1}, sum.Out[0]
	return true
}

func otherInput(n *ir.Node, v *ir.Value) *ir.Value { return n.In[1-slices.Index(n.In, v)] }

// isNegation reports whether n is NEG, or a product with -1, of its first input. N may be nil.
func isNegation(n *ir.Node) bool {
	f := formulaOf(n)
	return n.Is(op.CodeNeg, op.CodeMul) && f != nil && f.terms[0].a == fromInput(0) && f.terms[0].b == literal(-1) &&
		pointwise.Activation(n.Def.Options) == op.ActivationNone && n.In[0].Tensor.Shape().Equal(n.Out[0].Tensor.Shape())
}

// takeSlices adds those that only the members read.
func (m *rotaryMatch) takeSlices() {
	const mostMembers = 24
	isOutside := func(n *ir.Node) bool { return !slices.Contains(m.members, n) }
	isNeeded := func(v *ir.Value) bool { return v.Pinned || slices.ContainsFunc(v.Readers, isOutside) }
	for i := 0; i < len(m.members) && len(m.members) < mostMembers; i++ {
		for _, v := range m.members[i].In {
			if _, corner := windowOf(v); corner != nil && isOutside(v.Producer) && !slices.ContainsFunc(v.Producer.Out, isNeeded) {
				m.members = append(m.members, v.Producer)
			}
		}
	}
}

// locate returns the value outside the members that holds a factor, and where each row of that shape starts in it.
func (m *rotaryMatch) locate(factor rotaryFactor, shape tensor.Shape) (source *ir.Value, rows []int) {
	source, start := factor.v, factor.column
	corner := make([]int, len(source.Tensor.Shape()))
	for slices.Contains(m.members, source.Producer) {
		whole, within := windowOf(source)
		for axis := range corner {
			corner[axis] += within[axis]
		}
		source = whole
	}
	layout := make(strided, len(corner))
	for axis, step := range operator.Strides(source.Tensor.Shape()) {
		start += corner[axis] * step
		if size := factor.v.Tensor.Shape()[axis]; size > 1 {
			layout[axis] = []stride{{size, step}}
		}
	}
	rows = layout.broadcast(shape)[:len(shape)-1].offsets()
	for i := range rows {
		rows[i] += start
	}
	return source, rows
}
