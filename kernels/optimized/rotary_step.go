package optimized

import (
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
)

// A rotaryOp is the fusion of a rotary embedding.
type rotaryOp struct {
	set         Set
	rows, width int // of a half
	halves      [2]rotaryHalf
}

type rotaryHalf struct {
	*ukernel.ProductSums
	inputs [4]int // of the node, for its factors
}

func (o *rotaryOp) Prepare(p kernels.Prep) (kernels.Step, error) {
	const tensors = 2 * 5 // that a row of both halves touches
	if err := p.Hold(int64(4 * tensors * o.rows)); err != nil {
		return nil, err
	}
	return o.set.newSweepStep(p, "rotary", newCallSweep(p, o.rows, 4*tensors*o.width, o.turnRows)), nil
}

func (o *rotaryOp) turnRows(c kernels.Call, first, end int) {
	for _, half := range o.halves {
		tensors := [5][]float32{view.As[float32](c.Output(0).Bytes())}
		for i, input := range half.inputs {
			tensors[1+i] = view.As[float32](c.Input(input).Bytes())
		}
		half.Run(o.set.Tier, &tensors, first, end)
	}
}
