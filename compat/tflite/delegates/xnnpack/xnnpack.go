// Package xnnpack mirrors github.com/mattn/go-tflite/delegates/xnnpack. It does nothing, since tfl's
// tuned kernels are always on.
package xnnpack

import (
	"unsafe"

	"github.com/tfl-go/tfl/compat/tflite/delegates"
)

// DelegateOptions are ignored. InterpreterOptions.SetNumThread sets the threads.
type DelegateOptions struct {
	NumThreads int32
}

// Delegate stands in for the XNNPACK delegate.
type Delegate struct{}

// New returns a delegate that changes nothing.
func New(DelegateOptions) delegates.Delegater { return &Delegate{} }

// Delete does nothing.
func (*Delegate) Delete() {}

// Ptr returns nil, since there is no C object.
func (*Delegate) Ptr() unsafe.Pointer { return nil }
