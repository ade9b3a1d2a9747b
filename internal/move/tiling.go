package move

import (
	"cmp"
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/ukernel"
)

// maxRun is the longest run that is copied as one tile, so that workers can share a longer one.
const maxRun = 16 << 10

// fewRuns is how many runs are copied one by one sooner than a table is loaded.
const fewRuns = 8

// A sweep applies a tile at each index of a piece that is measured in bytes.
type sweep struct {
	Piece
	tile ukernel.Tile
}

func (s sweep) bytes() int { return s.Len() * s.tile.Bytes }

// A tiling covers a box with sweeps, but for a rest that may be empty. Its sweeps may overlap, and
// then write the same values.
type tiling struct {
	sweeps []sweep
	rest   box
}

func (t tiling) cyclesPerByte(whole box) float64 {
	cycles := 0.0
	for _, s := range t.sweeps {
		cycles += float64(s.Len()) * s.tile.Cycles
	}
	return cycles / float64(whole.bytes()-t.rest.bytes())
}

// A tiler picks the tiles for one piece.
type tiler struct {
	tier isa.Tier
	// srcEnd is where the piece's reads end. The source is no shorter, so a tile may read up to there.
	srcEnd int
}

func newTiler(tier isa.Tier, b box) tiler { return tiler{tier, b.reach(ukernel.Reach{Hi: b.run}).Hi} }

// tile appends the sweeps that carry out b.
func tile(sweeps []sweep, tier isa.Tier, b box) []sweep {
	t := newTiler(tier, b)
	for b.bytes() > 0 {
		best := t.copied(b)
		for _, other := range t.alternatives(b) {
			if other.cyclesPerByte(b) < best.cyclesPerByte(b) {
				best = other
			}
		}
		sweeps, b = append(sweeps, best.sweeps...), best.rest
	}
	return sweeps
}

func (t tiler) copied(b box) tiling {
	longest, rest := maxRun, box{}
	if b.Fill != nil {
		longest = len(b.Fill)
	}
	if b.run > longest {
		b, rest = b.chunked(longest)
	}
	return tiling{[]sweep{{b.Piece, ukernel.CopyTile(t.tier, b.run)}}, rest}
}

// alternatives returns the ways to move several of b's runs at once.
func (t tiler) alternatives(b box) []tiling {
	width, _ := ukernel.ShuffleWidth(t.tier)
	if b.run > width/2 || b.Len() <= fewRuns {
		return nil
	}
	tilings := t.transposed(b)
	if shuffled, ok := t.shuffled(b); ok {
		tilings = append(tilings, shuffled)
	}
	return tilings
}

// transposed applies where runs are adjacent along one axis in the source, and another in the destination.
func (t tiler) transposed(b box) []tiling {
	down, across := len(b.Axes)-1, slices.IndexFunc(b.Axes, func(a Axis) bool { return a.Src == b.run })
	if across < 0 || across == down || b.Axes[down].Dst != b.run || b.Axes[down].Src == 0 {
		return nil
	}
	mostColumns := b.Axes[across].Extent
	if _, masked := ukernel.ShuffleWidth(t.tier); masked { // whose shuffles serve for a few columns
		mostColumns = math.MaxInt
	}
	var tilings []tiling
	for _, tile := range ukernel.TransposeTiles(t.tier, b.run, b.Axes[down].Src, b.Axes[across].Dst, mostColumns) {
		cover := func(part box) []sweep { return part.inTiles(tile, down, across) }
		if covered, ok := t.withinSource(b, len(b.Axes), cover); ok {
			tilings = append(tilings, covered)
		}
	}
	return tilings
}

// inTiles covers two axes with a transposition, or returns nil if that is too large.
func (b box) inTiles(tile ukernel.Tile, down, across int) (sweeps []sweep) {
	rows, columns := tile.Sides()
	if rows > b.Axes[down].Extent || columns > b.Axes[across].Extent {
		return nil
	}
	for _, strip := range b.inSteps(down, rows) {
		for _, p := range strip.inSteps(across, columns) {
			sweeps = append(sweeps, sweep{p, tile})
		}
	}
	return sweeps
}

// withinSource is for tiles that read more than they need. Where a load would pass the end of the source, the
// last steps along one of the first axes are left for exact copies. Cover returns nil if it fails.
func (t tiler) withinSource(b box, axes int, cover func(box) []sweep) (tiling, bool) {
	sweeps := cover(b)
	passesEnd := func(s sweep) bool { return s.reach(s.tile.Reads).Hi > t.srcEnd }
	if !slices.ContainsFunc(sweeps, passesEnd) {
		return tiling{sweeps: sweeps}, sweeps != nil
	}
	// The axis with the longest stride in the source is the one whose last steps lie at its end.
	coarsest := slices.MaxFunc(b.Axes[:axes], func(x, y Axis) int { return cmp.Compare(x.Src, y.Src) })
	if coarsest.Src <= 0 {
		return tiling{}, false
	}
	// A load is at most width bytes, so it stays inside if the steps that cover the last width bytes are left out.
	width, _ := ukernel.ShuffleWidth(t.tier)
	cut, safe := slices.Index(b.Axes, coarsest), coarsest.Extent-sizes.CeilDiv(width, coarsest.Src)
	if safe < 1 {
		return tiling{}, false
	}
	body := b
	body.Piece = b.stepped(cut, 0, safe, 1)
	sweeps = cover(body)
	return tiling{sweeps, b.from(cut, safe)}, sweeps != nil && !slices.ContainsFunc(sweeps, passesEnd)
}

// inSteps covers an axis in steps of that many indices. If some are left, one more step ends at the last.
func (p Piece) inSteps(axis, step int) []Piece {
	extent := p.Axes[axis].Extent
	pieces := []Piece{p.stepped(axis, 0, extent/step, step)}
	if extent%step != 0 {
		pieces = append(pieces, p.stepped(axis, extent-step, 1, step))
	}
	return pieces
}
