package ukernel

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
)

// foldWindowsGo starts each window's results, folds each position into them, and finishes them.
func foldWindowsGo[In, Out any](dst, src []byte, w *Windows, start Out, fold func([]Out, []In), finish func([]Out)) {
	for i := range w.Count {
		totals := view.As[Out](dst)[i*w.Width:][:w.Width]
		for j := range totals {
			totals[j] = start
		}
		for y := range w.Rows {
			for x := range w.Cols {
				fold(totals, view.As[In](src[i*w.Step+y*w.RowStride+x*w.ColStride:])[:w.Width])
			}
		}
		if finish != nil {
			finish(totals)
		}
	}
}

func addInto[Total float32 | int32, Term float32 | int32 | int16](totals []Total, terms []Term) {
	for i, x := range terms[:len(totals)] {
		totals[i] += Total(x)
	}
}

func (f *Fold) finishSums(totals []float32) {
	for i, x := range totals {
		totals[i] = min(max(x*f.Scale, f.Lo), f.Hi)
	}
}

func (f *Fold) finishMaxima(totals []float32) {
	for i, x := range totals {
		totals[i] = min(max(flipFloat(x, f.Flip), f.Lo), f.Hi)
	}
}

func flipFloat(x float32, flip uint32) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ flip)
}

func sumFloatWindowsGo(dst, src []byte, fold *Fold, w *Windows) {
	foldWindowsGo(dst, src, w, 0, addInto[float32, float32], fold.finishSums)
}

func deviationWindowsGo(dst, src []byte, fold *Fold, w *Windows) {
	foldWindowsGo(dst, src, w, 0, func(totals, terms []float32) {
		for i, x := range terms {
			x -= fold.Centers[i]
			totals[i] += x * x
		}
	}, fold.finishSums)
}

func maxFloatWindowsGo(dst, src []byte, fold *Fold, w *Windows) {
	flip := fold.Flip
	foldWindowsGo(dst, src, w, -math.MaxFloat32, func(totals, terms []float32) {
		for i, x := range terms[:len(totals)] {
			if x = flipFloat(x, flip); x == x { // max has no branch to mispredict, but passes NaN on
				totals[i] = max(totals[i], x)
			}
		}
	}, fold.finishMaxima)
}

func sumByteWindowsGo(dst, src []byte, fold *Fold, w *Windows) {
	flip := byte(fold.Flip)
	foldWindowsGo(dst, src, w, 0, func(totals []int32, terms []byte) {
		for i, x := range terms[:len(totals)] {
			totals[i] += int32(x ^ flip)
		}
	}, nil)
}

func sumShortWindowsGo(dst, src []byte, _ *Fold, w *Windows) {
	foldWindowsGo(dst, src, w, 0, addInto[int32, int16], nil)
}

func sumIntWindowsGo(dst, src []byte, _ *Fold, w *Windows) {
	foldWindowsGo(dst, src, w, 0, addInto[int32, int32], nil)
}

func maxByteWindowsGo(dst, src []byte, fold *Fold, w *Windows) {
	flip := byte(fold.Flip)
	foldWindowsGo(dst, src, w, byte(fold.ByteLo), func(totals, terms []byte) {
		for i, x := range terms[:len(totals)] {
			totals[i] = byte(max(uint32(totals[i]), uint32(x^flip)))
		}
	}, func(totals []byte) {
		for i, x := range totals {
			totals[i] = min(x, byte(fold.ByteHi)) ^ flip
		}
	})
}

func sumFloatRowsGo(dst, src []byte, fold *Fold, rows, length int) {
	totals, terms := view.As[float32](dst)[:rows], view.As[float32](src)
	for i := range totals {
		totals[i] = sumOf(terms[i*length:][:length])
	}
	fold.finishSums(totals)
}

func sumOf(row []float32) (sum float32) {
	for _, x := range row {
		sum += x
	}
	return sum
}

func maxFloatRowsGo(dst, src []byte, fold *Fold, rows, length int) {
	totals, terms := view.As[float32](dst)[:rows], view.As[float32](src)
	for i := range totals {
		totals[i] = largestFloat(terms[i*length:][:length], fold.Flip)
	}
	fold.finishMaxima(totals)
}

func largestFloat(row []float32, flip uint32) float32 {
	best := float32(-math.MaxFloat32)
	for _, x := range row {
		if x = flipFloat(x, flip); x > best {
			best = x
		}
	}
	return best
}

func sumByteRowsGo(dst, src []byte, fold *Fold, rows, length int) {
	totals, flip := view.As[int32](dst)[:rows], byte(fold.Flip)
	for i := range totals {
		var sum int32
		for _, x := range src[i*length:][:length] {
			sum += int32(x ^ flip)
		}
		totals[i] = sum
	}
}

func sumShortRowsGo(dst, src []byte, _ *Fold, rows, length int) {
	totals := view.As[int32](dst)[:rows]
	for i := range totals {
		var sum int32
		for _, x := range view.As[int16](src)[i*length:][:length] {
			sum += int32(x)
		}
		totals[i] = sum
	}
}
