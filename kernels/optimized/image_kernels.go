package optimized

import (
	"github.com/tfl-go/tfl/internal/graph"
	"github.com/tfl-go/tfl/kernels"
)

func (s Set) addImageKernels(r *kernels.Registry) {}

func (s Set) fuseNorms(g *graph.Graph) {}
