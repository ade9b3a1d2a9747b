// Package conv runs convolutions and matrix products on package gemm's packed weights. No choice that
// depends on the thread count changes a result.
//
// A Layer is a convolution with its shapes settled, and its Schedule says how to compute it. A Plan runs a
// chain of up to four layers as tasks, and a stage is one layer within it:
//
//	input --copy--> frame --stage--> frame --stage--> output
//
// A band is the rows of the image that a stage computes at a time. A frame holds the input rows of one band,
// padded and in the kernel's type; in a chain, the stage before writes straight into it. A grid says where
// pixels lie in a frame or a tensor. A band becomes rows of a matrix product, each for one or more pixels, and
// a block is as many of those as pass over one panel of weights before the next panel's turn. A pass is one
// worker's way down one image. An image of one long row, such as a sound, is cut into segments instead of bands,
// and so is a dilated layer: see phases.go.
package conv
