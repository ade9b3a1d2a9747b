package optimized

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels/optimized/internal/attention"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// An attentionMatch is the nodes from one BATCH_MATMUL through a SOFTMAX to another, as they are found.
type attentionMatch struct {
	layer   attention.Layer
	members []*ir.Node
	in      []*ir.Value
}

const (
	// mostAttentionFloats keeps offsets in bytes to 31 bits.
	mostAttentionFloats = 1 << 28
	// mostAttentionRows bounds the tables, which a pass makes before any limit has been checked.
	mostAttentionRows = 1 << 20
	// mostAttentionKeys keeps one block's work short enough to cancel.
	mostAttentionKeys = 1 << 20
)

// fuseAttention makes one step of the attention that starts at the product of queries and keys, with the
// transpositions around it.
func (s Set) fuseAttention(g *ir.Graph, first *ir.Node) {
	scores, isFit := floatProduct(first)
	if !isFit || !isSized(first.In[0]) || first.Out[0].Tensor.Len() == 0 {
		return
	}
	if scores.Batch.Len()*scores.Rows > mostAttentionRows || scores.Cols > mostAttentionKeys {
		return
	}
	m := &attentionMatch{members: []*ir.Node{first}, in: make([]*ir.Value, attention.ValuesInput+1)}
	weights := m.takeWeighing(first.Out[0], scores.Cols)
	if weights == nil {
		return
	}
	second := weights.SoleReader()
	mixing, isFit := floatProduct(second)
	if !isFit || second.In[0] != weights || !isSized(second.Out[0]) {
		return
	}
	if mixing.Rows != scores.Rows || mixing.Batch.Len() != scores.Batch.Len() {
		return
	}
	m.members = append(m.members, second)
	out := m.takeOperands(first, second, &scores, &mixing)
	slices.SortFunc(m.members, inRunningOrder)
	g.Replace(&ir.Node{Def: first.Def, Fusion: &attentionOp{s.Tier, &m.layer, len(m.in)}, In: m.in, Out: []*ir.Value{out}}, m.members...)
}

// floatProduct lays out a BATCH_MATMUL of floats whose right side is no constant. N may be nil.
func floatProduct(n *ir.Node) (m operator.MatMul, isFit bool) {
	if !n.Is(op.CodeBatchMatMul) {
		return m, false
	}
	o, isTuned := n.Op.(*productOp)
	if !isTuned || o.filter.Scheme != quant.Float || o.filter.IsConstant() {
		return m, false
	}
	m, err := operator.NewMatMul(n.Def.Options, n.In[0].Tensor.Shape(), n.In[1].Tensor.Shape())
	return m, err == nil && isSized(n.In[1]) && !m.LeftTransposed
}

func isSized(v *ir.Value) bool { return v.Tensor.Len() > 0 && v.Tensor.Len() <= mostAttentionFloats }

// takeWeighing follows rows of that many scores through terms and a softmax, and returns the weights, or nil.
func (m *attentionMatch) takeWeighing(v *ir.Value, keys int) *ir.Value {
	for {
		n := v.SoleReader()
		if !n.IsOpen() || len(n.Out) != 1 {
			return nil
		}
		shape := n.Out[0].Tensor.Shape()
		isWeighed := m.layer.Beta != 0
		switch {
		case isWeighed && n.Is(op.CodeBatchMatMul):
			return v
		case shape.Len() != v.Tensor.Len() || len(shape) == 0 || shape[len(shape)-1] != keys:
			return nil
		case n.Is(op.CodeReshape):
		case isWeighed:
			return nil
		case n.Is(op.CodeSoftmax) && n.Def.Options.(*op.Softmax).Beta > 0:
			m.layer.Beta = n.Def.Options.(*op.Softmax).Beta
		case !m.takeTerm(n, v):
			return nil
		}
		m.members, v = append(m.members, n), n.Out[0]
	}
}

// takeTerm reports whether n is one float operation on the scores.
func (m *attentionMatch) takeTerm(n *ir.Node, scores *ir.Value) bool {
	f := formulaOf(n)
	if f == nil || len(f.terms) != 1 || n.Out[0].Tensor.Type() != tensor.Float32 || len(m.layer.Terms) == maxTerms {
		return false
	}
	t := f.terms[0]
	if t.unary != nil {
		m.layer.Terms = append(m.layer.Terms, attention.Term{Unary: t.unary})
		return true
	}
	isScores := func(o operand) bool { return o.kind == inputOperand && n.In[o.index] == scores }
	if isScores(t.a) == isScores(t.b) {
		return false
	}
	isClamped := !math.IsInf(float64(t.lo), -1) || !math.IsInf(float64(t.hi), 1)
	term := attention.Term{Binary: new(*t.binary), IsSwapped: isScores(t.b), Adds: t.code == op.CodeAdd && !isClamped}
	other, walk := t.b, &term.Binary.B
	if term.IsSwapped {
		other, walk = t.a, &term.Binary.A
	}
	if other.kind == literalOperand {
		term.Literal, walk.Repeats = view.Bytes([]float32{other.value}), true
	} else {
		layout := dense(n.In[other.index].Tensor.Shape()).broadcast(n.Out[0].Tensor.Shape())
		step, _ := layout.step(-1)
		term.Input, term.Rows, walk.Repeats = len(m.in), layout[:len(layout)-1].offsets(), step == 0
		m.in = append(m.in, n.In[other.index])
	}
	m.layer.Terms = append(m.layer.Terms, term)
	return true
}

// takeOperands finds where the queries, keys, values and results really lie, and returns the last.
func (m *attentionMatch) takeOperands(first, second *ir.Node, scores, mixing *operator.MatMul) *ir.Value {
	isPlainMatrix := func(s strided) bool {
		down, isEvenDown := s.step(-2)
		across, isEvenAcross := s.step(-1)
		return isEvenDown && isEvenAcross && min(down, across) == 1
	}
	queries, results := longestDetourTo(first.In[0], hasPlainRows), longestDetourFrom(second.Out[0], hasPlainRows)
	keys, values := longestDetourTo(first.In[1], isPlainMatrix), longestDetourTo(second.In[1], isPlainMatrix)
	m.in[attention.QueriesInput], m.in[attention.KeysInput], m.in[attention.ValuesInput] = queries.far, keys.far, values.far
	m.members = slices.Concat(m.members, queries.moves, keys.moves, values.moves, results.moves)

	l := &m.layer
	l.Keys, l.Values = rightMatrix(keys.layout, scores), rightMatrix(values.layout, mixing)
	l.Queries, l.Results = rowOffsets(queries.layout), rowOffsets(results.layout)
	queryStarts, keyStarts, valueStarts := matrixOffsets(queries.layout), matrixOffsets(keys.layout), matrixOffsets(values.layout)
	for i, start := range matrixOffsets(results.layout) {
		query, key := scores.Operands(i)
		_, value := mixing.Operands(i)
		l.Heads = append(l.Heads, attention.Head{
			Queries: queryStarts[query], Keys: keyStarts[key], Values: valueStarts[value], Results: start,
		})
	}
	return results.far
}

func matrixOffsets(s strided) []int { return s[:len(s)-2].offsets() }
func rowOffsets(s strided) []int    { return s[len(s)-2:][:1].offsets() }

func rightMatrix(s strided, product *operator.MatMul) attention.Matrix {
	m := attention.Matrix{Depth: product.Depth, Cols: product.Cols}
	m.DepthStride, _ = s.step(-2)
	m.ColStride, _ = s.step(-1)
	if product.RightTransposed {
		m.DepthStride, m.ColStride = m.ColStride, m.DepthStride
	}
	return m
}
