package gpu

import (
	"errors"
	"fmt"

	"github.com/tfl-go/tfl/delegate/gpu/internal/gles"
	"github.com/tfl-go/tfl/delegate/gpu/internal/plan"
	"github.com/tfl-go/tfl/delegate/gpu/internal/shader"
	"github.com/tfl-go/tfl/kernels"
)

// A step is a plan on the device, with the working buffers of one interpreter.
type step struct {
	partition       *partition
	inputs, outputs []gles.Buffer // zero where nothing crosses
	dispatches      []gles.Dispatch

	buffers  []gles.Buffer
	programs []*gles.Program

	// Run hands its call to a task that is made once, so that it allocates nothing.
	call kernels.Call
	task func(*gles.Context) error
}

func newStep(p *partition) *step {
	s := &step{partition: p}
	s.task = s.execute
	return s
}

// load creates what the plan needs. After an error, Close frees whatever it had got.
func (s *step) load(gl *gles.Context, planned *plan.Plan) error {
	bufferOf, err := s.allocate(gl, planned)
	if err != nil {
		return err
	}
	buffersOf := func(values []shader.Value) (buffers []gles.Buffer) {
		for _, v := range values {
			buffers = append(buffers, bufferOf[v])
		}
		return buffers
	}
	s.inputs, s.outputs = buffersOf(planned.Inputs), buffersOf(planned.Outputs)
	for _, k := range planned.Kernels {
		program, err := gl.Program(k.Source())
		if err != nil {
			return err
		}
		s.programs = append(s.programs, program)
		s.addDispatches(k, program, buffersOf(k.Bindings()))
	}
	return nil
}

func (s *step) allocate(gl *gles.Context, planned *plan.Plan) (map[shader.Value]gles.Buffer, error) {
	for _, size := range planned.Buffers {
		if _, err := s.own(gl.NewBuffer(size)); err != nil {
			return nil, err
		}
	}
	bufferOf := map[shader.Value]gles.Buffer{}
	for v, i := range planned.BufferOf {
		bufferOf[v] = s.buffers[i]
	}
	for _, c := range planned.Constants {
		var err error
		if c.Weights == (plan.Weights{}) {
			bufferOf[c.Value], err = s.own(upload(gl, c))
		} else {
			bufferOf[c.Value], err = s.partition.weightsBuffer(gl, c)
		}
		if err != nil {
			return nil, err
		}
	}
	return bufferOf, nil
}

// own keeps a new buffer for Close to free.
func (s *step) own(b gles.Buffer, err error) (gles.Buffer, error) {
	if err == nil {
		s.buffers = append(s.buffers, b)
	}
	return b, err
}

// addDispatches splits a kernel into as many dispatches as the limit on work groups asks for.
func (s *step) addDispatches(k *shader.Kernel, program *gles.Program, buffers []gles.Buffer) {
	groups := (k.Invocations + shader.GroupSize - 1) / shader.GroupSize
	for done := 0; done < groups; {
		count := min(groups-done, s.partition.limits.WorkGroups)
		s.dispatches = append(s.dispatches, gles.Dispatch{
			Program: program, Buffers: buffers, WorkGroups: count,
			Uniform: [3]int{done * shader.GroupSize, k.Offsets[0], k.Offsets[1]},
		})
		done += count
	}
}

// Kernel names the step in a profile.
func (s *step) Kernel() string { return fmt.Sprintf("gpu, %d dispatches", len(s.dispatches)) }

// Run uploads the inputs, runs the kernels and downloads the outputs.
func (s *step) Run(c kernels.Call) error {
	s.call = c
	defer func() { s.call = nil }()
	return s.partition.device.Do(s.task)
}

func (s *step) execute(gl *gles.Context) error {
	for i, b := range s.inputs {
		if b == 0 {
			continue
		}
		if err := gl.Write(b, s.call.Input(i).Bytes()); err != nil {
			return err
		}
	}
	for i := range s.dispatches {
		if err := s.call.Context().Err(); err != nil {
			return err
		}
		if err := gl.Run(&s.dispatches[i]); err != nil {
			return err
		}
	}
	for i, b := range s.outputs {
		if err := gl.Read(b, s.call.Output(i).Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the working buffers, and lets go of the programs.
func (s *step) Close() error {
	return release(s.partition.device, func(gl *gles.Context) (err error) {
		for _, b := range s.buffers {
			err = errors.Join(err, gl.DeleteBuffer(b))
		}
		for _, p := range s.programs {
			err = errors.Join(err, gl.Release(p))
		}
		s.buffers, s.programs = nil, nil
		return err
	})
}
