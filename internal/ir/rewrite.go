package ir

import (
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// Redefine gives n a definition with these options, which fits its values.
func (n *Node) Redefine(options any) {
	def := *n.Def
	def.Options, def.Inputs, def.Outputs = options, declarations(n.In), declarations(n.Out)
	n.Def, n.Op = &def, nil
	n.Rewritten = true
}

func declarations(values []*Value) []*model.Tensor {
	tensors := make([]*model.Tensor, len(values))
	for i, v := range values {
		if v == nil {
			continue
		}
		if tensors[i] = (&model.Tensor{Info: v.Tensor.Info()}); v.Known {
			tensors[i].Constant = v.Tensor
		}
	}
	return tensors
}

// WithShape returns a new value of v's type and quantization.
func (v *Value) WithShape(shape tensor.Shape) *Value {
	info := v.Tensor.Info()
	info.Shape = shape
	return &Value{ID: -1, Tensor: tensor.Over(info, nil)}
}

// Parameter returns a constant of int32, or of int64 if it has to be.
func Parameter(s tensor.Shape, values []int) *Value {
	narrow, wide := make([]int32, len(values)), make([]int64, len(values))
	for i, value := range values {
		narrow[i], wide[i] = int32(value), int64(value)
	}
	t := tensor.Over(tensor.Info{Type: tensor.Int32, Shape: s}, view.Bytes(narrow))
	if slices.ContainsFunc(values, func(value int) bool { return value != int(int32(value)) }) {
		t = tensor.Over(tensor.Info{Type: tensor.Int64, Shape: s}, view.Bytes(wide))
	}
	return &Value{ID: -1, Tensor: t, Known: true}
}
