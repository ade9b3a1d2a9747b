package workers

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// pool holds the helpers that no team has. It has no goroutine of its own.
var pool struct {
	// busy counts the teams at work and their helpers.
	busy atomic.Int32

	mu   sync.Mutex
	idle []*helper // the last is the likeliest to be awake
}

// CPUs is how many the process may run on. A test raises it to stand in for a larger machine.
var CPUs = runtime.NumCPU()

// Cores returns how many goroutines can run at once. Work that is cut up for more only takes longer.
func Cores() int { return min(runtime.GOMAXPROCS(0), CPUs) }

// maxDefaultThreads is about where the layers of a typical model stop gaining from more.
const maxDefaultThreads = 8

// Threads returns how many to plan for when so many are asked for. Zero asks for the default.
func Threads(asked int) int { return min(cmp.Or(asked, maxDefaultThreads), Cores()) }

// staff hires or releases helpers for a job of n tasks, so that all teams together use no more
// cores than there are, and returns how many seats to deal the job to.
func (t *Team) staff(n int) int {
	if t.cores == 0 {
		t.cores = int32(Cores())
		pool.busy.Add(1)
	}
	for len(t.helpers) > 0 && pool.busy.Load() > t.cores {
		t.release()
	}
	for len(t.helpers)+1 < min(n, len(t.seats)) {
		busy := pool.busy.Load()
		if busy >= t.cores {
			break
		}
		if pool.busy.CompareAndSwap(busy, busy+1) {
			t.hire()
		}
	}
	return min(n, len(t.helpers)+1)
}

func (t *Team) hire() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if len(pool.idle) == 0 {
		pool.idle = append(pool.idle, newHelper())
	}
	h := pool.idle[len(pool.idle)-1]
	pool.idle = pool.idle[:len(pool.idle)-1]
	t.helpers = append(t.helpers, h)
	h.seat.Store(t.seats[len(t.helpers)])
}

func (t *Team) release() {
	h := t.helpers[len(t.helpers)-1]
	t.helpers = t.helpers[:len(t.helpers)-1]
	h.seat.Store(nil)
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.idle = append(pool.idle, h)
	pool.busy.Add(-1)
}

// Dismiss returns the team's helpers to the pool. It must follow every series of calls to Run.
func (t *Team) Dismiss() {
	if t.cores == 0 {
		return
	}
	for len(t.helpers) > 0 {
		t.release()
	}
	t.cores = 0
	for _, s := range t.seats {
		s.ctx, s.task, s.scratch = nil, nil, nil
	}
	pool.busy.Add(-1)
}
