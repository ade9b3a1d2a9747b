package kernels

import (
	"github.com/tfl-go/tfl/internal/format/flexbuf"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
)

// A Node is one application of an operator, as a kernel sees it. It is immutable.
type Node struct {
	Index   int // the position in its subgraph
	Code    op.Code
	Custom  string // the operator's name, if Code is op.CodeCustom
	Version int
	// Options points to the operator's struct in package op, or is nil if it has none.
	Options       any
	CustomOptions []byte

	// Inputs holds nil for an optional input that is left out. A tensor computed from constants
	// alone, such as dequantized float16 weights, has its values in Constant like a stored one.
	// Nodes that share a tensor share the pointer.
	Inputs, Outputs, Intermediates []*model.Tensor

	// Subgraphs lists the model's subgraphs, for operators whose options refer to one.
	Subgraphs []*model.Subgraph
}

// Operator returns the operator's name as TFLite spells it.
func (n *Node) Operator() string {
	if n.Code == op.CodeCustom {
		return n.Custom
	}
	return n.Code.String()
}

// Attributes holds a custom operator's attributes by name. A value is nil, a bool, an int64, a float64, a string,
// a []byte, a []any or Attributes. Three methods convert between numbers and booleans, and return the fallback
// for a key that is missing or holds anything else:
//
//	Int(key string, fallback int) int
//	Float(key string, fallback float32) float32
//	Bool(key string, fallback bool) bool
type Attributes = flexbuf.Map

// Attributes decodes CustomOptions as the FlexBuffers map that converters write. A node without options has no
// attributes, and options in another format are an error.
func (n *Node) Attributes() (Attributes, error) { return flexbuf.ParseMap(n.CustomOptions) }

// Input returns input i, or nil if it is left out, beyond the last or model.Absent.
func (n *Node) Input(i int) *model.Tensor {
	if i < 0 || i >= len(n.Inputs) {
		return nil
	}
	return n.Inputs[i]
}
