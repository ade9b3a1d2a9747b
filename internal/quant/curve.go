package quant

import "math"

// A Curve maps int16 to int16 by straight lines between 513 evenly spaced samples.
type Curve [513]int16

// NewCurve samples f, computing in F: float64 for SOFTMAX, float32 for the unary operators. As in
// TFLite, the output's zero point only moves the ends of its range, and is not added to the samples.
func NewCurve[F float32 | float64](inScale F, inZero int32, outScale F, outZero int32, f func(F) F) *Curve {
	ends := func(scale F, zero int32) (lo, hi F) {
		return F(scale * F(math.MinInt16-zero)), F(scale * F(math.MaxInt16-zero))
	}
	round := func(x F) F { return F(math.Round(float64(x))) }
	stored := func(x F) int16 { return Saturate[int16](int64(Round(float32(x)))) }
	first, last := ends(inScale, inZero)
	lowest, highest := ends(outScale, outZero)
	step, gain := (last-first)/512, 65536/(highest-lowest)
	at := func(x F) F { return F(f(x) * gain) }

	c := new(Curve)
	for i := range 512 {
		// Each sample moves by half of the error that its line has in the middle.
		x := first + F(F(i)*step)
		sample, next := round(at(x)), at(first+F(F(i+1)*step))
		miss := round((sample+next)/2) - round(at(x+F(step/2)))
		c[i] = stored(sample - round(miss/2))
	}
	c[512] = stored(at(last))
	return c
}

// At interpolates the curve.
func (c *Curve) At(x int16) int16 {
	i := 256 + int(x>>7)
	return c[i] + int16((int32(c[i+1]-c[i])*int32(x&127)+64)>>7)
}
