package isa

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	skylake, cascadeLake, alderLake = AVX512BW, AVX512VNNI, AVXVNNI
	zen5                            = AVXVNNI | AVX512VNNI | AVX512VBMI
	graviton, graviton3             = NEONDot, NEONI8MM
)

func TestANameMasksTheFeatures(t *testing.T) {
	for _, c := range []struct {
		features Tier
		limit    string
		want     Tier
		name     string
	}{
		{zen5, "", zen5, "avx512"},
		{zen5, "avx512bw", AVX512BW, "avx512bw"},
		{zen5, "avxvnni", AVXVNNI, "avxvnni"},
		{alderLake, "", AVXVNNI, "avxvnni"},
		{alderLake, "avx2", AVX2, "avx2"},
		{cascadeLake, "avxvnni", AVX2, "avx2"},
		{zen5, "avx2", AVX2, "avx2"},
		{zen5, "go", Go, "go"},
		{Zen2, "", Zen2, "zen2"},
		{Zen2, "avx2", AVX2, "avx2"},
		{zen5 | Zen2, "zen2", Zen2, "zen2"},
		{zen5 | Zen2, "avx512", zen5, "avx512"},
		{zen5, "neondot", Go, "go"},
		{cascadeLake, "avx512", AVX512VNNI, "avx512"},
		{skylake, "avx512", AVX512BW, "avx512bw"},
		{graviton, "neon", NEON, "neon"},
		{graviton, "avx512", Go, "go"},
		{graviton, "i8mm", NEONDot, "neondot"},
		{graviton3, "", NEONI8MM, "i8mm"},
		{graviton3, "neondot", NEONDot, "neondot"},
	} {
		got, err := capped(c.features, c.limit)
		require.NoError(t, err)
		require.Equal(t, c.want, got, "%v capped at %q", c.features, c.limit)
		require.Equal(t, c.name, got.String())
	}
}

func TestEachSubsetIsListedOnce(t *testing.T) {
	require.Equal(t, []Tier{Go, AVX2, AVX512BW, cascadeLake}, subsets(cascadeLake))
	require.Equal(t, []Tier{Go, AVX2, alderLake}, subsets(alderLake))
	require.Equal(t, []Tier{Go, NEON}, subsets(NEON))
}

func TestCapRefusesAnUnknownName(t *testing.T) {
	_, err := capped(Go, "sse2")
	require.ErrorContains(t, err, `TFL_ISA is "sse2"`)
}
