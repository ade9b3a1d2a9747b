package conv

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
)

// Chains divides layers, each of which reads the one before, into the plans that take the least time
// on that many threads. It returns how many layers each has.
func Chains(layers []Layer, threads int) (lengths []int) {
	costs := make([]float64, len(layers))
	for i := range layers {
		costs[i] = layers[i].Cost()
	}
	// The best way to run the layers from i on costs rest[i], and starts with a chain of first[i].
	rest, first := make([]float64, len(layers)+1), make([]int, len(layers))
	for i := len(layers) - 1; i >= 0; i-- {
		rest[i] = math.Inf(1)
		for n := 1; n <= min(MaxLayers, len(layers)-i); n++ {
			if total := chainTime(layers[i:i+n], costs[i:i+n], threads) + rest[i+n]; total < rest[i] {
				rest[i], first[i] = total, n
			}
		}
	}
	for i := 0; i < len(layers); i += first[i] {
		lengths = append(lengths, first[i])
	}
	return lengths
}

// What moving one cache line costs, beside the multiply-adds.
const (
	nearLineCost = 2 // to or from the second-level cache
	farLineCost  = 6 // beyond it
	// forkCost is that of handing out tasks and waiting for them.
	forkCost = 4000
	// stageCost is that of the bookkeeping of bands, which a small layer on its own is spared: see direct.
	stageCost = 500
)

func lineCost(bytes, resident int) float64 {
	if resident > secondCache {
		return float64(bytes) / view.Alignment * farLineCost
	}
	return float64(bytes) / view.Alignment * nearLineCost
}

// chainTime estimates the time of one plan. A chain spares the trip of its inner tensors through
// memory and the copy that pads them. In return, every worker reads all of its weights for each
// band, and computes again the rows that it shares with its neighbour.
func chainTime(layers []Layer, costs []float64, threads int) float64 {
	if count := rowPhases(layers); count > 1 {
		batch := layers[0].Batch * count
		layers, _ = phaseOf(layers, 0, count)
		for i := range layers {
			layers[i].Batch = batch
		}
	}
	var work float64
	weights, last := 0, &layers[len(layers)-1]
	for i := range layers {
		work += costs[i]
		weights += layers[i].weightBytes()
		if len(layers) > 1 && (layers[i].winogradTile() > 1 || !layers[i].FitsUncut()) {
			return math.Inf(1)
		}
	}
	workers := int(max(1, min(tasksWorth(layers, work), float64(threads))))
	rows := sizes.CeilDiv(last.Rows.Out, sizes.CeilDiv(workers, last.Batch))
	var time float64
	if workers > 1 {
		time = forkCost
	}
	if len(layers) == 1 {
		time += (work + lineCost(weights, math.MaxInt)/2) / float64(workers)
	} else {
		bands, images := sizes.CeilDiv(rows, chainBand(layers)), float64(sizes.CeilDiv(last.Batch, workers))
		time += stageCost * float64(len(layers))
		time += lineCost(weights, math.MaxInt)/2 + (float64(bands)*images-1)*lineCost(weights, 2*weights)/2
		for i := len(layers) - 1; i >= 0; i-- {
			l := &layers[i]
			time += costs[i] / float64(l.Batch*l.Rows.Out) * float64(rows) * images
			rows = max(1, min(reach(l.Rows, rows)-l.Rows.Pad, l.Rows.In))
		}
	}
	out := last.Batch * last.OutputBytes() / workers
	time += 2 * lineCost(out, out)
	if l := &layers[0]; padded(l.Rows) || padded(l.Cols) {
		time += 2 * lineCost(l.Batch*l.Rows.In*l.Cols.In*l.inPixel()/workers, 0)
	}
	return time
}
