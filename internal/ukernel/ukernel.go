// Package ukernel holds the micro-kernels: inner loops in generated assembly, each with a twin in Go
// that defines what it computes and serves the portable tier.
//
// An exported function takes the tier, so that one test run covers every tier the CPU has, and checks
// bounds once, since assembly trusts its arguments. Go cannot preempt assembly, so callers keep each
// call to about 100 µs.
package ukernel

//go:generate go run -C _gen .
