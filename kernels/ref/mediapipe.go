package ref

import (
	"fmt"
	"math"

	"github.com/tfl-go/tfl/internal/mediapipe"
	"github.com/tfl-go/tfl/internal/quant"
	"github.com/tfl-go/tfl/internal/shape"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// transposeBias is TRANSPOSE_CONV with its inputs in a convolution's order.
func transposeBias(p kernels.Prep) (kernels.Step, error) {
	g, err := mediapipe.TransposeBias(p)
	if err != nil {
		return nil, err
	}
	return newConvolver(p, g, newFloatProduct(quant.Product{Input: 0, Weights: 1, Bias: 2, WeightType: tensor.Float32})), nil
}

// poolWithPlaces is MAX_POOL_2D with a second output: the tap of the window, counted by rows, that held
// each maximum. It is a float with 0.1 added, so that truncation is safe on any GPU.
func poolWithPlaces(p kernels.Prep) (kernels.Step, error) {
	g, err := mediapipe.Pool(p)
	if err != nil {
		return nil, err
	}
	lo, hi := quant.FloatBounds(g.Activation)
	return kernels.StepFunc(func(c kernels.Call) error {
		out, places := data[float32](c.Output(0)), data[float32](c.Output(1))
		return eachPatch(c, &g, func(at int, p patch[float32]) {
			best, row, col := patchMaximum(p, -math.MaxFloat32)
			out[at], places[at] = min(max(best, lo), hi), float32(row*g.Cols.Size+col)+0.1
		})
	}), nil
}

// unpool puts each input back where poolWithPlaces found it, among zeros. TensorFlow Lite has an
// operator of the same name whose indices are int32, and count the elements of an output image.
func unpool(p kernels.Prep) (kernels.Step, error) {
	g, err := mediapipe.Unpool(p)
	if err != nil {
		return nil, err
	}
	return kernels.StepFunc(func(c kernels.Call) error {
		in, places, out := data[float32](c.Input(0)), c.Input(1), data[float32](c.Output(0))
		clear(out)
		for i, v := range in {
			inImage, outImage := len(in)/g.Batch, len(out)/g.Batch
			var at int
			if places.Type() == tensor.Int32 {
				at = int(data[int32](places)[i])
			} else {
				at = unpooledAt(&g, i%inImage, data[float32](places)[i])
			}
			if at < 0 || at >= outImage {
				return fmt.Errorf("element %d of indices %q points outside its window or the output", i, places.Name())
			}
			out[i/inImage*outImage+at] = v
		}
		return nil
	}), nil
}

// unpooledAt returns the element of an output image under a tap of input i's window, or -1.
func unpooledAt(g *shape.Pool, i int, place float32) int {
	tap := int(quant.Round(float32(math.Floor(float64(place)))))
	pixel, row := i/g.Channels, tap/g.Cols.Size
	y := pixel/g.Cols.Out*g.Rows.Stride - g.Rows.Pad + row
	x := pixel%g.Cols.Out*g.Cols.Stride - g.Cols.Pad + tap%g.Cols.Size
	if !(place >= 0) || row >= g.Rows.Size || y < 0 || y >= g.Rows.In || x < 0 || x >= g.Cols.In {
		return -1
	}
	return (y*g.Cols.In+x)*g.Channels + i%g.Channels
}
