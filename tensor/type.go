package tensor

import "strconv"

// Type is the type of a tensor's elements. Its values are those of the .tflite format.
type Type uint8

// The element types.
const (
	Float32 Type = iota
	Float16
	Int32
	Uint8
	Int64
	String
	Bool
	Int16
	Complex64
	Int8
	Float64
	Complex128
	Uint64
	Resource // a 32-bit handle to a variable or a hash table
	Variant
	Uint32
	Uint16
	Int4 // two to a byte, the first in the low bits
	BFloat16
	Int2 // four to a byte, the first in the low bits
	Uint4
	Float8E4M3FN
	Float8E5M2
)

var types = [...]struct {
	name string
	bits int
}{
	Float32: {"float32", 32}, Float16: {"float16", 16}, Int32: {"int32", 32}, Uint8: {"uint8", 8},
	Int64: {"int64", 64}, String: {"string", 0}, Bool: {"bool", 8}, Int16: {"int16", 16},
	Complex64: {"complex64", 64}, Int8: {"int8", 8}, Float64: {"float64", 64},
	Complex128: {"complex128", 128}, Uint64: {"uint64", 64}, Resource: {"resource", 32},
	Variant: {"variant", 0}, Uint32: {"uint32", 32}, Uint16: {"uint16", 16}, Int4: {"int4", 4},
	BFloat16: {"bfloat16", 16}, Int2: {"int2", 2}, Uint4: {"uint4", 4},
	Float8E4M3FN: {"float8_e4m3fn", 8}, Float8E5M2: {"float8_e5m2", 8},
}

// String returns the type's name in lower case, as numpy spells it.
func (t Type) String() string {
	if int(t) >= len(types) {
		return "type " + strconv.Itoa(int(t))
	}
	return types[t].name
}

// Bits returns the width of one element, or 0 where it has none: strings, variants, unknown types.
func (t Type) Bits() int {
	if int(t) >= len(types) {
		return 0
	}
	return types[t].bits
}

// Size returns the bytes in one element, or 0 where that is no whole number.
func (t Type) Size() int { return t.Bits() / 8 }
