package optimized

import (
	"github.com/tfl-go/tfl/internal/graph"
	"github.com/tfl-go/tfl/kernels"
)

func (s Set) addMatrixKernels(r *kernels.Registry) {}

func (s Set) fuseMatrices(g *graph.Graph) {}
