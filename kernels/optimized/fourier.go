package optimized

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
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
}

func (s Set) rowTransforms(p kernels.Prep) (kernels.Step, error) {
	const longest = 1 << 14 // the working memory is then 1 MiB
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
	p.Scratch(0, half*int(unsafe.Sizeof(ukernel.Points{})))
	rows := in.Len() / t.stride
	groupCount, groupCost := (rows-1)/ukernel.Signals+1, 64*ukernel.Signals*width
	groups := newSweep(p, groupCount, groupCost, func(dst, src []byte, first, end int, scratch []byte) {
		for row := first * ukernel.Signals; row < end*ukernel.Signals; row += ukernel.Signals {
			t.transform(view.As[complex64](dst), view.As[float32](src), row, min(row+ukernel.Signals, rows), scratch)
		}
	})
	return s.newSweepStep(p, "rfft", groups.withScratch().run), nil
}

// transform treats each pair of samples as a complex number, transforms those, and untangles the result.
func (t *rowTransform) transform(out []complex64, in []float32, first, end int, scratch []byte) {
	half := len(t.places)
	points := view.As[ukernel.Points](scratch)[:half]
	if end-first < ukernel.Signals || t.filled < 2*half {
		clear(points)
	}
	t.load(points, in[first*t.stride:], end-first)
	for n := 1; n < half; n *= 2 {
		ukernel.Butterflies(t.tier, points, t.roots[n:2*n])
	}
	for row := first; row < end; row++ {
		t.untangle(out[row*(half+1):][:half+1], points, uint(row-first)%ukernel.Signals)
	}
}

// load fills one point at a time, since all of them together overflow the first-level cache.
func (t *rowTransform) load(points []ukernel.Points, samples []float32, rows int) {
	rows, stride := min(rows, ukernel.Signals), t.stride
	for i, place := range t.places[:t.filled/2] {
		point, at := &points[place], 2*i
		for lane := range rows {
			point.Re[lane], point.Im[lane] = samples[at], samples[at+1]
			at += stride
		}
	}
	if last := t.filled - 1; last%2 == 0 {
		for lane := range rows {
			points[t.places[last/2]].Re[lane] = samples[lane*stride+last]
		}
	}
}

// untangle is the last step of fft.Plan.Real, for one lane.
func (t *rowTransform) untangle(bins []complex64, points []ukernel.Points, lane uint) {
	half := len(points)
	re, im := points[0].Re[lane], points[0].Im[lane]
	bins[0], bins[half] = complex(re+im, 0), complex(re-im, 0)
	for k := 1; k <= half/2; k++ {
		a, b, root := &points[k], &points[half-k], t.roots[half+k]
		evenRe, evenIm := (a.Re[lane]+b.Re[lane])/2, (a.Im[lane]-b.Im[lane])/2
		oddRe, oddIm := (a.Im[lane]+b.Im[lane])/2, (b.Re[lane]-a.Re[lane])/2
		oddRe, oddIm = oddRe*real(root)-oddIm*imag(root), oddRe*imag(root)+oddIm*real(root)
		bins[k], bins[half-k] = complex(evenRe+oddRe, evenIm+oddIm), complex(evenRe-oddRe, oddIm-evenIm)
	}
}
