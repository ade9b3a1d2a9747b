// Package shader generates GLSL ES 3.10 compute shaders from shapes and options. It needs no driver.
//
// Tensors are dense and row-major, as on the CPU, and are known here by number alone: nothing in the
// package takes text from a model. A shader's one uniform, an ivec3, holds the number of the
// dispatch's first invocation and then the kernel's Offsets.
package shader

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfl-go/tfl/tensor"
)

// GroupSize is the invocations in a work group: whole warps everywhere, and within the 128 that
// every device allows.
const GroupSize = 64

// A Value numbers the contents of a buffer.
type Value int

// A Tensor is a value seen with a shape.
type Tensor struct {
	Value Value
	Shape tensor.Shape
}

// BufferSize returns the size of a buffer for that many bytes. Kernels touch whole vectors.
func BufferSize(bytes int) int { return ceilDiv(max(bytes, 1), 16) * 16 }

// A Kernel is a shader, and what it must be run with.
type Kernel struct {
	Output      Value
	Invocations int
	// Loops bounds the iterations of all loops together in one invocation.
	Loops int
	// Offsets are left out of the text, so that kernels that differ in nothing else share a program.
	Offsets [2]int

	outputType string
	inputs     []input
	helpers    text
	body       text
	floats     *floatOutput // nil unless the body writes through store
	operation  *operation   // nil unless the kernel is one elementwise operation
}

// An input is a value bound as an array of a GLSL type.
type input struct {
	value   Value
	element string
}

// Bindings returns the value for each binding point: the output, then the inputs.
func (k *Kernel) Bindings() []Value {
	values := []Value{k.Output}
	for _, in := range k.inputs {
		values = append(values, in.value)
	}
	return values
}

// array binds v and returns the name that reads it.
func (k *Kernel) array(v Value, element string) string {
	in := input{v, element}
	if !slices.Contains(k.inputs, in) {
		k.inputs = append(k.inputs, in)
	}
	return fmt.Sprint("in", slices.Index(k.inputs, in)+1)
}

// Source returns the shader's text.
func (k *Kernel) Source() string {
	var t text
	t.line("#version 310 es")
	t.line("precision highp float;")
	t.line("precision highp int;")
	t.line("layout(local_size_x = %d) in;", GroupSize)
	t.line("layout(location = 0) uniform ivec3 origin;")
	t.line("layout(std430, binding = 0) restrict buffer Result { %s result[]; };", k.outputType)
	for i, in := range k.inputs {
		t.line("layout(std430, binding = %d) readonly buffer In%[1]d { %s in%[1]d[]; };", i+1, in.element)
	}
	t = append(t, k.helpers...)
	if k.floats != nil {
		k.floats.writeStore(&t)
	}
	t.line("void main() {")
	t.line("int id = origin.x + int(gl_GlobalInvocationID.x);")
	t.line("if (id >= %d) return;", k.Invocations)
	t = append(t, k.body...)
	t.line("}")
	return t.String()
}

// text is lines of GLSL.
type text []string

func (t *text) line(format string, args ...any) { *t = append(*t, fmt.Sprintf(format, args...)) }

// String indents the lines by their braces.
func (t text) String() string {
	var b strings.Builder
	depth := 0
	for _, line := range t {
		change := strings.Count(line, "{") - strings.Count(line, "}")
		b.WriteString(strings.Repeat("  ", depth+min(change, 0)) + line + "\n")
		depth += change
	}
	return b.String()
}

// literal spells x so that it reads back exactly.
func literal(x float32) string {
	if wide := float64(x); !math.IsNaN(wide) && !math.IsInf(wide, 0) {
		return "(" + strconv.FormatFloat(wide, 'e', -1, 32) + ")"
	}
	return fmt.Sprintf("uintBitsToFloat(%#xu)", math.Float32bits(x))
}

// nested counts the iterations of loops inside one another, outermost first, with the last test of each.
func nested(trips ...int) int {
	total := 0.0
	for _, n := range slices.Backward(trips) {
		total = (float64(n) + 1) * (total + 1)
	}
	return int(min(total, math.MaxInt32))
}

func ceilDiv(a, b int) int { return (a-1)/b + 1 }
