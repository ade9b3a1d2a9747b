package optimized

import (
	"maps"
	"math"
)

// A monomial is a product of powers of what a normalization is made of.
type monomial struct {
	x       int8   // the input
	mean    int8   // its mean along the folded axis
	squares int8   // the mean of its squares
	gain    int8   // one over the root of its variance
	weights uint64 // a set of other tensors
}

// A polynomial has a coefficient for each of its monomials. Nil stands for what is no polynomial, or a
// larger one than any normalization needs; operations pass that on.
type polynomial map[monomial]float64

const (
	maxMonomials = 6
	maxPower     = 2
)

func (p polynomial) plus(q polynomial, sign float64) polynomial {
	if p == nil || q == nil {
		return nil
	}
	sum := maps.Clone(p)
	for m, c := range q {
		if sum[m] += sign * c; sum[m] == 0 {
			delete(sum, m)
		}
	}
	if len(sum) > maxMonomials {
		return nil
	}
	return sum
}

func (p polynomial) times(q polynomial) polynomial {
	if p == nil || q == nil {
		return nil
	}
	product := polynomial{}
	for a, c := range p {
		for b, d := range q {
			m := monomial{a.x + b.x, a.mean + b.mean, a.squares + b.squares, a.gain + b.gain, a.weights | b.weights}
			if a.weights&b.weights != 0 || max(m.x, m.mean, m.squares, m.gain, -m.gain) > maxPower {
				return nil
			}
			product[m] += c * d
		}
	}
	return polynomial{}.plus(product, 1)
}

// inverse serves constants and powers of the gain.
func (p polynomial) inverse() polynomial {
	for m, c := range p {
		if len(p) == 1 && m == (monomial{gain: m.gain}) {
			return polynomial{{gain: -m.gain}: 1 / c}
		}
	}
	return nil
}

// averaged returns scale times the mean along the folded axis.
func (p polynomial) averaged(scale float64) polynomial {
	mean := polynomial{}
	for m, c := range p {
		switch {
		case m.weights != 0:
			return nil
		case m.x == 1:
			m.mean++
		case m.x == 2:
			m.squares++
		}
		m.x = 0
		mean[m] += c * scale
	}
	if p == nil {
		return nil
	}
	return polynomial{}.plus(mean, 1)
}

// equals allows for constants such as 1/3 that the file had to round.
func (p polynomial) equals(q polynomial) bool {
	return p != nil && q != nil && maps.EqualFunc(p, q, func(c, d float64) bool { return math.Abs(c-d) <= 1e-6*math.Abs(d) })
}
