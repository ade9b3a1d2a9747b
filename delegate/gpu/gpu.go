// Package gpu is a delegate that runs float32 networks, and rearrangements of any type, as OpenGL ES
// 3.1 compute shaders. It loads the system's EGL driver at run time, without cgo, on Linux.
//
// Importing it makes a Linux binary dynamically linked.
package gpu

import (
	"fmt"

	"github.com/tfl-go/tfl/delegate"
	"github.com/tfl-go/tfl/delegate/gpu/internal/gles"
	"github.com/tfl-go/tfl/delegate/gpu/internal/plan"
	"github.com/tfl-go/tfl/kernels"
)

// A Delegate is one context on a GPU. Any number of programs and interpreters may use it at once;
// their partitions take turns.
type Delegate struct {
	device *gles.Device
	limits gles.Limits
}

// New opens the first GPU that offers OpenGL ES 3.1, or failing that a software renderer such as
// Mesa's llvmpipe. Where there is neither, the error says what to install.
func New() (*Delegate, error) {
	device, err := gles.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open a GPU: %w", err)
	}
	return &Delegate{device, device.Limits}, nil
}

// String returns the driver's name for the device, and its version.
func (d *Delegate) String() string { return d.device.Name }

// Supports returns nil if the node has shaders, and otherwise the reason that it has none.
func (d *Delegate) Supports(n *kernels.Node) error { return plan.Supports(n, d.limits) }

// Compile returns the Op for a partition. Its shaders are generated when the shapes are settled, and
// it declines shapes that exceed the device's limits.
func (d *Delegate) Compile(p *delegate.Partition) (kernels.Op, error) {
	return &partition{device: d.device, limits: d.limits, graph: p, weights: map[plan.Weights]gles.Buffer{}}, nil
}

// Close releases everything on the device. An interpreter that uses the delegate afterwards gets an error.
func (d *Delegate) Close() error { return d.device.Close() }
