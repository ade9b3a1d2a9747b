package ref

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// scatterInto is SCATTER_ND into a copy of the first input. It adds the updates, or replaces with them.
func scatterInto(adds bool) kernels.Kernel {
	how, types := operator.Replace, movableTypes
	if adds {
		how, types = op.ReduceAdd, addableTypes
	}
	prepare := func(p kernels.Prep) (kernels.Step, error) {
		whole, indices, updates := p.Input(0).Shape(), p.Input(1).Shape(), p.Input(2).Shape()
		last := len(indices) - 1
		pointsInside := last >= 0 && indices[last] <= len(whole)
		if !pointsInside || !updates.Equal(slices.Concat(indices[:last], whole[indices[last]:])) {
			return nil, fmt.Errorf("indices of shape %v and updates of shape %v do not fit shape %v",
				indices, updates, whole)
		}
		dims, slice := pointedSlices(whole, indices)
		write := combinerOf(p.Input(0).Type(), how)
		overwriteInput(p)
		return kernels.StepFunc(func(c kernels.Call) error {
			startFromInput(c)
			for point := range updates.Len() / max(slice, 1) {
				to, err := operator.Point(c.Input(1), point*len(dims), dims)
				if err != nil {
					return err
				}
				write(c.Output(0), to*slice, c.Input(2), point*slice, slice)
			}
			return nil
		}), nil
	}
	return func(n *kernels.Node) (kernels.Op, error) {
		return shapedLikeInput(prepare), checkFlex(n, firstType(n), types, indexTypes, likeFirst(n))
	}
}

// bandPart keeps so many diagonals below and above the main one, or all where the count is negative.
func bandPart(n *kernels.Node) (kernels.Op, error) {
	return shapedLikeInput(func(p kernels.Prep) (kernels.Step, error) {
		shape := p.Input(0).Shape()
		if len(shape) < 2 || p.Input(1).Len() != 1 || p.Input(2).Len() != 1 {
			return nil, fmt.Errorf("input has shape %v, want matrices and two single counts of diagonals", shape)
		}
		rows, cols := shape[len(shape)-2], shape[len(shape)-1]
		return kernels.StepFunc(func(c kernels.Call) error {
			diagonals := func(input int) int {
				if count := operator.IntAt(c.Input(input), 0); count >= 0 {
					return min(count, max(rows, cols))
				}
				return max(rows, cols)
			}
			below, above := diagonals(1), diagonals(2)
			clearElements(c.Output(0))
			for i := range shape.Len() / max(cols, 1) {
				first, end := max(i%rows-below, 0), min(i%rows+above+1, cols)
				if first < end {
					copyElements(c.Output(0), i*cols+first, c.Input(0), i*cols+first, end-first)
				}
			}
			return nil
		}), nil
	}), checkFlex(n, firstType(n), movableTypes, indexTypes, indexTypes)
}

// roll computes out[(i + shift) % size] = in[i] along each of the listed axes.
func roll(n *kernels.Node) (kernels.Op, error) {
	return shapedLikeInput(unlessEmpty(prepareRoll)), checkFlex(n, firstType(n), movableTypes, indexTypes, indexTypes)
}

func prepareRoll(p kernels.Prep) (kernels.Step, error) {
	shape := p.Input(0).Shape()
	if len(shape) == 0 || p.Input(1).Len() != p.Input(2).Len() {
		return nil, fmt.Errorf("input has shape %v, with %d shifts for %d axes",
			shape, p.Input(1).Len(), p.Input(2).Len())
	}
	shifts, strides := make([]int, len(shape)), operator.Strides(shape)
	return kernels.StepFunc(func(c kernels.Call) error {
		clear(shifts)
		inner := 0 // the last axis that moves
		for i := range c.Input(2).Len() {
			axis, err := operator.Axis(operator.IntAt(c.Input(2), i), len(shape))
			if err != nil {
				return err
			}
			size := shape[axis]
			shifts[axis] = (shifts[axis] + operator.IntAt(c.Input(1), i)%size + size) % size
			inner = max(inner, axis)
		}
		run, wrapped := shape[inner]*strides[inner], shifts[inner]*strides[inner]
		for from := 0; from < shape.Len(); from += run {
			to := 0
			for axis := range inner {
				to += (from/strides[axis] + shifts[axis]) % shape[axis] * strides[axis]
			}
			copyElements(c.Output(0), to+wrapped, c.Input(0), from, run-wrapped)
			copyElements(c.Output(0), to, c.Input(0), from+run-wrapped, wrapped)
		}
		return nil
	}), nil
}

// patches is im2col: each output pixel holds all the pixels under a window, with zeros outside the image.
type patches struct {
	sizes, strides, rates []int // by axis
	padding               op.Padding
}

func imagePatches(n *kernels.Node) (kernels.Op, error) {
	a, err := operator.FlexAttributes(n.CustomOptions)
	if err != nil {
		return nil, err
	}
	g := &patches{sizes: a.Ints("ksizes"), strides: a.Ints("strides"), rates: a.Ints("rates")}
	for _, values := range [][]int{g.sizes, g.strides, g.rates} {
		if len(values) != 4 || values[0] != 1 || values[3] != 1 {
			return nil, fmt.Errorf("ksizes, strides or rates are %v, want [1, rows, columns, 1]",
				values[:min(len(values), 8)])
		}
	}
	switch padding := a.Text("padding", ""); padding {
	case "SAME":
		g.padding = op.PaddingSame
	case "VALID":
		g.padding = op.PaddingValid
	default:
		return nil, fmt.Errorf("padding is %.40q, want SAME or VALID", padding)
	}
	return g, checkFlex(n, firstType(n), movableTypes)
}

func (g *patches) Prepare(p kernels.Prep) (kernels.Step, error) {
	in := p.Input(0).Shape()
	if len(in) != 4 {
		return nil, fmt.Errorf("input has shape %v, want rank 4", in)
	}
	rows, rowsErr := operator.NewWindow(in[1], g.sizes[1], g.strides[1], g.rates[1], g.padding)
	cols, colsErr := operator.NewWindow(in[2], g.sizes[2], g.strides[2], g.rates[2], g.padding)
	if err := cmp.Or(rowsErr, colsErr); err != nil {
		return nil, err
	}
	channels := in[3]
	if float64(rows.Size)*float64(cols.Size)*float64(channels) > math.MaxInt32 {
		return nil, fmt.Errorf("a patch of %d by %d pixels of %d channels is too large", rows.Size, cols.Size, channels)
	}
	depth := channels * rows.Size * cols.Size
	return kernels.StepFunc(func(c kernels.Call) error {
		out := c.Output(0)
		clearElements(out)
		for pixel := range out.Len() / max(depth, 1) {
			image, row, col := pixel/cols.Out/rows.Out, pixel/cols.Out%rows.Out, pixel%cols.Out
			for tapY, end := rows.Taps(row); tapY < end; tapY++ {
				y := row*rows.Stride + tapY*rows.Dilation - rows.Pad
				for tapX, end := cols.Taps(col); tapX < end; tapX++ {
					x := col*cols.Stride + tapX*cols.Dilation - cols.Pad
					from := ((image*rows.In+y)*cols.In + x) * channels
					copyElements(out, pixel*depth+(tapY*cols.Size+tapX)*channels, c.Input(0), from, channels)
				}
			}
		}
		return nil
	}), p.SetShape(0, tensor.Shape{in[0], rows.Out, cols.Out, depth})
}
