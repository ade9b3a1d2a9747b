// Package optimized holds the tuned kernels and the passes that fuse them. A tuned kernel declines
// what it does not cover, and the node then goes to the reference kernels.
//
// The package serves the interpreter, and is outside the compatibility promise.
package optimized

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/kernels/optimized/internal/axisorder"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
)

// A Set is the tuned kernels of one program.
type Set struct {
	Tier isa.Tier
	// Threads guides the passes, though never to a different result.
	Threads int

	program Program
	store   *gemm.Store
	table   *registry.Table
}

// A Program is what the kernels need of the program that they serve.
type Program interface {
	// Unreserve gives back bytes that Prep.Reserve counted.
	Unreserve(bytes int)
	// StoredForm returns the constant that t is the DEQUANTIZE of, if t has been left without values so that
	// it takes no memory. Otherwise it returns nil.
	StoredForm(t *model.Tensor) *model.Tensor
}

// NewSet returns kernels that share their packed weights. Program may be nil if none of them will be called.
func NewSet(program Program, tier isa.Tier, threads int) Set {
	s := Set{Tier: tier, Threads: threads, program: program, store: new(gemm.Store), table: new(registry.Table)}
	if program != nil {
		s.store.Unreserve = program.Unreserve
	}
	s.table.Add(op.CodeGather, s.lookupKernel)
	s.table.Add(op.CodeEmbeddingLookup, s.lookupKernel)
	s.addMoveKernels(s.table)
	s.addMathKernels(s.table)
	s.addImageKernels(s.table)
	s.table.Add(op.CodeMaxPool2D, s.shortMaxPoolKernel)
	s.addMatrixKernels(s.table)
	s.addIndexKernels(s.table)
	return s
}

func (s Set) newWeights(f gemm.Filter) *gemm.Weights { return gemm.NewWeights(s.Tier, s.store, f) }

// Find returns the tuned kernels for n's operator, in the order that they are tried.
func (s Set) Find(n *kernels.Node) []kernels.Kernel { return s.table.Find(n) }

// Passes returns the passes over a shaped graph, in the order that they run.
func (s Set) Passes() []ir.Pass {
	return []ir.Pass{
		{Name: "axis order", Run: axisorder.Simplify}, // first, since transpositions hide the others' patterns
		{Name: "strides", Run: infallible(hoistStrides)},
		{Name: "resize order", Run: infallible(delayResizes)},
		{Name: "norms", Run: onEach(s.fuseNorm, op.CodeRsqrt, op.CodeSqrt)},
		{Name: "attention", Run: onEach(s.fuseAttention, op.CodeBatchMatMul)},
		{Name: "rotary", Run: onEach(s.fuseRotary, op.CodeConcatenation)},
		{Name: "embedding bags", Run: onEach(s.fuseEmbeddingBag, op.CodeMean, op.CodeSum)},
		{Name: "int16 tables", Run: tabulateShorts},
		{Name: "padded pools", Run: onEach(s.fusePaddedPool, op.CodeMaxPool2D, op.CodeAveragePool2D)},
		{Name: "resize and search", Run: s.fuseResizedSearches},
		{Name: "activations", Run: infallible(s.fuseActivations)},
		{Name: "layers", Run: infallible(liftLayers)},
		{Name: "epilogues", Run: onEachChain(absorbEpilogue)},
		{Name: "dilation", Run: onEachChain(absorbBatchSpace)},
		{Name: "epilogues after dilation", Run: onEachChain(absorbEpilogue)},
		{Name: "padding", Run: onEachChain(absorbPadding)},
		{Name: "depth to space", Run: onEachChain(absorbDepthToSpace)},
		{Name: "pooled features", Run: onEachChain(absorbPooledFeatures)},
		{Name: "chains", Run: infallible(s.joinChains)},
		{Name: "concatenations", Run: infallible(writeConcatenationsInPlace)},
		{Name: "formulas", Run: infallible(s.fuseMath)},
		{Name: "moves", Run: infallible(s.fuseMoves)},
	}
}

// infallible adapts a pass that allocates nothing large.
func infallible(pass func(*ir.Graph)) func(*ir.Graph) error {
	return func(g *ir.Graph) error {
		pass(g)
		return nil
	}
}

// onEach returns a pass that calls fuse for each node of these operators.
func onEach(fuse func(*ir.Graph, *ir.Node), codes ...op.Code) func(*ir.Graph) error {
	return infallible(func(g *ir.Graph) {
		for n := range g.All {
			if n.Is(codes...) {
				fuse(g, n)
			}
		}
	})
}

// onEachChain returns a pass that offers each layerChain to grow.
func onEachChain(grow func(*ir.Graph, *ir.Node, *layerChain)) func(*ir.Graph) error {
	return infallible(func(g *ir.Graph) {
		for n := range g.All {
			if chain := chainOf(n); chain != nil {
				grow(g, n, chain)
			}
		}
	})
}
