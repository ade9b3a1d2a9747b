package optimized

import (
	"slices"

	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/move"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/op"
)

var movingOperators = append(move.Operators(), op.CodeGather)

func (s Set) addMoveKernels(r *registry.Table) {
	add := func(code op.Code, prepare kernels.OpFunc) {
		r.Add(code, func(*kernels.Node) (kernels.Op, error) { return prepare, nil })
	}
	for _, code := range movingOperators {
		add(code, s.prepareMove)
	}
	add(op.CodeConcatenation, s.prepareRescalingJoin)
}

func (s Set) prepareMove(p kernels.Prep) (kernels.Step, error) {
	n, err := move.NodeOf(p)
	if err != nil {
		return nil, err
	}
	m, err := move.Lower(n)
	if err != nil || len(m) == 0 {
		return nil, kernels.ErrDeclined
	}
	return s.newMoveStep(p, m, len(n.In), len(n.Out)), nil
}

// newMoveStep returns the step for a move, not empty, between that many inputs and outputs.
func (s Set) newMoveStep(p kernels.Prep, m move.Move, inputs, outputs int) kernels.Step {
	size := p.Output(0).Type().Size()
	switch {
	case outputs == 1 && m.IsOneRun() && m.Len() == p.Input(m[0].In).Len():
		p.Alias(0, m[0].In)
		return aliasStep{in: m[0].In}
	case m.Len()*size <= maxPlainCopies && !slices.ContainsFunc(m, func(p move.Piece) bool { return !p.IsRun() }):
		copies := make(plainCopies, len(m))
		for i, piece := range m {
			copies[i] = ir.Copy{In: piece.In, Out: piece.Out, From: piece.Src * size, To: piece.Dst * size, Bytes: piece.Len() * size}
		}
		return copies
	}
	plan := move.NewPlan(s.Tier, m, size)
	step := &moveStep{plan: plan, sources: m.Inputs(), tasks: plan.Tasks(p.Threads())}
	step.memory = make([][]byte, outputs+inputs)
	step.outputs, step.inputs = step.memory[:outputs], step.memory[outputs:]
	step.task = func(i int, _ []byte) { plan.Run(step.outputs, step.inputs, i, step.tasks) }
	return step
}

// A moveStep runs a plan of the rearrangement engine.
type moveStep struct {
	plan    *move.Plan
	sources []int // the inputs that plan reads
	tasks   int
	task    func(int, []byte)

	memory          [][]byte // the tensors' during Run
	outputs, inputs [][]byte // the parts of memory
}

func (s *moveStep) Kernel() string { return s.plan.String() }

func (s *moveStep) Run(c kernels.Call) error {
	for _, i := range s.sources {
		s.inputs[i] = c.Input(i).Bytes()
	}
	for i := range s.outputs {
		s.outputs[i] = c.Output(i).Bytes()
	}
	if s.tasks == 1 {
		s.plan.Run(s.outputs, s.inputs, 0, 1)
	} else {
		c.Parallel(s.tasks, s.task)
	}
	clear(s.memory)
	return nil
}

// maxPlainCopies is the most bytes that plainCopies moves. Beyond it, the engine's fixed cost does not show.
const maxPlainCopies = 16 << 10

// plainCopies is a small move that needs no loops, as streaming models have by the dozen.
type plainCopies []ir.Copy

func (copies plainCopies) Copies() []ir.Copy { return copies }

func (plainCopies) Kernel() string { return "move by plain copies" }

func (copies plainCopies) Run(c kernels.Call) error {
	for _, run := range copies {
		copy(c.Output(run.Out).Bytes()[run.To:][:run.Bytes], c.Input(run.In).Bytes()[run.From:])
	}
	return nil
}

// An aliasStep is a move that changes nothing, so its output can be its input's memory.
type aliasStep struct{ in int }

// AliasOnly lets the interpreter drop the step where it shares the memory.
func (aliasStep) AliasOnly() {}

func (aliasStep) Kernel() string { return "move by one copy" }

func (s aliasStep) Run(c kernels.Call) error {
	if dst, src := c.Output(0).Bytes(), c.Input(s.in).Bytes(); &dst[0] != &src[0] {
		copy(dst, src)
	}
	return nil
}
