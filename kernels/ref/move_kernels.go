package ref

import "github.com/tfl-go/tfl/kernels"

func addMoveKernels(r *kernels.Registry) {}
