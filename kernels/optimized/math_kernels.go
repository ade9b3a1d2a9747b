package optimized

import (
	"github.com/tfl-go/tfl/internal/graph"
	"github.com/tfl-go/tfl/kernels"
)

func (s Set) addMathKernels(r *kernels.Registry) {}

func (s Set) fuseMath(g *graph.Graph) {}
