package tflite

import (
	"fmt"
	"reflect"
	"unsafe"
)

// CopyFromBuffer copies in the bytes of b, which must be exactly ByteSize. B is a slice of numbers or
// of arrays of them, or a pointer to an array. Pass a slice itself, not &b[0], whose length is unknown.
func (t *Tensor) CopyFromBuffer(b any) Status {
	memory, err := t.buffer(b, func(size, need int) bool { return size == need })
	copy(t.inner.Bytes(), memory)
	return t.owner.options.status(err)
}

// CopyToBuffer copies the tensor's bytes into b, which is as for CopyFromBuffer but may be longer.
func (t *Tensor) CopyToBuffer(b any) Status {
	memory, err := t.buffer(b, func(size, need int) bool { return size >= need })
	copy(memory, t.inner.Bytes())
	return t.owner.options.status(err)
}

// buffer returns b's memory, if its size fits.
func (t *Tensor) buffer(b any, fits func(size, need int) bool) ([]byte, error) {
	value, count := reflect.ValueOf(b), 1
	switch {
	case t.Type() == String:
		return nil, fmt.Errorf("tensor %q holds strings; use DynamicBuffer and GetString", t.Name())
	case value.Kind() == reflect.Slice && isPlain(value.Type().Elem()):
		count = value.Len()
	case value.Kind() != reflect.Pointer || value.IsNil() || !isPlain(value.Type().Elem()):
		return nil, fmt.Errorf("the buffer is %T, want a slice of numbers", b)
	}
	size := count * int(value.Type().Elem().Size())
	if need := len(t.inner.Bytes()); !fits(size, need) {
		return nil, fmt.Errorf("the buffer, a %T, has %d bytes, and tensor %q has %d; pass a whole slice of that size", b, size, t.Name(), need)
	}
	return unsafe.Slice((*byte)(value.UnsafePointer()), size), nil
}

// isPlain reports whether t holds no pointers, so that any bytes may be written over it.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
	}
}
