package operator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A Gather sees its input as [Batches, Outer, Size, Inner] and its indices as [Batches, Picks].
// The output is [Batches, Outer, Picks, Inner].
type Gather struct {
	Batches, Outer, Size, Inner, Picks int
	Out                                tensor.Shape
}

// NewGather lays out a GATHER.
func NewGather(in, indices tensor.Shape, o *op.Gather) (Gather, error) {
	axis, err := Axis(o.Axis, len(in))
	if err != nil {
		return Gather{}, err
	}
	batch := o.BatchDims
	if batch < 0 {
		batch += len(indices)
	}
	if limit := min(axis, len(indices)); batch < 0 || batch > limit {
		return Gather{}, fmt.Errorf("batch_dims is %d, want 0 to %d", o.BatchDims, limit)
	}
	if !in[:batch].Equal(indices[:batch]) {
		return Gather{}, fmt.Errorf("input %v and indices %v differ in their %d batch dimensions", in, indices, batch)
	}
	return Gather{
		Batches: in[:batch].Len(), Outer: in[batch:axis].Len(), Size: in[axis], Inner: in[axis+1:].Len(),
		Picks: indices[batch:].Len(), Out: slices.Concat(in[:axis], indices[batch:], in[axis+1:]),
	}, nil
}

// Index returns element i of indices, which must be a position along a dimension of that size.
func Index(indices *tensor.Tensor, i, size int) (int, error) {
	index := IntAt(indices, i)
	if index < 0 || index >= size {
		return 0, fmt.Errorf("index %d in %q is out of range for a dimension of size %d", index, indices.Name(), size)
	}
	return index, nil
}

// Point reads a coordinate for each of dims from indices, starting at first, and returns the
// point's row-major position.
func Point(indices *tensor.Tensor, first int, dims tensor.Shape) (int, error) {
	position := 0
	for axis, size := range dims {
		index, err := Index(indices, first+axis, size)
		if err != nil {
			return 0, err
		}
		position = position*size + index
	}
	return position, nil
}

func checkGather(n *Node) error {
	if n.In[0].Type() == tensor.Int4 {
		return cmp.Or(sameType("output", n.Out[0], n.In[0]), wantIndexType("indices", n.In[1]))
	}
	return cmp.Or(carries(0)(n), wantIndexType("indices", n.In[1]))
}

func inferGather(n *Node) ([]tensor.Shape, error) {
	g, err := NewGather(n.In[0].Shape(), n.In[1].Shape(), n.Options.(*op.Gather))
	return one(g.Out, err)
}

// slicesAt returns the shape of the slices of whole that indices point to, side by side.
func slicesAt(whole tensor.Shape, indices *tensor.Tensor) (tensor.Shape, error) {
	if err := wantMinRank("indices", indices, 1); err != nil {
		return nil, err
	}
	s := indices.Shape()
	depth := s[len(s)-1]
	if depth > len(whole) {
		return nil, fmt.Errorf("indices %q have %d coordinates, too many for shape %v", indices.Name(), depth, whole)
	}
	return slices.Concat(s[:len(s)-1], whole[depth:]), nil
}

func inferGatherND(n *Node) ([]tensor.Shape, error) { return one(slicesAt(n.In[0].Shape(), n.In[1])) }

func inferReverseSequence(n *Node) ([]tensor.Shape, error) {
	o, in := n.Options.(*op.ReverseSequence), n.In[0].Shape()
	if min(o.SeqDim, o.BatchDim) < 0 || max(o.SeqDim, o.BatchDim) >= len(in) || o.SeqDim == o.BatchDim {
		return nil, fmt.Errorf("seq_dim is %d and batch_dim %d, want two axes of shape %v", o.SeqDim, o.BatchDim, in)
	}
	return one(in, wantShape("lengths", n.In[1], in[o.BatchDim]))
}

func checkEmbeddingLookup(n *Node) error {
	table := n.In[1]
	if err := wantIndexType("ids", n.In[0]); err != nil {
		return err
	}
	if table.Type() == n.Out[0].Type() {
		return wantType("table", table, numberTypes...)
	}
	if err := cmp.Or(wantType("table", table, tensor.Int8, tensor.Uint8, tensor.Int4, tensor.Int2),
		wantType("output", n.Out[0], tensor.Float32)); err != nil {
		return err
	}
	switch q := table.Quantization(); {
	case q == nil:
		return fmt.Errorf("table %q has no scale", table.Name())
	case slices.ContainsFunc(q.ZeroPoints, func(zero int32) bool { return zero != 0 }):
		return Unsupportedf("table %q has a zero point other than 0", table.Name())
	case !q.PerTensor() && q.BlockSize == 0 && q.Axis != 0:
		return Unsupportedf("table %q has scales along axis %d, want one for each row", table.Name(), q.Axis)
	}
	return nil
}

func inferEmbeddingLookup(n *Node) ([]tensor.Shape, error) {
	table := n.In[1]
	if err := cmp.Or(wantRank("ids", n.In[0], 1), wantMinRank("table", table, 2)); err != nil {
		return nil, err
	}
	if q := table.Quantization(); q != nil && !q.PerTensor() && table.Type() != n.Out[0].Type() {
		want := table.Shape()[0]
		if q.BlockSize > 0 {
			want = (table.Len() + q.BlockSize - 1) / q.BlockSize
		}
		if q.Len() != want {
			return nil, fmt.Errorf("table %q has %d scales, want %d", table.Name(), q.Len(), want)
		}
	}
	return one(slices.Concat(n.In[0].Shape(), table.Shape()[1:]), nil)
}

func checkEmbeddingLookupSparse(n *Node) error {
	if c := n.Options.(*op.EmbeddingLookupSparse).Combiner; c < op.CombinerSum || c > op.CombinerSqrtn {
		return fmt.Errorf("combiner is %d, want SUM, MEAN or SQRTN", c)
	}
	return cmp.Or(wantIndexType("ids", n.In[0]), wantIndexType("indices", n.In[1]), wantIndexType("shape", n.In[2]),
		wantType("weights", n.In[3], tensor.Float32), carries(3, 4)(n))
}

func inferEmbeddingLookupSparse(n *Node) ([]tensor.Shape, error) {
	count, dense, table := n.In[0].Len(), Ints(n.In[2]), n.In[4]
	if len(dense) == 0 {
		return nil, fmt.Errorf("shape %q is empty, want at least one dimension", n.In[2].Name())
	}
	if err := cmp.Or(wantRank("ids", n.In[0], 1), wantShape("indices", n.In[1], count, len(dense)),
		wantShape("weights", n.In[3], count), wantMinRank("table", table, 2)); err != nil {
		return nil, err
	}
	return one(slices.Concat(dense[:len(dense)-1], table.Shape()[1:]), nil)
}

func checkHashtableLookup(n *Node) error {
	return cmp.Or(wantType("queries", n.In[0], tensor.Int32), wantType("keys", n.In[1], tensor.Int32),
		carries(2)(n), wantType("hits", n.Out[1], tensor.Uint8))
}

func inferHashtableLookup(n *Node) ([]tensor.Shape, error) {
	queries, values := n.In[0], n.In[2]
	if err := cmp.Or(wantRank("queries", queries, 1), wantMinRank("values", values, 1)); err != nil {
		return nil, err
	}
	return []tensor.Shape{slices.Concat(queries.Shape(), values.Shape()[1:]), queries.Shape()},
		wantShape("keys", n.In[1], values.Shape()[0])
}

func checkLSHProjection(n *Node) error {
	if t := n.Options.(*op.LSHProjection).Type; t != op.LSHProjectionSparse && t != op.LSHProjectionDense {
		return fmt.Errorf("type is %d, want SPARSE or DENSE", t)
	}
	if weights := n.Input(2); weights != nil && weights.Type() != tensor.Float32 {
		return wantType("weights", weights, tensor.Float32)
	}
	return cmp.Or(wantType("seeds", n.In[0], tensor.Float32), wantType("input", n.In[1], plainTypes...),
		wantType("output", n.Out[0], tensor.Int32))
}

func inferLSHProjection(n *Node) ([]tensor.Shape, error) {
	seeds, in := n.In[0], n.In[1]
	if err := cmp.Or(wantRank("seeds", seeds, 2), wantMinRank("input", in, 1)); err != nil {
		return nil, err
	}
	if seeds.Shape()[1] > 32 || in.Len() == 0 {
		return nil, fmt.Errorf("seeds are %v and input %v, want at most 32 bits a hash and some input", seeds.Shape(), in.Shape())
	}
	if weights := n.Input(2); weights != nil {
		if err := wantShape("weights", weights, in.Shape()[0]); err != nil {
			return nil, err
		}
	}
	if n.Options.(*op.LSHProjection).Type == op.LSHProjectionSparse {
		return one(seeds.Shape()[:1], nil)
	}
	return one(tensor.Shape{seeds.Len()}, nil)
}

func checkSkipGram(n *Node) error {
	if o := n.Options.(*op.SkipGram); o.NgramSize < 1 || o.MaxSkipSize < 0 {
		return fmt.Errorf("ngram_size is %d and max_skip_size %d, want at least 1 and 0", o.NgramSize, o.MaxSkipSize)
	}
	return cmp.Or(wantType("input", n.In[0], tensor.String), carries(0)(n))
}

func inferSkipGram(n *Node) ([]tensor.Shape, error) {
	if n.In[0].Len() == 0 {
		return nil, fmt.Errorf("input %q is empty, want a sentence", n.In[0].Name())
	}
	return nil, nil
}
