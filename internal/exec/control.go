package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// branches runs one of its subgraphs: IF and STABLEHLO_CASE choose it by their first input, and
// STABLEHLO_COMPOSITE has only one.
type branches struct {
	step    *step
	callees []*callee
}

// selectors returns how many of a branching node's inputs are not arguments.
func selectors(n *kernels.Node) int {
	if n.Code == op.CodeStableHLOComposite {
		return 0
	}
	return 1
}

func checkBranches(p *Program, n *node) error {
	var err error
	switch {
	case len(n.callees()) == 0:
		err = errors.New("has no branches")
	case n.def.Code == op.CodeIf:
		err = wantType("condition", n.def.Inputs[0], tensor.Bool)
	case n.def.Code == op.CodeStableHLOCase:
		err = wantType("index", n.def.Inputs[0], tensor.Int32)
	}
	for _, index := range n.callees() {
		if err == nil {
			err = p.checkCall(index, n.def.Inputs[selectors(n.def):], n.def.Outputs)
		}
	}
	return err
}

func settleBranches(pl *planner, s *step) ([]tensor.Shape, error) {
	b := &branches{step: s}
	for _, index := range s.node.callees() {
		b.callees = append(b.callees, pl.newCallee(index, parametersOf(s.inputs[selectors(s.Def):])))
	}
	s.kernel = b
	shapes := make([]tensor.Shape, len(s.node.out))
	for i := range shapes {
		shape := b.callees[0].resultShape(i)
		if !slices.ContainsFunc(b.callees, func(c *callee) bool { return !sameSettled(c.resultShape(i), shape) }) {
			shapes[i] = shape
		}
	}
	return shapes, nil
}

// sameSettled reports whether two shapes are equal, and neither is dynamic.
func sameSettled(a, b tensor.Shape) bool { return a != nil && b != nil && a.Equal(b) }

func (b *branches) Run(kernels.Call) error {
	s := b.step
	chosen, err := b.choose()
	if err != nil {
		return err
	}
	results, err := b.callees[chosen].run(s.in[selectors(s.Def):])
	if err != nil {
		return err
	}
	return s.setOutputs(results)
}

func (b *branches) choose() (int, error) {
	switch s := b.step; s.Def.Code {
	case op.CodeIf:
		if holds, err := truth(s.in[0]); holds || err != nil {
			return 0, err
		}
		return 1, nil
	case op.CodeStableHLOCase:
		if err := wantOneElement("index", s.in[0]); err != nil {
			return 0, err
		}
		// An index out of range, on either side, takes the last branch.
		return int(min(view.As[uint32](s.in[0].Bytes())[0], uint32(len(b.callees)-1))), nil
	default:
		return 0, nil
	}
}

func truth(condition *tensor.Tensor) (bool, error) {
	if err := wantOneElement("condition", condition); err != nil {
		return false, err
	}
	return condition.Bytes()[0] != 0, nil
}

func (s *step) setOutputs(results []*tensor.Tensor) error {
	for i, result := range results {
		if err := s.setOutput(i, result); err != nil {
			return err
		}
	}
	return nil
}

// A loop is a WHILE.
type loop struct {
	step       *step
	cond, body *callee
	state      []*tensor.Tensor
	// carried lists the parts of the state that the body changes.
	carried []carried
}

// A carried value alternates between two cells, since the body's results may lie in its arguments. It stays
// where it is if the body has updated it in place.
type carried struct {
	index int
	cells [2]cell
	side  int // the cell that holds it
}

// carry makes the values of from the loop's own.
func (l *loop) carry(c *carried, from *tensor.Tensor) error {
	c.side ^= 1
	l.state[c.index] = &c.cells[c.side].Tensor
	return c.cells[c.side].assign(&l.step.plan.account, from)
}

func checkLoop(p *Program, n *node) error {
	options, state := n.def.Options.(*op.While), n.def.Inputs
	if len(n.out) != len(n.in) {
		return fmt.Errorf("has %d outputs, want one for each of its %d inputs", len(n.out), len(n.in))
	}
	for i, out := range n.def.Outputs {
		if err := wantType("output", out, state[i].Type); err != nil {
			return err
		}
	}
	verdict := []*model.Tensor{{Info: tensor.Info{Type: tensor.Bool}}}
	if err := p.checkCall(options.CondSubgraphIndex, state, verdict); err != nil {
		return err
	}
	return p.checkCall(options.BodySubgraphIndex, state, state)
}

func settleLoop(pl *planner, s *step) ([]tensor.Shape, error) {
	options := s.Def.Options.(*op.While)
	l := &loop{step: s, state: make([]*tensor.Tensor, len(s.inputs))}
	params, body := parametersOf(s.inputs), pl.machine.program.subgraphs[options.BodySubgraphIndex]
	for i, t := range s.Def.Inputs {
		if body.outputs[i] == body.inputs[i] {
			continue
		}
		c := carried{index: i}
		c.cells[0].describe(t.Info)
		c.cells[1].describe(t.Info)
		l.carried, params[i].known = append(l.carried, c), nil
	}
	l.cond = pl.newCallee(options.CondSubgraphIndex, slices.Clone(params))
	for _, c := range l.carried {
		params[c.index].isSpare = true
	}
	l.body = pl.newCallee(options.BodySubgraphIndex, slices.Clone(params))
	s.kernel = l

	shapes := make([]tensor.Shape, len(params))
	for i, param := range params {
		shapes[i] = param.shape
	}
	// One shape that changes may change the others on a later turn.
	if slices.ContainsFunc(l.carried, func(c carried) bool {
		return shapes[c.index] != nil && !sameSettled(shapes[c.index], l.body.resultShape(c.index))
	}) {
		for _, c := range l.carried {
			shapes[c.index] = nil
		}
	}
	return shapes, nil
}

func (l *loop) Run(kernels.Call) error {
	s := l.step
	copy(l.state, s.in)
	for i := range l.carried { // the body may overwrite them
		if err := l.carry(&l.carried[i], s.in[l.carried[i].index]); err != nil {
			return err
		}
	}
	for {
		results, err := l.cond.run(l.state)
		if err != nil {
			return err
		}
		again, err := truth(results[0])
		if err != nil {
			return err
		}
		if !again {
			return s.setOutputs(l.state)
		}
		if results, err = l.body.run(l.state); err != nil {
			return err
		}
		for i := range l.carried {
			c := &l.carried[i]
			old, result := l.state[c.index], results[c.index]
			if sharesMemory(old, result) && old.Shape().Equal(result.Shape()) {
				continue
			}
			if err := l.carry(c, result); err != nil {
				return err
			}
		}
	}
}

func checkCallOnce(p *Program, n *node) error { return p.checkCall(n.callees()[0], nil, nil) }

func settleCallOnce(pl *planner, s *step) ([]tensor.Shape, error) {
	m := pl.machine
	g := m.program.subgraphs[s.node.callees()[0]]
	if g.assigns && (pl.entry == nil || !slices.Contains(pl.entry.prologue, g)) {
		pl.history.forget()
	}
	s.runs(func() error { return m.initialize(g) })
	return nil, nil
}

// initialize runs a subgraph, unless it has run to its end since the last Reset.
func (m *Machine) initialize(g *subgraph) error {
	state := m.stateOf(g)
	if state.initialized {
		return nil
	}
	if state.initializer == nil {
		state.initializer = &callee{machine: m, graph: g}
	}
	_, err := state.initializer.run(nil)
	state.initialized = err == nil
	return err
}
