package ref

import "github.com/tfl-go/tfl/kernels"

func addIndexKernels(r *kernels.Registry) {}
