package gles

import (
	"fmt"
	"runtime"
	"unsafe"
)

// A function is the address of a C function that takes and returns integers and pointers.
type function uintptr

// resolve fills in each function by name.
func resolve(find func(string) function, functions map[string]*function) error {
	for name, f := range functions {
		if *f = find(name); *f == 0 {
			return fmt.Errorf("the driver lacks %s", name)
		}
	}
	return nil
}

// A caller calls C from one goroutine, without allocating.
type caller struct {
	args   [8]uintptr
	pinned runtime.Pinner
}

// call calls f, and then lets go of the memory that its arguments lent.
func (c *caller) call(f function, args ...uintptr) uintptr {
	result := callC(f, c.args[:copy(c.args[:], args)])
	c.pinned.Unpin()
	return result
}

// lend returns p's address, which holds until the next call returns.
func lend[T any](c *caller, p *T) uintptr {
	c.pinned.Pin(p)
	return uintptr(unsafe.Pointer(p))
}

// lendString lends a copy of s that ends in a zero.
func (c *caller) lendString(s string) uintptr { return lend(c, &append([]byte(s), 0)[0]) }

// foreignBytes views memory that the driver owns.
func foreignBytes(address uintptr, n int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), n)
}

// foreignString copies a C string. NULL is empty.
func foreignString(address uintptr) string {
	if address == 0 {
		return ""
	}
	n := 0
	for foreignBytes(address+uintptr(n), 1)[0] != 0 {
		n++
	}
	return string(foreignBytes(address, n))
}

// isTrue reads a C boolean, whose register holds leftovers above the low byte.
func isTrue(result uintptr) bool { return uint8(result) != 0 }
