package ref

import "github.com/tfl-go/tfl/kernels"

func addSequenceKernels(r *kernels.Registry) {}
