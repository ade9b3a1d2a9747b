//go:build !purego

package isa

import "golang.org/x/sys/cpu"

func detected() Tier {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasBMI2 || !x.HasF16C {
		return Go
	}
	features := Zen2 // which runs wherever AVX2 does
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

// hasOneIntegerMultiplier holds for AMD's family 17h: Zen, Zen+ and Zen 2.
func hasOneIntegerMultiplier() bool {
	const familyBits, family17h = 0x0ff00f00, 0x00800f00 // 0xf in the base field, and 8 more in the extended one
	return signature()&familyBits == family17h
}

// signature returns the CPU's family, model and stepping, as CPUID packs them.
func signature() uint32
