package conv

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// MaxLayers is the longest chain that one plan runs.
const MaxLayers = 4

// Buffers is the memory of one run of a plan.
type Buffers struct {
	// Context, unless nil, cuts the run short when it ends: one task can take hours.
	Context context.Context

	In, Out, Residual []byte
	// Weights and Biases stand in for those of a last layer whose Filter is not constant. See also TakesBiases.
	Weights, Biases []byte
	// RunID, unless 0, differs from that of every other run that may have used the same scratch: see NewRunID.
	// A worker's next task can then go on with the rows that its last one left there.
	RunID uint64
	// For DynamicRange: how the input was quantized, as Weights.DynamicTerm gives it, and its zero point.
	Terms []ukernel.RowTerm
	Zero  byte
	// Unquantizable is the one image that In was quantized from, if it holds an infinity or a NaN.
	Unquantizable []float32
}

// A Plan runs a chain of layers, each reading the one before, as independent tasks. Only if its
// weights arrive with the Buffers may it run for several of those at once.
type Plan struct {
	// Tasks is how many there are, and Scratch the bytes that each needs.
	Tasks, Scratch int
	// Held is about the bytes that the plan itself takes, without the packed weights.
	Held int

	last       *stage
	direct     *direct        // or nil
	segments   *segments      // or nil; with them, last is only the first segment's
	packed     []*gemm.Packed // to release
	out        Placement
	imageBytes int
	sharing
}

// NewPlan plans layers for that many workers. Only the last may have a residual or a placement, and
// only the first may be DynamicRange. Each Fits, and has no empty tensor. The plan uses packed weights
// until Close.
func NewPlan(layers []Layer, threads int, reserve gemm.Reserver) (*Plan, error) {
	if width := segmentWidth(layers); width > 0 {
		return newSegmentedPlan(layers, width, threads, reserve)
	}
	if count := rowPhases(layers); count > 1 {
		return newPhasedPlan(layers, count, threads, reserve)
	}
	var cost float64
	for i := range layers {
		cost += layers[i].Cost()
	}
	p := new(Plan)
	if err := p.addStages(layers, reserve); err != nil {
		p.Close()
		return nil, err
	}
	p.placeScratch()
	// Few rows wait on their weights, unless those may still be in cache from a recurrent cell's last step.
	if l := p.last; l.Batch*l.Rows.Out*l.Cols.Out <= ukernel.FewRows && l.weightBytes() > secondCache/2 {
		cost += lineCost(l.weightBytes(), math.MaxInt)
	}
	const mostTasks = 1 << 20
	p.share(int(min(tasksWorth(layers, cost), mostTasks)), threads)
	// One or two panels write nearly in the order of memory, which the CPU follows by itself.
	if p.Tasks > 1 || p.last.Batch*p.last.OutputBytes() > secondCache && len(p.last.Panels) > 2 {
		p.last.fetchResults()
	}
	if p.Tasks == 1 {
		p.direct = newDirect(p.last)
	}
	if p.direct != nil {
		p.Held += len(p.direct.calls) * int(unsafe.Sizeof(directCall{}))
	}
	return p, nil
}

// addStages goes from the last layer to the first, since each writes in the form that the next one reads.
func (p *Plan) addStages(layers []Layer, reserve gemm.Reserver) (err error) {
	var schedules []Schedule
	if straight, schedule, ok := layers[0].straightened(); ok && len(layers) == 1 {
		layers, schedules = []Layer{straight}, []Schedule{schedule}
	} else {
		schedules = scheduleChain(layers)
	}
	last := len(layers) - 1
	p.out = layers[last].placement()
	settings := stageSettings{out: plainGrid(p.out.Row, p.out.Pixel), isFed: last > 0}
	if p.last, err = p.newStage(layers[last], schedules[last], settings, reserve); err != nil {
		return err
	}
	s := p.last
	for i := last - 1; i >= 0; i-- {
		s.source = fromStage
		settings := stageSettings{out: s.frame.grid, flip: s.frame.flip, isFed: i > 0}
		if s.frame.widen || s.frame.flip != 0 && layers[i].After != nil {
			s.source = viaBuffer
			settings.out, settings.flip = s.frame.image, 0
		}
		if s.before, err = p.newStage(layers[i], schedules[i], settings, reserve); err != nil {
			return err
		}
		s.before.index = s.index + 1
		s = s.before
	}
	p.imageBytes = s.Rows.In * s.Cols.In * s.inPixel()
	return nil
}

func (p *Plan) pack(w *gemm.Weights, how gemm.Packing, reserve gemm.Reserver) (packedWeights, error) {
	packed, operands, err := w.Pack(how, reserve)
	if err == nil {
		p.packed = append(p.packed, packed)
	}
	return packedWeights{packed, operands}, err
}

// placeScratch lays out a worker's scratch: what After uses, the bookmark, and then each stage's parts.
func (p *Plan) placeScratch() {
	for s := p.last; s != nil; s = s.before {
		p.Scratch = max(p.Scratch, view.Padded(s.AfterScratch))
	}
	p.bookmarkAt = p.Scratch
	p.Scratch += view.Padded(int(unsafe.Sizeof(bookmark{})))
	for s := p.last; s != nil; s = s.before {
		p.Scratch = s.place(p.Scratch)
		p.Held += s.heldBytes()
	}
}

// Close ends the plan's use of its packed weights.
func (p *Plan) Close() {
	for _, packed := range p.packed {
		packed.Release()
	}
	p.packed = nil
}

// Run computes one task.
func (p *Plan) Run(task int, b *Buffers, scratch []byte) {
	switch {
	case p.direct != nil && p.direct.takes(b, p.imageBytes):
		p.direct.run(b, p.out.Start, scratch)
	case p.segments != nil:
		p.runSegments(task, b, scratch)
	default:
		p.runTask(task, b, scratch)
	}
}

func ended(ctx context.Context) bool { return ctx != nil && ctx.Err() != nil }

// MayOverwriteResidual reports whether Out may be Residual.
func (p *Plan) MayOverwriteResidual() bool {
	if p.segments != nil {
		return !slices.ContainsFunc(p.segments.plans, func(part *Plan) bool { return !part.MayOverwriteResidual() })
	}
	return p.last.Residual && p.last.Cols.Out%p.last.schedule.Pixels == 0
}

// String names the micro-kernels.
func (p *Plan) String() string {
	var names []string
	for s := p.last; s != nil; s = s.before {
		names = append([]string{s.schedule.Method.String()}, names...)
	}
	k := p.last.Kernel
	name := fmt.Sprintf("%s %v %v", strings.Join(names, "+"), p.last.Weights.InputType, k.Tier)
	if k.Narrow || k.TakesWords {
		name += fmt.Sprintf(", %v weights", k.Weights)
	}
	return name
}
