package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStateCarriesWithinALineOnly(t *testing.T) {
	var out strings.Builder
	require.NoError(t, smoothLines(t.Context(), strings.NewReader("8 8 8\n8 0 0\n"), &out))
	require.Equal(t, "[4 6 7]\n[4 2 1]\n", out.String())
}
