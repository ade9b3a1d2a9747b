//go:build !linux || android || !(amd64 || arm64 || arm || 386 || riscv64)

package gles

import (
	"errors"
	"fmt"
	"runtime"
)

func openLibrary(string) (func(symbol string) function, error) {
	return nil, fmt.Errorf("%w: EGL can be loaded on Linux only (amd64, arm64, arm, 386, riscv64), not on %s/%s",
		errors.ErrUnsupported, runtime.GOOS, runtime.GOARCH)
}

// callC has nothing to call: no library opens here.
func callC(function, []uintptr) uintptr { return 0 }
