package optimized

import (
	"github.com/tfl-go/tfl/internal/graph"
	"github.com/tfl-go/tfl/kernels"
)

func (s Set) addMoveKernels(r *kernels.Registry) {}

func (s Set) fuseMoves(g *graph.Graph) {}
