//go:build purego || !(amd64 || arm64)

package isa

func detected() Tier { return Go }

func hasOneIntegerMultiplier() bool { return false }
