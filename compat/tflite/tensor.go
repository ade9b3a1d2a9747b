package tflite

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/tfl-go/tfl/tensor"
)

// TensorType is the type of a tensor's elements, numbered as in TFLite's C API.
type TensorType int

// The types that go-tflite names.
const (
	NoType TensorType = iota
	Float32
	Int32
	UInt8
	Int64
	String
	Bool
	Int16
	Complex64
	Int8
)

// String returns the constant's name.
func (t TensorType) String() string {
	names := [...]string{"NoType", "Float32", "Int32", "UInt8", "Int64", "String", "Bool", "Int16", "Complex64", "Int8"}
	if t < 0 || int(t) >= len(names) {
		return "TensorType(" + strconv.Itoa(int(t)) + ")"
	}
	return names[t]
}

// typeOrder lists tfl's types in the order of the C API, which starts them at 1.
var typeOrder = []tensor.Type{
	tensor.Float32, tensor.Int32, tensor.Uint8, tensor.Int64, tensor.String, tensor.Bool, tensor.Int16,
	tensor.Complex64, tensor.Int8, tensor.Float16, tensor.Float64, tensor.Complex128, tensor.Uint64,
	tensor.Resource, tensor.Variant, tensor.Uint32, tensor.Uint16, tensor.Int4, tensor.BFloat16,
}

// A Tensor is an input or output of an Interpreter. It stays valid across resizes and invocations.
type Tensor struct {
	inner *tensor.Tensor
	owner *Interpreter
	input int // its position, or -1 for an output
}

// Type returns the type of the elements.
func (t *Tensor) Type() TensorType { return TensorType(slices.Index(typeOrder, t.inner.Type()) + 1) }

// NumDims returns the rank.
func (t *Tensor) NumDims() int { return len(t.inner.Shape()) }

// Dim returns the size along an axis, or 0 if there is no such axis.
func (t *Tensor) Dim(index int) int {
	if index < 0 || index >= t.NumDims() {
		return 0
	}
	return t.inner.Shape()[index]
}

// Shape returns a copy of the sizes.
func (t *Tensor) Shape() []int { return append([]int{}, t.inner.Shape()...) }

// ByteSize returns the size of the values. It is 0 for strings.
func (t *Tensor) ByteSize() uint { return uint(len(t.inner.Bytes())) }

// Data returns the address of the values. It is nil for strings.
func (t *Tensor) Data() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(t.inner.Bytes())) }

// Name returns the name that the model gives the tensor.
func (t *Tensor) Name() string { return t.inner.Name() }

// String returns the name.
func (t *Tensor) String() string { return t.Name() }

// QuantizationParams map a stored integer q to Scale * (q - ZeroPoint).
type QuantizationParams struct {
	Scale     float64
	ZeroPoint int
}

// QuantizationParams returns zeros unless the tensor has a single scale.
func (t *Tensor) QuantizationParams() QuantizationParams {
	if q := t.inner.Quantization(); q.PerTensor() {
		return QuantizationParams{float64(q.Scale()), int(q.ZeroPoint())}
	}
	return QuantizationParams{}
}
