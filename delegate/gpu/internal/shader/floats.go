package shader

import "fmt"

// lanes is the floats in a vec4, the unit that float kernels compute in.
const lanes = 4

// A floatOutput is written by store(at, left, v), which passes v through the epilogue and puts its
// lanes at element at and onwards. Lanes from left on are dropped.
type floatOutput struct {
	len int
	// aligned says that at is always a multiple of lanes, and that no lane need be dropped.
	aligned    bool
	epilogue   text
	operations int
}

func newFloatKernel(out Tensor, aligned bool) *Kernel {
	k := &Kernel{Output: out.Value, outputType: "float", floats: &floatOutput{len: out.Shape.Len(), aligned: aligned}}
	if aligned {
		k.outputType = "vec4"
	}
	return k
}

func (f *floatOutput) writeStore(t *text) {
	t.line("void store(int at, int left, vec4 v) {")
	*t = append(*t, f.epilogue...)
	if f.aligned {
		t.line("result[at >> 2] = v;")
	} else {
		t.line("result[at] = v.x;")
		for lane := 1; lane < lanes; lane++ {
			t.line("if (left > %d) result[at + %[1]d] = v[%[1]d];", lane)
		}
	}
	t.line("}")
}

// loader defines name(at, left), the counterpart of store for a value made of rows of that many
// floats. Lanes from left on are zeros.
func (k *Kernel) loader(name string, v Value, row int) {
	k.helpers.line("vec4 %s(int at, int left) {", name)
	if row%lanes == 0 {
		k.helpers.line("return %s[at >> 2];", k.array(v, "vec4"))
	} else {
		in := k.array(v, "float")
		k.helpers.line("return %s;", vector("vec4", func(lane int) string {
			if lane >= row {
				return "0.0"
			}
			return fmt.Sprintf("left > %d ? %s[at + %[1]d] : 0.0", lane, in)
		}))
	}
	k.helpers.line("}")
}

// vector builds a value of a four-lane type from an expression for each lane.
func vector(glslType string, lane func(int) string) string {
	return fmt.Sprintf("%s(%s, %s, %s, %s)", glslType, lane(0), lane(1), lane(2), lane(3))
}
