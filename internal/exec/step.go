package exec

import (
	"context"
	"fmt"
	"io"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/base/workers"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// A step computes one node, or several that were fused or delegated. It is its kernel's kernels.Call.
type step struct {
	kernel  kernels.Step // nil until it is prepared
	in, out []*tensor.Tensor
	machine *Machine
	demands

	*ir.Node
	plan            *plan
	scratchPeak     int64    // the most that any of its kernels has asked for
	inputs, outputs []*value // the Node's In and Out, with their memory
	node            *node    // nil if it is fused or delegated
	partition       *partition

	// The Node's Op is tried first, if it has one, and then the candidates that follow the first.
	candidates *candidates
}

// demands are what a kernel asked for as it prepared.
type demands struct {
	shared, perWorker   int
	state               []byte
	aliases, overwrites []hint
}

// A hint pairs an output with an input.
type hint struct{ out, in int }

func (p *plan) newStep(n *node, inputs, outputs []*value) *step {
	s := p.newGroupStep(n.def, nil, inputs, outputs)
	s.node, s.candidates = n, &n.running
	return s
}

// newGroupStep returns a step for members, which is closed with the plan.
func (p *plan) newGroupStep(def *kernels.Node, members []*kernels.Node, inputs, outputs []*value) *step {
	s := p.adopt(&ir.Node{Def: def, Members: members})
	s.connect(inputs, outputs)
	return s
}

// adopt returns a new step for a node of the graph, which is closed with the plan.
func (p *plan) adopt(n *ir.Node) *step {
	s := &step{Node: n, machine: p.machine, plan: p}
	n.Step = s
	p.made = append(p.made, s)
	return s
}

func (s *step) connect(inputs, outputs []*value) {
	s.inputs, s.in = inputs, tensorsOf(inputs)
	s.outputs, s.out = outputs, tensorsOf(outputs)
}

func (s *step) blame(err error) error { return at(s.plan.graph.index, s.Def, err) }

// nodes returns the model's nodes that the step stands for.
func (s *step) nodes() []*kernels.Node {
	if s.Members == nil && s.node != nil {
		return []*kernels.Node{s.node.def}
	}
	return s.Members
}

func (m *Machine) closeKernel(kernel kernels.Step) {
	if c, ok := kernel.(io.Closer); ok {
		if err := guarded(c.Close); m.closeErr == nil {
			m.closeErr = err
		}
	}
}

// infer runs the node's rule. It returns no shapes if the kernel sizes the outputs as it runs.
func (s *step) infer() ([]tensor.Shape, error) {
	n := s.node
	forRule := n.forRule(s.in)
	if err := s.refit(forRule); err != nil {
		return nil, misfitError{err}
	}
	shapes, err := n.rule.Infer(forRule)
	if err != nil {
		return nil, misfitError{err}
	}
	if len(shapes) == 0 {
		return nil, nil
	}
	if len(shapes) != len(n.out) {
		return nil, invalidf("has %d outputs, want %d", len(n.out), len(shapes))
	}
	for i, shape := range shapes {
		info := n.def.Outputs[i].Info
		info.Shape = shape
		if _, err := s.machine.program.sizeOf(info); err != nil {
			return nil, err
		}
		if shape == nil { // nil stands for a dynamic shape from here on
			shapes[i] = tensor.Shape{}
		}
	}
	return shapes, nil
}

// resizeOutputs gives each output its shape, unless that is nil.
func (s *step) resizeOutputs(shapes []tensor.Shape) error {
	for i, shape := range shapes {
		if shape == nil {
			continue
		}
		if err := s.setShape(i, shape); err != nil {
			return err
		}
	}
	return nil
}

// setOutput copies src, shape and all, to an output of its type.
func (s *step) setOutput(out int, src *tensor.Tensor) error {
	if err := s.setShape(out, src.Shape()); err != nil {
		return err
	}
	copyValues(s.out[out], src)
	return nil
}

func (s *step) Context() context.Context    { return s.machine.ctx }
func (s *step) Input(i int) *tensor.Tensor  { return element(s.in, i) }
func (s *step) Output(i int) *tensor.Tensor { return element(s.out, i) }
func (s *step) State() []byte               { return s.state }
func (s *step) Scratch() []byte             { return s.machine.scratch[:s.shared:s.shared] }

// element returns list[i], or nil if there is none.
func element[T any](list []*T, i int) *T {
	if uint(i) >= uint(len(list)) {
		return nil
	}
	return list[i]
}

func (s *step) Resize(out int, shape tensor.Shape) error {
	v := element(s.outputs, out)
	if v == nil {
		return fmt.Errorf("there is no output %d to resize", out)
	}
	if current := v.Tensor.Shape(); current.Equal(shape) {
		return s.setShape(out, current)
	}
	return s.setShape(out, cloneShape(shape))
}

// setShape is Resize with a shape that nothing will change.
func (s *step) setShape(out int, shape tensor.Shape) error {
	switch v := s.outputs[out]; {
	case v.dynamic:
		return v.own.resize(&s.plan.account, shape)
	case !v.Tensor.Shape().Equal(shape):
		return fmt.Errorf("output %d has the fixed shape %v, and cannot become %v", out, v.Tensor.Shape(), shape)
	}
	return nil
}

// Parallel spreads the workers over all of the scratch memory, whatever the step needs of it. Each then
// finds its part where it was in the last step, and not in another core's cache.
func (s *step) Parallel(n int, f func(i int, scratch []byte)) {
	m := s.machine
	scratch := m.scratch[padded(s.shared):]
	stride := len(scratch) / m.threads &^ (view.Alignment - 1)
	m.team.Run(n, &workers.Job{Context: m.ctx, Task: f, Scratch: scratch, Stride: stride, ScratchSize: s.perWorker})
}

// padded rounds a size up to whole cache lines.
func padded(size int) int64 {
	return (min(int64(size), maxRequest) + view.Alignment - 1) &^ (view.Alignment - 1)
}
