package optimized

import (
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/tensor"
)

// sweepTaskBytes is about what a core reads from its second-level cache in the time that it takes to
// hand a task to another.
const sweepTaskBytes = 16 << 10

// A sweep is one pass from a source to a destination, in units of work whose results do not depend on
// how they are dealt out to workers.
type sweep struct {
	units, tasks int
	work         func(dst, src []byte, first, end int, scratch []byte)
	needsScratch bool

	dst, src []byte // during run
	task     func(int, []byte)
}

// newSweep is for units that each take as long as reading cost bytes.
func newSweep(p kernels.Prep, units, cost int, work func(dst, src []byte, first, end int, scratch []byte)) *sweep {
	s := &sweep{units: units, work: work}
	// Tasks are as large as they can be while each worker has several, and none runs for long.
	small := int(min(int64(units)*int64(cost)/sweepTaskBytes, int64(units)))
	s.tasks = max(small/8, 1)
	if threads := p.Threads(); threads > 1 {
		s.tasks = max(s.tasks, min(small, 4*threads))
		if s.tasks > threads {
			s.tasks = min((s.tasks+threads-1)/threads*threads, units)
		}
	}
	bound := func(i int) int { return int(int64(i) * int64(units) / int64(s.tasks)) }
	s.task = func(i int, scratch []byte) { work(s.dst, s.src, bound(i), bound(i+1), scratch) }
	return s
}

// withScratch says that the work uses its worker's scratch memory.
func (s *sweep) withScratch() *sweep {
	s.needsScratch = true
	return s
}

func (s *sweep) run(c kernels.Call, dst, src []byte) {
	if s.tasks == 1 && !s.needsScratch {
		s.work(dst, src, 0, s.units, nil)
		return
	}
	s.dst, s.src = dst, src
	c.Parallel(s.tasks, s.task)
	s.dst, s.src = nil, nil
}

// A sweepStep computes a node's first output from its first input.
type sweepStep struct {
	kernel string
	run    func(c kernels.Call, dst, src []byte)
}

// newSweepStep names the step after what it does, its input's type and the tier.
func (s Set) newSweepStep(p kernels.Prep, what string, run func(c kernels.Call, dst, src []byte)) kernels.Step {
	typ := p.Input(0).Type()
	short, ok := map[tensor.Type]string{tensor.Float32: "f32", tensor.Int8: "i8", tensor.Uint8: "u8"}[typ]
	if !ok {
		short = typ.String()
	}
	return &sweepStep{what + " " + short + " " + s.Tier.String(), run}
}

func (s *sweepStep) Kernel() string { return s.kernel }

func (s *sweepStep) Run(c kernels.Call) error {
	s.run(c, c.Output(0).Bytes(), c.Input(0).Bytes())
	return nil
}
