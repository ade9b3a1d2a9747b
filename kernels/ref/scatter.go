package ref

import (
	"cmp"
	"fmt"

	"github.com/tfl-go/tfl/internal/numeric/element"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// startFromInput copies the first input to the output, unless the output has taken over its memory.
func startFromInput(c kernels.Call) {
	in, out := c.Input(0), c.Output(0)
	if len(in.Bytes()) == 0 || &in.Bytes()[0] != &out.Bytes()[0] {
		element.Copy(out, in)
	}
}

// overwriteInput lets the output take over the first input's memory, unless the node reads that
// tensor in a second role too.
func overwriteInput(p kernels.Prep) {
	inputs := p.Node().Inputs
	for _, other := range inputs[1:] {
		if other == inputs[0] {
			return
		}
	}
	p.MayOverwrite(0, 0)
}

// dynamicUpdateSlice writes the update at start, which is clamped so that the update fits.
func dynamicUpdateSlice(p kernels.Prep) (kernels.Step, error) {
	overwriteInput(p)
	in, update := p.Input(0).Shape(), p.Input(1).Shape()
	outer := max(len(in)-1, 0) // the axes outside a run of neighbouring elements
	for outer > 0 && update[outer] == in[outer] {
		outer--
	}
	strides, index, run := operator.Strides(in), make([]int, outer), update[outer:].Len()
	return kernels.StepFunc(func(c kernels.Call) error {
		corner := 0
		for axis, d := range in {
			corner += max(min(operator.IntAt(c.Input(2), axis), d-update[axis]), 0) * strides[axis]
		}
		startFromInput(c)
		for from, end := 0, update.Len(); from < end; from += run {
			overwriteElements(c.Output(0), corner+offsetOf(index, strides), c.Input(1), from, run)
			nextIndex(index, update[:outer])
		}
		return nil
	}), nil
}

// overwriteElements is copyElements for packed types too, whose neighbours in a byte it keeps.
func overwriteElements(dst *tensor.Tensor, to int, src *tensor.Tensor, from, n int) {
	if src.Type().Bits()%8 == 0 {
		copyElements(dst, to, src, from, n)
		return
	}
	for i := range n {
		element.SetInt(dst, to+i, element.Int(src, from+i))
	}
}

// scatterND adds each slice of the updates to zeros, at the point that the indices give.
func scatterND(p kernels.Prep) (kernels.Step, error) {
	dims, slice := pointedSlices(p.Output(0).Shape(), p.Input(0).Shape())
	add := combinerOf(p.Output(0).Type(), op.ReduceAdd)
	return kernels.StepFunc(func(c kernels.Call) error {
		indices, updates, out := c.Input(0), c.Input(1), c.Output(0)
		clearElements(out)
		for point := range updates.Len() / slice {
			to, err := operator.Point(indices, point*len(dims), dims)
			if err != nil {
				return err
			}
			add(out, to*slice, updates, point*slice, slice)
		}
		return nil
	}), nil
}

// sparseToDense writes values, or one value, at the listed points, and the default elsewhere.
func sparseToDense(p kernels.Prep) (kernels.Step, error) {
	points, depth := operator.SparsePoints(p.Input(0).Shape())
	if depth == 0 { // every point is the one element of a scalar
		points = min(points, p.Input(2).Len())
	}
	return kernels.StepFunc(func(c kernels.Call) error {
		values, out := c.Input(2), c.Output(0)
		repeatElement(out, c.Input(3))
		for point := range points {
			to, err := operator.Point(c.Input(0), point*depth, out.Shape())
			if err != nil {
				return err
			}
			copyElements(out, to, values, point%values.Len(), 1)
		}
		return nil
	}), nil
}

// scatterWindows computes STABLEHLO_SCATTER. Updates that fall outside the input are dropped.
func scatterWindows(p kernels.Prep) (kernels.Step, error) {
	overwriteInput(p)
	o := p.Node().Options.(*op.StableHLOScatter)
	s, sliceErr := operator.ScatterSlices(p.Input(0).Shape(), p.Input(1).Shape(), p.Input(2).Shape(), o)
	f, err := operator.Combiner(o, p.Node().Subgraphs)
	walk, combine := newWindowWalk(s, p.Input(0).Shape()), combinerOf(p.Input(0).Type(), f)
	return kernels.StepFunc(func(c kernels.Call) error {
		startFromInput(c)
		for i := range s.Shape.Len() {
			if to, inside := walk.next(c.Input(1), false); inside {
				combine(c.Output(0), to, c.Input(2), i, 1)
			}
		}
		return nil
	}), cmp.Or(sliceErr, err)
}

func matrixDiag(kernels.Prep) (kernels.Step, error) {
	return kernels.StepFunc(func(c kernels.Call) error {
		clearElements(c.Output(0))
		setDiagonals(c.Output(0), c.Input(0))
		return nil
	}), nil
}

func matrixSetDiag(p kernels.Prep) (kernels.Step, error) {
	overwriteInput(p)
	return kernels.StepFunc(func(c kernels.Call) error {
		startFromInput(c)
		setDiagonals(c.Output(0), c.Input(1))
		return nil
	}), nil
}

// setDiagonals computes matrices[b, i, i] = diagonals[b, i].
func setDiagonals(matrices, diagonals *tensor.Tensor) {
	s := matrices.Shape()
	rows, columns := s[len(s)-2], s[len(s)-1]
	length := min(rows, columns)
	for i := range diagonals.Len() {
		copyElements(matrices, i/length*rows*columns+i%length*(columns+1), diagonals, i, 1)
	}
}

// segmentSum adds up the rows that share an id. The ids ascend, and the last gives the output's size.
func segmentSum(p kernels.Prep) (kernels.Step, error) {
	p.Dynamic(0)
	size, reduce := append(tensor.Shape{}, p.Input(0).Shape()...), reduceSegments(p, op.ReduceAdd)
	return kernels.StepFunc(func(c kernels.Call) error {
		size[0] = 0
		for i := range c.Input(1).Len() {
			id := operator.IntAt(c.Input(1), i)
			if id < max(size[0]-1, 0) {
				return fmt.Errorf("segment id %d at position %d is negative or out of order", id, i)
			}
			size[0] = id + 1
		}
		if err := c.Resize(0, size); err != nil {
			return err
		}
		return reduce(c)
	}), nil
}

func unsortedSegment(f op.ReduceFunction) kernels.OpFunc {
	return func(p kernels.Prep) (kernels.Step, error) { return reduceSegments(p, f), nil }
}

// reduceSegments folds each slice of the input into the row that its id names. A negative id drops it.
func reduceSegments(p kernels.Prep, f op.ReduceFunction) kernels.StepFunc {
	ops, width := orderedInput(p), p.Input(0).Shape()[len(p.Input(1).Shape()):].Len()
	combine := ops.combiner(f)
	return func(c kernels.Call) error {
		ids, out := c.Input(1), c.Output(0)
		ops.fillNeutral(out, f)
		for i := range ids.Len() {
			if operator.IntAt(ids, i) < 0 {
				continue
			}
			row, err := operator.Index(ids, i, out.Shape()[0])
			if err != nil {
				return err
			}
			combine(out, row*width, c.Input(0), i*width, width)
		}
		return nil
	}
}
