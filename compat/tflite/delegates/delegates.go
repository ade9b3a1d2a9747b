// Package delegates mirrors github.com/mattn/go-tflite/delegates.
package delegates

import "unsafe"

// A Delegater is a go-tflite delegate. Package tflite accepts any, and runs on its own kernels.
type Delegater interface {
	Delete()
	Ptr() unsafe.Pointer
}

// A ModifyGraphWithDelegater takes a delegate after it was made.
type ModifyGraphWithDelegater interface {
	ModifyGraphWithDelegate(Delegater)
}
