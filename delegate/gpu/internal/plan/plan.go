// Package plan turns a partition with settled shapes into kernels and the buffers between them.
// It needs no driver.
package plan

import (
	"fmt"

	"github.com/tfl-go/tfl/delegate"
	"github.com/tfl-go/tfl/delegate/gpu/internal/gles"
	"github.com/tfl-go/tfl/delegate/gpu/internal/shader"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// A Plan is what runs a partition at one set of shapes.
type Plan struct {
	Kernels []*shader.Kernel
	// Inputs and Outputs follow the partition's lists. An input that nothing reads has no buffer.
	Inputs, Outputs []shader.Value
	Constants       []Constant
	// Buffers holds the size of each working buffer, and BufferOf the index of each value's.
	// Constants have buffers of their own.
	Buffers  []int
	BufferOf map[shader.Value]int
}

// A Constant is a value that the host writes once.
type Constant struct {
	Value shader.Value
	// Weights is the same in every plan that has these bytes. It is zero if they depend on shapes.
	Weights Weights
	Size    int
	Bytes   func() []byte
}

// Weights identifies a constant tensor in one layout.
type Weights struct {
	tensor  *model.Tensor
	packing shader.Filter // zero if the layout is the model's
}

// Settled is the Tensor method of delegate.Prep.
type Settled func(*model.Tensor) (settled *tensor.Tensor, known bool)

// New plans a partition of nodes that passed Supports. An error says why the device cannot run it.
func New(p *delegate.Partition, settled Settled, limits gles.Limits) (*Plan, error) {
	b := &builder{settled: settled, limits: limits, values: map[*model.Tensor]shader.Value{}, weights: map[Weights]shader.Value{}}
	plan := new(Plan)
	for _, t := range p.Inputs {
		plan.Inputs = append(plan.Inputs, b.define(t).Value)
	}
	for _, n := range p.Nodes {
		if err := b.lower(n); err != nil {
			return nil, fmt.Errorf("node %d (%s): %w", n.Index, n.Operator(), err)
		}
	}
	for _, t := range p.Outputs {
		plan.Outputs = append(plan.Outputs, b.values[t])
	}
	plan.Kernels, plan.Constants = fuse(b.kernels, plan.Outputs, limits.Bindings), b.constants
	plan.assignBuffers(b.sizes)
	return plan, nil
}
