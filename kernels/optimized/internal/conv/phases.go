package conv

import (
	"slices"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
)

// A dilated window reads rows that lie far apart, which would not stay in cache until their last use. But the rows
// that leave one remainder by the dilation meet no others. Each such phase is an image of its own, without dilation
// along its rows, and a segment of the plan.

// rowPhases returns the dilation that a chain's windows share along the rows, if it is to be cut by that, or else 1.
func rowPhases(layers []Layer) int {
	const leastPhaseRows, leastRowBytes, mostStretchedBytes = 4, 2 << 10, 1 << 24
	count, rowBytes := 1, 0
	for i := range layers {
		l := &layers[i]
		if l.Rows.Size > 1 {
			count, rowBytes = l.Rows.Dilation, max(rowBytes, l.Cols.In*l.inPixel())
		}
	}
	isUnfit := func(l Layer) bool {
		widest := float64(max(l.placement().Row, l.Cols.In*l.inPixel())) * float64(count) * float64(l.Rows.Size)
		hasOtherRows := l.Rows.Stride > 1 || l.Rows.Size > 1 && l.Rows.Dilation != count
		needsAllRows := l.WholeRows || l.Weights.Scheme == quant.DynamicRange || l.winogradTile() > 1
		// A phase must also flush subnormal floats if the layer does, since chains depend on the threads.
		phase := l
		phase.Rows.Out /= count
		return hasOtherRows || needsAllRows || min(l.Rows.In, l.Rows.Out)/count < leastPhaseRows ||
			widest > mostStretchedBytes || phase.flushesSubnormals() != l.flushesSubnormals()
	}
	if count == 1 || rowBytes < leastRowBytes || slices.ContainsFunc(layers, isUnfit) {
		return 1
	}
	return count
}

// phaseOf returns the chain for one of count phases of an image's results, and the input row that it starts at.
func phaseOf(layers []Layer, phase, count int) (parts []Layer, firstInput int) {
	parts = slices.Clone(layers)
	for i := range slices.Backward(parts) {
		l, w := &parts[i], layers[i].Rows
		firstInput = ((phase-w.Pad)%count + count) % count
		l.Rows = operator.Window{
			In: sizes.CeilDiv(w.In-firstInput, count), Out: sizes.CeilDiv(w.Out-phase, count),
			Size: w.Size, Stride: 1, Dilation: 1, Pad: (w.Pad - phase + firstInput) / count,
		}
		l.Batch, l.isSegment, phase = 1, true, firstInput
	}
	out := layers[len(layers)-1].placement()
	parts[len(parts)-1].Out = &Placement{Row: count * out.Row, Pixel: out.Pixel}
	parts[0].skippedRows = count - 1
	return parts, firstInput
}

func newPhasedPlan(layers []Layer, count, threads int, reserve gemm.Reserver) (*Plan, error) {
	first, last := &layers[0], &layers[len(layers)-1]
	inputRow := first.Cols.In * first.inPixel()
	p := &Plan{segments: newSegments(last.Batch), out: last.placement(), imageBytes: first.Rows.In * inputRow}
	workers := sizes.CeilDiv(threads, count*last.Batch) // for each phase
	for phase := range count {
		parts, firstInput := phaseOf(layers, phase, count)
		plan, err := p.segmentPlan(parts, workers, reserve)
		if err != nil {
			p.Close()
			return nil, err
		}
		for task := range plan.Tasks {
			p.segments.list = append(p.segments.list, segment{plan, task, firstInput * inputRow, phase * p.out.Row})
		}
	}
	p.shareSegments(threads)
	return p, nil
}
