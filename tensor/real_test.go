package tensor_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/tensor"
)

func TestFloats(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	halves := &tensor.Quantization{Scales: []float32{0.5}, ZeroPoints: []int32{10}}
	two := func(axis, block int) *tensor.Quantization {
		return &tensor.Quantization{Scales: []float32{1, 2}, ZeroPoints: []int32{0, 1}, Axis: axis, BlockSize: block}
	}
	for name, tc := range map[string]struct {
		typ      tensor.Type
		q        *tensor.Quantization
		set, got []float32
		stored   []byte // unless nil
	}{
		"float32 is kept":        {tensor.Float32, nil, []float32{1, 0.1, -3, inf}, []float32{1, 0.1, -3, inf}, nil},
		"float64 is kept":        {tensor.Float64, nil, []float32{1, 0.1, -3, inf}, []float32{1, 0.1, -3, inf}, nil},
		"float16 rounds":         {tensor.Float16, nil, []float32{1, 2049, -2, 1e6}, []float32{1, 2048, -2, inf}, []byte{0, 0x3c, 0, 0x68, 0, 0xc0, 0, 0x7c}},
		"bfloat16 rounds":        {tensor.BFloat16, nil, []float32{1, 257, -2, 0}, []float32{1, 256, -2, 0}, nil},
		"bool is 0 or 1":         {tensor.Bool, nil, []float32{0, 0.1, -7, 1}, []float32{0, 1, 1, 1}, []byte{0, 1, 1, 1}},
		"ties go away from zero": {tensor.Uint8, halves, []float32{0.25, -0.25, 1.25, 0.2}, []float32{0.5, -0.5, 1.5, 0}, []byte{11, 9, 13, 10}},
		"int8 saturates":         {tensor.Int8, halves, []float32{inf, -inf, 1e9, nan}, []float32{58.5, -69, 58.5, 0}, []byte{127, 128, 127, 10}},
		"int16 saturates":        {tensor.Int16, nil, []float32{inf, -inf, 2, -2}, []float32{32767, -32768, 2, -2}, nil},
		"uint16 saturates":       {tensor.Uint16, nil, []float32{inf, -inf, 2, -2}, []float32{65535, 0, 2, 0}, nil},
		"int32 saturates":        {tensor.Int32, nil, []float32{inf, -inf, 2, -2}, []float32{0x1p31, -0x1p31, 2, -2}, nil},
		"uint32 saturates":       {tensor.Uint32, nil, []float32{inf, -inf, 2, -2}, []float32{0x1p32, 0, 2, 0}, nil},
		"int64 saturates":        {tensor.Int64, nil, []float32{inf, -inf, 2, -2}, []float32{0x1p63, -0x1p63, 2, -2}, nil},
		"uint64 saturates":       {tensor.Uint64, nil, []float32{inf, -inf, 2, -2}, []float32{0x1p64, 0, 2, 0}, nil},
		"int4 is packed":         {tensor.Int4, nil, []float32{1, -2, 99, -99}, []float32{1, -2, 7, -8}, []byte{0xe1, 0x87}},
		"uint4 is packed":        {tensor.Uint4, nil, []float32{1, -2, 99, 9}, []float32{1, 0, 15, 9}, []byte{0x01, 0x9f}},
		"int2 is packed":         {tensor.Int2, nil, []float32{1, -1, 0, -9}, []float32{1, -1, 0, -2}, []byte{0b10_00_11_01}},
		"a scale for each row":   {tensor.Int8, two(0, 0), []float32{8, 8, 8, 8}, []float32{8, 8, 8, 8}, []byte{8, 8, 5, 5}},
		"one for each column":    {tensor.Int8, two(1, 0), []float32{8, 8, 8, 8}, []float32{8, 8, 8, 8}, []byte{8, 5, 8, 5}},
		"one for each block":     {tensor.Int8, two(1, 2), []float32{8, 8, 8, 8}, []float32{8, 8, 8, 8}, []byte{8, 8, 5, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			x := zeros(t, tc.typ, tc.q, 2, 2)
			require.NoError(t, x.SetFloats([]float32{-1, -1, -1, -1}))
			require.NoError(t, x.SetFloats(tc.set))
			if tc.stored != nil {
				assert.Equal(t, tc.stored, x.Bytes())
			}
			got, err := x.AppendFloats([]float32{42})
			require.NoError(t, err)
			assert.Equal(t, append([]float32{42}, tc.got...), got)
		})
	}
}

func TestFloatsRefuses(t *testing.T) {
	twoScales := &tensor.Quantization{Scales: []float32{1, 2}, ZeroPoints: []int32{0, 0}}
	for want, x := range map[string]*tensor.Tensor{
		"holds string":         zeros(t, tensor.String, nil, 3),
		"holds complex64":      zeros(t, tensor.Complex64, nil, 3),
		"do not fit its shape": zeros(t, tensor.Int8, twoScales, 3),
		"has no values":        tensor.Over(tensor.Info{Shape: tensor.Shape{3}}, nil),
	} {
		_, err := x.AppendFloats(nil)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, x.SetFloats(make([]float32, 3)), want)
	}
	require.ErrorContains(t, zeros(t, tensor.Int8, nil, 3).SetFloats(nil), "takes 3 values, not 0")
}

func TestFloatsOfAnEmptyTensor(t *testing.T) {
	x := zeros(t, tensor.Int8, &tensor.Quantization{Scales: []float32{1, 2}, ZeroPoints: []int32{0, 0}}, 2, 0)
	require.NoError(t, x.SetFloats(nil))
	got, err := x.AppendFloats(nil)
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestFloatsAllocateNothing(t *testing.T) {
	x := zeros(t, tensor.Int8, &tensor.Quantization{Scales: []float32{1}, ZeroPoints: []int32{0}}, 100)
	values := make([]float32, 100)
	assert.Zero(t, testing.AllocsPerRun(5, func() {
		_ = x.SetFloats(values)
		values, _ = x.AppendFloats(values[:0])
	}))
}
