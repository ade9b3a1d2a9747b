package optimized_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// stageEnd is a residual block, whose result it returns, and two strided 1x1 convolutions of that.
func (m *layerMaker) stageEnd(strides [2]int) (block, out *modeltest.Value) {
	x := m.input(m.oneOf(1, 2), m.oneOf(12, 13), m.oneOf(9, 10), 8)
	y := m.conv(m.conv(m.conv(x, 8, 4, 1, 1), 4, 4, m.oneOf(2, 3, 5), 1), 4, 8, 1, 1)
	block = m.quantize(m.Op(op.CodeAdd, &op.Add{Activation: op.ActivationRelu}, x, y))
	m.Output(m.conv(block, 8, 5, 1, strides[0]))
	return block, m.conv(block, 8, 3, 1, strides[1])
}

func TestPixelsThatNoStrideReadsAreNotComputed(t *testing.T) {
	eachScheme(t, 8, func(t *testing.T, m *layerMaker) {
		stride := m.oneOf(2, 3)
		_, out := m.stageEnd([2]int{stride, stride})
		steps := m.check(t, out)
		assertTuned(t, steps)
		assert.Equal(t, !m.dynamicRange(), hasMove(steps), "only the shortcut is thinned by a copy: %v", steps)
		optest.NoAllocs(t, m.Graph)
	})
}

func TestPixelsThatSomethingReadsAreComputed(t *testing.T) {
	eachScheme(t, 2, func(t *testing.T, m *layerMaker) {
		strides := [2]int{2, m.oneOf(2, 3)}
		block, out := m.stageEnd(strides)
		if strides[0] == strides[1] {
			m.Output(block)
		}
		assert.False(t, hasMove(m.check(t, out)))
	})
}

func hasMove(steps []string) bool {
	return slices.ContainsFunc(steps, func(step string) bool { return strings.Contains(step, "move") })
}

func TestAPointwiseConvolutionGoesBeforeAnEnlargementWhereThatChangesNothing(t *testing.T) {
	eachScheme(t, 12, func(t *testing.T, m *layerMaker) {
		x, size, isNearest := m.input(m.oneOf(1, 2), 3, 4, 16), m.Ints(7, 9), m.oneOf(0, 1) == 1
		var large *modeltest.Value
		if isNearest {
			large = m.Op(op.CodeResizeNearestNeighbor, &op.ResizeNearestNeighbor{}, x, size)
		} else {
			large = m.Op(op.CodeResizeBilinear, &op.ResizeBilinear{HalfPixelCenters: true}, x, size)
		}
		y := m.conv(large, 16, 5, 1, 1)
		isLinear := m.activations == tensor.Float32 && y.Node.Options.(*op.Conv2D).Activation == op.ActivationNone
		steps := m.check(t, m.conv(y, 5, 3, 1, 1))
		assert.Equal(t, !m.dynamicRange() && (isNearest || isLinear), strings.Contains(steps[0], "gemm"), "%v", steps)
	})
}
