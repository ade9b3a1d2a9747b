package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClassifyNamesTheColour(t *testing.T) {
	var photo bytes.Buffer
	require.NoError(t, png.Encode(&photo, image.NewPaletted(image.Rect(0, 0, 50, 20), color.Palette{color.RGBA{240, 230, 20, 255}})))
	classes, err := classify(t.Context(), photo.Bytes())
	require.NoError(t, err)
	require.Len(t, classes, 3)
	require.Equal(t, "yellow", classes[0].Label)
}
