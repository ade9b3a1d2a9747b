package quant

import (
	"math"

	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// Range is an inclusive range of stored integers.
type Range struct{ Min, Max int32 }

// Clamp returns the value of the range that is nearest to x.
func (r Range) Clamp(x int32) int32 { return min(max(x, r.Min), r.Max) }

// TypeRange returns the values that a quantized type can store.
func TypeRange(t tensor.Type) Range {
	switch t {
	case tensor.Int4:
		return Range{-8, 7}
	case tensor.Int8:
		return Range{math.MinInt8, math.MaxInt8}
	case tensor.Uint8:
		return Range{0, math.MaxUint8}
	case tensor.Int16:
		return Range{math.MinInt16, math.MaxInt16}
	default:
		return Range{math.MinInt32, math.MaxInt32}
	}
}

// Round rounds x to the nearest int32, ties away from zero. It saturates, and NaN gives 0, where a
// plain conversion would differ between CPUs.
func Round(x float32) int32 {
	if math.IsNaN(float64(x)) {
		return 0
	}
	return int32(min(max(math.Round(float64(x)), math.MinInt32), math.MaxInt32))
}

// FloatBounds returns the interval that a fused activation clamps to. One that is no clamp leaves
// values alone, as in TFLite.
func FloatBounds(a op.Activation) (lo, hi float32) {
	inf := float32(math.Inf(1))
	switch a {
	case op.ActivationRelu:
		return 0, inf
	case op.ActivationRelu6:
		return 0, 6
	case op.ActivationReluN1To1:
		return -1, 1
	default:
		return -inf, inf
	}
}

// ActivationRange returns FloatBounds in the stored integers of out.
func ActivationRange(a op.Activation, out tensor.Info) Range {
	full := TypeRange(out.Type)
	stored := func(bound float32, unbounded int32) int32 {
		if math.IsInf(float64(bound), 0) {
			return unbounded
		}
		q := int64(out.Quantization.ZeroPoint()) + int64(Round(bound/out.Quantization.Scale()))
		return int32(min(max(q, int64(full.Min)), int64(full.Max)))
	}
	lo, hi := FloatBounds(a)
	return Range{stored(lo, full.Min), stored(hi, full.Max)}
}
