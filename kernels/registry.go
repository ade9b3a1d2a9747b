package kernels

import "github.com/tfl-go/tfl/op"

// A Registry lists the kernels for each operator, in the order that they are tried.
// The zero value is empty. Once it is filled, any number of goroutines may read it.
type Registry struct {
	builtin map[op.Code][]Kernel
	custom  map[string][]Kernel
}

// Add lists k for a builtin operator, after the kernels that it already has.
func (r *Registry) Add(code op.Code, k Kernel) {
	if r.builtin == nil {
		r.builtin = map[op.Code][]Kernel{}
	}
	r.builtin[code] = append(r.builtin[code], k)
}

// AddCustom lists k for the custom operator of that name, after the kernels that it already has.
func (r *Registry) AddCustom(name string, k Kernel) {
	if r.custom == nil {
		r.custom = map[string][]Kernel{}
	}
	r.custom[name] = append(r.custom[name], k)
}

// Find returns the kernels for n's operator, which the caller must not change.
func (r *Registry) Find(n *Node) []Kernel {
	if n.Code == op.CodeCustom {
		return r.custom[n.Custom]
	}
	return r.builtin[n.Code]
}
