package move

import (
	"cmp"
	"slices"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/ukernel"
)

// A move runs in bands, each a like share of every sweep, so that sweeps which write into the same
// cache lines do so while those are near.
const (
	// sharedBand is for a move whose bulk is in several sweeps. With its source it fits the first-level cache.
	sharedBand = 16 << 10
	// soleBand is for one sweep and its edges.
	soleBand = 64 << 10
	// bandPerSweep pays for starting each sweep once in each band.
	bandPerSweep = 8 << 10
	// maxBand keeps a call to assembly short.
	maxBand = 1 << 20
)

// Rough costs, in cycles, beside those of the tiles.
const (
	cyclesPerByte  = 1.0 / 32 // to and from the outer caches
	cyclesPerSweep = 40
	// cyclesToShare is the least work that repays waking the workers.
	cyclesToShare = 2_500
)

// tasksPerThread leaves room to even out a worker that starts late.
const tasksPerThread = 2

// A Plan is the loops that carry out a move. It is immutable.
type Plan struct {
	passes []pass
	bands  int
	cycles float64
}

// NewPlan plans m for elements of that many bytes.
func NewPlan(tier isa.Tier, m Move, size int) *Plan {
	plan, bytes := &Plan{}, m.Len()*size
	var tiled, sweeps []sweep
	if len(m) == 2 {
		tiled = tileWithFill(tier, boxOf(m[0], size), boxOf(m[1], size))
	}
	if tiled == nil {
		for _, p := range m {
			tiled = tile(tiled, tier, boxOf(p, size))
		}
	}
	for _, s := range tiled {
		sweeps = ordered(sweeps, s)
	}
	band := sharedBand
	if bulk := slices.IndexFunc(sweeps, func(s sweep) bool { return s.bytes() >= bytes-bytes/8 }); bulk >= 0 {
		band = soleBand
		follow(sweeps, sweeps[bulk].Axes)
	}
	band = max(band, min(len(sweeps), maxBand/bandPerSweep)*bandPerSweep)
	plan.bands, plan.cycles = max(bytes/band, 1), float64(bytes)*cyclesPerByte+float64(len(m))*cyclesPerSweep
	plan.passes = make([]pass, len(sweeps))
	for i, s := range sweeps {
		plan.passes[i] = passOf(s, plan.bands)
		plan.passes[i].phase = i % plan.bands
		plan.cycles += float64(s.Len()) * s.tile.Cycles
	}
	return plan
}

// String names the tile that does most of the work, and the tier. The move is not empty.
func (p *Plan) String() string {
	return "move by " + slices.MaxFunc(p.passes, func(a, b pass) int { return cmp.Compare(a.bytes, b.bytes) }).nest.String()
}

// Cycles estimates the time that p takes on one thread, to compare it with another plan's.
func (p *Plan) Cycles() float64 { return p.cycles }

// Tasks returns how many parts p is best run in on that many threads.
func (p *Plan) Tasks(threads int) int {
	if threads == 1 || p.cycles < cyclesToShare {
		return 1
	}
	return min(p.bands, tasksPerThread*threads)
}

// Run carries out one of that many parts of the move, between the memory of a node's inputs and that
// of its outputs. The parts may run at the same time.
func (p *Plan) Run(outputs, inputs [][]byte, task, tasks int) {
	first, end := share(p.bands, task, tasks, 0)
	for band := first; band < end; band++ {
		for i := range p.passes {
			p.passes[i].run(outputs, inputs, band, p.bands)
		}
	}
}

// share returns the bounds of one of that many near-equal parts of n. Phase, below parts, decides which
// are the larger.
func share(n, part, parts, phase int) (first, end int) {
	if parts == 1 {
		return 0, n
	}
	at := int64(n)*int64(part) + int64(phase)
	return int(at / int64(parts)), int((at + int64(n)) / int64(parts))
}

// A pass is a sweep that is ready to run. The micro-kernel has its innermost loops, and Piece the others.
type pass struct {
	Piece
	nest ukernel.Nest
	// shared is the outermost loop of nest, which bands divide together with the loops around it.
	shared Axis
	turns  int // of shared, in all
	phase  int // of its shares, so that passes of few turns fall into different bands
	bytes  int
}

// passOf gives the micro-kernel the loops that each band runs whole, and one more.
func passOf(s sweep, bands int) pass {
	first := len(s.Axes)
	for first > max(len(s.Axes)-ukernel.InnerLoops, 0) && volume(s.Axes[:first-1]) >= bands {
		first--
	}
	p := pass{Piece: s.Piece, shared: Axis{Extent: 1}, turns: volume(s.Axes[:first]), bytes: s.bytes()}
	if p.Axes = nil; first > 0 {
		p.Axes, p.shared = s.Axes[:first-1], s.Axes[first-1]
	}
	whole := make([]ukernel.Loop, 0, ukernel.InnerLoops)
	for _, a := range s.Axes[first:] {
		whole = append(whole, ukernel.Loop(a))
	}
	p.nest = s.tile.Nested(ukernel.Loop(p.shared), whole...)
	return p
}

func (p *pass) run(outputs, inputs [][]byte, band, bands int) {
	dst, src := outputs[p.Out], p.Fill
	if src == nil {
		src = inputs[p.In]
	}
	for turn, end := share(p.turns, band, bands, p.phase); turn < end; {
		to, from, index := p.Dst, p.Src, turn
		if len(p.Axes) > 0 {
			index = turn % p.shared.Extent
			for left, i := turn/p.shared.Extent, len(p.Axes)-1; left > 0; i-- {
				a := p.Axes[i]
				to, from, left = to+left%a.Extent*a.Dst, from+left%a.Extent*a.Src, left/a.Extent
			}
		}
		count := min(p.shared.Extent-index, end-turn)
		p.nest.Run(dst, to+index*p.shared.Dst, src, from+index*p.shared.Src, count)
		turn += count
	}
}
