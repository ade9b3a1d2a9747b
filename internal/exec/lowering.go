package exec

import (
	"slices"

	"github.com/tfl-go/tfl/internal/exec/internal/lower"
	"github.com/tfl-go/tfl/model"
)

// lowered returns one of the model's subgraphs in the forms that kernels take.
func (p *Program) lowered(m *model.Model, index int) *lower.Graph {
	isSignature := slices.ContainsFunc(m.Signatures, func(s model.Signature) bool { return s.Subgraph == index })
	var decompositions []*model.Subgraph
	if !p.config.Reference {
		decompositions = m.Subgraphs
	}
	return lower.Subgraph(m.Subgraphs[index], lower.Options{
		Entry:          index == 0 || isSignature,
		Kept:           p.config.Kept,
		Decompositions: decompositions,
		AsWritten:      p.config.Reference,
		IsSupplied:     p.isSupplied,
		IsListOperator: func(name string) bool { return isListOperator(name) || p.isSupplied(name) },
	})
}

func (p *Program) isSupplied(name string) bool { return p.config.Custom[name] != nil }

// FlexOperators returns the names of the Flex operators that the interpreter runs itself or as builtin ones.
func FlexOperators() []string { return slices.Concat(listOperatorNames(), lower.FlexOperators()) }
