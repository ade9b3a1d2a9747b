package ukernel

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
)

// A Window is Depthwise for its commonest use: 3x3 taps of floats, in whole vectors, and at most clamped. It needs no
// lists, and pads its own input. Its results have the same bits. Distances are in bytes, and not negative.
type Window struct {
	In, Out, B, Params []byte
	Finish             *Finish
	Cols               int
	// Lines of Width outputs are written. The first has its middle tap at Middle in In.
	Lines, Width, Middle int
	// The taps are InPixel apart along a line, and InTap across. Outputs step by Stride pixels, and by InLine.
	Stride, InPixel, InTap, InLine int
	OutPixel, OutLine              int
	// Padded is the sides at which the outermost taps lie outside the input, and so read zeros.
	Padded Sides

	tile int // the outputs that are computed together
}

// Sides is a set of the edges of an image.
type Sides int

// The sides.
const (
	Left Sides = 1 << iota
	Right
	Top
	Bottom
)

const windowTaps = 9

// TakesWindow reports whether DepthwiseWindow can compute that many columns at that stride, and finish them so.
func (k *Kernel) TakesWindow(cols, stride int, f *Finish) bool {
	return !k.Integer() && (stride == 1 || stride == 2) && cols&(k.Lanes-1) == 0 && f.Flags&earlyFloatSteps == 0
}

// DepthwiseWindow computes w, which has at least one output. Out does not overlap In.
func (k *Kernel) DepthwiseWindow(w *Window) {
	if !k.TakesWindow(w.Cols, w.Stride, w.Finish) || w.Cols < 1 || w.Lines < 1 || w.Width < 1 {
		panic("ukernel: malformed window")
	}
	reach := func(side Sides, distance int) int {
		if w.Padded&side != 0 {
			return 0
		}
		return distance
	}
	// Only the outermost line is spared its outer taps, and the one beside it reaches no further.
	if w.Padded&(Top|Bottom) != 0 && w.InLine < w.InTap {
		panic("ukernel: a dilated window cannot pad")
	}
	lastMiddle := w.Middle + (w.Lines-1)*w.InLine + (w.Width-1)*w.Stride*w.InPixel
	_ = w.In[w.Middle-reach(Top, w.InTap)-reach(Left, w.InPixel)]
	_ = w.In[lastMiddle+reach(Bottom, w.InTap)+reach(Right, w.InPixel)+4*w.Cols-1]
	_ = w.Out[(w.Lines-1)*w.OutLine+(w.Width-1)*w.OutPixel+4*w.Cols-1]
	_, _ = w.B[4*windowTaps*w.Cols-1], w.Params[4*w.Cols-1]
	w.tile = windowTile(k.Tier, w.Width)
	depthwiseWindow(k.Tier, w)
}

// windowTiles lists the tiles that the generator writes. The first takes more registers than AVX2 has.
var windowTiles = [...]int{14, 12, 8, 7, 6, 4, 3, 1}

// windowTile returns the one that covers a line soonest. The last tile of a line may overlap the one before.
func windowTile(tier isa.Tier, width int) (best int) {
	const overhead = 2 // in outputs
	tiles, least := windowTiles[:], 0
	if tier.Has(isa.AVX2) && !tier.Has(isa.AVX512BW) {
		tiles = tiles[1:]
	}
	for _, tile := range tiles {
		count := int(uint32(width+tile-1) / uint32(tile))
		if cost := count * (tile + overhead); tile <= width && (best == 0 || cost < least) {
			best, least = tile, cost
		}
	}
	return best
}

func depthwiseWindowGo(w *Window) {
	in, weights := view.As[float32](w.In), view.As[float32](w.B)
	for i := range w.Lines * w.Width * w.Cols {
		y, x, col := i/w.Cols/w.Width, i/w.Cols%w.Width, i%w.Cols
		sum := view.As[float32](w.Params)[col]
		for tap := range windowTaps {
			if dy, dx := tap/3-1, tap%3-1; !w.isPadding(y, dy, w.Lines, Top, Bottom) && !w.isPadding(x, dx, w.Width, Left, Right) {
				at := w.Middle + y*w.InLine + dy*w.InTap + (x*w.Stride+dx)*w.InPixel
				sum += in[at/4+col] * weights[(col/goLanes*windowTaps+tap)*goLanes+col%goLanes]
			}
		}
		if w.Finish.Flags&ClampBelow != 0 {
			sum = max(sum, w.Finish.Min)
		}
		if w.Finish.Flags&ClampAbove != 0 {
			sum = min(sum, w.Finish.Max)
		}
		view.As[float32](w.Out[y*w.OutLine+x*w.OutPixel:])[col] = sum
	}
}

// isPadding is for the tap that lies so far from output i of n.
func (w *Window) isPadding(i, offset, n int, before, after Sides) bool {
	return i+offset < 0 && w.Padded&before != 0 || i+offset == n && w.Padded&after != 0
}
