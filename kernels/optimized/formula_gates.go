package optimized

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/op"
)

// Converters spell swish, hard-swish and the approximate GELU in many orders. This file recognises
// them all by multiplying a formula out into the form plain(x) + gain(x) * gate(argument(x)).

// A cubic holds a polynomial's coefficients, lowest power first.
type cubic [4]float64

func (p cubic) plus(q cubic, factor float64) cubic {
	for i := range p {
		p[i] += float64(q[i] * factor)
	}
	return p
}

// times reports false if the product's degree is too high.
func (p cubic) times(q cubic) (product cubic, ok bool) {
	for i, a := range p {
		for j, b := range q {
			if i+j < len(product) {
				product[i+j] += float64(a * b)
			} else if a != 0 && b != 0 {
				return product, false
			}
		}
	}
	return product, true
}

type gateKind uint8

const (
	noGate       gateKind = iota
	logisticGate          // 1 / (1 + exp(-x))
	rampGate              // x clamped to [0, 1]
)

// A gated is a function of x in that form.
type gated struct {
	plain, gain, argument cubic
	kind                  gateKind
}

func (g gated) plus(other gated, factor float64) (gated, bool) {
	if g.kind == noGate {
		g.kind, g.argument = other.kind, other.argument
	}
	g.plain, g.gain = g.plain.plus(other.plain, factor), g.gain.plus(other.gain, factor)
	return g, other.kind == noGate || other.kind == g.kind && other.argument == g.argument
}

func (g gated) times(other gated) (gated, bool) {
	if g.kind == noGate {
		g, other = other, g
	}
	plain, plainFits := g.plain.times(other.plain)
	gain, gainFits := g.gain.times(other.plain)
	return gated{plain, gain, g.argument, g.kind}, plainFits && gainFits && other.kind == noGate
}

func (g gated) clamped(lo, hi float64) (gated, bool) {
	if math.IsInf(lo, -1) {
		return g, true
	}
	argument := cubic{-lo / (hi - lo)}.plus(g.plain, 1/(hi-lo))
	return gated{cubic{lo}, cubic{hi - lo}, argument, rampGate}, g.kind == noGate && !math.IsInf(hi, 1)
}

// expand returns a term in that form, given its operands.
func expand(t term, a, b gated) (g gated, ok bool) {
	switch {
	case t.unary != nil && t.code == op.CodeLogistic:
		return gated{gain: cubic{1}, argument: a.plain, kind: logisticGate}, a.kind == noGate
	case t.unary != nil && t.code == op.CodeTanh: // 2*logistic(2x) - 1
		return gated{cubic{-1}, cubic{2}, a.plain.plus(a.plain, 1), logisticGate}, a.kind == noGate
	case t.hi <= t.lo: // no other unary term, and none of integers, has a clamp
		return g, false
	case t.code == op.CodeAdd:
		g, ok = a.plus(b, 1)
	case t.code == op.CodeSub:
		g, ok = a.plus(b, -1)
	case t.code == op.CodeMul:
		g, ok = a.times(b)
	case t.code == op.CodeDiv && t.b.kind == literalOperand:
		g, ok = a.times(gated{plain: cubic{1 / b.plain[0]}})
	}
	g, clampFits := g.clamped(float64(t.lo), float64(t.hi))
	return g, ok && clampFits
}

// gateTerms returns the terms of a formula of one input as a gate and perhaps a factor, or nil.
func gateTerms(terms []term) []term {
	forms := make([]gated, len(terms))
	form := func(o operand) gated {
		switch o.kind {
		case inputOperand:
			return gated{plain: cubic{1: 1}}
		case termOperand:
			return forms[o.index]
		}
		return gated{plain: cubic{float64(o.value)}}
	}
	for i, t := range terms {
		var ok bool
		if forms[i], ok = expand(t, form(t.a), form(t.b)); !ok {
			return nil
		}
	}
	g := forms[len(forms)-1]
	kernel, factor := g.kernel(), g.gain[1]
	if kernel == nil || g.plain != (cubic{}) || g.gain != (cubic{1: factor}) {
		return nil
	}
	gate := term{unary: kernel, a: fromInput(0), size: 4}
	if sameFloat(factor, 1) {
		return []term{gate}
	}
	return []term{gate, floatBinaryTerm(op.CodeMul, fromTerm(0), literal(float32(factor)))}
}

// kernel returns the micro-kernel for x times the gate, or nil.
func (g gated) kernel() *ukernel.Unary {
	switch p := g.argument; {
	case g.kind == logisticGate && p[0] == 0 && p[2] == 0:
		return ukernel.Gate(float32(p[1]), float32(p[3]))
	case g.kind == rampGate && sameFloat(p[0], 0.5) && sameFloat(p[1], 1.0/6) && p[2] == 0 && p[3] == 0:
		return ukernel.FloatUnary(op.CodeHardSwish, nil)
	}
	return nil
}

// sameFloat allows for the rounding of a constant such as 1/6 to float32.
func sameFloat(x, want float64) bool { return math.Abs(x-want) <= want*0x1p-23 }
