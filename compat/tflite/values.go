package tflite

import (
	"errors"
	"fmt"

	"github.com/tfl-go/tfl/tensor"
)

var (
	// ErrTypeMismatch reports values of another type than the tensor's.
	ErrTypeMismatch = errors.New("type mismatch")
	// ErrBadTensor reports another number of values than the tensor holds.
	ErrBadTensor = errors.New("bad tensor")
)

func values[T tensor.Element](t *Tensor) []T {
	data, _ := tensor.Data[T](t.inner) // nil for another type
	return data
}

func set[T tensor.Element](t *Tensor, v []T) error {
	data, err := tensor.Data[T](t.inner)
	if err != nil {
		return ErrTypeMismatch // bare, for callers that compare with ==
	}
	if len(v) != len(data) {
		return fmt.Errorf("%w: %q holds %d values, not %d", ErrBadTensor, t.Name(), len(data), len(v))
	}
	copy(data, v)
	return nil
}

// Float32s returns the tensor's memory, or nil if it has another type.
func (t *Tensor) Float32s() []float32 { return values[float32](t) }

// Int8s is like Float32s.
func (t *Tensor) Int8s() []int8 { return values[int8](t) }

// UInt8s is like Float32s.
func (t *Tensor) UInt8s() []uint8 { return values[uint8](t) }

// Int16s is like Float32s.
func (t *Tensor) Int16s() []int16 { return values[int16](t) }

// Int32s is like Float32s.
func (t *Tensor) Int32s() []int32 { return values[int32](t) }

// Int64s is like Float32s.
func (t *Tensor) Int64s() []int64 { return values[int64](t) }

// SetFloat32s copies in one value for each element.
func (t *Tensor) SetFloat32s(v []float32) error { return set(t, v) }

// SetInt8s is like SetFloat32s.
func (t *Tensor) SetInt8s(v []int8) error { return set(t, v) }

// SetUint8s is like SetFloat32s.
func (t *Tensor) SetUint8s(v []uint8) error { return set(t, v) }

// SetInt16s is like SetFloat32s.
func (t *Tensor) SetInt16s(v []int16) error { return set(t, v) }

// SetInt32s is like SetFloat32s.
func (t *Tensor) SetInt32s(v []int32) error { return set(t, v) }

// SetInt64s is like SetFloat32s.
func (t *Tensor) SetInt64s(v []int64) error { return set(t, v) }

// Float32At returns the element that has one index for each axis. If there is none, it reports that
// and returns 0.
func (t *Tensor) Float32At(at ...int) float32 {
	shape, data := t.inner.Shape(), t.Float32s()
	offset, inside := 0, len(at) == len(shape) && len(data) > 0
	for axis := 0; inside && axis < len(at); axis++ {
		offset, inside = offset*shape[axis]+at[axis], at[axis] >= 0 && at[axis] < shape[axis]
	}
	if !inside {
		t.owner.options.status(fmt.Errorf("tensor %q is %v %v, which has no float32 at %v", t.Name(), t.inner.Type(), shape, at))
		return 0
	}
	return data[offset]
}

// GetString returns an element of a tensor of strings, or "" if there is none.
func (t *Tensor) GetString(index int) string {
	if strings := t.inner.Strings(); index >= 0 && index < len(strings) {
		return strings[index]
	}
	return ""
}

// A DynamicBuffer gathers strings for an input. Its zero value is empty.
type DynamicBuffer struct{ strings []string }

// AddString appends s.
func (d *DynamicBuffer) AddString(s string) { d.strings = append(d.strings, s) }

// WriteToTensorAsVector resizes an input of strings to a vector of those gathered, and stores them.
func (d *DynamicBuffer) WriteToTensorAsVector(t *Tensor) {
	err := fmt.Errorf("tensor %q is no input of strings", t.Name())
	if t.input >= 0 && t.Type() == String {
		err = t.owner.inner.Resize(t.input, tensor.Shape{len(d.strings)})
	}
	if t.owner.options.status(err) == OK {
		copy(t.owner.inner.Input(t.input).Strings(), d.strings)
	}
}
