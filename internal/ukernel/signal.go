package ukernel

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/base/isa"
)

// Signals is how many Fourier transforms run side by side.
const Signals = 16

// Points holds the same point of each signal.
type Points struct{ Re, Im [Signals]float32 }

// Butterflies runs one stage of a radix-2 transform. In each block of 2*len(roots) points, with a
// from the first half and b from the second, a and b become a + b*root and a - b*root.
func Butterflies(tier isa.Tier, points []Points, roots []complex64) {
	butterflies(tier, points[:len(points)-len(points)%(2*len(roots))], roots)
}

func butterfliesGo(points []Points, roots []complex64) {
	for block := range slices.Chunk(points, 2*len(roots)) {
		for k, root := range roots {
			a, b := &block[k], &block[len(roots)+k]
			for i := range Signals {
				re, im := b.Re[i]*real(root)-b.Im[i]*imag(root), b.Re[i]*imag(root)+b.Im[i]*real(root)
				a.Re[i], b.Re[i] = a.Re[i]+re, a.Re[i]-re
				a.Im[i], b.Im[i] = a.Im[i]+im, a.Im[i]-im
			}
		}
	}
}

// Untangle is the last step of a transform of real samples that were paired into complex ones: see fft.Plan.Real.
// Points has room for one more than those pairs, and roots are of the order of the samples.
func Untangle(tier isa.Tier, points []Points, roots []complex64) {
	half := len(points) - 1
	var first, last Points // which are real, even of infinite samples
	for i, re := range points[0].Re {
		first.Re[i], last.Re[i] = re+points[0].Im[i], re-points[0].Im[i]
	}
	points[0], points[half] = first, last
	untangle(tier, points[1:half], roots[1:half/2+1])
}

func untangleGo(points []Points, roots []complex64) {
	for k, root := range roots {
		a, b := &points[k], &points[len(points)-1-k]
		for i := range Signals {
			evenRe, evenIm := (a.Re[i]+b.Re[i])/2, (a.Im[i]-b.Im[i])/2
			oddRe, oddIm := (a.Im[i]+b.Im[i])/2, (b.Re[i]-a.Re[i])/2
			oddRe, oddIm = oddRe*real(root)-oddIm*imag(root), oddRe*imag(root)+oddIm*real(root)
			a.Re[i], a.Im[i] = evenRe+oddRe, evenIm+oddIm
			b.Re[i], b.Im[i] = evenRe-oddRe, oddIm-evenIm
		}
	}
}

// Moduli sets dst[i] to the absolute value of src[i]. It squares in float64, where that is exact and no
// float32 overflows, and so needs none of Hypot's care.
func Moduli(tier isa.Tier, dst []float32, src []complex64) {
	src = src[:len(dst):len(src)]
	whole := len(dst) &^ 3 // assembly takes up to four at a time
	moduli(tier, dst[:whole], src)
	moduliGo(dst[whole:], src[whole:])
}

func moduliGo(dst []float32, src []complex64) {
	for i, z := range src[:len(dst)] {
		re, im := float64(real(z)), float64(imag(z))
		dst[i] = float32(math.Sqrt(re*re + im*im))
	}
}

// PeaksU8 sets peaks[i] to the largest of the width scores from scores[i*stride] on. Width and
// stride are positive.
func PeaksU8(tier isa.Tier, peaks []float32, scores []uint8, width, stride int) {
	if len(peaks) > 0 {
		_ = scores[(len(peaks)-1)*stride+width-1]
		peaksU8(tier, peaks, scores, width, stride)
	}
}

func peaksU8Go(peaks []float32, scores []uint8, width, stride int) {
	for i := range peaks {
		peaks[i] = float32(slices.Max(scores[i*stride:][:width]))
	}
}
