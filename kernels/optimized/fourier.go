package optimized

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/move"
	"github.com/tfl-go/tfl/internal/numeric/fft"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

func (s Set) modulus(p kernels.Prep) (kernels.Step, error) {
	if p.Input(0).Type() != tensor.Complex64 {
		return nil, kernels.ErrDeclined
	}
	elements := newSweep(p, p.Output(0).Len(), 128, func(dst, src []byte, first, end int, _ []byte) {
		ukernel.Moduli(s.Tier, view.As[float32](dst)[first:end], view.As[complex64](src)[first:])
	})
	return s.newSweepStep(p, "modulus", elements.run), nil
}

// A rowTransform computes an RFFT2D whose planes are single rows, as in a spectrogram. Each lane of a
// vector takes one row, so every stage of the transform is a plain loop over whole vectors.
type rowTransform struct {
	tier isa.Tier
	// roots[n:2*n] holds the first half of the roots of unity of order 2n.
	roots          []complex64
	places         []int32 // each point's bit-reversed position
	stride, filled int     // samples from one input plane to the next, and those that are read
	// turners has one for a whole group of rows, and one for the last, by their number.
	turners [ukernel.Signals + 1]turner
}

// A turner takes a group of rows into the lanes, and their results out.
type turner struct{ inward, outward *move.Plan }

func (s Set) rowTransforms(p kernels.Prep) (kernels.Step, error) {
	const longest = 1 << 14 // the working memory is then 2 MiB
	lengths, err := p.Known(1)
	if err != nil {
		return nil, err
	}
	in, width := p.Input(0).Shape(), operator.IntAt(lengths, 1)
	if s.Tier == isa.Go || operator.IntAt(lengths, 0) != 1 || width < 4 || width > longest || in.Len() == 0 {
		return nil, kernels.ErrDeclined
	}
	const bytesPerPoint = 10 // a root, and half a place
	if err := p.Hold(bytesPerPoint * int64(width)); err != nil {
		return nil, err
	}
	half, plan := width/2, fft.For(width)
	t := &rowTransform{
		tier: s.Tier, roots: make([]complex64, width), places: make([]int32, half),
		stride: in[len(in)-2:].Len(), filled: min(width, in[len(in)-1]),
	}
	for n := 1; n < width; n *= 2 {
		for k := range n {
			t.roots[n+k] = complex64(plan.Root(k, 2*n))
		}
	}
	for i := range t.places {
		t.places[i] = int32(fft.Reversed(i, half))
	}
	p.Scratch(0, (2*half+1)*int(unsafe.Sizeof(ukernel.Points{})))
	rows, results := in.Len()/t.stride, 2*(half+1)
	for _, count := range []int{min(rows, ukernel.Signals), (rows-1)%ukernel.Signals + 1} {
		t.turners[count] = t.newTurner(count, results)
	}
	groupCount, groupCost := (rows-1)/ukernel.Signals+1, 64*ukernel.Signals*width
	groups := newSweep(p, groupCount, groupCost, func(dst, src []byte, first, end int, scratch []byte) {
		for row := first * ukernel.Signals; row < end*ukernel.Signals; row += ukernel.Signals {
			t.transform(dst[4*row*results:], src[4*row*t.stride:], min(ukernel.Signals, rows-row), scratch)
		}
	})
	return s.newSweepStep(p, "rfft", groups.withScratch().run), nil
}

// newTurner is for a group of so many rows, each of which has that many floats of results.
func (t *rowTransform) newTurner(rows, results int) turner {
	plan := func(axes ...move.Axis) *move.Plan { return move.NewPlan(t.tier, move.Box(axes...), 4) }
	return turner{
		inward:  plan(move.Axis{Extent: t.filled, Src: 1, Dst: ukernel.Signals}, move.Axis{Extent: rows, Src: t.stride, Dst: 1}),
		outward: plan(move.Axis{Extent: rows, Src: 1, Dst: results}, move.Axis{Extent: results, Src: ukernel.Signals, Dst: 1}),
	}
}

// transform treats each pair of samples as a complex number, transforms those, and untangles the result.
func (t *rowTransform) transform(out, in []byte, rows int, scratch []byte) {
	half, turn := len(t.places), t.turners[rows]
	points := view.As[ukernel.Points](scratch)
	points, samples := points[:half+1], points[half+1:][:half]
	if rows < ukernel.Signals {
		clear(samples)
	} else {
		clear(samples[t.filled/2:])
	}
	turn.inward.Run([][]byte{view.Bytes(samples)}, [][]byte{in}, 0, 1)
	for i, place := range t.places {
		points[place] = samples[i]
	}
	for n := 1; n < half; n *= 2 {
		ukernel.Butterflies(t.tier, points[:half], t.roots[n:2*n])
	}
	ukernel.Untangle(t.tier, points, t.roots[half:])
	turn.outward.Run([][]byte{out}, [][]byte{view.Bytes(points)}, 0, 1)
}
