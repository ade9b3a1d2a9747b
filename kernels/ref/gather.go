package ref

import (
	"fmt"

	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// gather computes out[b, o, p, i] = in[b, o, indices[b, p], i].
func gather(p kernels.Prep) (kernels.Step, error) {
	g, err := operator.NewGather(p.Input(0).Shape(), p.Input(1).Shape(), p.Node().Options.(*op.Gather))
	return kernels.StepFunc(func(c kernels.Call) error {
		in, indices, out := c.Input(0), c.Input(1), c.Output(0)
		for row := range g.Batches * g.Outer {
			for pick := range g.Picks {
				index, err := operator.Index(indices, row/g.Outer*g.Picks+pick, g.Size)
				if err != nil {
					return err
				}
				moveElements(out, (row*g.Picks+pick)*g.Inner, in, (row*g.Size+index)*g.Inner, g.Inner)
			}
		}
		return nil
	}), err
}

// pointedSlices returns the leading dimensions of whole that indices address, and the elements in
// the slice that each point stands for.
func pointedSlices(whole, indices tensor.Shape) (dims tensor.Shape, slice int) {
	depth := indices[len(indices)-1]
	return whole[:depth], whole[depth:].Len()
}

// gatherND computes out[p, i] = in[indices[p, 0], indices[p, 1], ..., i].
func gatherND(p kernels.Prep) (kernels.Step, error) {
	dims, slice := pointedSlices(p.Input(0).Shape(), p.Input(1).Shape())
	points := p.Output(0).Len() / slice
	return kernels.StepFunc(func(c kernels.Call) error {
		in, indices, out := c.Input(0), c.Input(1), c.Output(0)
		for point := range points {
			from, err := operator.Point(indices, point*len(dims), dims)
			if err != nil {
				return err
			}
			copyElements(out, point*slice, in, from*slice, slice)
		}
		return nil
	}), nil
}

// reverseSequence reverses the first lengths[b] steps of batch b.
func reverseSequence(p kernels.Prep) (kernels.Step, error) {
	o, s := p.Node().Options.(*op.ReverseSequence), p.Input(0).Shape()
	strides := operator.Strides(s)
	run := strides[max(o.SeqDim, o.BatchDim)]
	return kernels.StepFunc(func(c kernels.Call) error {
		for at := 0; at < s.Len(); at += run {
			step := at / strides[o.SeqDim] % s[o.SeqDim]
			length := operator.IntAt(c.Input(1), at/strides[o.BatchDim]%s[o.BatchDim])
			if length < 0 || length > s[o.SeqDim] {
				return fmt.Errorf("length is %d, want 0 to %d", length, s[o.SeqDim])
			}
			from := at
			if step < length {
				from += (length - 1 - 2*step) * strides[o.SeqDim]
			}
			copyElements(c.Output(0), at, c.Input(0), from, run)
		}
		return nil
	}), nil
}

// A windowWalk visits the elements of a windows' tensor, and finds each one's place in the operand.
type windowWalk struct {
	operator.Slices
	operand               tensor.Shape
	strides, index, place []int
}

func newWindowWalk(s operator.Slices, operand tensor.Shape) *windowWalk {
	return &windowWalk{s, operand, operator.Strides(operand), make([]int, len(s.Shape)), make([]int, len(operand))}
}

// next returns the operand's element for the current one, or false if it lies outside, and moves on.
// With clamp, windows are first pushed inside the operand.
func (w *windowWalk) next(indices *tensor.Tensor, clamp bool) (int, bool) {
	clear(w.place)
	first := offsetOf(w.index, w.IndexStrides)
	for i, axis := range w.Starts {
		w.place[axis] = operator.IntAt(indices, first+i*w.StartStride)
		if clamp {
			w.place[axis] = max(min(w.place[axis], w.operand[axis]-w.Sizes[axis]), 0)
		}
	}
	for axis, along := range w.Window {
		if along >= 0 {
			w.place[along] += w.index[axis]
		}
	}
	nextIndex(w.index, w.Shape)
	for axis, i := range w.place {
		if i < 0 || i >= w.operand[axis] {
			return 0, false
		}
	}
	return offsetOf(w.place, w.strides), true
}

// gatherWindows computes STABLEHLO_GATHER.
func gatherWindows(p kernels.Prep) (kernels.Step, error) {
	s, err := operator.GatherSlices(p.Input(0).Shape(), p.Input(1).Shape(), p.Node().Options.(*op.StableHLOGather))
	walk := newWindowWalk(s, p.Input(0).Shape())
	return kernels.StepFunc(func(c kernels.Call) error {
		for i := range s.Shape.Len() {
			from, _ := walk.next(c.Input(1), true)
			copyElements(c.Output(0), i, c.Input(0), from, 1)
		}
		return nil
	}), err
}
