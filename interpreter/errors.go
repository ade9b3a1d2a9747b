package interpreter

import (
	"errors"

	"github.com/tfl-go/tfl/internal/exec"
)

var (
	// ErrClosed reports the use of a program or an interpreter after Close.
	ErrClosed = exec.ErrClosed
	// ErrBusy reports that an interpreter is in use by another goroutine.
	ErrBusy = errors.New("the interpreter is in use by another goroutine")
)

// A NodeError says at which node a model failed. Find it with errors.As. Its fields are:
//
//	Subgraph, Node int
//	Operator       string // as TFLite spells it
//	Input          string // the name of the node's first input, if it has one
//	Err            error  // the cause, which it wraps
type NodeError = exec.NodeError

// An UnsupportedError, from Compile, lists every node that tfl cannot run. It wraps
// errors.ErrUnsupported. Its field is:
//
//	Nodes []*NodeError
type UnsupportedError = exec.UnsupportedError

// A LimitError reports that a model needs more than a limit allows. Its fields are:
//
//	Limit     string // "memory", "rank" or "nesting"
//	What      string // the thing that went past it, for people to read
//	Need, Max int64  // in bytes, dimensions or levels
type LimitError = exec.LimitError
