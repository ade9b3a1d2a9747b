package gpu

import (
	"errors"
	"fmt"
	"math"

	"github.com/tfl-go/tfl/delegate"
	"github.com/tfl-go/tfl/delegate/gpu/internal/gles"
	"github.com/tfl-go/tfl/delegate/gpu/internal/plan"
	"github.com/tfl-go/tfl/delegate/gpu/internal/shader"
	"github.com/tfl-go/tfl/kernels"
)

// A partition holds the weights that every interpreter of a program shares, whatever its shapes.
type partition struct {
	device *gles.Device
	limits gles.Limits
	graph  *delegate.Partition

	// These belong to the device's thread.
	weights  map[plan.Weights]gles.Buffer
	reserved int64
}

// Prepare plans the partition at the current shapes, and puts the plan on the device.
func (p *partition) Prepare(prep kernels.Prep) (kernels.Step, error) {
	planned, err := plan.New(p.graph, prep.(delegate.Prep).Tensor, p.limits)
	if err != nil {
		return nil, declined(err)
	}
	s := newStep(p)
	err = p.device.Do(func(gl *gles.Context) error {
		if err := p.reserve(prep, planned); err != nil {
			return declined(err)
		}
		return s.load(gl, planned)
	})
	if errors.Is(err, gles.ErrOutOfMemory) {
		err = declined(err)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func declined(reason error) error { return fmt.Errorf("%w: %w", kernels.ErrDeclined, reason) }

// reserve counts the largest plan so far against the memory limit: on most devices that run OpenGL
// ES, the GPU's memory is the host's.
func (p *partition) reserve(prep kernels.Prep, planned *plan.Plan) error {
	var total int64
	for _, size := range planned.Buffers {
		total += int64(size)
	}
	for _, c := range planned.Constants {
		total += int64(c.Size)
	}
	if total <= p.reserved {
		return nil
	}
	if err := prep.Reserve(int(min(total-p.reserved, math.MaxInt))); err != nil {
		return err
	}
	p.reserved = total
	return nil
}

// weightsBuffer returns c's buffer, uploading it the first time.
func (p *partition) weightsBuffer(gl *gles.Context, c plan.Constant) (gles.Buffer, error) {
	if b, ok := p.weights[c.Weights]; ok {
		return b, nil
	}
	b, err := upload(gl, c)
	if err == nil {
		p.weights[c.Weights] = b
	}
	return b, err
}

func upload(gl *gles.Context, c plan.Constant) (gles.Buffer, error) {
	b, err := gl.NewBuffer(shader.BufferSize(c.Size))
	if err != nil {
		return 0, err
	}
	if err := gl.Write(b, c.Bytes()); err != nil {
		return 0, errors.Join(err, gl.DeleteBuffer(b))
	}
	return b, nil
}

// Close frees the weights. The interpreter has closed every step by then.
func (p *partition) Close() error {
	return release(p.device, func(gl *gles.Context) (err error) {
		for _, b := range p.weights {
			err = errors.Join(err, gl.DeleteBuffer(b))
		}
		clear(p.weights)
		return err
	})
}

// release runs a task that frees something. A closed device has freed it already.
func release(device *gles.Device, task func(*gles.Context) error) error {
	if err := device.Do(task); !errors.Is(err, gles.ErrClosed) {
		return err
	}
	return nil
}
