//go:build !android && (amd64 || arm64 || arm || 386 || riscv64)

package gles

import (
	"fmt"

	"github.com/ebitengine/purego"
)

// openLibrary loads a shared library for the life of the process and returns its symbol table.
func openLibrary(name string) (func(symbol string) function, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, installAdvice)
	}
	return func(symbol string) function {
		address, _ := purego.Dlsym(handle, symbol) // the caller reports an address of 0
		return function(address)
	}, nil
}

func callC(f function, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}
