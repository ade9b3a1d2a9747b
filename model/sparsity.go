package model

// Sparsity says where the stored values of a sparse tensor belong.
type Sparsity struct {
	// TraversalOrder lists the dimensions as they are stored, block dimensions after the tensor's own.
	TraversalOrder []int
	// BlockMap gives the tensor dimension that each block dimension subdivides.
	BlockMap []int
	// Levels describes each dimension, in traversal order.
	Levels []SparseLevel
}

// A SparseLevel is one stored dimension: dense with Size entries, or compressed as in the CSR format.
type SparseLevel struct {
	Compressed        bool
	Size              int
	Segments, Indices []int32
}
