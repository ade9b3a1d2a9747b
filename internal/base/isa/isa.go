// Package isa tells which instructions the micro-kernels may use on this CPU.
package isa

import (
	"fmt"
	"os"
	"slices"
)

// A Tier is a set of CPU features, a bit for each.
type Tier uint16

const (
	avx2Bit Tier = 1 << iota
	halvingBit
	avxVNNIBit
	avx512Bit
	vnniBit
	vbmiBit
	neonBit
	dotBit
	i8mmBit
)

// The sets that kernels ask for.
const (
	Go         Tier = 0
	AVX2            = avx2Bit            // with FMA, BMI2 and F16C
	Zen2            = AVX2 | halvingBit  // no further instructions, but loops for a core with one integer multiplier
	AVXVNNI         = AVX2 | avxVNNIBit  // dot products of bytes, in 256 bits
	AVX512BW        = AVX2 | avx512Bit   // F, BW, DQ and VL
	AVX512VNNI      = AVX512BW | vnniBit // dot products of bytes
	AVX512VBMI      = AVX512BW | vbmiBit // permutations of bytes, which the first CPUs with VNNI lack
	NEON            = neonBit            // ARMv8.0
	NEONDot         = NEON | dotBit      // with SDOT
	NEONI8MM        = NEONDot | i8mmBit  // with SMMLA
)

// A mask is what a name in TFL_ISA allows.
type mask struct {
	name    string
	allowed Tier
}

// masks lists the smaller first.
var masks = []mask{
	{"go", Go},
	{"avx2", AVX2},
	{"zen2", Zen2},
	{"avxvnni", AVXVNNI},
	{"avx512bw", AVX512BW},
	{"avx512", AVXVNNI | AVX512VNNI | AVX512VBMI},
	{"neon", NEON},
	{"neondot", NEONDot},
	{"i8mm", NEONI8MM},
}

// String returns the first name in TFL_ISA that allows all of t.
func (t Tier) String() string {
	for _, m := range masks {
		if m.allowed.Has(t) {
			return m.name
		}
	}
	return fmt.Sprintf("%#b", uint16(t))
}

// Has reports whether t includes every feature of other.
func (t Tier) Has(other Tier) bool { return t&other == other }

// Available returns what each name in TFL_ISA gives on this CPU and in this build: Go first, the best last.
func Available() []Tier { return subsets(detected()) }

func subsets(features Tier) (tiers []Tier) {
	for _, m := range masks {
		if tier := features & m.allowed; !slices.Contains(tiers, tier) {
			tiers = append(tiers, tier)
		}
	}
	return tiers
}

// Best returns the features of this CPU that the environment variable TFL_ISA allows.
func Best() (Tier, error) {
	features, name := detected(), os.Getenv("TFL_ISA")
	if name == "" && !hasOneIntegerMultiplier() {
		features &^= halvingBit
	}
	return capped(features, name)
}

func capped(features Tier, name string) (Tier, error) {
	if name == "" {
		return features, nil
	}
	var names []string
	for _, m := range masks {
		if m.name == name {
			return features & m.allowed, nil
		}
		names = append(names, m.name)
	}
	return Go, fmt.Errorf("TFL_ISA is %q, want one of %v", name, names)
}
