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
	// layout says where the elements of the value at hand lie among the scores, which have a row for each query.
	layout strided
}

// A turnedProduct is a BATCH_MATMUL seen as rows times a matrix. A converted einsum often has the operands the
// other way round, and so gives the transposed result.
type turnedProduct struct {
	operator.MatMul
	rows, matrix, result *ir.Value
	// turnsRows and turnsResult say that these lie transposed.
	turnsRows, turnsResult bool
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
	for _, isTurned := range []bool{false, true} {
		m := &attentionMatch{members: []*ir.Node{first}, in: make([]*ir.Value, attention.ValuesInput+1)}
		if out := m.take(first, isTurned); out != nil {
			slices.SortFunc(m.members, inRunningOrder)
			g.Replace(&ir.Node{Def: first.Def, Fusion: &attentionOp{s.Tier, &m.layer, len(m.in)}, In: m.in, Out: []*ir.Value{out}}, m.members...)
			return
		}
	}
}

// take returns the attention's result, or nil.
func (m *attentionMatch) take(first *ir.Node, isTurned bool) *ir.Value {
	scores, isFit := floatProduct(first, isTurned)
	if !isFit || scores.Batch.Len()*scores.Rows > mostAttentionRows || scores.Cols > mostAttentionKeys {
		return nil
	}
	if !isSized(scores.rows) || !isSized(scores.matrix) || scores.result.Tensor.Len() == 0 {
		return nil
	}
	m.layout = dense(append(slices.Clone(scores.Batch), scores.Rows, scores.Cols)).turned(isTurned)
	weights := m.takeWeighing(scores.result, scores.Cols)
	if weights == nil {
		return nil
	}
	second := weights.SoleReader()
	mixing, isFit := floatProduct(second, second.In[0] != weights)
	if !isFit || !isSized(mixing.matrix) || !isSized(mixing.result) || !m.layout.turned(mixing.turnsRows).isDense() {
		return nil
	}
	if mixing.Rows != scores.Rows || mixing.Depth != scores.Cols || mixing.Batch.Len() != scores.Batch.Len() {
		return nil
	}
	m.members = append(m.members, second)
	return m.takeOperands(&scores, &mixing)
}

// floatProduct lays out a BATCH_MATMUL of floats whose right side is no constant. If isTurned, that side has the rows.
func floatProduct(n *ir.Node, isTurned bool) (p turnedProduct, isFit bool) {
	o, isTuned := n.Op.(*productOp)
	if !n.Is(op.CodeBatchMatMul) || !isTuned || o.filter.Scheme != quant.Float || o.filter.IsConstant() {
		return p, false
	}
	m, err := operator.NewMatMul(n.Def.Options, n.In[0].Tensor.Shape(), n.In[1].Tensor.Shape())
	p = turnedProduct{m, n.In[0], n.In[1], n.Out[0], m.LeftTransposed, false}
	if isTurned {
		p = turnedProduct{m, n.In[1], n.In[0], n.Out[0], !m.RightTransposed, true}
		p.Rows, p.Cols, p.RightTransposed = m.Cols, m.Rows, !m.LeftTransposed
	}
	return p, err == nil
}

// operands returns which of the rows' matrices, and which of the others, make result i.
func (p *turnedProduct) operands(i int) (rows, matrix int) {
	rows, matrix = p.Operands(i)
	if p.turnsResult {
		return matrix, rows
	}
	return rows, matrix
}

func isSized(v *ir.Value) bool { return v.Tensor.Len() > 0 && v.Tensor.Len() <= mostAttentionFloats }

// takeWeighing follows rows of that many scores through terms and a softmax, and returns the weights, or nil.
func (m *attentionMatch) takeWeighing(v *ir.Value, keys int) *ir.Value {
	for {
		n := v.SoleReader()
		if !n.IsOpen() || len(n.Out) != 1 {
			return nil
		}
		isWeighed := m.layer.Beta != 0
		hasWholeRows := rowWidth(v) == keys && hasPlainRows(m.layout)
		switch {
		case isWeighed && n.Is(op.CodeBatchMatMul):
			return v
		case n.Out[0].Tensor.Len() != v.Tensor.Len() || len(n.Out[0].Tensor.Shape()) == 0:
			return nil
		case isPlainMove(n):
			m.layout = m.layout.after(n)
		case isWeighed || !hasWholeRows:
			return nil
		case n.Is(op.CodeSoftmax) && n.Def.Options.(*op.Softmax).Beta > 0:
			m.layer.Beta = n.Def.Options.(*op.Softmax).Beta
		default:
			if m.layout = m.layout.reshaped(n.Out[0].Tensor.Shape()); m.layout != nil && !m.takeTerm(n, v, keys) {
				return nil
			}
		}
		if m.layout == nil {
			return nil
		}
		m.members, v = append(m.members, n), n.Out[0]
	}
}

// takeTerm reports whether n is one float operation on the scores.
func (m *attentionMatch) takeTerm(n *ir.Node, scores *ir.Value, keys int) bool {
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
		term.Input, walk.Repeats = len(m.in), step == 0
		starts, places := layout[:len(layout)-1].offsets(), m.layout[:len(layout)-1].offsets()
		term.Rows = make([]int, len(starts))
		for i, place := range places {
			term.Rows[place/keys] = starts[i]
		}
		m.in = append(m.in, n.In[other.index])
	}
	m.layer.Terms = append(m.layer.Terms, term)
	return true
}

// takeOperands finds where the queries, keys, values and results really lie, and returns the last, or nil.
func (m *attentionMatch) takeOperands(scores, mixing *turnedProduct) *ir.Value {
	suitsQueries := func(s strided) bool { return hasPlainRows(s.turned(scores.turnsRows)) }
	suitsResults := func(s strided) bool { return hasPlainRows(s.turned(mixing.turnsResult)) }
	isPlainMatrix := func(s strided) bool {
		down, isEvenDown := s.step(-2)
		across, isEvenAcross := s.step(-1)
		return isEvenDown && isEvenAcross && min(down, across) == 1
	}
	queries, results := longestDetourTo(scores.rows, suitsQueries), longestDetourFrom(mixing.result, suitsResults)
	if !suitsQueries(queries.layout) || !suitsResults(results.layout) {
		return nil
	}
	keys, values := longestDetourTo(scores.matrix, isPlainMatrix), longestDetourTo(mixing.matrix, isPlainMatrix)
	m.in[attention.QueriesInput], m.in[attention.KeysInput], m.in[attention.ValuesInput] = queries.far, keys.far, values.far
	m.members = slices.Concat(m.members, queries.moves, keys.moves, values.moves, results.moves)

	l := &m.layer
	l.Keys, l.Values = rightMatrix(keys.layout, &scores.MatMul), rightMatrix(values.layout, &mixing.MatMul)
	l.Queries, l.Results = rowOffsets(queries.layout.turned(scores.turnsRows)), rowOffsets(results.layout.turned(mixing.turnsResult))
	queryStarts, keyStarts, valueStarts := matrixOffsets(queries.layout), matrixOffsets(keys.layout), matrixOffsets(values.layout)
	for i, start := range matrixOffsets(results.layout) {
		query, key := scores.operands(i)
		_, value := mixing.operands(i)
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
