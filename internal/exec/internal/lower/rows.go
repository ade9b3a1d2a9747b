package lower

import (
	"slices"

	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// TensorFlow's converter has the loop of a recurrent layer store each step's result as
//
//	CONCATENATION(list[:i], EXPAND_DIMS(row), list[i+1:])
//
// As written, each turn has shapes of its own and copies the whole list several times.

// A rowFinder looks for that in a graph that nothing has checked yet.
type rowFinder struct {
	*Graph
	writers map[int]*Node
	uses    map[int]int
}

// setRows makes one node that SetsRow of each such CONCATENATION, and drops what only that read.
func (g *Graph) setRows(outputs []int) {
	f := rowFinder{g, map[int]*Node{}, map[int]int{}}
	for _, id := range outputs {
		f.uses[id]++
	}
	for i, n := range g.Nodes {
		for _, id := range n.Inputs {
			f.uses[id]++
		}
		for _, id := range n.Outputs {
			f.writers[id] = &g.Nodes[i]
		}
	}
	for i := range g.Nodes {
		f.setRow(&g.Nodes[i])
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n Node) bool { return n.isDropped })
}

// writer returns the node of that operator, with so many inputs, whose one output is the tensor; or nil.
func (f rowFinder) writer(id int, code op.Code, inputs int) *Node {
	if n := f.writers[id]; n != nil && n.isPlain(code, inputs) {
		return n
	}
	return nil
}

func (n *Node) isPlain(code op.Code, inputs int) bool {
	return n.Code == code && n.Unsupported == "" && n.Version <= code.NewestVersion() && !n.SetsRow &&
		len(n.Inputs) == inputs && len(n.Outputs) == 1 && !slices.Contains(n.Inputs, model.Absent)
}

func (n *Node) joinsFirstAxis() bool {
	o, _ := n.Options.(*op.Concatenation)
	return o != nil && o.Axis == 0 && o.Activation == op.ActivationNone
}

// isAll reports whether the tensor is a constant of int32 that repeats value.
func (f rowFinder) isAll(id, value int) bool {
	t := f.Tensors[id]
	return t.Constant != nil && t.Type == tensor.Int32 && !t.Variable &&
		!slices.ContainsFunc(operator.Ints(t.Constant), func(x int) bool { return x != value })
}

// leadingIndex returns the scalar that a vector starts with, if the rest of that is constant; or else model.Absent.
func (f rowFinder) leadingIndex(vector, rest int) int {
	join := f.writer(vector, op.CodeConcatenation, 2)
	if join == nil || !join.joinsFirstAxis() || !f.isAll(join.Inputs[1], rest) {
		return model.Absent
	}
	if lifted := f.writer(join.Inputs[0], op.CodeReshape, 2); lifted != nil && f.isAll(lifted.Inputs[1], 1) {
		return lifted.Inputs[0]
	}
	return model.Absent
}

// follows reports whether next is index plus one.
func (f rowFinder) follows(next, index int) bool {
	sum := f.writer(next, op.CodeAdd, 2)
	if sum == nil || sum.Inputs[0] != index || f.Tensors[index].Type != tensor.Int32 {
		return false
	}
	o, _ := sum.Options.(*op.Add)
	return o != nil && o.Activation == op.ActivationNone && f.isAll(sum.Inputs[1], 1)
}

// holdsAsStored reports whether the tensors have one type of whole bytes, which no scale changes.
func (f rowFinder) holdsAsStored(ids ...int) bool {
	typ := f.Tensors[ids[0]].Type
	return typ.Size() > 0 && !slices.ContainsFunc(ids, func(id int) bool {
		return f.Tensors[id].Type != typ || f.Tensors[id].Quantization != nil || f.Tensors[id].Variable
	})
}

func (f rowFinder) setRow(n *Node) {
	if n.isPlain(op.CodeCast, 1) {
		f.dropCastOfRows(n)
	}
	if !n.isPlain(op.CodeConcatenation, 3) || !n.joinsFirstAxis() {
		return
	}
	before, after := f.writer(n.Inputs[0], op.CodeSlice, 3), f.writer(n.Inputs[2], op.CodeSlice, 3)
	if before == nil || after == nil || before.Inputs[0] != after.Inputs[0] {
		return
	}
	list, row := before.Inputs[0], n.Inputs[1]
	index, next := f.leadingIndex(before.Inputs[2], -1), f.leadingIndex(after.Inputs[1], 0)
	if !f.isAll(before.Inputs[1], 0) || !f.isAll(after.Inputs[2], -1) || !f.follows(next, index) {
		return
	}
	if !f.isOneRow(row) || !f.holdsAsStored(append([]int{list, n.Outputs[0]}, n.Inputs...)...) {
		return
	}
	sliced := []int{n.Inputs[0], n.Inputs[2]}
	n.Inputs, n.SetsRow = []int{list, index, row}, true
	f.uses[list]++
	f.uses[index]++
	for _, id := range sliced {
		f.release(id)
	}
}

// isOneRow holds for a tensor whose first axis has one place at any size of the model's inputs.
func (f rowFinder) isOneRow(id int) bool {
	if expand := f.writer(id, op.CodeExpandDims, 2); expand != nil {
		return f.isAll(expand.Inputs[1], 0)
	}
	reshape := f.writer(id, op.CodeReshape, 2)
	if reshape == nil {
		return false
	}
	shape := f.Tensors[reshape.Inputs[1]]
	return shape.Constant != nil && shape.Type == tensor.Int32 && len(shape.Shape) == 1 && shape.Shape[0] > 0 &&
		operator.IntAt(shape.Constant, 0) == 1
}

// release ends one use of a tensor, and drops the slicing that nothing needs any more.
func (f rowFinder) release(id int) {
	f.uses[id]--
	n := f.writers[id]
	if f.uses[id] > 0 || n == nil || n.isDropped {
		return
	}
	n.isDropped = n.isPlain(op.CodeSlice, 3) || n.isPlain(op.CodeConcatenation, 2) || n.isPlain(op.CodeReshape, 2)
	if !n.isDropped {
		return
	}
	for _, input := range n.Inputs {
		f.release(input)
	}
}

// dropCastOfRows drops a CAST with which the converter only changes the list's declared shape.
func (f rowFinder) dropCastOfRows(cast *Node) {
	set := f.writers[cast.Inputs[0]]
	if set != nil && set.SetsRow && f.uses[cast.Inputs[0]] == 1 && f.holdsAsStored(cast.Inputs[0], cast.Outputs[0]) {
		set.Outputs, cast.isDropped = cast.Outputs, true
	}
}
