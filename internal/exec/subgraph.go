package exec

import (
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/model"
)

// A subgraph is a model's subgraph, compiled.
type subgraph struct {
	index int
	// tensors are copies of the model's, because compiling gives some of them values.
	tensors         []*model.Tensor
	storedTensors   int // how many of them the model has; lowering added the rest
	inputs, outputs []int
	nodes           []*node // in running order, without those that were folded

	// computed holds the bytes that are reserved for each constant that is not in the file.
	computed map[int]int

	entry     bool  // an app can invoke it
	refusal   error // why this entry cannot run, though another can
	kept      []int // tensors that outlast a run
	keptNames map[string]int

	// These count the subgraphs that it calls too.
	depth   int
	extent  int64 // nodes and tensors, with a copy of each subgraph for each call
	assigns bool  // whether it can assign a resource variable
}

func (p *Program) newSubgraph(m *model.Model, index int) *subgraph {
	stored, src := m.Subgraphs[index], p.lowered(m, index)
	g := &subgraph{index: index, inputs: stored.Inputs, outputs: stored.Outputs, storedTensors: len(stored.Tensors)}
	g.tensors = make([]*model.Tensor, len(src.Tensors))
	g.computed = map[int]int{}
	copies := make([]model.Tensor, len(src.Tensors))
	for i, t := range src.Tensors {
		copies[i], g.tensors[i] = *t, &copies[i]
		if t.Variable {
			copies[i].Constant = nil
		}
	}
	for _, t := range pick(g.tensors, g.inputs) {
		t.Constant = nil
	}
	for _, n := range src.Nodes {
		g.nodes = append(g.nodes, p.newNode(m, g, &n))
	}
	return g
}

func (g *subgraph) blame(n *node, err error) error { return at(g.index, n.def, err) }

// results lists the tensors that must outlast a run: the outputs, then the kept ones.
func (g *subgraph) results() []int { return slices.Concat(g.outputs, g.kept) }

func (g *subgraph) countUses() []int {
	uses := make([]int, len(g.tensors))
	for _, id := range g.results() {
		uses[id]++
	}
	for _, n := range g.nodes {
		for _, id := range n.in {
			if id != model.Absent {
				uses[id]++
			}
		}
	}
	return uses
}

// findReaders returns, by tensor, the nodes that read it.
func (g *subgraph) findReaders() [][]*node {
	readers := make([][]*node, len(g.tensors))
	for _, n := range g.nodes {
		for _, id := range n.in {
			if id != model.Absent {
				readers[id] = append(readers[id], n)
			}
		}
	}
	return readers
}

// checkFlow makes sure that each tensor is written once, before it is read.
func (g *subgraph) checkFlow() error {
	exists := make([]bool, len(g.tensors))
	for _, id := range g.inputs {
		exists[id] = true
	}
	for _, n := range g.nodes {
		for _, id := range n.in {
			if id != model.Absent && !g.provide(id, exists) {
				return g.blame(n, invalidf("reads tensor %q, which has no values yet", g.tensors[id].Name))
			}
		}
		for _, id := range n.out {
			if err := g.produce(id, exists); err != nil {
				return g.blame(n, err)
			}
		}
	}
	for _, id := range g.results() {
		if !g.provide(id, exists) {
			return invalidf("subgraph %d returns tensor %q, which nothing computes", g.index, g.tensors[id].Name)
		}
	}
	return nil
}

// provide reports whether a tensor has values to read.
func (g *subgraph) provide(id int, exists []bool) bool {
	exists[id] = exists[id] || g.tensors[id].Constant != nil || g.tensors[id].Variable
	return exists[id]
}

func (g *subgraph) produce(id int, exists []bool) error {
	t := g.tensors[id]
	switch {
	case exists[id] && t.Variable:
		return operator.Unsupportedf("writes the variable tensor %q as an output", t.Name)
	case exists[id]:
		return invalidf("writes tensor %q, which already has values", t.Name)
	case t.Constant != nil && t.Constant.Len() > 0:
		return invalidf("writes the constant %q", t.Name)
	}
	exists[id], t.Variable, t.Constant, t.Sparsity = true, false, nil, nil
	return nil
}

// densify replaces the sparse constants that are in use with dense ones.
func (p *Program) densify(g *subgraph) error {
	for id, uses := range g.countUses() {
		t := g.tensors[id]
		if uses == 0 || t.Sparsity == nil || t.Constant == nil {
			continue
		}
		size, err := p.sizeOf(t.Info)
		if err != nil {
			return invalid(err)
		}
		if err := p.reserve(int64(size), 0, fmt.Sprintf("the sparse tensor %q", t.Name)); err != nil {
			return err
		}
		if t.Constant, err = t.Dense(); err != nil {
			return invalid(err)
		}
		t.Sparsity, g.computed[id] = nil, size
	}
	return nil
}
