package exec

import (
	"github.com/tfl-go/tfl/internal/exec/internal/arena"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// storage says where a value's memory comes from.
type storage uint8

const (
	inArena    storage = iota
	inCell             // strings, and tensors whose shape depends on values
	known              // computed ahead, or stored in the file
	borrowed           // an argument of the subgraph
	persistent         // a variable tensor
)

// A value is a tensor in one plan: the graph's, with its memory.
type value struct {
	*ir.Value // whose Tensor is own's, unless the value is known or persistent
	own       cell
	storage   storage
	// dynamic marks a value whose shape may change from one run to the next.
	dynamic bool
	// isTarget marks an argument that a bound output overwrites.
	isTarget bool
	// isSpare marks an argument that any step may overwrite once nothing needs it.
	isSpare bool
	// lazy, unless nil, stands for the values of a known tensor that has none.
	lazy *lazyConstant

	// These are for the layout.
	block   arena.Block
	used    bool
	writers int
	writer  *step  // the last one
	host    *value // whose memory it shares
}

// newValue returns a value for the arena, or for a cell if it holds strings.
func newValue(id int, info tensor.Info) *value {
	return newValueFrom(ir.Value{ID: id}, inArena).withMemory(info)
}

func (v *value) withMemory(info tensor.Info) *value {
	v.own.describe(info)
	v.Tensor = &v.own.Tensor
	if info.Type == tensor.String {
		v.storage = inCell
	}
	return v
}

// newValueFrom returns a value that the planner adds to the graph.
func newValueFrom(linked ir.Value, where storage) *value {
	both := &struct { // in one allocation, since a plan makes thousands
		planned value
		linked  ir.Value
	}{linked: linked}
	both.planned.Value, both.planned.storage = &both.linked, where
	both.linked.Memory = &both.planned
	return &both.planned
}

// adoptValue returns the value for one that a pass has added.
func adoptValue(of *ir.Value, where storage) *value {
	v := &value{Value: of, storage: where}
	of.Memory = v
	return v
}

// borrow makes v an argument of the subgraph.
func (v *value) borrow() *value {
	v.storage = borrowed
	v.Given, v.Pinned = true, true
	return v
}

func graphValues(values []*value) []*ir.Value {
	linked := make([]*ir.Value, len(values))
	for i, v := range values {
		if v != nil {
			linked[i] = v.Value
		}
	}
	return linked
}

// plannedValues returns the graph's values with their memory, which it gives to those that a pass has made.
func plannedValues(linked []*ir.Value) []*value {
	values := make([]*value, len(linked))
	for i, v := range linked {
		switch {
		case v == nil:
		case v.Memory != nil:
			values[i] = v.Memory.(*value)
		case v.Known:
			values[i] = adoptValue(v, known)
		default:
			values[i] = adoptValue(v, inArena).withMemory(v.Tensor.Info())
		}
	}
	return values
}

// emptyShape is that of a dynamic value before it is computed.
var emptyShape = tensor.Shape{0}

// newDynamicValue returns a value that is empty until a step resizes it.
func newDynamicValue(id int, info tensor.Info) *value {
	info.Shape = emptyShape
	v := newValue(id, info)
	v.storage, v.dynamic = inCell, true
	return v
}

func newKnownValue(id int, t *tensor.Tensor) *value {
	return newValueFrom(ir.Value{ID: id, Tensor: t, Known: true}, known)
}

func knownValues(tensors []*tensor.Tensor) []*value {
	values := make([]*value, len(tensors))
	for i, t := range tensors {
		if t != nil {
			values[i] = newKnownValue(-1, t)
		}
	}
	return values
}

func dynamicValues(tensors []*model.Tensor) []*value {
	values := make([]*value, len(tensors))
	for i, t := range tensors {
		values[i] = newDynamicValue(-1, t.Info)
	}
	return values
}

func tensorsOf(values []*value) []*tensor.Tensor {
	tensors := make([]*tensor.Tensor, len(values))
	for i, v := range values {
		if v != nil {
			tensors[i] = v.Tensor
		}
	}
	return tensors
}

func isDynamic(v *value) bool { return v != nil && v.dynamic }
func isLazy(v *value) bool    { return v != nil && v.lazy != nil }
func isUnknown(v *value) bool { return v != nil && v.storage != known }

// settledShape returns the shape of v, and nil only if it is dynamic.
func (v *value) settledShape() tensor.Shape {
	if v.dynamic {
		return nil
	}
	return cloneShape(v.Tensor.Shape())
}

// cloneShape returns a copy that is not nil even for a scalar, since nil stands for a dynamic shape.
func cloneShape(s tensor.Shape) tensor.Shape { return append(tensor.Shape{}, s...) }
