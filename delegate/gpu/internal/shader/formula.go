package shader

import (
	"fmt"
	"math"
)

// A Formula computes a vec4 from the vec4 a and, if it has two operands, b.
type Formula struct{ expression string }

// Formulas of two operands.
var (
	Add               = Formula{"a + b"}
	Sub               = Formula{"a - b"}
	Mul               = Formula{"a * b"}
	Div               = Formula{"a / b"}
	Maximum           = Formula{"max(a, b)"}
	Minimum           = Formula{"min(a, b)"}
	SquaredDifference = Formula{"(a - b) * (a - b)"}
	PRelu             = Formula{"mix(a, a * b, " + isNegative + ")"}
)

// Formulas of one operand.
var (
	Identity  = Formula{"a"}
	Abs       = Formula{"abs(a)"}
	Neg       = Formula{"-a"}
	Square    = Formula{"a * a"}
	Sqrt      = Formula{"sqrt(a)"}
	Rsqrt     = Formula{"inversesqrt(a)"}
	Exp       = Formula{"exp(a)"}
	Log       = Formula{"log(a)"}
	Floor     = Formula{"floor(a)"}
	Ceil      = Formula{"ceil(a)"}
	HardSwish = Formula{"a * clamp(a + 3.0, 0.0, 6.0) / 6.0"}
	Elu       = Formula{"mix(a, exp(a) - 1.0, " + isNegative + ")"}
	Logistic  = Formula{"1.0 / (1.0 + exp(-a))"}
	// Drivers compute tanh from exponentials, which overflow long after it has reached 1, and which
	// cancel near 0, where two terms of the series are exact.
	Tanh = Formula{"mix(tanh(clamp(a, -10.0, 10.0)), a - a * a * a / 3.0, lessThan(abs(a), vec4(0.03)))"}
)

const isNegative = "lessThan(a, vec4(0.0))"

// Clamp limits its operand to an interval. An infinite bound is none.
func Clamp(lo, hi float32) Formula {
	f := Identity
	if !math.IsInf(float64(lo), -1) {
		f.expression = fmt.Sprintf("max(%s, %s)", f.expression, literal(lo))
	}
	if !math.IsInf(float64(hi), 1) {
		f.expression = fmt.Sprintf("min(%s, %s)", f.expression, literal(hi))
	}
	return f
}

// Scale multiplies its operand by factor.
func Scale(factor float32) Formula {
	if factor == 1 {
		return Identity
	}
	return Formula{"a * " + literal(factor)}
}

// LeakyRelu multiplies the negative values of its operand by alpha.
func LeakyRelu(alpha float32) Formula {
	return Formula{fmt.Sprintf("mix(a, a * %s, %s)", literal(alpha), isNegative)}
}
