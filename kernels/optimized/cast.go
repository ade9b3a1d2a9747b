package optimized

import (
	"github.com/tfl-go/tfl/internal/isa"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/internal/view"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// cast covers the conversions that models make of whole images.
func (s Set) cast(p kernels.Prep) (kernels.Step, error) {
	if p.Output(0).Type() == tensor.Float32 {
		switch p.Input(0).Type() {
		case tensor.Uint8:
			return castToFloats(p, s.Tier, ukernel.FloatsOfU8), nil
		case tensor.Int8:
			return castToFloats(p, s.Tier, ukernel.FloatsOfI8), nil
		case tensor.Int32:
			return castToFloats(p, s.Tier, ukernel.FloatsOfI32), nil
		}
	}
	return nil, kernels.ErrDeclined
}

func castToFloats[T any](p kernels.Prep, tier isa.Tier, convert func(isa.Tier, []float32, []T)) kernels.Step {
	name := "cast " + p.Input(0).Type().String() + " " + tier.String()
	return newSpanStep(name, p.Output(0).Len(), 2*spanElements, func(c kernels.Call, first, end int, _ []byte) {
		convert(tier, view.As[float32](c.Output(0).Bytes())[first:end], view.As[T](c.Input(0).Bytes())[first:])
	})
}
