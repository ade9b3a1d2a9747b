package attention

import (
	"context"
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
)

// A Layer is attention with its shapes settled. Offsets count floats, and have 29 bits at most.
type Layer struct {
	Heads []Head
	// Keys has a column for each key, and Values a row.
	Keys, Values Matrix
	// Queries and Results give the start of each of a head's rows, whose elements are side by side.
	Queries, Results []int
	Terms            []Term
	Beta             float32 // of the softmax; positive
}

// A Head says where its matrices start.
type Head struct{ Queries, Keys, Values, Results int }

// Buffers is the memory of one run.
type Buffers struct {
	Context context.Context
	// Inputs are the queries, the keys, the values, and then what Terms name.
	Inputs  [][]byte
	Results []byte
}

// The first of Buffers.Inputs.
const (
	QueriesInput = iota
	KeysInput
	ValuesInput
)

const (
	// blockRows is a multiple of every tier's tallest tile. Its scores stay in cache for a thousand keys or two.
	blockRows = 60
	// leastTaskRows repay a task's packing of its head's keys and values.
	leastTaskRows = 240
	// leastTaskProducts is the least work that is worth handing to another worker.
	leastTaskProducts = 100_000
)

// A Plan runs a Layer as independent tasks.
type Plan struct {
	// Tasks is how many there are, and Scratch the bytes that each needs.
	Tasks, Scratch int

	layer              *Layer
	tier               isa.Tier
	keys, values       *side
	toScores, toOutput ukernel.Rows
	scoreStride        int // in floats
	blocks             int // in a head
	mask               *mask
	scoring, mixing    ukernel.Finish

	keysAt, valuesAt int // in a worker's scratch, after the scores
}

// HeldBytes is about the memory that a plan of l takes.
func (l *Layer) HeldBytes() int64 {
	const perRow = 2*2*int64(unsafe.Sizeof(ukernel.Row{})) + int64(unsafe.Sizeof(span{}))
	return perRow * int64(len(l.Heads)) * int64(len(l.Queries))
}

// NewPlan plans l, which has no empty axis, for that many workers.
func NewPlan(tier isa.Tier, l *Layer, threads int) *Plan {
	kernel, rows := ukernel.FindKernel(tier, ukernel.Float32), len(l.Queries)
	p := &Plan{
		layer: l, tier: tier, keys: newSide(kernel, l.Keys, rows), values: newSide(kernel, l.Values, rows),
		scoreStride: l.Keys.Cols, blocks: sizes.CeilDiv(rows, blockRows),
		scoring: ukernel.Finish{Flags: ukernel.FlushSubnormals}, // a softmax makes many
		mixing:  ukernel.Finish{Flags: ukernel.FlushSubnormals | ukernel.FetchResults},
	}
	const aliasingFloats = 512 // rows that lie a multiple of this apart compete for the same lines of the cache
	if p.scoreStride%aliasingFloats == 0 {
		p.scoreStride += view.Alignment / 4
	}
	p.mask = newMask(l, p.keys.panelWidth)
	p.listRows()
	p.keysAt = view.Padded(4 * min(rows, blockRows) * p.scoreStride)
	p.valuesAt = p.keysAt + view.Padded(4*p.keys.packedFloats())
	p.Scratch = p.valuesAt + 4*p.values.packedFloats()
	p.Tasks = p.countTasks(threads)
	return p
}

func (p *Plan) listRows() {
	l := p.layer
	toScores, toOutput := make([]ukernel.Row, len(l.Queries)), make([]ukernel.Row, len(l.Queries))
	for i := range l.Queries {
		scores := int32(4 * (i % blockRows) * p.scoreStride)
		toScores[i] = ukernel.Row{In: int32(4 * l.Queries[i]), Out: scores}
		toOutput[i] = ukernel.Row{In: scores, Out: int32(4 * l.Results[i])}
	}
	p.toScores, p.toOutput = ukernel.NewRows(toScores), ukernel.NewRows(toOutput)
}

func (p *Plan) countTasks(threads int) int {
	const perWorker = 4 // so that a quicker core can take over some
	l := p.layer
	rows := len(l.Heads) * len(l.Queries)
	products := float64(rows) * float64(l.Keys.Cols) * float64(l.Keys.Depth+l.Values.Cols)
	if threads == 1 {
		return 1
	}
	tasks := min(max(len(l.Heads), rows/leastTaskRows), perWorker*threads)
	tasks = min(sizes.CeilDiv(tasks, threads)*threads, len(l.Heads)*p.blocks)
	return int(max(1, min(float64(tasks), products/leastTaskProducts)))
}

// Start reads the mask. It comes before the tasks of each run.
func (p *Plan) Start(b *Buffers) { p.mask.read(b.Inputs) }

// Run computes one task: a share of all heads' blocks.
func (p *Plan) Run(task int, b *Buffers, scratch []byte) {
	all := int64(len(p.layer.Heads) * p.blocks)
	block, end := int(all*int64(task)/int64(p.Tasks)), int(all*int64(task+1)/int64(p.Tasks))
	for block < end {
		head := block / p.blocks
		last := min(end-head*p.blocks, p.blocks)
		p.runHead(head, span{block % p.blocks * blockRows, min(last*blockRows, len(p.layer.Queries))}, b, scratch)
		block = head*p.blocks + last
	}
}

func (p *Plan) runHead(index int, rows span, b *Buffers, scratch []byte) {
	l := p.layer
	head, firstRow := l.Heads[index], index*len(l.Queries)
	keys, values := b.Inputs[KeysInput][4*head.Keys:], b.Inputs[ValuesInput][4*head.Values:]
	features, results := span{0, l.Keys.Depth}, span{0, l.Values.Cols}

	needed := p.mask.visible(span{firstRow + rows.first, firstRow + rows.end})
	p.keys.pack(scratch[p.keysAt:], keys, features, needed)
	p.values.pack(scratch[p.valuesAt:], values, needed, results)

	scoring, mixing := ukernel.Product{Finish: &p.scoring}, ukernel.Product{Finish: &p.mixing}
	for first := rows.first; first < rows.end && b.Context.Err() == nil; first += blockRows {
		end := min(first+blockRows, rows.end)
		block := span{firstRow + first, firstRow + end}
		visible := p.mask.visible(block)

		scoring.A, scoring.Rows, scoring.C = b.Inputs[QueriesInput][4*head.Queries:], p.toScores.Slice(first, end), scratch
		p.keys.multiply(&scoring, scratch[p.keysAt:], keys, features, visible)
		p.weigh(scratch, block, visible, b.Inputs)
		mixing.A, mixing.Rows, mixing.C = scratch, p.toOutput.Slice(first, end), b.Results[4*head.Results:]
		p.values.multiply(&mixing, scratch[p.valuesAt:], values, visible, results)
	}
}

// weigh turns a block's scores into weights. Rows count through all heads.
func (p *Plan) weigh(scores []byte, rows, keys span, inputs [][]byte) {
	together := 1
	if keys.len() == p.scoreStride {
		together = rows.len()
	}
	for row := rows.first; row < rows.end; row += together {
		some := scores[4*(row-rows.first)*p.scoreStride:][:4*together*keys.len()]
		for i := range p.layer.Terms {
			p.layer.Terms[i].apply(p.tier, some, row, keys, inputs)
		}
		floats := view.As[float32](some)
		ukernel.SoftmaxRows(p.tier, floats, floats, together, keys.len(), p.layer.Beta)
	}
}
