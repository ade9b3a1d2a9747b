package axisorder

import (
	"slices"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/move"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A rewriter lists the nodes anew, with a TRANSPOSE just before the first reader that needs it.
type rewriter struct {
	*choice
	written []*ir.Node
	// copies holds the values that exist, by what they are a view of.
	copies map[transposed]*ir.Value
	// storedAs holds the order of each root that is computed in another.
	storedAs map[*ir.Value]order
	// restored marks the model's values that a TRANSPOSE has written.
	restored map[*ir.Value]bool
}

func (c *choice) rewrite(g *ir.Graph) error {
	if err := g.Hold(c.copiedBytes(g)); err != nil {
		return err
	}
	r := rewriter{
		choice: c,
		copies: map[transposed]*ir.Value{}, storedAs: map[*ir.Value]order{}, restored: map[*ir.Value]bool{},
	}
	for n := range g.All {
		outputs := n.Out
		if !c.isView(n) {
			r.write(n)
		}
		for _, v := range outputs {
			if v.Pinned {
				r.restore(v, n)
			}
		}
	}
	g.Relink(r.written)
	return nil
}

// copiedBytes bounds the size of the constants that rewrite puts in another order.
func (c *choice) copiedBytes(g *ir.Graph) (total int64) {
	for n := range g.All {
		if c.isView(n) || n.Opaque {
			continue
		}
		for i, v := range n.In {
			if v != nil && v.Known && c.nodes[n].inputOrder(i) != unchanged {
				total += int64(len(v.Tensor.Bytes()))
			}
		}
	}
	return total
}

func (r *rewriter) write(n *ir.Node) {
	w := r.nodes[n]
	in, out := slices.Clone(n.In), slices.Clone(n.Out)
	for i, v := range in {
		switch values, isParameter := w.parameters[i]; {
		case v == nil:
		case isParameter:
			in[i] = ir.Parameter(v.Tensor.Shape(), values)
		case n.Opaque: // it may be bound to its very inputs
			r.restore(v, n)
		default:
			in[i] = r.inOrder(v, w.inputOrder(i), n)
		}
	}
	if o := w.outputOrder(); o != unchanged {
		for i, v := range out {
			out[i] = reorderedValue(v, o)
			r.copies[transposed{v, o}], r.storedAs[v] = out[i], o
		}
	}
	n.In, n.Out = in, out
	if w.order != unchanged {
		n.Redefine(w.options)
	}
	r.written = append(r.written, n)
}

// inOrder returns a value that holds v in that order, for reader.
func (r *rewriter) inOrder(v *ir.Value, o order, reader *ir.Node) *ir.Value {
	from := r.view(v)
	wanted := transposed{from.root, from.order.then(o)}
	switch {
	case wanted.order == unchanged && r.storedAs[from.root] == unchanged:
		return from.root
	case r.copies[wanted] != nil:
	case v.Known:
		r.copies[wanted] = reorderedConstant(v, o)
	case o == unchanged:
		r.restore(v, reader)
	default:
		r.transposeInto(reorderedValue(v, o), wanted, &ir.Node{Def: reader.Def})
	}
	return r.copies[wanted]
}

// restore makes v itself exist. Any error is blamed on near.
func (r *rewriter) restore(v *ir.Value, near *ir.Node) {
	from := r.view(v)
	if r.restored[v] || from.root == v && r.storedAs[v] == unchanged {
		return
	}
	r.restored[v] = true
	n := &ir.Node{Def: near.Def}
	if from.root != v {
		n = v.Producer // the model's own TRANSPOSE
	}
	r.transposeInto(v, from, n)
}

// transposeInto writes n as the TRANSPOSE that makes out, which is that view.
func (r *rewriter) transposeInto(out *ir.Value, wanted transposed, n *ir.Node) {
	in, stored := wanted.root, r.storedAs[wanted.root]
	if stored != unchanged {
		in = r.copies[transposed{in, stored}]
	}
	if r.copies[wanted] == nil {
		r.copies[wanted] = out
	}
	if n.In == nil || n.In[0] != in {
		rank := len(out.Tensor.Shape())
		n.In = []*ir.Value{in, ir.Parameter(tensor.Shape{rank}, stored.inverse().then(wanted.order).axes(rank))}
		n.Out, n.Def = []*ir.Value{out}, &kernels.Node{Index: n.Def.Index, Code: op.CodeTranspose, Version: 1}
		n.Redefine(nil)
	}
	r.written = append(r.written, n)
}

func reorderedValue(v *ir.Value, o order) *ir.Value {
	return v.WithShape(reordered(v.Tensor.Shape(), o))
}

// reorderedConstant first gives v the leading axes that broadcasting would.
func reorderedConstant(v *ir.Value, o order) *ir.Value {
	info := v.Tensor.Info()
	full := append(slices.Repeat(tensor.Shape{1}, len(o)-len(info.Shape)), info.Shape...)
	info.Shape = reordered(full, o)
	values := view.Aligned(len(v.Tensor.Bytes()))
	plan := move.NewPlan(isa.Go, move.Transposed(full, o.axes(len(o))...), info.Type.Size())
	plan.Run([][]byte{values}, [][]byte{v.Tensor.Bytes()}, 0, 1)
	return &ir.Value{ID: -1, Tensor: tensor.Over(info, values), Known: true}
}
