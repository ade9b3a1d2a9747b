package optimized

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// An embeddingBag adds up the rows of a table that each bag of indices names, as text classifiers and
// recommenders do, without copying them first. Its node's inputs are the table and the indices.
type embeddingBag struct {
	tier        isa.Tier
	rows, width int // of the table
	bags, picks int // picks are the indices in a bag
	scale       float32
}

// fuseEmbeddingBag takes a MEAN or a SUM of floats that were looked up for it alone.
func (s Set) fuseEmbeddingBag(g *ir.Graph, reduction *ir.Node) {
	lookup := soleProducer(reduction, op.CodeGather, op.CodeEmbeddingLookup)
	if lookup == nil || !reduction.In[1].Known || !isUsualSize(reduction.In[0].Tensor) {
		return
	}
	inputs := operator.Of(lookup.Def.Code).Weights
	table, indices := lookup.In[inputs.Input], lookup.In[inputs.Indices]
	_, isStoredNarrow := lookup.Op.(*lookupOp)
	if isStoredNarrow || table.Tensor.Type() != tensor.Float32 || indices.Tensor.Type() != tensor.Int32 {
		return
	}
	gather, err := operator.NewGather(table.Tensor.Shape(), indices.Tensor.Shape(), gatherOptions(lookup.Def))
	folded := operator.NewReduction(reduction.In[0].Tensor.Shape(), reduction.In[1].Tensor).Folded
	if err != nil || gather.Batches*gather.Outer != 1 || len(folded) != 1 || folded[0].Stride != gather.Inner {
		return
	}
	bag := &embeddingBag{tier: s.Tier, rows: gather.Size, width: gather.Inner, picks: folded[0].Size, scale: 1}
	bag.bags = gather.Picks / bag.picks
	if bag.picks > foldChunk { // a reduction adds up so many in parts, which rounds less
		return
	}
	if reduction.Is(op.CodeMean) {
		bag.scale /= float32(bag.picks)
	}
	g.Replace(&ir.Node{Def: lookup.Def, Fusion: bag, In: []*ir.Value{table, indices}, Out: reduction.Out}, lookup, reduction)
}

// gatherOptions returns those of a GATHER, or the ones that an EMBEDDING_LOOKUP stands for.
func gatherOptions(n *kernels.Node) *op.Gather {
	if options, isGather := n.Options.(*op.Gather); isGather {
		return options
	}
	return &op.Gather{}
}

func (b *embeddingBag) Prepare(p kernels.Prep) (kernels.Step, error) {
	run := newCallSweep(p, b.bags, b.picks*4*b.width, func(c kernels.Call, first, end int) {
		table, indices := view.As[float32](c.Input(0).Bytes()), view.As[int32](c.Input(1).Bytes())
		sums := view.As[float32](c.Output(0).Bytes())
		for bag := first; bag < end; bag++ {
			ukernel.SumPicked(b.tier, rowOf(sums, bag, b.width), table, b.rows, rowOf(indices, bag, b.picks), b.scale)
		}
	})
	return gatherStep{&sweepStep{"embedding bag " + b.tier.String(), run}, b.tier, b.rows}, nil
}
