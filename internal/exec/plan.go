package exec

import (
	"time"

	"github.com/tfl-go/tfl/internal/base/mapped"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/tensor"
)

// A plan runs one subgraph on one machine, for one set of input shapes.
type plan struct {
	machine *Machine
	graph   *subgraph
	account account
	called  bool // by a node, and so perhaps many times in one invocation

	arguments []*value // by input; nil for one that is known
	followers []*value // those that share an argument's memory
	results   []*tensor.Tensor
	// resultShapes holds nil for a result that is dynamic.
	resultShapes []tensor.Shape

	steps   []*step // in order
	running []*step // the steps that have work to do
	joined  []*step // the same, as they run without an observer
	made    []*step // every step that may have a kernel to close
	callees []*callee
	guards  []guard

	arena    []byte
	declined map[*node]string // why a partition's node runs on the CPU after all
	refusals []ir.Refusal
}

func newPlan(m *Machine, g *subgraph) *plan {
	return &plan{machine: m, graph: g, account: account{machine: m}}
}

func (p *plan) close() {
	for _, s := range p.made {
		p.machine.closeKernel(s.kernel)
	}
	for _, c := range p.callees {
		c.dropPlan()
	}
	p.account.close()
}

// scratchSize returns the scratch memory that p and its callees need. P may be nil.
func (p *plan) scratchSize() (size int64) {
	if p == nil {
		return 0
	}
	for _, s := range p.steps {
		size = max(size, s.scratchPeak)
	}
	for _, c := range p.callees {
		size = max(size, c.plan.scratchSize())
	}
	return size
}

// bind lends the plan the memory of its arguments, whose shapes it was made for.
func (p *plan) bind(args []*tensor.Tensor) {
	for i, v := range p.arguments {
		if v != nil && (v.used || v.isTarget) && (v.dynamic || !sharesMemory(v.Tensor, args[i])) {
			v.own.Tensor = over(v.own.Info(), args[i])
		}
	}
	for _, v := range p.followers {
		if memory := v.host.Tensor.Bytes()[:v.block.Size:v.block.Size]; !sameBytes(v.own.Bytes(), memory) {
			v.own.Tensor = *tensor.Over(v.own.Info(), memory)
		}
	}
}

func (p *plan) run() (err error) {
	var s *step
	defer mapped.Unguard(mapped.Guard())
	defer func() {
		if r := recover(); r != nil {
			err = s.fail(panicError(r))
		}
	}()
	ctx, observer := p.machine.ctx, p.machine.program.config.Observer
	steps := p.joined
	if observer != nil {
		steps = p.running
	}
	for _, s = range steps {
		if observer == nil {
			err = s.kernel.Run(s)
		} else {
			err = s.runObserved(observer)
		}
		if err != nil {
			return s.fail(err)
		}
		if err = ctx.Err(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// fail returns the error for a step that has failed. Once the context has ended its tasks may have
// been dropped, and then it is not to blame.
func (s *step) fail(err error) error {
	if ended := s.machine.ctx.Err(); ended != nil {
		return ended
	}
	return s.blame(err)
}

func (s *step) runObserved(observer func(Event)) error {
	m := s.machine
	before, start := m.observed, time.Now()
	if err := s.kernel.Run(s); err != nil {
		return err
	}
	if err := m.ctx.Err(); err != nil {
		return err
	}
	// Time in the subgraphs that it called, and in the observer, is not the step's own.
	own := time.Since(start) - (m.observed - before)
	if s.nodes() != nil {
		observer(s.event(own))
	}
	m.observed = before + time.Since(start)
	return nil
}

func (s *step) event(duration time.Duration) Event {
	e := Event{Subgraph: s.plan.graph.index, Nodes: s.nodes(), Kernel: s.kernelName(), Duration: duration}
	for _, v := range s.outputs {
		if v.ID >= 0 && v.ID < s.plan.graph.storedTensors && v.writer == s {
			e.Outputs, e.Indices = append(e.Outputs, v.Tensor), append(e.Indices, v.ID)
		}
	}
	return e
}

func (s *step) kernelName() string {
	kernel := s.kernel
	if d, ok := kernel.(*deferred); ok {
		if d.current == nil {
			return ""
		}
		kernel = d.current.kernel
	}
	if named, ok := kernel.(interface{ Kernel() string }); ok {
		return named.Kernel()
	}
	switch {
	case s.partition != nil:
		return "delegate"
	case s.node != nil && s.node.native != nil:
		return "interpreter"
	case s.isCustom():
		return "custom"
	}
	return "reference"
}
