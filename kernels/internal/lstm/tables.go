package lstm

import (
	"math"
	"sync"

	"github.com/tfl-go/tfl/internal/numeric/quant"
)

// A Table holds an activation's result for the bits of every int16.
type Table [1 << 16]int16

// At returns the result for x.
func (t *Table) At(x int16) int16 { return t[uint16(x)] }

// newTable tabulates a function for which f(x) + f(-x) is always sum.
func newTable(f func(int16, int) int16, integerBits int, sum int16) func() *Table {
	return sync.OnceValue(func() *Table {
		t := &Table{0: f(0, integerBits), 1 << 15: f(math.MinInt16, integerBits)}
		for x := 1; x <= math.MaxInt16; x++ {
			t[x] = f(int16(x), integerBits)
			t[len(t)-x] = sum - t[x]
		}
		return t
	})
}

// The tables are made on first use, and shared by every model in the process.
var (
	logisticTable = newTable(quant.Logistic[int16], GateBits, math.MaxInt16)
	tanhTables    = func() (byIntegerBits [7]func() *Table) {
		for bits := range byIntegerBits {
			byIntegerBits[bits] = newTable(quant.Tanh[int16], bits, 0)
		}
		return byIntegerBits
	}()
)

// LogisticTable returns that of a gate's sum.
func LogisticTable() *Table { return logisticTable() }

// TanhTable returns that of numbers with so many integer bits.
func TanhTable(integerBits int) *Table { return tanhTables[integerBits]() }
