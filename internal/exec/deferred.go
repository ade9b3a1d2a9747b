package exec

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// A deferred stands in for a kernel that can be prepared only once its inputs have been computed.
// It prepares again when their shapes change, or the values that it relied on.
type deferred struct {
	step    *step
	kernel  kernels.Step // nil while there is none for the last inputs
	shapes  []tensor.Shape
	watched []*watch
}

// A watch is a copy of an input's values.
type watch struct {
	cell
	input int
}

// deferStep has s prepared as it runs.
func deferStep(s *step) {
	d := &deferred{step: s, shapes: make([]tensor.Shape, len(s.inputs))}
	for i, v := range s.inputs {
		if isUnknown(v) && s.node != nil && s.node.needs(i) {
			d.watch(i)
		}
	}
	s.kernel, s.demands = d, demands{}
}

func (d *deferred) watch(input int) {
	w := &watch{input: input}
	w.describe(d.step.in[input].Info())
	d.watched = append(d.watched, w)
}

func (d *deferred) Run(c kernels.Call) error {
	if !d.current() {
		if err := d.refresh(); err != nil {
			return err
		}
	}
	return d.kernel.Run(c)
}

func (d *deferred) current() bool {
	if d.kernel == nil {
		return false
	}
	s := d.step
	for i, v := range s.inputs {
		if isDynamic(v) && !v.tensor.Shape().Equal(d.shapes[i]) {
			return false
		}
	}
	for _, w := range d.watched {
		if in := s.in[w.input]; !bytes.Equal(in.Bytes(), w.Bytes()) || !slices.Equal(in.Strings(), w.Strings()) {
			return false
		}
	}
	return true
}

func (d *deferred) refresh() error {
	s := d.step
	_ = d.Close()
	for i, in := range s.in {
		if in != nil {
			d.shapes[i] = in.Shape()
		}
	}
	if s.node != nil && s.node.rule != nil {
		shapes, err := s.infer()
		if err == nil {
			err = s.resizeOutputs(shapes)
		}
		if err != nil {
			return err
		}
	}
	p, err := d.prepare()
	if err != nil {
		return err
	}
	kernel := s.kernel
	s.kernel = d
	if err := s.resizeOutputs(p.shapes); err != nil {
		s.machine.closeKernel(kernel)
		return err
	}
	d.kernel = kernel
	s.machine.growScratch()
	return nil
}

// prepare shows the kernel only the values that it insists on, so that it takes no others for constants.
func (d *deferred) prepare() (*prep, error) {
	s := d.step
	for {
		p := &prep{step: s, late: map[int]*tensor.Tensor{}}
		for _, w := range d.watched {
			if err := w.assign(&s.plan.account, s.in[w.input]); err != nil {
				return nil, err
			}
			p.late[w.input] = &w.Tensor
		}
		err := s.prepare(p)
		input, unknown := errors.AsType[unknownError](err)
		if !unknown || p.late[int(input)] != nil {
			return p, err
		}
		d.watch(int(input))
	}
}

func (d *deferred) Close() error {
	d.step.machine.closeKernel(d.kernel)
	d.kernel = nil
	return nil
}
