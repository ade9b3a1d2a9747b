package plan

import (
	"slices"

	"github.com/tfl-go/tfl/delegate/gpu/internal/shader"
)

// fuse folds each elementwise kernel into the kernel that writes one of its operands, where nothing
// else reads that. This is how biases, activations and residual additions reach a convolution's store.
// The pair runs in the later one's place, where every other operand is ready.
func fuse(kernels []*shader.Kernel, outputs []shader.Value, bindings int) []*shader.Kernel {
	readers := map[shader.Value]int{}
	for _, v := range outputs {
		readers[v]++
	}
	for _, k := range kernels {
		for _, v := range reads(k) {
			readers[v]++
		}
	}
	writer := map[shader.Value]int{} // an index into kernels
	for i, k := range kernels {
		for _, v := range reads(k) {
			if w, ok := writer[v]; ok && readers[v] == 1 && kernels[w].Absorb(k, bindings) {
				kernels[i], kernels[w] = kernels[w], nil
				break
			}
		}
		writer[k.Output] = i
	}
	return slices.DeleteFunc(kernels, func(k *shader.Kernel) bool { return k == nil })
}

// reads lists each of k's inputs once.
func reads(k *shader.Kernel) []shader.Value {
	return slices.Compact(slices.Sorted(slices.Values(k.Bindings()[1:])))
}
