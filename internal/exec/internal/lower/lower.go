// Package lower rewrites a subgraph in the forms that kernels take, before anything else looks at it.
//
//   - A composite of plain operators becomes them.
//   - A Flex operator that is made of builtin operators becomes them, and so gains their tuned kernels.
//   - Arithmetic on float16 and bfloat16 is done in float32.
//   - A constant of scale 0 gets the scale of what it is combined with.
//   - A tensor list becomes a handle.
//   - The slices and the join with which a loop replaces one row of a tensor become one node.
//
// The model's tensors keep their indices. A node that cannot run has the reason in its Unsupported.
package lower

import (
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// Options says what else is known of a subgraph.
type Options struct {
	// Entry marks a subgraph that apps invoke.
	Entry bool
	// Kept names inner tensors that apps read.
	Kept []string
	// AsWritten keeps a loop's slices, and rounds each result to its declared 16-bit float, even on the way to
	// more arithmetic.
	AsWritten bool
	// Decompositions are the model's subgraphs, or nil to leave every composite a call.
	Decompositions []*model.Subgraph
	// IsSupplied reports whether the app has its own kernel for a custom operator.
	IsSupplied func(name string) bool
	// IsListOperator reports whether a custom operator works on tensor lists.
	IsListOperator func(name string) bool
}

// A Node is all or part of one of the model's nodes. One that stands for a Flex operator keeps its
// name in Custom.
type Node struct {
	model.Node
	Origin int // the position of the model's node
	// SetsRow has a CONCATENATION take a tensor, an index and a row, and give the tensor with that row replaced.
	SetsRow bool

	isDropped bool
}

// A Graph is a lowered subgraph. Its inputs and outputs are those of the model's.
type Graph struct {
	Tensors []*model.Tensor
	Nodes   []Node
}

// Subgraph lowers src, which it leaves as it is.
func Subgraph(src *model.Subgraph, o Options) *Graph {
	src, origins := inlined(src, o.Decompositions)
	g := &Graph{Tensors: src.Tensors}
	for i, stored := range src.Nodes {
		n := Node{Node: *stored, Origin: origins[i]}
		if n.Unsupported == "" {
			n.Unsupported = whyUnsupported(src, stored, o)
		}
		if n.Unsupported == "" && n.Code == op.CodeCustom && !o.IsSupplied(n.Custom) {
			g.addCustom(n)
		} else {
			g.rescaleZeros(&n)
			g.Nodes = append(g.Nodes, n)
		}
	}
	if !o.AsWritten && !o.Entry && len(o.Kept) == 0 {
		g.setRows(src.Outputs)
	}
	g.widen(src.Outputs, o)
	for i, t := range g.Tensors {
		if t.Type == tensor.Variant {
			g.Tensors[i] = &model.Tensor{Info: tensor.Info{Name: t.Name, Type: tensor.Resource}}
		}
	}
	return g
}

// whyUnsupported looks for a tensor that keeps the node from running.
func whyUnsupported(src *model.Subgraph, n *model.Node, o Options) string {
	const advice = "convert the model again with builtin operators only"
	for _, id := range slices.Concat(n.Inputs, n.Outputs, n.Intermediates) {
		if id == model.Absent {
			continue
		}
		switch t := src.Tensors[id]; {
		case t.Unsupported != "":
			return fmt.Sprintf("tensor %q: %s", t.Name, t.Unsupported)
		case t.Type != tensor.Variant:
		case !passesLists(n, o):
			return fmt.Sprintf("tensor %q is a variant, which only TensorList operators and control flow take; %s",
				t.Name, advice)
		case o.Entry && (slices.Contains(src.Inputs, id) || slices.Contains(src.Outputs, id)):
			return fmt.Sprintf("the variant %q is an input or output of the model; export it stacked into a tensor",
				t.Name)
		}
	}
	return ""
}

func passesLists(n *model.Node, o Options) bool {
	switch n.Code {
	case op.CodeIf, op.CodeWhile, op.CodeStableHLOCase, op.CodeStableHLOComposite:
		return true
	default:
		return n.Code == op.CodeCustom && o.IsListOperator(n.Custom)
	}
}

// declare adds a tensor and returns its index.
func (g *Graph) declare(info tensor.Info) int {
	g.Tensors = append(g.Tensors, &model.Tensor{Info: info})
	return len(g.Tensors) - 1
}

// add appends a builtin node that stands for part of origin.
func (g *Graph) add(origin *Node, code op.Code, options any, inputs, outputs []int) {
	n := model.Node{Code: code, Custom: origin.Custom, Version: 1, Options: options, Inputs: inputs, Outputs: outputs}
	g.Nodes = append(g.Nodes, Node{Node: n, Origin: origin.Origin})
}
