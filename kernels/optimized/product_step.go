package optimized

import (
	"errors"
	"strings"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/optimized/internal/conv"
)

// A layerChain is layers that run as one, for one set of shapes. Its node's inputs are the
// first layer's input and, if it has one, the last layer's residual.
type layerChain struct {
	tier     isa.Tier
	layers   []conv.Layer
	residual bool
	volume   *operator.Conv // of a CONV_3D, whose layer reads a stack
	pooled   *conv.Layer    // makes the last layer's biases of the second input: see absorbPooledFeatures
}

func (c *layerChain) first() *conv.Layer { return &c.layers[0] }
func (c *layerChain) last() *conv.Layer  { return &c.layers[len(c.layers)-1] }

// dynamicRange reports whether the chain needs all of an image before it can start.
func (c *layerChain) dynamicRange() bool {
	w := c.first().Weights
	return w.Scheme == quant.DynamicRange || w.RoundsInput
}

func (c *layerChain) Prepare(p kernels.Prep) (kernels.Step, error) {
	if c.first().Weights.Scheme == quant.DynamicRange {
		return c.prepareDynamicRange(p)
	}
	if c.pooled != nil {
		return c.preparePooled(p)
	}
	step, err := c.newPlanStep(p, c.layers)
	if err != nil {
		return nil, err
	}
	if step.plan.MayOverwriteResidual() {
		p.MayOverwrite(0, 1)
	}
	if c.volume != nil {
		var shared int
		if step.stacker, shared, err = newStacker(p, c.tier, c.volume); err != nil {
			return nil, errors.Join(err, step.Close())
		}
		step.reserve(p, shared)
		return step, nil
	}
	l := c.first()
	imageSize := p.Input(0).Len() / l.Batch
	if l.TermPerRow {
		imageSize = l.Weights.Inputs.Size
	}
	rounder, shared := newRounder(c.tier, &l.Weights.Filter, p.Input(0).Len(), imageSize)
	step.rounder = rounder
	step.reserve(p, shared)
	return step, nil
}

// A planStep runs a plan on its node's first input.
type planStep struct {
	plan     *conv.Plan
	buffers  conv.Buffers
	task     func(int, []byte)
	residual bool
	extras   []string        // names what runs in the layers' After
	rounder  *imageQuantizer // or nil
	stacker  *stacker        // or nil
	shared   int
}

// newPlan is conv.NewPlan with its memory counted.
func newPlan(p kernels.Prep, layers []conv.Layer, threads int) (*conv.Plan, error) {
	plan, err := conv.NewPlan(layers, threads, p.Reserve)
	if err != nil {
		return nil, err
	}
	if err := p.Hold(int64(plan.Held)); err != nil {
		plan.Close()
		return nil, err
	}
	return plan, nil
}

func (c *layerChain) newPlanStep(p kernels.Prep, layers []conv.Layer) (*planStep, error) {
	plan, err := newPlan(p, layers, p.Threads())
	if err != nil {
		return nil, err
	}
	s := &planStep{plan: plan, residual: c.residual}
	for _, l := range layers {
		for _, finisher := range l.After {
			s.extras = append(s.extras, finisher.String())
		}
	}
	s.task = func(i int, scratch []byte) { plan.Run(i, &s.buffers, scratch) }
	return s, nil
}

// reserve asks for the plan's scratch, and for shared bytes that come before it.
func (s *planStep) reserve(p kernels.Prep, shared int) {
	s.shared = shared
	if s.plan.Tasks == 1 {
		p.Scratch(shared+s.plan.Scratch, 0)
	} else {
		p.Scratch(shared, s.plan.Scratch)
	}
}

func (s *planStep) Close() error {
	s.plan.Close()
	return nil
}

func (s *planStep) Kernel() string {
	return strings.Join(append([]string{s.plan.String()}, s.extras...), ", ")
}

func (s *planStep) Run(c kernels.Call) error {
	s.buffers.In = s.stacker.stack(c, s.rounder.round(c, c.Input(0).Bytes()))
	s.buffers.Out = c.Output(0).Bytes()
	if s.residual {
		s.buffers.Residual = c.Input(1).Bytes()
	}
	s.runTasks(c)
	return nil
}

func (s *planStep) runTasks(c kernels.Call) {
	s.buffers.Context = c.Context()
	if s.plan.Tasks == 1 {
		s.plan.Run(0, &s.buffers, c.Scratch()[s.shared:])
	} else {
		s.buffers.RunID = conv.NewRunID()
		c.Parallel(s.plan.Tasks, s.task)
	}
}
