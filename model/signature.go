package model

import (
	"fmt"

	"github.com/tfl-go/tfl/schema"
)

func signatures(root *schema.Model, subgraphs []*Subgraph) ([]Signature, error) {
	var all []Signature
	for i := range root.SignatureDefsLength() {
		var stored schema.SignatureDef
		root.SignatureDefs(&stored, i)
		s, err := signature(&stored, subgraphs)
		if err != nil {
			return nil, fmt.Errorf("signature %q: %w", s.Name, err)
		}
		all = append(all, s)
	}
	return all, nil
}

func signature(stored *schema.SignatureDef, subgraphs []*Subgraph) (s Signature, err error) {
	s = Signature{Name: string(stored.SignatureKey()), Subgraph: int(stored.SubgraphIndex())}
	if err := checkIndex("subgraph", stored.SubgraphIndex(), len(subgraphs)); err != nil {
		return s, err
	}
	if s.Inputs, err = namedTensors(stored.InputsLength(), stored.Inputs, subgraphs[s.Subgraph]); err != nil {
		return s, err
	}
	s.Outputs, err = namedTensors(stored.OutputsLength(), stored.Outputs, subgraphs[s.Subgraph])
	return s, err
}

func namedTensors(n int, read func(*schema.TensorMap, int) bool, g *Subgraph) ([]NamedTensor, error) {
	var named []NamedTensor
	var stored schema.TensorMap
	for i := range n {
		read(&stored, i)
		if err := checkIndex("tensor", stored.TensorIndex(), len(g.Tensors)); err != nil {
			return nil, fmt.Errorf("%q: %w", stored.Name(), err)
		}
		named = append(named, NamedTensor{Name: string(stored.Name()), Tensor: int(stored.TensorIndex())})
	}
	return named, nil
}
