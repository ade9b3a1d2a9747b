package exec

import (
	"errors"
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// A parameter is what a plan may assume about an input.
type parameter struct {
	shape tensor.Shape   // nil if it is dynamic
	known *tensor.Tensor // its values, if they are always the same
	// isSpare lets the plan overwrite it, as a loop's old state.
	isSpare bool
}

// A planner makes a plan.
type planner struct {
	*plan
	entry   *Entry   // nil in a subgraph that a node calls
	values  []*value // by tensor; nil until one is met
	pinned  []*value // the results
	folder  folder
	history variableHistory
	// current is the node that a panic is blamed on.
	current *kernels.Node
}

func (m *Machine) makePlan(g *subgraph, params []parameter, entry *Entry) (*plan, error) {
	pl := &planner{plan: newPlan(m, g), entry: entry, values: make([]*value, len(g.tensors))}
	pl.called, pl.declined = entry == nil, map[*node]string{}
	pl.folder = folder{account: &pl.account, graph: g, allowance: foldAllowance}
	err := guarded(func() error { return pl.build(params) })
	if err == nil {
		return pl.plan, nil
	}
	pl.close()
	if pl.current != nil {
		err = at(g.index, pl.current, err)
	}
	return nil, err
}

func (pl *planner) build(params []parameter) error {
	if err := pl.account.take(int64(len(pl.graph.nodes)+len(pl.graph.tensors))*planBytes, "its plan"); err != nil {
		return err
	}
	pl.declareArguments(params)
	pl.declareTargets()
	if err := pl.settleNodes(); err != nil {
		return err
	}
	if err := pl.pinResults(); err != nil {
		return err
	}
	if err := pl.delegate(); err != nil {
		return err
	}
	if err := pl.runPasses(); err != nil {
		return err
	}
	if err := pl.prepareSteps(); err != nil {
		return err
	}
	pl.copyExposedResults()
	pl.results = tensorsOf(pl.pinned)
	if err := pl.layOut(); err != nil {
		return err
	}
	pl.joined = pl.joinCopies(pl.running)
	pl.machine.growScratch()
	return pl.machine.ctx.Err() // folds and callees may have been cut short
}

func (pl *planner) declareArguments(params []parameter) {
	pl.arguments = make([]*value, len(params))
	for i, id := range pl.graph.inputs {
		info := pl.graph.tensors[id].Info
		switch param := params[i]; {
		case param.known != nil:
			t := over(info, param.known)
			pl.values[id] = newKnownValue(id, &t)
			continue
		case param.shape == nil:
			pl.values[id] = newDynamicValue(id, info)
		default:
			info.Shape = param.shape
			pl.values[id] = newValue(id, info)
			pl.values[id].isSpare = param.isSpare
		}
		pl.arguments[i] = pl.values[id].borrow()
	}
}

// resolve returns the values of tensors that have been written, or are constants or variables.
func (pl *planner) resolve(ids []int) ([]*value, error) {
	for _, id := range ids {
		if id == model.Absent || pl.values[id] != nil {
			continue
		}
		t := pl.graph.tensors[id]
		if lazy := pl.machine.program.lazy[t]; lazy != nil {
			pl.values[id] = newKnownValue(id, tensor.Over(t.Info, nil))
			pl.values[id].lazy = lazy
			continue
		}
		if !t.Variable {
			pl.values[id] = newKnownValue(id, t.Constant)
			continue
		}
		state, err := pl.machine.variableTensor(pl.graph, t)
		if err != nil {
			return nil, err
		}
		pl.values[id] = newValueFrom(ir.Value{ID: id, Tensor: state, Given: true, Pinned: true}, persistent)
	}
	return pick(pl.values, ids), nil
}

// settleNodes finds the shapes of every node's outputs, and makes steps of the nodes that do not fold.
func (pl *planner) settleNodes() error {
	for _, n := range pl.graph.nodes {
		if err := pl.machine.ctx.Err(); err != nil {
			pl.current = nil
			return err
		}
		pl.current = n.def
		inputs, err := pl.resolve(n.in)
		if err != nil {
			return err
		}
		folded, err := pl.fold(n, inputs)
		if err != nil {
			return err
		}
		if folded {
			continue
		}
		s := pl.newStep(n, inputs, nil)
		shapes, err := pl.settle(s)
		if err == nil {
			err = pl.declareOutputs(s, shapes)
		}
		if err != nil {
			return err
		}
		pl.steps = append(pl.steps, s)
	}
	pl.current = nil
	return nil
}

// fold reports whether the node's outputs follow from shapes and known values, and makes them known.
func (pl *planner) fold(n *node, inputs []*value) (bool, error) {
	unknown := func(v *value) bool { return isUnknown(v) || isLazy(v) }
	if n.rule.Has(operator.ReadsShapeOnly) {
		unknown = isDynamic
	}
	if n.stateful || n.partition != nil || slices.ContainsFunc(inputs, unknown) {
		return false, nil
	}
	results, err := pl.folder.fold(n, tensorsOf(inputs))
	for i, result := range results {
		pl.values[n.out[i]] = newKnownValue(n.out[i], &result.Tensor)
	}
	return results != nil, err
}

// settle returns the shapes of a step's outputs. Those that are nil or missing are dynamic.
func (pl *planner) settle(s *step) ([]tensor.Shape, error) {
	n := s.node
	if n.native != nil {
		return n.native.settle(pl, s)
	}
	for i, v := range s.inputs {
		if isDynamic(v) || isUnknown(v) && n.needs(i) {
			deferStep(s)
			return nil, nil
		}
	}
	if n.rule != nil {
		return s.infer()
	}
	p := &prep{step: s} // only its kernel knows a custom operator's shapes
	if deferred, err := s.prepareOrDefer(p); deferred || err != nil {
		return nil, err
	}
	return p.shapes, nil
}

func (s *step) prepareOrDefer(p *prep) (deferred bool, err error) {
	err = s.prepare(p)
	if _, unknown := errors.AsType[unknownError](err); unknown {
		deferStep(s)
		return true, nil
	}
	return false, err
}

func (pl *planner) declareOutputs(s *step, shapes []tensor.Shape) error {
	for i, id := range s.node.out {
		info := pl.graph.tensors[id].Info
		if i >= len(shapes) || shapes[i] == nil {
			pl.values[id] = newDynamicValue(id, info)
			continue
		}
		info.Shape = shapes[i]
		if _, err := pl.machine.program.sizeOf(info); err != nil {
			return err
		}
		pl.values[id] = newValue(id, info)
	}
	s.connect(s.inputs, pick(pl.values, s.node.out))
	return nil
}

func (pl *planner) pinResults() (err error) {
	if pl.pinned, err = pl.resolve(pl.graph.results()); err != nil {
		return err
	}
	for _, v := range pl.pinned {
		v.Pinned = true
		pl.resultShapes = append(pl.resultShapes, v.settledShape())
	}
	return pl.checkBoundShapes()
}

// copyExposedResults hands the app copies of two kinds of result: known ones, because it may write to what it
// is given, and arguments that a bound output overwrites.
func (pl *planner) copyExposedResults() {
	for i, v := range pl.pinned {
		isExposed := v.storage == known || v.isTarget && !pl.isBoundToItself(i)
		if !isExposed || pl.entry == nil {
			continue
		}
		pl.pinned[i] = newValue(-1, v.Tensor.Info())
		s := pl.newGroupStep(nil, nil, []*value{v}, []*value{pl.pinned[i]})
		s.kernel = kernels.StepFunc(func(kernels.Call) error {
			copyValues(s.out[0], s.in[0])
			return nil
		})
		pl.steps = append(pl.steps, s)
	}
}
