package gles

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func anyPlatform(platform) bool { return true }

func TestMissingLibrarySaysWhatToDo(t *testing.T) {
	_, err := open("libEGL-absent.so.1", anyPlatform)
	want := "apt install libegl1"
	if errors.Is(err, errors.ErrUnsupported) {
		want = "on Linux only"
	}
	require.ErrorContains(t, err, want)
}

func TestExtensionsMatchWholeNames(t *testing.T) {
	require.True(t, hasExtension("EGL_a EGL_b", "EGL_b"))
	require.False(t, hasExtension("EGL_a EGL_b2", "EGL_b"))
}
