package quant

import (
	"math"
	"math/bits"
	"sync"

	"github.com/tfl-go/tfl/internal/numeric/portable"
)

// A WideSoftmax is the arithmetic of SOFTMAX on int16.
type WideSoftmax struct {
	exp, reciprocal *Curve
	toCurve         Multiplier
}

// wideSoftmaxCurves holds exp over [-10, 0] and 1/(1+x) over [0, 1].
var wideSoftmaxCurves = sync.OnceValues(func() (exp, reciprocal *Curve) {
	const steps = math.MaxUint16
	return NewCurve(10.0/steps, math.MaxInt16, 2.0/steps, 0, portable.Exp),
		NewCurve(1.0/steps, math.MinInt16, 2.0/steps, 0, func(x float64) float64 { return 1 / (1 + x) })
})

// NewWideSoftmax is for inputs of which one step adds scale to the exponent.
func NewWideSoftmax(scale float32) *WideSoftmax {
	s := &WideSoftmax{toCurve: NewMultiplier(float64(scale) / (10.0 / math.MaxUint16))}
	s.exp, s.reciprocal = wideSoftmaxCurves()
	return s
}

// Exp returns the term of an input that lies gap below its row's largest.
func (s *WideSoftmax) Exp(gap int32) int16 {
	return s.exp.At(Saturate[int16](int64(s.toCurve.Apply(-gap)) + math.MaxInt16))
}

// Normalize divides a row's terms by their sum.
func (s *WideSoftmax) Normalize(terms []int16, sum int64) {
	// The sum is (1 + fraction) * 2^power.
	power := (bits.Len64(uint64(sum)) - 1) & 63
	fraction := (sum<<17>>power+1)>>1 - 1<<16
	twiceInverse := 2 * int64(s.reciprocal.At(Saturate[int16](fraction+math.MinInt16)))
	for i, term := range terms {
		terms[i] = int16(min((int64(term)*twiceInverse>>power+1)>>1, math.MaxInt16))
	}
}
