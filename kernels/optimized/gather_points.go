package optimized

import (
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// A pointsStep is a GATHER_ND. It turns each point into the number of a slice, in scratch memory, and then gathers those.
type pointsStep struct {
	*sweepStep
	dims   tensor.Shape // that a point addresses
	points int
}

func prepareGatherND(p kernels.Prep) (kernels.Step, error) {
	whole, indices := p.Input(0).Shape(), p.Input(1).Shape()
	depth := indices[len(indices)-1]
	bytes := whole[depth:].Len() * p.Input(0).Type().Size()
	if bytes == 0 || !isUsualSize(p.Output(0)) {
		return nil, kernels.ErrDeclined
	}
	s, pick := &pointsStep{dims: whole[:depth], points: indices[:len(indices)-1].Len()}, pickerOf[int64](bytes)
	p.Scratch(8*s.points, 0)
	s.sweepStep = &sweepStep{"gather", newCallSweep(p, s.points, 2*bytes+32, func(c kernels.Call, first, end int) {
		pick(c.Output(0).Bytes()[first*bytes:], c.Input(0).Bytes(), view.As[int64](c.Scratch())[first:end])
	})}
	return s, nil
}

func (s *pointsStep) Run(c kernels.Call) error {
	indices, slices := c.Input(1), view.As[int64](c.Scratch())
	for point := range s.points {
		slice, err := operator.Point(indices, point*len(s.dims), s.dims)
		if err != nil {
			return err
		}
		slices[point] = int64(slice)
	}
	return s.sweepStep.Run(c)
}
