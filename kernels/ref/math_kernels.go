package ref

import "github.com/tfl-go/tfl/kernels"

func addMathKernels(r *kernels.Registry) {}
