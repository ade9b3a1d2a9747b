package exec

import (
	"errors"
	"slices"
	"sync"

	"github.com/tfl-go/tfl/internal/exec/internal/lower"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/ref"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A node is one application of an operator, compiled.
type node struct {
	def     *kernels.Node
	in, out []int // indices into the subgraph's tensors; an input may be model.Absent

	// A builtin operator has a rule or is native; a custom one has neither, unless it works on lists.
	rule   *operator.Rule
	native *native
	// unsupported, unless empty, says why the node cannot run whatever its kernels.
	unsupported string
	// stateful marks a node that must run on every invocation, in the model's order among its like.
	stateful bool

	running, folding candidates
	partition        *partition // nil on the CPU
	reason           string     // why no delegate has it

	index func() *keyIndex // for an import of constant keys, the index that all machines share
}

func (p *Program) newNode(m *model.Model, g *subgraph, src *lower.Node) *node {
	n := &node{in: src.Inputs, out: src.Outputs, rule: operator.Of(src.Code), native: natives[src.Code]}
	n.unsupported = src.Unsupported
	if src.Code == op.CodeCustom && !p.isSupplied(src.Custom) {
		n.native = listNative(src.Custom)
	}
	if src.SetsRow {
		n.rule, n.native = nil, setRow
	}
	n.def = &kernels.Node{
		Index: src.Origin, Code: src.Code, Custom: src.Custom, Version: src.Version,
		Options: src.Options, CustomOptions: src.CustomOptions, Subgraphs: m.Subgraphs,
		Inputs: pick(g.tensors, src.Inputs), Outputs: pick(g.tensors, src.Outputs),
		Intermediates: pick(g.tensors, src.Intermediates),
	}
	reference := ref.Find(n.def)
	n.running = candidates{def: n.def, untried: p.kernelsFor(n.def, reference)}
	n.folding = candidates{def: n.def, untried: reference}
	n.stateful = n.rule == nil || n.rule.Has(operator.Random) || slices.ContainsFunc(n.def.Inputs, isVariable)
	return n
}

// kernelsFor lists the kernels that a node tries, in order: the app's, the tuned ones, the reference ones.
func (p *Program) kernelsFor(def *kernels.Node, reference []kernels.Kernel) []kernels.Kernel {
	var supplied, tuned []kernels.Kernel
	if def.Code == op.CodeCustom && p.isSupplied(def.Custom) {
		supplied = append(supplied, p.config.Custom[def.Custom])
	}
	if !p.config.Reference {
		tuned = p.tuned.Find(def)
	}
	return slices.Concat(supplied, tuned, reference)
}

func isVariable(t *model.Tensor) bool { return t != nil && t.Variable }

// pick returns the elements of all at the given indices, with nil for model.Absent.
func pick[T any](all []*T, indices []int) []*T {
	picked := make([]*T, len(indices))
	for i, index := range indices {
		if index != model.Absent {
			picked[i] = all[index]
		}
	}
	return picked
}

// declared returns tensors as the model declares them: a constant with values, any other without.
func declared(tensors []*model.Tensor) []*tensor.Tensor {
	views := make([]*tensor.Tensor, len(tensors))
	for i, t := range tensors {
		switch {
		case t == nil:
		case t.Constant != nil:
			views[i] = t.Constant
		default:
			views[i] = tensor.Over(t.Info, nil)
		}
	}
	return views
}

// forRule returns the node as its rule sees it, with these inputs.
func (n *node) forRule(in []*tensor.Tensor) *operator.Node {
	variable := make([]bool, len(in))
	for i, t := range n.def.Inputs {
		variable[i] = isVariable(t)
	}
	return &operator.Node{
		Code: n.def.Code, Options: n.def.Options, Subgraphs: n.def.Subgraphs, Variable: variable,
		In: in, Out: declared(n.def.Outputs), Intermediates: declared(n.def.Intermediates),
	}
}

// errNoKernel is the end of a node's candidates.
var errNoKernel = operator.Unsupportedf("no kernel accepts the node")

// candidates makes the Ops of a node's kernels in turn, each at most once.
type candidates struct {
	def     *kernels.Node
	mu      sync.Mutex
	untried []kernels.Kernel
	ops     []kernels.Op
}

// op returns the Op of the i-th kernel that does not decline the node.
func (c *candidates) op(p *Program, i int) (kernels.Op, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; i >= len(c.ops); c.untried = c.untried[1:] {
		if len(c.untried) == 0 {
			return nil, errNoKernel
		}
		switch op, err := c.untried[0](c.def); {
		case err == nil:
			p.adopt(op)
			c.ops = append(c.ops, op)
		case !errors.Is(err, kernels.ErrDeclined):
			return nil, err
		}
	}
	return c.ops[i], nil
}
