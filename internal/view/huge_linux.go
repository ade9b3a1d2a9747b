package view

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// preferHugePages asks for huge pages where they fit inside b. Faulting in small ones is most of a
// large model's start-up, and looking them up slows every pass over its weights.
func preferHugePages(b []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % hugePage)
	if size := (len(b) - skip) &^ (hugePage - 1); size > 0 {
		_ = unix.Madvise(b[skip:][:size], unix.MADV_HUGEPAGE) // only advice: a kernel may refuse it
	}
}
