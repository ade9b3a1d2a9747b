package exec

import (
	"fmt"

	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// setRow runs a node that lower.Node.SetsRow describes.
var setRow = &native{
	inputs: exactly(3), outputs: exactly(1),
	check: func(*Program, *node) error { return nil }, // the lowering has checked its types
	settle: func(_ *planner, s *step) ([]tensor.Shape, error) {
		s.kernel, s.overwrites = rowSetter{s}, []hint{{0, 0}}
		return []tensor.Shape{s.inputs[0].settledShape()}, nil
	},
}

type rowSetter struct{ step *step }

func (r rowSetter) Run(kernels.Call) error {
	s := r.step
	list, row := s.in[0], s.in[2]
	if err := wantOneElement("index", s.in[1]); err != nil {
		return err
	}
	shape, index := list.Shape(), operator.IntAt(s.in[1], 0)
	if len(shape) == 0 || !shape[1:].Equal(row.Shape()[1:]) {
		return fmt.Errorf("%q has shape %v, want one row of %v", row.Name(), row.Shape(), shape)
	}
	if index < 0 || index >= shape[0] {
		return fmt.Errorf("index is %d, but %q has %d rows", index, list.Name(), shape[0])
	}
	if err := s.setShape(0, shape); err != nil {
		return err
	}
	if !sharesMemory(s.out[0], list) {
		copyValues(s.out[0], list)
	}
	copy(s.out[0].Bytes()[index*len(row.Bytes()):], row.Bytes())
	return nil
}
