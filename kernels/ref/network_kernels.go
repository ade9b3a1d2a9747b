package ref

import "github.com/tfl-go/tfl/kernels"

func addNetworkKernels(r *kernels.Registry) {}
