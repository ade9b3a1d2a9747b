package optimized

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A strided says where a tensor's elements lie in the memory of another, so that a kernel can do without the moves
// between the two. Each axis has a list of parts, the outermost first.
type strided [][]stride

// A stride is a part of an axis: so many places, that many elements apart. None has only one place.
type stride struct{ count, step int }

func dense(shape tensor.Shape) strided {
	s := make(strided, len(shape))
	for axis, step := range operator.Strides(shape) {
		if shape[axis] > 1 {
			s[axis] = []stride{{shape[axis], step}}
		}
	}
	return s
}

// joined returns the parts of some axes as those of one, and as few as can be.
func joined(axes strided) (parts []stride) {
	for _, part := range slices.Concat(axes...) {
		if last := len(parts) - 1; last >= 0 && parts[last].step == part.count*part.step {
			parts[last] = stride{parts[last].count * part.count, part.step}
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// reshaped returns nil if an axis of shape would end at an uneven place within a part.
func (s strided) reshaped(shape tensor.Shape) strided {
	parts, result := joined(s), make(strided, len(shape))
	for axis, left := range shape {
		for left > 1 {
			taken := min(left, parts[0].count)
			if left%taken != 0 || parts[0].count%taken != 0 {
				return nil
			}
			left /= taken
			parts[0].count /= taken
			result[axis] = append(result[axis], stride{taken, parts[0].count * parts[0].step})
			if parts[0].count == 1 {
				parts = parts[1:]
			}
		}
	}
	return result
}

func (s strided) broadcast(shape tensor.Shape) strided {
	result := slices.Concat(make(strided, len(shape)-len(s)), s)
	for axis, size := range shape {
		if result[axis] == nil && size > 1 {
			result[axis] = []stride{{size, 0}}
		}
	}
	return result
}

// turned returns s with its last two axes exchanged, if it is to be.
func (s strided) turned(is bool) strided {
	if !is {
		return s
	}
	last := len(s) - 1
	return append(slices.Clone(s[:last-1]), s[last], s[last-1])
}

// isDense reports whether the elements lie side by side, in order.
func (s strided) isDense() bool {
	parts := joined(s)
	return len(parts) == 0 || len(parts) == 1 && parts[0].step == 1
}

// offsets lists where each index of the axes lies.
func (s strided) offsets() []int {
	list := []int{0}
	for _, part := range joined(s) {
		finer := make([]int, 0, len(list)*part.count)
		for _, start := range list {
			for i := range part.count {
				finer = append(finer, start+i*part.step)
			}
		}
		list = finer
	}
	return list
}

// step returns the distance between neighbours along an axis that counts from the last, which is -1, if all have one.
func (s strided) step(axis int) (step int, isEven bool) {
	parts := joined(s[len(s)+axis:][:1])
	if len(parts) == 0 {
		return 1, true
	}
	return parts[0].step, len(parts) == 1
}

func hasPlainRows(s strided) bool {
	step, isEven := s.step(-1)
	return step == 1 && isEven
}

// A detour is the moves between a value and the one that a kernel reads or writes in its place.
type detour struct {
	far    *ir.Value
	layout strided // of the near value, within far
	moves  []*ir.Node
}

// mostDetourMoves bounds the search.
const mostDetourMoves = 5

func isPlainMove(n *ir.Node) bool {
	return n.Is(op.CodeReshape, op.CodeExpandDims, op.CodeSqueeze) || n.Is(op.CodeTranspose) && n.In[1].Known
}

// transposition returns the axis of the input that becomes each of the output.
func transposition(n *ir.Node) []int {
	order := operator.Ints(n.In[1].Tensor)
	for i, axis := range order {
		order[i] = (axis + len(order)) % len(order)
	}
	return order
}

// longestDetourTo returns the earliest value that v is only a rearrangement of, in a layout that suits.
func longestDetourTo(v *ir.Value, suits func(strided) bool) detour {
	var moves []*ir.Node // the earliest first
	for at := v; len(moves) < mostDetourMoves && at.SoleReader() != nil; at = at.Producer.In[0] {
		if !isPlainMove(at.Producer) && !at.Producer.Is(op.CodeBroadcastTo) {
			break
		}
		moves = slices.Insert(moves, 0, at.Producer)
	}
	for ; len(moves) > 0; moves = moves[1:] {
		far := moves[0].In[0]
		layout := dense(far.Tensor.Shape())
		for i := 0; i < len(moves) && layout != nil; i++ {
			layout = layout.after(moves[i])
		}
		if layout != nil && suits(layout) {
			return detour{far, layout, moves}
		}
	}
	return detour{far: v, layout: dense(v.Tensor.Shape())}
}

// longestDetourFrom returns the latest value that is only a rearrangement of v, in a layout that suits.
func longestDetourFrom(v *ir.Value, suits func(strided) bool) detour {
	var moves []*ir.Node
	for at := v; len(moves) < mostDetourMoves && isPlainMove(at.SoleReader()); at = at.SoleReader().Out[0] {
		moves = append(moves, at.SoleReader())
	}
	for ; len(moves) > 0; moves = moves[:len(moves)-1] {
		far := moves[len(moves)-1].Out[0]
		layout := dense(far.Tensor.Shape())
		for i := len(moves) - 1; i >= 0 && layout != nil; i-- {
			layout = layout.before(moves[i])
		}
		if layout != nil && suits(layout) {
			return detour{far, layout, moves}
		}
	}
	return detour{far: v, layout: dense(v.Tensor.Shape())}
}

// after turns the layout of a move's input into that of its output, or nil.
func (s strided) after(n *ir.Node) strided {
	switch n.Def.Code {
	case op.CodeBroadcastTo:
		return s.broadcast(n.Out[0].Tensor.Shape())
	case op.CodeTranspose:
		result := make(strided, len(s))
		for to, from := range transposition(n) {
			result[to] = s[from]
		}
		return result
	}
	return s.reshaped(n.Out[0].Tensor.Shape())
}

// before turns the layout of a move's output into that of its input, or nil.
func (s strided) before(n *ir.Node) strided {
	if n.Def.Code != op.CodeTranspose {
		return s.reshaped(n.In[0].Tensor.Shape())
	}
	result := make(strided, len(s))
	for to, from := range transposition(n) {
		result[from] = s[to]
	}
	return result
}

// windowOf returns the float tensor that v is a box of, and where that starts on each axis; or nil.
func windowOf(v *ir.Value) (whole *ir.Value, corner []int) {
	n, rank := v.Producer, len(v.Tensor.Shape())
	isUnknown := func(v *ir.Value) bool { return !v.Known }
	switch {
	case v.Tensor.Type() != tensor.Float32 || rank == 0:
	case n.Is(op.CodeSplit) && n.In[0].Known:
		axis := (operator.IntAt(n.In[0].Tensor, 0) + rank) % rank
		corner = make([]int, rank)
		corner[axis] = slices.Index(n.Out, v) * v.Tensor.Shape()[axis]
		return n.In[1], corner
	case n.Is(op.CodeSlice) && !slices.ContainsFunc(n.In[1:], isUnknown):
		return n.In[0], operator.Ints(n.In[1].Tensor)
	case n.Is(op.CodeStridedSlice) && !slices.ContainsFunc(n.In[1:], isUnknown):
		return n.In[0], stridedCorner(n)
	}
	return nil, nil
}

// stridedCorner returns nil unless a STRIDED_SLICE keeps its axes, and takes neighbours along each.
func stridedCorner(n *ir.Node) (corner []int) {
	ints, o := func(i int) []int { return operator.Ints(n.In[i].Tensor) }, n.Def.Options.(*op.StridedSlice)
	spans, _, err := operator.StridedSlice(n.In[0].Tensor.Shape(), ints(1), ints(2), ints(3), o)
	if err != nil || o.NewAxisMask|o.ShrinkAxisMask != 0 {
		return nil
	}
	for _, span := range spans {
		if span.Step != 1 {
			return nil
		}
		corner = append(corner, span.Start)
	}
	return corner
}
