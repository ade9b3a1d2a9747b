package ref

import (
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/lstm"
	"github.com/tfl-go/tfl/tensor"
)

// basicLSTM is an LSTM with the basic kernel, which package lstm describes.
func basicLSTM(p kernels.Prep) kernels.Step {
	batches, width, cells := p.Input(lstm.BasicInput).Shape()[0], p.Input(lstm.BasicInput).Shape()[1], p.Input(lstm.BasicState).Shape()[1]
	inputs, advance := p.Node().Inputs, basicFloatCell
	if p.Input(lstm.BasicInput).Type() == tensor.Uint8 {
		advance = basicIntegerCell
	}
	return kernels.StepFunc(func(c kernels.Call) error {
		for b := range batches {
			copyElements(c.Output(lstm.BasicJoined), b*(width+cells), c.Input(lstm.BasicInput), b*width, width)
			copyElements(c.Output(lstm.BasicJoined), b*(width+cells)+width, c.Input(lstm.BasicActivation), b*cells, cells)
			advance(c, b, width+cells, cells)
		}
		lstm.KeepBasicStates(c, inputs)
		return nil
	})
}

func basicFloatCell(c kernels.Call, b, depth, cells int) {
	sums := rowOf[float32](c.Output(lstm.BasicSums), b, 4*cells)
	copy(sums, data[float32](c.Input(lstm.BasicBias)))
	addRowProducts(sums, data[float32](c.Input(lstm.BasicWeights)), 1, rowOf[float32](c.Output(lstm.BasicJoined), b, depth))
	state, activation := rowOf[float32](c.Output(lstm.BasicNewState), b, cells), rowOf[float32](c.Output(lstm.BasicNewActivation), b, cells)
	for i, old := range rowOf[float32](c.Input(lstm.BasicState), b, cells) {
		state[i] = cellLogistic(sums[i])*cellTanh(sums[cells+i]) + cellLogistic(sums[2*cells+i])*old
		activation[i] = cellLogistic(sums[3*cells+i]) * cellTanh(state[i])
	}
}

func basicIntegerCell(c kernels.Call, b, depth, cells int) {
	weights, bias := c.Input(lstm.BasicWeights), c.Input(lstm.BasicBias)
	toGate := lstm.NewBasicScale(bias.Quantization())
	joined, sums := rowOf[uint8](c.Output(lstm.BasicJoined), b, depth), rowOf[int16](c.Output(lstm.BasicSums), b, 4*cells)
	for i, start := range data[int32](bias) {
		sum := int64(start)
		for j, w := range rowOf[uint8](weights, i, depth) {
			sum += int64(int32(w)-weights.Quantization().ZeroPoint()) * (int64(joined[j]) - lstm.BasicZero)
		}
		sums[i] = toGate.Of(quant.Saturate[int32](sum))
	}
	state, old := rowOf[int16](c.Output(lstm.BasicNewState), b, cells), rowOf[int16](c.Input(lstm.BasicState), b, cells)
	lstm.ComputedCurves().AdvanceBasic(rowOf[uint8](c.Output(lstm.BasicNewActivation), b, cells), state, old, sums)
}
