package modelfuzz_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/modelfuzz"
)

var (
	corpus = flag.String("models", "../../models/cases", "the `folder` of models to mutate and corrupt")
	first  = flag.Uint64("first", 0, "the first seed")
	seeds  = flag.Uint64("seeds", 500, "how many seeds each pass tries")
	keep   = flag.String("keep", "", "a `folder` in which to save the models that fail")
)

// pass checks a model for each seed, and returns the share of them that ran.
func pass(t *testing.T, build func(seed uint64) []byte) float64 {
	t.Helper()
	var ran float64
	for seed := *first; seed < *first+*seeds; seed++ {
		file := build(seed)
		ok, err := modelfuzz.Check(file)
		if ok {
			ran++
		}
		if err == nil {
			continue
		}
		t.Errorf("seed %d: %v", seed, err)
		if *keep != "" {
			require.NoError(t, os.WriteFile(filepath.Join(*keep, fmt.Sprint(t.Name(), seed, ".tflite")), file, 0o600))
		}
		if errors.Is(err, modelfuzz.ErrHung) {
			t.FailNow()
		}
	}
	t.Logf("%v of %d models ran", ran, *seeds)
	return ran / float64(*seeds)
}

// damaging returns a builder that damages each small model of the corpus in turn.
func damaging(t *testing.T, damage func([]byte, uint64) []byte) func(uint64) []byte {
	t.Helper()
	paths, err := modelfuzz.Find(*corpus)
	require.NoError(t, err)
	var files [][]byte
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		if len(file) < 1<<18 {
			files = append(files, file)
		}
	}
	require.NotEmpty(t, files)
	return func(seed uint64) []byte { return damage(files[seed%uint64(len(files))], seed) }
}

func wild(seed uint64) []byte { return modelfuzz.Mutate(modelfuzz.Generate(seed), ^seed) }

func TestGenerated(t *testing.T) { assert.Greater(t, pass(t, modelfuzz.Generate), 0.8) }
func TestWild(t *testing.T)      { assert.Greater(t, pass(t, wild), 0.2) }
func TestMutated(t *testing.T)   { assert.Positive(t, pass(t, damaging(t, modelfuzz.Mutate))) }
func TestCorrupted(t *testing.T) { assert.Positive(t, pass(t, damaging(t, modelfuzz.Corrupt))) }

// FuzzModels generates a model, and mutates it once for each byte of changes.
func FuzzModels(f *testing.F) {
	f.Add(uint64(1), []byte{})
	f.Add(uint64(2), []byte{3})
	f.Fuzz(func(t *testing.T, seed uint64, changes []byte) {
		file := modelfuzz.Generate(seed)
		for _, change := range changes[:min(len(changes), 4)] {
			file = modelfuzz.Mutate(file, seed<<8|uint64(change))
		}
		_, err := modelfuzz.Check(file)
		require.NoError(t, err)
	})
}
