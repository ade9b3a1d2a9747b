package exec

import (
	"errors"
	"math"
	"slices"

	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// Folding keeps its results for good and cannot be cancelled, so it is rationed. In elements:
const (
	// smallFold is a result that is worth keeping even though its inputs are smaller.
	smallFold = 1 << 16
	// costlyFold bounds the operands of operators that do much work for each element.
	costlyFold = 1 << 12
	// foldAllowance bounds the results in a subgraph, beyond what its weights earn it.
	foldAllowance    = 1 << 24
	foldPerWeightUse = 4
)

var errNotWorthFolding = errors.New("not worth folding")

// A folder computes nodes ahead of time, with their reference kernels.
type folder struct {
	account   *account // pays for the results
	graph     *subgraph
	allowance int64
}

// foldConstants replaces the nodes whose inputs are all constant with their results.
func (p *Program) foldConstants(g *subgraph) error {
	m := newMachine(p, 1)
	f := folder{account: &m.account, graph: g, allowance: foldAllowance}
	uses := g.countUses()
	for id, t := range g.tensors {
		if t.Constant != nil && uses[id] > 0 {
			f.allowance += foldPerWeightUse * int64(t.Constant.Len())
		}
	}
	var remaining []*node
	owned := map[int]int64{} // bytes, for each tensor that was computed here
	for _, n := range g.nodes {
		if n.stateful || slices.ContainsFunc(n.def.Inputs, func(t *model.Tensor) bool { return t != nil && t.Constant == nil }) {
			remaining = append(remaining, n)
			continue
		}
		results, err := f.fold(n, declared(n.def.Inputs))
		if isLimit(err) && n.expandsWeights() {
			return g.blame(n, err)
		}
		if err != nil { // if it is a real error, it comes up again when the node runs
			remaining = append(remaining, n)
			continue
		}
		for i, id := range n.out {
			g.tensors[id].Constant, g.tensors[id].Shape = &results[i].Tensor, results[i].Shape()
			owned[id] = int64(results[i].capacity)
			uses[id]++ // given up just below, so that a result without readers is dropped too
		}
		for _, id := range slices.Concat(n.in, n.out) {
			if id == model.Absent {
				continue
			}
			if uses[id]--; uses[id] == 0 {
				g.tensors[id].Constant = nil
				m.account.give(owned[id])
			}
		}
	}
	g.nodes = remaining
	return p.reserve(m.account.held, 0, "folded constants")
}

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

// expandsWeights reports whether the node turns stored weights into those that kernels pack.
func (n *node) expandsWeights() bool {
	return n.def.Code == op.CodeDequantize || n.def.Code == op.CodeDensify
}

// room returns how many elements the node's results may have.
func (f *folder) room(n *node, in []*tensor.Tensor) int64 {
	var operands int64
	for _, t := range in {
		if t != nil {
			operands += int64(t.Len())
		}
	}
	if n.expandsWeights() {
		return math.MaxInt64
	}
	switch n.def.Code {
	case op.CodeConv2D, op.CodeConv3D, op.CodeDepthwiseConv2D, op.CodeTransposeConv, op.CodeConv3DTranspose,
		op.CodeFullyConnected, op.CodeBatchMatMul, op.CodeAveragePool2D, op.CodeMaxPool2D, op.CodeL2Pool2D,
		op.CodeLocalResponseNormalization, op.CodeLSHProjection, op.CodeNonMaxSuppressionV4, op.CodeNonMaxSuppressionV5:
		return min(costlyFold-operands, f.allowance)
	case op.CodeReduceWindow, op.CodeStableHLOReduceWindow: // the window's size is unbounded
		return -1
	}
	return min(max(smallFold, operands), f.allowance)
}

// fold computes n from inputs that have values, or at least shapes if that is all that it reads.
func (f *folder) fold(n *node, in []*tensor.Tensor) ([]*cell, error) {
	p := newPlan(f.account.machine, f.graph)
	defer p.close()
	s := p.newStep(n, knownValues(in), dynamicValues(n.def.Outputs))
	s.candidates = &n.folding

	shapes, err := s.infer()
	if err != nil {
		return nil, err
	}
	var elements int64
	for _, shape := range shapes {
		elements += int64(shape.Len())
	}
	if elements > f.room(n, in) {
		return nil, errNotWorthFolding
	}
	f.allowance = max(f.allowance-elements, smallFold/16) // shapes are always worth it
	if err := s.evaluate(shapes); err != nil {
		return nil, err
	}
	results := make([]*cell, len(s.outputs))
	for i, v := range s.outputs {
		results[i] = &v.cell
		p.account.held -= int64(v.capacity)
		f.account.held += int64(v.capacity)
	}
	return results, nil
}

// evaluate prepares and runs a step whose outputs have memory of their own.
func (s *step) evaluate(shapes []tensor.Shape) error {
	if err := s.resizeOutputs(shapes); err != nil {
		return err
	}
	if err := s.prepare(&prep{step: s}); err != nil {
		return err
	}
	if s.state != nil {
		return errNotWorthFolding
	}
	s.machine.growScratch()
	if err := s.kernel.Run(s); err != nil {
		return err
	}
	return s.machine.ctx.Err() // tasks may have been dropped
}
