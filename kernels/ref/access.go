package ref

import (
	"github.com/tfl-go/tfl/internal/half"
	"github.com/tfl-go/tfl/tensor"
)

// An accessor reads and writes the elements of one tensor type as the wider V, so that an elementwise
// operator is written once for floats and once for integers.
type accessor[V any] struct {
	get func(t *tensor.Tensor, i int) V
	set func(t *tensor.Tensor, i int, v V)
}

func convertingAccessor[T, V any](widen func(T) V, narrow func(V) T) *accessor[V] {
	return &accessor[V]{
		get: func(t *tensor.Tensor, i int) V { return widen(data[T](t)[i]) },
		set: func(t *tensor.Tensor, i int, v V) { data[T](t)[i] = narrow(v) },
	}
}

func castingAccessor[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | float32 | float64, V int64 | float64]() *accessor[V] {
	return &accessor[V]{
		get: func(t *tensor.Tensor, i int) V { return V(data[T](t)[i]) },
		set: func(t *tensor.Tensor, i int, v V) { data[T](t)[i] = T(v) },
	}
}

var floatAccessors = map[tensor.Type]*accessor[float64]{
	tensor.Float32: castingAccessor[float32, float64](),
	tensor.Float64: castingAccessor[float64, float64](),
	tensor.Float16: convertingAccessor(
		func(x uint16) float64 { return float64(half.ToFloat32(x)) },
		func(x float64) uint16 { return half.FromFloat32(float32(x)) }),
	tensor.BFloat16: convertingAccessor(
		func(x uint16) float64 { return float64(half.BFloatToFloat32(x)) },
		func(x float64) uint16 { return half.BFloatFromFloat32(float32(x)) }),
}

// integerAccessors wrap around as they write. A uint64 keeps its bits, and a bool is 0 or 1.
var integerAccessors = map[tensor.Type]*accessor[int64]{
	tensor.Int8:   castingAccessor[int8, int64](),
	tensor.Int16:  castingAccessor[int16, int64](),
	tensor.Int32:  castingAccessor[int32, int64](),
	tensor.Int64:  castingAccessor[int64, int64](),
	tensor.Uint8:  castingAccessor[uint8, int64](),
	tensor.Uint16: castingAccessor[uint16, int64](),
	tensor.Uint32: castingAccessor[uint32, int64](),
	tensor.Uint64: castingAccessor[int64, int64](),
	tensor.Int4:   packedAccessor(4, true),
	tensor.Uint4:  packedAccessor(4, false),
	tensor.Int2:   packedAccessor(2, true),
	tensor.Bool: convertingAccessor(
		func(x uint8) int64 { return int64(min(x, 1)) },
		func(x int64) uint8 { return uint8(min(uint64(x), 1)) }),
}

// packedAccessor is for types narrower than a byte. They must be written in order.
func packedAccessor(bits int, signed bool) *accessor[int64] {
	perByte := 8 / bits
	return &accessor[int64]{
		get: func(t *tensor.Tensor, i int) int64 {
			top := t.Bytes()[i/perByte] << (8 - bits - i%perByte*bits)
			if signed {
				return int64(int8(top) >> (8 - bits))
			}
			return int64(top >> (8 - bits))
		},
		set: func(t *tensor.Tensor, i int, v int64) {
			b, shift := &t.Bytes()[i/perByte], i%perByte*bits
			*b = *b&(1<<shift-1) | byte(v)&(1<<bits-1)<<shift
		},
	}
}
