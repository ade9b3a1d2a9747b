package shader

import (
	"fmt"
	"strings"
)

// An axis is one dimension of a walk over a buffer.
type axis struct{ extent, stride int }

// walk drops the dimensions of size 1, and joins neighbours that step as one.
func walk(extents, strides []int) []axis {
	var axes []axis
	for i, extent := range extents {
		last := len(axes) - 1
		switch {
		case extent == 1:
		case last >= 0 && axes[last].stride == extent*strides[i]:
			axes[last] = axis{axes[last].extent * extent, strides[i]}
		default:
			axes = append(axes, axis{extent, strides[i]})
		}
	}
	return axes
}

// position returns an expression for where a walk is after as many steps as the variable holds.
func position(variable string, axes []axis) string {
	var terms []string
	inner := 1
	for i := len(axes) - 1; i >= 0; i-- {
		term := variable
		if inner > 1 {
			term += fmt.Sprint(" / ", inner)
		}
		if i > 0 {
			term += fmt.Sprint(" % ", axes[i].extent)
		}
		if axes[i].stride != 1 {
			term += fmt.Sprint(" * ", axes[i].stride)
		}
		if axes[i].stride != 0 {
			terms = append(terms, term)
		}
		inner *= axes[i].extent
	}
	if terms == nil {
		return "0"
	}
	return strings.Join(terms, " + ")
}

// A counter is a variable that the invocations share out between them.
type counter struct {
	name   string
	extent int
}

// spread gives one invocation to each combination of the counters, of which the last varies fastest.
func (k *Kernel) spread(counters ...counter) {
	k.Invocations = 1
	for i := len(counters) - 1; i >= 0; i-- {
		k.body.line("int %s = id / %d %% %d;", counters[i].name, k.Invocations, counters[i].extent)
		k.Invocations *= counters[i].extent
	}
}
