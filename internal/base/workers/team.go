// Package workers runs the tasks of a step on several cores.
//
// Each interpreter has a Team: a row of seats, the first for the goroutine that calls Run and the
// rest for helpers hired from one pool that the whole process shares. Run deals each seat a
// contiguous share of the tasks, so that a core meets the same rows from one layer to the next.
// Whoever finishes a share takes tasks from the end of the others, and so Run never waits for a
// helper to wake up, only for tasks that have started.
package workers

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// A Job is a set of tasks that may run in any order.
type Job struct {
	Context context.Context
	Task    func(i int, scratch []byte)
	// Seat k works in Scratch[k*Stride:][:ScratchSize].
	Scratch             []byte
	Stride, ScratchSize int
}

func (j *Job) scratch(seat int) []byte {
	return j.Scratch[seat*j.Stride:][:j.ScratchSize:j.ScratchSize]
}

// A Team runs jobs for one goroutine at a time. It holds no goroutines after Dismiss.
type Team struct {
	seats    []*seat
	panicked atomic.Pointer[any]

	_       cpu.CacheLinePad
	helpers []*helper // helpers[k] has seats[k+1]
	cores   int32     // how many goroutines the process can run at once; 0 after Dismiss
	dealt   uint64    // tasks, since the team was made
}

// apart is the size of the largest cache lines. One takes some 100 ns to reach a far core, so each part of a
// seat has one writer at a time, and a line of its own.
const apart = 128

// A seat is a share of the tasks, and the right to one piece of scratch memory.
type seat struct {
	orders
	_        [apart - unsafe.Sizeof(orders{})]byte
	finished atomic.Uint64 // tasks, since the team was made
	_        [apart - 8]byte
	occupancy
	_ [apart - unsafe.Sizeof(occupancy{})]byte
}

// orders are all that a helper needs to start.
type orders struct {
	share atomic.Uint64 // the next task in the low half, the end in the high half
	// These are read only by the holder of an unfinished task.
	ctx     context.Context
	task    func(i int, scratch []byte)
	scratch []byte
}

type occupancy struct {
	team  *Team
	index int
	taken atomic.Bool // keeps out a new helper while a dismissed one is still looking for tasks
}

// NewTeam returns a team that runs at most size tasks at once.
func NewTeam(size int) *Team {
	t := &Team{helpers: make([]*helper, 0, size-1)}
	for i := range size {
		t.seats = append(t.seats, &seat{occupancy: occupancy{team: t, index: i}})
	}
	return t
}

// Run calls the job's Task for each i below n, and waits. Tasks that have not started are dropped
// once the job's Context ends. If a task panics, Run panics with the same value.
func (t *Team) Run(n int, job *Job) {
	width := 1
	if n > 1 && n <= math.MaxInt32 && len(t.seats) > 1 {
		width = t.staff(n)
	}
	if width == 1 {
		scratch := job.scratch(0)
		for i := 0; i < n && job.Context.Err() == nil; i++ {
			job.Task(i, scratch)
		}
		return
	}
	t.deal(n, width, job)
	for _, h := range t.helpers[:width-1] {
		h.wake()
	}
	t.seats[0].work()
	t.await()
	if t.panicked.Load() != nil {
		panic(*t.panicked.Swap(nil))
	}
}

// deal shares n tasks among the first width seats. Every seat learns of the job, since a helper that is
// still at work in another may take one of them.
func (t *Team) deal(n, width int, job *Job) {
	t.dealt += uint64(n)
	for k, s := range t.seats {
		s.ctx, s.task, s.scratch = job.Context, job.Task, job.scratch(k)
	}
	for k := width - 1; k >= 0; k-- {
		from, to := uint64(n)*uint64(k)/uint64(width), uint64(n)*uint64(k+1)/uint64(width)
		t.seats[k].share.Store(to<<32 | from)
	}
}

// await waits for the tasks that helpers have started, giving way in case one of them has no core.
func (t *Team) await() {
	for spins := 1; t.finished() != t.dealt; spins++ {
		relax()
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}

func (t *Team) finished() (tasks uint64) {
	for _, s := range t.seats {
		tasks += s.finished.Load()
	}
	return tasks
}

// work runs tasks until none is left to start.
func (s *seat) work() {
	seats := s.team.seats
	for k := range seats {
		owner, done := seats[(s.index+k)%len(seats)], uint64(0)
		for i, ok := owner.claim(owner != s); ok; i, ok = owner.claim(owner != s) {
			s.perform(i)
			done++
		}
		if done > 0 { // before looking at the next share, which the caller need not wait for
			s.finished.Add(done)
		}
	}
}

func (s *seat) hasTasks() bool {
	share := s.share.Load()
	return uint32(share) != uint32(share>>32)
}

// claim takes the first or the last task of the seat's share.
func (s *seat) claim(last bool) (task int, ok bool) {
	for {
		share := s.share.Load()
		next, end := uint32(share), uint32(share>>32)
		switch {
		case next == end:
			return 0, false
		case last && s.share.CompareAndSwap(share, share-1<<32):
			return int(end - 1), true
		case !last && s.share.CompareAndSwap(share, share+1):
			return int(next), true
		}
	}
}

func (s *seat) perform(task int) {
	defer s.team.catch()
	if s.ctx.Err() == nil {
		s.task(task, s.scratch)
	}
}

func (t *Team) catch() {
	if r := recover(); r != nil {
		kept := r // only this copy escapes, so a task that ends well allocates nothing
		t.panicked.CompareAndSwap(nil, &kept)
	}
}
