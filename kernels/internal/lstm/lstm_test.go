package lstm

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/numeric/quant"
)

func TestMirroredTablesHoldEveryResult(t *testing.T) {
	check := func(got *Table, f func(int16, int) int16, integerBits int) {
		var want Table
		for i := range want {
			want[i] = f(int16(i), integerBits)
		}
		require.Equal(t, want, *got, "%d integer bits", integerBits)
	}
	check(logisticTable(), quant.Logistic[int16], GateBits)
	for bits, tanh := range tanhTables {
		check(tanh(), quant.Tanh[int16], bits)
	}
}

func TestNextCell(t *testing.T) {
	const half, one = 1 << 14, 1 << 11 // in the gates' and in the cell's format
	s := Scales{CellBits: 4, CellRange: ClipRange(0, math.MaxInt16)}
	assert.EqualValues(t, 3*one-one/4, s.NextCell(6*one, half, half, -half))
	s.CellRange = ClipRange(one+0.9, math.MaxInt16)
	assert.EqualValues(t, -one, s.NextCell(-6*one, 0, half, 0), "the clip is truncated")
}
