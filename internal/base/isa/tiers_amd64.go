//go:build !purego

package isa

import "golang.org/x/sys/cpu"

func detected() Tier {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasBMI2 || !x.HasF16C {
		return Go
	}
	features := AVX2
	if x.HasAVXVNNI {
		features |= AVXVNNI
	}
	if !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL {
		return features
	}
	features |= AVX512BW
	if x.HasAVX512VNNI {
		features |= AVX512VNNI
	}
	if x.HasAVX512VBMI {
		features |= AVX512VBMI
	}
	return features
}
