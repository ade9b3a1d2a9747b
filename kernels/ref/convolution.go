package ref

import (
	"github.com/tfl-go/tfl/internal/quant"
	"github.com/tfl-go/tfl/internal/shape"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// convolution computes out[n, y, x, o] = bias[o] + the sum, over taps and the input channels of o's
// group, of input times weight. It serves all five operators, which differ in where a tap finds its
// input and in how the weights are stored.
func convolution(p kernels.Prep) (kernels.Step, error) {
	n := p.Node()
	product := quant.NewProduct(n.Code, n.Options, n.Inputs, n.Outputs[0])
	g, err := shape.NewConv(n.Code, n.Options, p.Input(product.Input).Shape(), p.Input(product.Weights).Shape(), p.Output(0).Shape())
	if err != nil {
		return nil, err
	}
	if out := p.Output(0).Type(); out != tensor.Float32 {
		return newConvolver(p, g, newIntegerProduct(product, out)), nil
	}
	return newConvolver(p, g, newFloatProduct(product.Grouped(g.Groups))), nil
}

type convolver[F factor, A accumulator] struct {
	shape.Conv
	code       op.Code
	arithmetic productArithmetic[F, A]
	scratch    factorScratch[F]
	depth      int // the input channels that one output reads
	inSize     [3]int
	outSize    [3]int
	taps       [3][]tap // of the output position at hand, along each axis
}

// A tap pairs a position in the filter with one in the input, along one axis.
type tap struct{ filter, input int }

func newConvolver[F factor, A accumulator](p kernels.Prep, g shape.Conv, a productArithmetic[F, A]) kernels.Step {
	if p.Output(0).Len() == 0 {
		return nothingToDo
	}
	v := &convolver[F, A]{Conv: g, code: p.Node().Code, arithmetic: a, depth: g.InChannels / g.Groups}
	for axis, w := range [...]shape.Window{g.Layers, g.Rows, g.Cols} {
		v.inSize[axis], v.outSize[axis] = w.In, w.Out
	}
	if g.Transposed {
		v.inSize, v.outSize = v.outSize, v.inSize
	}
	v.scratch = factorScratch[F]{g.Batch * tensor.Shape(v.inSize[:]).Len() * g.InChannels, g.Taps() * v.depth}
	v.scratch.request(p)
	return v
}

func (v *convolver[F, A]) Run(c kernels.Call) error {
	inputs, filter := v.scratch.split(c)
	image := len(inputs) / v.Batch
	for n := range v.Batch {
		v.arithmetic.readInput(c, inputs[n*image:][:image], n*image, 1)
	}
	out := c.Output(0).Bytes()
	for channel := range v.OutChannels {
		v.readFilter(c, filter, channel)
		first := channel / (v.OutChannels / v.Groups) * v.depth
		at := channel
		for row := range v.Batch * v.outSize[0] * v.outSize[1] {
			if err := c.Context().Err(); err != nil {
				return err
			}
			n, z, y := row/v.outSize[1]/v.outSize[0], row/v.outSize[1]%v.outSize[0], row%v.outSize[1]
			v.findTaps(0, &v.Layers, z)
			v.findTaps(1, &v.Rows, y)
			for x := range v.outSize[2] {
				v.findTaps(2, &v.Cols, x)
				v.arithmetic.write(out, at, v.sumTaps(inputs, n*image+first, filter))
				at += v.OutChannels
			}
		}
	}
	return nil
}

// readFilter reads one output channel's weights, by tap and then by input channel.
func (v *convolver[F, A]) readFilter(c kernels.Call, filter []F, channel int) {
	v.arithmetic.startChannel(c, channel)
	switch v.code {
	case op.CodeDepthwiseConv2D, op.CodeConv3D: // [taps, in, out]
		v.arithmetic.readWeights(c, filter, channel, v.OutChannels)
	case op.CodeConv3DTranspose: // [taps, out, in]
		for k := range v.Taps() {
			v.arithmetic.readWeights(c, filter[k*v.depth:][:v.depth], (k*v.OutChannels+channel)*v.depth, 1)
		}
	default: // [out, taps, in]
		v.arithmetic.readWeights(c, filter, channel*len(filter), 1)
	}
}

// findTaps lists the taps that join output o to the input along one axis.
func (v *convolver[F, A]) findTaps(axis int, w *shape.Window, o int) {
	taps := v.taps[axis][:0]
	if v.Transposed {
		for k := w.Size - 1; k >= 0; k-- {
			if reach := o + w.Pad - k*w.Dilation; reach >= 0 && reach%w.Stride == 0 && reach/w.Stride < w.Out {
				taps = append(taps, tap{k, reach / w.Stride})
			}
		}
	} else {
		for k, end := w.Taps(o); k < end; k++ {
			taps = append(taps, tap{k, o*w.Stride + k*w.Dilation - w.Pad})
		}
	}
	v.taps[axis] = taps
}

// sumTaps sums one output's products. Start is the first input of its image and group.
func (v *convolver[F, A]) sumTaps(inputs []F, start int, filter []F) (sum A) {
	for _, z := range v.taps[0] {
		for _, y := range v.taps[1] {
			inRow, filterRow := (z.input*v.inSize[1]+y.input)*v.inSize[2], (z.filter*v.Rows.Size+y.filter)*v.Cols.Size
			for _, x := range v.taps[2] {
				pixel := inputs[start+(inRow+x.input)*v.InChannels:][:v.depth]
				sum = addProducts(sum, pixel, filter[(filterRow+x.filter)*v.depth:])
			}
		}
	}
	return sum
}
