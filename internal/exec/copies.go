package exec

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// A streaming model keeps each layer's history in a variable: it reads that, joins it to the new frame, cuts off the
// oldest and assigns the rest. Starting such a step takes longer than its copy, so neighbours run as one list.

// A copyRun is the kernel of a step that stands for several which only copy bytes.
type copyRun struct {
	members []*step
	copies  []byteCopy
	// accesses pairs each variable with the tensor that it is copied to or from.
	accesses []variableAccess
}

type byteCopy struct {
	dst, src        *tensor.Tensor
	to, from, bytes int
}

type variableAccess struct {
	variable *variable
	other    *tensor.Tensor
}

// joinCopies returns the steps that run, with each run of plain copies as one.
func (p *plan) joinCopies(steps []*step) (joined []*step) {
	for len(steps) > 0 {
		var run copyRun
		for len(run.members) < len(steps) && run.take(steps[len(run.members)]) {
			run.members = steps[:len(run.members)+1]
		}
		first := steps[0]
		if len(run.members) > 1 {
			first = &step{kernel: new(run), machine: p.machine, plan: p, Node: first.Node}
		}
		joined, steps = append(joined, first), steps[max(len(run.members), 1):]
	}
	return joined
}

// take adds the copies of a step, if they are all that it does.
func (r *copyRun) take(s *step) bool {
	isUnsettled := func(v *value) bool { return v != nil && (v.dynamic || v.Tensor.Type() == tensor.String) }
	if slices.ContainsFunc(s.inputs, isUnsettled) || slices.ContainsFunc(s.outputs, isUnsettled) {
		return false
	}
	switch kernel := s.kernel.(type) {
	case ir.Copier:
		for _, c := range kernel.Copies() {
			r.copies = append(r.copies, byteCopy{s.out[c.Out], s.in[c.In], c.To, c.From, c.Bytes})
		}
		return true
	case *access:
		return r.takeAccess(kernel.variable, s.outputs[0], false)
	case *assignment:
		return r.takeAccess(kernel.variable, s.inputs[1], true)
	}
	return false
}

func (r *copyRun) takeAccess(v *variable, other *value, assigns bool) bool {
	if v == nil {
		return false
	}
	c := byteCopy{dst: other.Tensor, src: &v.Tensor, bytes: int(other.block.Size)}
	if assigns {
		c.dst, c.src = c.src, c.dst
	}
	r.copies, r.accesses = append(r.copies, c), append(r.accesses, variableAccess{v, other.Tensor})
	return true
}

func (r *copyRun) Run(kernels.Call) error {
	for _, a := range r.accesses {
		if v := a.variable; !v.assigned || !v.sized || v.Type() != a.other.Type() || !v.Shape().Equal(a.other.Shape()) {
			return r.runApart()
		}
	}
	for i := range r.copies {
		c := &r.copies[i]
		copy(c.dst.Bytes()[c.to:][:c.bytes], c.src.Bytes()[c.from:])
	}
	return nil
}

// runApart leaves it to the members to give a variable another shape, or to report that it has no value.
func (r *copyRun) runApart() error {
	for _, s := range r.members {
		if err := s.kernel.Run(s); err != nil {
			return s.blame(err)
		}
	}
	return nil
}
