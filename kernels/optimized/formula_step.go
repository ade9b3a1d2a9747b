package optimized

import "github.com/tfl-go/tfl/kernels"

// A formulaStep runs a formula tile by tile. The output is planes of rows of columns, and a tile is
// either whole rows of one plane or a part of one row, so it is contiguous in the output.
type formulaStep struct {
	formula      *formula
	instructions []instruction
	sources      []int    // the node's inputs that it reads
	memory       [][]byte // the output and the sources during Run, then the literals
	scratch      int      // bytes

	planes                      []int
	rows, columns               int
	tileRows, tileColumns       int
	rowTiles, planeTiles, tiles int
	tasks                       int
	task                        func(int, []byte)
}

// A formulaTile is where a tile starts.
type formulaTile struct {
	plane, row, column int
	scratch            []byte
}

func (s *formulaStep) Kernel() string { return s.formula.String() }

func (s *formulaStep) Run(c kernels.Call) error {
	s.memory[0] = c.Output(0).Bytes()
	for i, source := range s.sources {
		s.memory[1+i] = c.Input(source).Bytes()
	}
	switch {
	case s.tasks > 1:
		c.Parallel(s.tasks, s.task)
	case s.scratch > 0:
		s.runTiles(0, s.tiles, c.Scratch())
	default:
		s.runTiles(0, s.tiles, nil)
	}
	for i := 0; i <= len(s.sources); i++ {
		s.memory[i] = nil
	}
	return nil
}

// share returns the first tile of a task.
func (s *formulaStep) share(task int) int { return int(int64(task) * int64(s.tiles) / int64(s.tasks)) }

func (s *formulaStep) runTiles(first, end int, scratch []byte) {
	at := formulaTile{scratch: scratch}
	for tile := first; tile < end; tile++ {
		if tile > 0 {
			inPlane := tile % s.planeTiles
			at.plane, at.row, at.column = tile/s.planeTiles, inPlane/s.rowTiles*s.tileRows, inPlane%s.rowTiles*s.tileColumns
		}
		rows, columns := min(s.tileRows, s.rows-at.row), min(s.tileColumns, s.columns-at.column)
		for i := range s.instructions {
			in := &s.instructions[i]
			if in.widened != nil && (tile == first || at.row == 0) {
				s.widen(in, &at)
			}
			s.execute(in, &at, rows, columns)
		}
	}
}

func (s *formulaStep) bytesAt(p *place, at *formulaTile) []byte {
	if p.memory == inScratch {
		return at.scratch[p.offset:]
	}
	offset := at.row*p.row + at.column*p.column
	for axis, rest := len(p.planes)-1, at.plane; axis >= 0 && rest > 0; axis, rest = axis-1, rest/s.planes[axis] {
		offset += rest % s.planes[axis] * p.planes[axis]
	}
	return s.memory[p.memory][offset:]
}

func (s *formulaStep) widen(in *instruction, at *formulaTile) {
	copies := s.bytesAt(in.widened, at)[:in.period*in.source.column]
	for n := copy(copies, s.bytesAt(&in.source, at)[:s.columns*in.source.column]); n < len(copies); n *= 2 {
		copy(copies[n:], copies[:n])
	}
}

func (s *formulaStep) execute(in *instruction, at *formulaTile, rows, columns int) {
	tier, n := s.formula.tier, rows*columns
	dst, a := s.bytesAt(&in.dst, at), s.bytesAt(&in.a, at)
	if in.unary != nil {
		in.unary.Run(tier, dst, a, n)
		return
	}
	b := s.bytesAt(&in.b, at)
	switch {
	case in.flat:
		in.binary.Run(tier, dst, a, b, 1, n)
	case in.widened == nil:
		in.binary.Run(tier, dst, a, b, rows, columns)
	default:
		whole := n / in.period
		if whole > 0 {
			in.binary.Run(tier, dst, a, b, whole, in.period)
		}
		if rest := n % in.period; rest > 0 {
			dst, a, b = dst[(n-rest)*in.dst.column:], a[whole*in.binary.A.Stride:], b[whole*in.binary.B.Stride:]
			in.binary.Run(tier, dst, a, b, 1, rest)
		}
	}
}
