package optimized

import (
	"slices"

	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/tensor"
)

const (
	// chainTileBytes keeps a few intermediate terms, and the streams beside them, in the first-level cache.
	chainTileBytes = 8 << 10
	// soloTileBytes only keeps calls to assembly short.
	soloTileBytes = 128 << 10
	// formulaTaskCycles is the least work that repays handing it to another thread.
	formulaTaskCycles = 1000
)

// A place is where an instruction finds an operand or leaves its result.
type place struct {
	memory int // an index into the step's, or inScratch
	offset int
	// The strides are in bytes. A place in scratch holds the current tile alone.
	planes      []int
	row, column int
}

const inScratch = -1

// An instruction is a term with its places.
type instruction struct {
	unary     *ukernel.Unary
	binary    ukernel.Binary
	dst, a, b place
	// flat says that a tile can be taken for one long row.
	flat bool
	// widened, unless nil, is an operand that is one short row for the whole plane. It is copied end to
	// end into period elements of scratch, so that the kernel meets few row ends.
	widened *place
	source  place
	period  int
}

// mergeAxes returns the fewest dimensions, at least two, that walk the output, and for the output and
// then each input its strides in bytes.
func mergeAxes(operands []tensor.Info) (dims []int, strides [][]int) {
	out := operands[0].Shape
	given := make([][]int, len(operands))
	dims, strides = []int{1, 1}, make([][]int, len(operands))
	for i, o := range operands {
		given[i], strides[i] = operator.BroadcastStrides(o.Shape, len(out)), []int{0, 0}
	}
	for axis, d := range out {
		if d == 1 {
			continue
		}
		last, continues := len(dims)-1, true
		for i, o := range operands {
			continues = continues && strides[i][last] == given[i][axis]*o.Type.Size()*d
		}
		if !continues && dims[last] > 1 {
			dims, last = append(dims, 1), last+1
		}
		dims[last] *= d
		for i, o := range operands {
			strides[i] = append(strides[i][:last], given[i][axis]*o.Type.Size())
		}
	}
	return dims, strides
}

// newFormulaStep plans f for these inputs, in the order of f.inputs, and an output that is not empty.
func newFormulaStep(f *formula, inputs []tensor.Info, out tensor.Shape, threads int) *formulaStep {
	s := &formulaStep{formula: f, sources: f.inputs(), memory: make([][]byte, 1+len(inputs))}
	dims, strides := mergeAxes(append([]tensor.Info{{Type: tensor.Uint8, Shape: out}}, inputs...))
	for axis := range strides[0] {
		strides[0][axis] *= f.terms[len(f.terms)-1].size
	}
	last := len(dims) - 1
	s.planes, s.rows, s.columns = dims[:last-1], dims[last-1], dims[last]
	tensors := make([]place, len(strides))
	for i, stride := range strides {
		tensors[i] = place{memory: i, planes: stride[:last-1], row: stride[last-1], column: stride[last]}
	}
	s.chooseTiles(out.Len(), threads)
	s.assemble(tensors)
	s.task = func(i int, scratch []byte) { s.runTiles(s.share(i), s.share(i+1), scratch) }
	return s
}

func (s *formulaStep) widestTerm() int {
	return slices.MaxFunc(s.formula.terms, func(a, b term) int { return a.size - b.size }).size
}

func (s *formulaStep) chooseTiles(elements, threads int) {
	s.tasks = 1
	if threads > 1 {
		s.tasks = min(max(elements/16/max(formulaTaskCycles/s.formula.cost(), 1), 1), 2*threads)
		if s.tasks > threads {
			s.tasks -= s.tasks % threads
		}
	}
	limit := soloTileBytes
	if len(s.formula.terms) > 1 {
		limit = chainTileBytes
	}
	limit /= s.widestTerm()
	pieces := sizes.CeilDiv(sizes.CeilDiv(elements, limit), s.tasks) * s.tasks
	limit = sizes.CeilDiv(elements, pieces)

	s.tileRows, s.tileColumns = min(max(limit/s.columns, 1), s.rows), s.columns
	if s.columns > limit {
		s.tileColumns = sizes.CeilDiv(sizes.CeilDiv(s.columns, sizes.CeilDiv(s.columns, limit)), view.Alignment) * view.Alignment
	}
	s.rowTiles = sizes.CeilDiv(s.columns, s.tileColumns)
	s.planeTiles = sizes.CeilDiv(s.rows, s.tileRows) * s.rowTiles
	s.tiles = s.planeTiles * tensor.Shape(s.planes).Len()
}

func (s *formulaStep) reserve(bytes int) (offset int) {
	offset, s.scratch = s.scratch, s.scratch+sizes.CeilDiv(bytes, view.Alignment)*view.Alignment
	return offset
}

// assemble makes an instruction of each term. A term's scratch is reused once its last reader has run.
func (s *formulaStep) assemble(tensors []place) {
	terms := s.formula.terms
	s.instructions = make([]instruction, len(terms))
	locate := func(o operand) place {
		switch o.kind {
		case inputOperand:
			return tensors[1+slices.Index(s.sources, o.index)]
		case termOperand:
			return s.instructions[o.index].dst
		}
		s.memory = append(s.memory, view.Bytes([]float32{o.value}))
		return place{memory: len(s.memory) - 1}
	}
	var free []int
	for i, t := range terms {
		in := &s.instructions[i]
		in.unary, in.a, in.dst = t.unary, locate(t.a), tensors[0]
		if i < len(terms)-1 {
			if len(free) == 0 {
				free = append(free, s.reserve(s.tileRows*s.tileColumns*s.widestTerm()))
			}
			in.dst, free = place{memory: inScratch, offset: free[0], row: s.columns * t.size, column: t.size}, free[1:]
		}
		if t.binary != nil {
			in.binary, in.b = *t.binary, locate(t.b)
			s.chooseWalks(in, max(in.a.column, in.b.column, t.size))
		}
		for _, o := range slices.Compact([]operand{t.a, t.b}) {
			if o.kind == termOperand && !slices.ContainsFunc(terms[i+1:], func(later term) bool { return later.a == o || later.b == o }) {
				free = append(free, s.instructions[o.index].dst.offset)
			}
		}
	}
}

func (s *formulaStep) chooseWalks(in *instruction, size int) {
	width := s.columns * size
	isDense := func(p place) bool { return p.row == width && p.column != 0 }
	isSimple := func(p place) bool { return isDense(p) || p.row == 0 && p.column == 0 }
	in.flat = isSimple(in.a) && isSimple(in.b)
	in.binary.A = ukernel.Walk{Stride: in.a.row, Repeats: in.a.column == 0}
	in.binary.B = ukernel.Walk{Stride: in.b.row, Repeats: in.b.column == 0}
	if in.flat {
		return
	}
	copies := rowCopies(width)
	if copies == 1 || s.tileRows < 2*copies {
		return
	}
	switch {
	case in.b.row == 0 && isDense(in.a):
		in.widened, in.binary.A.Stride = &in.b, copies*width
	case in.a.row == 0 && isDense(in.b):
		in.widened, in.binary.B.Stride = &in.a, copies*width
	default:
		return
	}
	in.source, in.period = *in.widened, copies*s.columns
	*in.widened = place{memory: inScratch, offset: s.reserve(copies * width)}
}

// rowCopies returns how many rows of that width to join so that they are long and end on a whole
// vector, or 1 if that gains nothing.
func rowCopies(width int) int {
	const longEnough, tooLong = 512, 8 << 10
	copies := 1
	for width < longEnough && (copies*width%view.Alignment != 0 || copies*width < longEnough) {
		copies *= 2
	}
	if copies*width > tooLong {
		return 1
	}
	return copies
}
