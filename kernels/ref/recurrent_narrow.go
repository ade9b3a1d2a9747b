package ref

import (
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
)

// A narrowCell is the integer LSTM whose gates round each product to 8 bits.
type narrowCell struct {
	cellLayout
	*lstm.Narrow
}

func (f narrowCell) advance(c kernels.Call, row, batch int) {
	product := func(weights, operand, at, i int) int64 {
		w, x := c.Input(weights), c.Input(operand)
		return centeredDot(w, i, rowOf[int8](x, at, rowWidth(w)), x.Quantization().ZeroPoint())
	}
	var sums [4][]int16
	for gate := operator.ForgetGate; gate <= operator.OutputGate; gate++ {
		g := f.Gates[gate]
		sums[gate] = view.As[int16](c.Scratch())[gate*f.cells:][:f.cells]
		for i := range f.cells {
			sums[gate][i] = f.Sum(gate, product(g.Input, f.Input, row, i), product(g.Recurrent, f.Hidden, batch, i))
		}
	}
	hidden, cell := rowOf[int8](c.Input(f.Hidden), batch, f.units), rowOf[int16](c.Input(f.Cell), batch, f.cells)
	f.Advance(hidden, cell, &sums, func(i int) []byte { return c.Input(i).Bytes() })
}
