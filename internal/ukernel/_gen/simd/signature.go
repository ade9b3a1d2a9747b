package simd

import (
	"fmt"
	"slices"
	"strings"
)

// A param is an argument or the result, and its place in the caller's frame.
type param struct {
	name, typ string
	offset    int
}

func (p param) isSlice() bool { return strings.HasPrefix(p.typ, "[]") }

func (p param) size() int {
	switch {
	case p.isSlice():
		return 24
	case p.typ == "float32" || p.typ == "int32" || p.typ == "uint32":
		return 4
	}
	return 8
}

func (p param) at(suffix string, off int) string {
	return fmt.Sprintf("%s%s+%d(FP)", p.name, suffix, p.offset+off)
}

type signature struct {
	params []param
	result param
	size   int
}

func parseSignature(k Kernel) signature {
	var s signature
	place := func(p *param, alignment int) {
		p.offset = (s.size + alignment - 1) / alignment * alignment
		s.size = p.offset + p.size()
	}
	for text := range strings.SplitSeq(k.Params, ",") {
		name, typ, _ := strings.Cut(strings.TrimSpace(text), " ")
		s.params = append(s.params, param{name: name, typ: typ})
	}
	for i := len(s.params) - 2; i >= 0; i-- { // in "a, b int", a has b's type
		if s.params[i].typ == "" {
			s.params[i].typ = s.params[i+1].typ
		}
	}
	for i := range s.params {
		place(&s.params[i], min(s.params[i].size(), 8))
	}
	if k.Result != "" {
		s.result = param{name: "ret", typ: k.Result}
		place(&s.result, 8)
	}
	return s
}

func (s signature) names() string {
	names := make([]string, len(s.params))
	for i, p := range s.params {
		names[i] = p.name
	}
	return strings.Join(names, ", ")
}

func (f *Func) param(name string) param {
	i := slices.IndexFunc(f.params.params, func(p param) bool { return p.name == name })
	if i < 0 {
		panic(f.name + ": no parameter " + name)
	}
	return f.params.params[i]
}

// Arg loads an argument into a new register: a slice's address, or a pointer or number itself.
func (f *Func) Arg(name string) Reg {
	switch p := f.param(name); {
	case p.isSlice():
		return f.Copy(p.at("_base", 0))
	case p.size() == 8:
		return f.Copy(p.at("", 0))
	default:
		r := f.Reg()
		f.Emit(f.pick("MOVLQSX", "MOVW"), p.at("", 0), r)
		return r
	}
}

// Len loads the length of a slice argument into a new register.
func (f *Func) Len(name string) Reg { return f.Copy(f.param(name).at("_len", 8)) }

// ArgVec fills a new vector with the 32 bits of an argument.
func (f *Func) ArgVec(name string) Vec {
	v := f.Vec()
	f.Scope(func() { f.Splat(v, f.Arg(name)) })
	return v
}

// Result sets the function's result to a Reg, or to the first lane of a Vec.
func (f *Func) Result(x any) {
	address := f.params.result.at("", 0)
	if v, ok := x.(Vec); ok {
		f.storeLane(address, v)
	} else {
		f.Emit(f.scalarMove(f.params.result.size()), x, address)
	}
}
