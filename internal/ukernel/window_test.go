package ukernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

// newWindowCase returns a window over an image of small whole numbers that lies between guard pages, and its results.
func newWindowCase(k *Kernel, pages *guard.Pages, lines, width, stride int, padded Sides) (w *Window, want []float32) {
	rng, cols := rand.New(rand.NewPCG(uint64(width), uint64(padded))), k.Lanes*(1+width%3)
	lacks := func(side Sides) int { return int(min(padded&side, 1)) }
	inLines, inWidth := (lines-1)*stride+3-lacks(Top)-lacks(Bottom), (width-1)*stride+3-lacks(Left)-lacks(Right)
	wholeNumbers := func(n int) []float32 {
		values := guard.Make[float32](pages, n)
		for i := range values {
			values[i] = float32(rng.IntN(19) - 9)
		}
		return values
	}
	in, weights, biases := wholeNumbers(inLines*inWidth*cols), wholeNumbers(windowTaps*cols), wholeNumbers(cols)
	w = &Window{
		In: view.Bytes(in), Out: guard.Make[byte](pages, 4*lines*width*cols), B: view.Bytes(weights), Params: view.Bytes(biases),
		Finish: &Finish{Flags: []int{0, ClampBelow, ClampBelow | ClampAbove | FlushSubnormals}[lines%3], Min: -60, Max: 70},
		Cols:   cols, Lines: lines, Width: width, Middle: 4 * cols * ((1-lacks(Top))*inWidth + 1 - lacks(Left)), Padded: padded,
		Stride: stride, InPixel: 4 * cols, InTap: 4 * cols * inWidth, InLine: 4 * cols * inWidth * stride,
		OutPixel: 4 * cols, OutLine: 4 * cols * width,
	}
	for i := range lines * width * cols {
		col, sum := i%cols, biases[i%cols]
		for tap := range windowTaps {
			y, x := i/cols/width*stride+tap/3-lacks(Top), i/cols%width*stride+tap%3-lacks(Left)
			if y >= 0 && y < inLines && x >= 0 && x < inWidth {
				sum += in[(y*inWidth+x)*cols+col] * weights[(col/k.Lanes*windowTaps+tap)*k.Lanes+col%k.Lanes]
			}
		}
		want = append(want, []float32{sum, max(sum, -60), min(max(sum, -60), 70)}[lines%3])
	}
	return w, want
}

func TestDepthwiseWindowFollowsItsFormula(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		k := FindKernel(tier, Float32)
		for i := range 30 * 2 * 16 {
			width, stride, padded := 1+i%30, 1+i/30%2, Sides(i/60)
			w, want := newWindowCase(k, pages, 1+i%7%3, width, stride, padded)
			k.DepthwiseWindow(w)
			require.InDeltaSlice(t, want, view.As[float32](w.Out), 0, "width %d, stride %d, sides %#b", width, stride, padded)
			pages.Release()
		}
	})
}

func TestAWindowsPaddingDoesNotRepeatAnInfinity(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		k := FindKernel(tier, Float32)
		w, _ := newWindowCase(k, pages, 3, 1, 1, Left|Right|Top|Bottom)
		for i := range view.As[float32](w.B) { // any other tap would make a NaN of it
			view.As[float32](w.B)[i] = float32(i / k.Lanes % windowTaps % 3 % 2)
		}
		view.As[float32](w.In)[0] = float32(math.Inf(1))
		k.DepthwiseWindow(w)
		require.True(t, math.IsInf(float64(view.As[float32](w.Out)[0]), 1))
	})
}
