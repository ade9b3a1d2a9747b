//go:build !purego

package isa

import "golang.org/x/sys/cpu"

func detected() Tier {
	switch {
	case cpu.ARM64.HasASIMDDP && cpu.ARM64.HasI8MM:
		return NEONI8MM
	case cpu.ARM64.HasASIMDDP:
		return NEONDot
	}
	return NEON // Go itself needs it on arm64
}

func hasOneIntegerMultiplier() bool { return false }
