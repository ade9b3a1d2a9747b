package ukernel

import (
	"math"
	"math/bits"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/numeric/quant"
)

// A FoldKind is a way to combine many elements into one.
type FoldKind uint8

// The kinds of fold.
const (
	// SumFloats adds, multiplies by Scale, and clamps.
	SumFloats FoldKind = iota
	// SumDeviations is SumFloats of the squared distances from Centers. Its windows have one row.
	SumDeviations
	// MaxFloats flips, takes the largest that is not NaN, flips back, and clamps.
	MaxFloats
	// SumBytes adds flipped, unsigned bytes into int32.
	SumBytes
	// SumShorts adds int16 into int32.
	SumShorts
	// SumInts adds int32.
	SumInts
	// MaxBytes flips, takes the largest as unsigned, clamps to ByteLo and ByteHi, and flips back.
	MaxBytes
)

// Sizes returns the bytes in an input and in a result.
func (k FoldKind) Sizes() (in, out int) {
	switch k {
	case SumBytes:
		return 1, 4
	case SumShorts:
		return 2, 4
	case MaxBytes:
		return 1, 1
	}
	return 4, 4
}

// Widens reports whether the results are int32 sums of narrower integers.
func (k FoldKind) Widens() bool { return k == SumBytes || k == SumShorts }

// Masks to flip elements with. They turn a largest into a smallest, and int8 into ordered uint8.
const (
	FlipFloatOrder uint32 = 1 << 31
	FlipByteOrder  uint32 = 0xffffffff
	FlipByteSign   uint32 = 0x80808080
)

// A Fold is a FoldKind with its parameters.
type Fold struct {
	Kind           FoldKind
	Flip           uint32
	Scale, Lo, Hi  float32
	ByteLo, ByteHi uint32 // each byte four times
	Centers        []float32
}

// NewFold returns a fold that neither scales nor clamps.
func NewFold(kind FoldKind, flip uint32) Fold {
	inf := float32(math.Inf(1))
	return Fold{Kind: kind, Flip: flip, Scale: 1, Lo: -inf, Hi: inf, ByteHi: math.MaxUint32}
}

// ClampBytes sets the stored values that MaxBytes clamps to. Flip must be set, and keep their order.
func (f *Fold) ClampBytes(lo, hi int32) {
	f.ByteLo, f.ByteHi = fourTimes(byte(lo))^f.Flip, fourTimes(byte(hi))^f.Flip
}

// Windows describes Count windows of Rows by Cols positions, with Width elements at each position.
// Distances are in bytes and not negative.
type Windows struct {
	Count, Step     int
	Rows, RowStride int
	Cols, ColStride int
	Width           int
}

// FoldWindows folds each window into Width results, which follow each other in dst. It must not overlap src.
func FoldWindows(tier isa.Tier, dst, src []byte, fold *Fold, w *Windows) {
	if w.Count == 0 || w.Width == 0 {
		return
	}
	in, out := fold.Kind.Sizes()
	dst = dst[: w.Count*w.Width*out : len(dst)]
	if w.Rows > 0 && w.Cols > 0 {
		_ = src[(w.Count-1)*w.Step+(w.Rows-1)*w.RowStride+(w.Cols-1)*w.ColStride+w.Width*in-1]
	}
	switch fold.Kind {
	case SumFloats:
		sumFloatWindows(tier, dst, src, fold, w)
	case SumDeviations:
		_, _ = fold.Centers[w.Width-1], src[(w.Count-1)*w.Step+max(w.Cols-1, 0)*w.ColStride+w.Width*in-1]
		deviationWindows(tier, dst, src, fold, w)
	case MaxFloats:
		maxFloatWindows(tier, dst, src, fold, w)
	case SumBytes:
		sumByteWindows(tier, dst, src, fold, w)
	case SumShorts:
		sumShortWindows(tier, dst, src, fold, w)
	case SumInts:
		sumIntWindows(tier, dst, src, fold, w)
	case MaxBytes:
		maxByteWindows(tier, dst, src, fold, w)
	}
}

// FoldRows folds each of the rows that follow each other in src into one result. The kind is SumFloats,
// MaxFloats or one that Widens.
func FoldRows(tier isa.Tier, dst, src []byte, fold *Fold, rows, length int) {
	in, out := fold.Kind.Sizes()
	_, _ = dst[:rows*out:len(dst)], src[:rows*length*in:len(src)]
	switch fold.Kind {
	case SumFloats:
		sumFloatRows(tier, dst, src, fold, rows, length)
	case MaxFloats:
		maxFloatRows(tier, dst, src, fold, rows, length)
	case SumShorts:
		sumShortRows(tier, dst, src, fold, rows, length)
	default:
		sumByteRows(tier, dst, src, fold, rows, length)
	}
}

// RequantizeSums finishes sums of count bytes each, into int8 if signed and else into uint8.
func RequantizeSums(tier isa.Tier, dst []byte, sums []int32, s *quant.Sum, count int, signed bool) {
	dst = dst[:len(sums):len(dst)]
	var p Binary
	if !p.scale.set(s.Multiplier, 0, 8+bits.Len(uint(count))) {
		for i, sum := range sums {
			dst[i] = byte(s.Finish(int64(sum)))
		}
		return
	}
	var lift int32
	if signed {
		lift = -math.MinInt8
	}
	p.zeroA, p.zero, p.flip = int32(-s.Bias), s.Zero+lift, fourTimes(byte(lift))
	p.least, p.most = fourTimes(byte(s.Range.Min+lift)), fourTimes(byte(s.Range.Max+lift))
	requantizeSums(tier, dst, sums, &p)
}

func requantizeSumsGo(dst []byte, sums []int32, p *Binary) {
	stored := quant.Range{Min: int32(byte(p.least)), Max: int32(byte(p.most))}
	for i, sum := range sums {
		dst[i] = byte(stored.Clamp(p.scale.apply(sum-p.zeroA)+p.zero)) ^ byte(p.flip)
	}
}
