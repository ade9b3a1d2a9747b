package optimized

import (
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
)

// A box is a tensor seen as [outer, count, inner], of which the middle axis is folded.
type box struct{ outer, count, inner int }

const (
	// foldChunk is about how many elements are folded into one partial result. It does not depend on the
	// thread count, so neither do float sums.
	foldChunk = 32 << 10
	// foldBlock is the most columns that one unit of work covers.
	foldBlock = 1024
	// foldScratch holds a group's results, its leftover rows, and its centers.
	foldScratch = 3 * foldBlock * 4
)

// partialFold returns the fold whose results restOfFold(f) finishes.
func partialFold(f *ukernel.Fold) ukernel.Fold {
	partial := ukernel.NewFold(f.Kind, f.Flip)
	partial.Centers = f.Centers
	return partial
}

func restOfFold(f ukernel.Fold) ukernel.Fold {
	switch f.Kind {
	case ukernel.SumBytes, ukernel.SumShorts:
		f.Kind = ukernel.SumInts
	case ukernel.SumDeviations:
		f.Kind = ukernel.SumFloats
	}
	return f
}

// rowGroup returns how many narrow rows to treat as one, so that it fills several vectors of elements
// of that size.
func rowGroup(rows, width, size int) int {
	target := 256 / size
	group := (target + width - 1) / width
	if whole := target / min(width&-width, target); group > 1 && whole*width <= foldBlock && rows >= 8*whole {
		return whole
	}
	if rows < 4*group {
		return 1
	}
	return group
}

// A columnFold folds the middle axis of a box. Tall boxes are cut into chunks, which a second one joins.
type columnFold struct {
	box
	tier            isa.Tier
	fold            ukernel.Fold // with Centers for all of outer and inner, if any
	inSize, outSize int
	chunkRows       int
	chunks, blocks  int
	sweep           *sweep
	join            *columnFold
}

func (s Set) newColumnFold(p kernels.Prep, b box, fold ukernel.Fold) *columnFold {
	f := &columnFold{box: b, tier: s.Tier, fold: fold, blocks: (b.inner-1)/foldBlock + 1}
	f.inSize, f.outSize = fold.Kind.Sizes()
	width := min(b.inner, foldBlock)
	f.chunks = max(b.count/max(foldChunk/width, 64), 1)
	f.chunkRows = (b.count-1)/f.chunks + 1
	f.chunks = (b.count-1)/f.chunkRows + 1
	if f.chunks > 1 {
		f.join = s.newColumnFold(p, box{b.outer, f.chunks, b.inner}, restOfFold(fold))
		f.fold = partialFold(&fold)
	}
	f.sweep = newSweep(p, b.outer*f.chunks*f.blocks, f.chunkRows*width*f.outSize, f.foldUnits)
	f.sweep.needsScratch = rowGroup(f.chunkRows, b.inner, f.outSize) > 1
	return f
}

// sharedBytes returns the working memory that run needs, beside foldScratch for each worker.
func (f *columnFold) sharedBytes() int {
	if f.join == nil {
		return 0
	}
	return f.resultBytes() + f.join.sharedBytes()
}

func (f *columnFold) resultBytes() int { return f.outer * f.chunks * f.inner * f.outSize }

func (f *columnFold) run(c kernels.Call, dst, src, shared []byte) {
	if f.join == nil {
		f.sweep.run(c, dst, src)
		return
	}
	f.sweep.run(c, shared, src)
	f.join.run(c, dst, shared[:f.resultBytes()], shared[f.resultBytes():])
}

func (f *columnFold) foldUnits(dst, src []byte, first, end int, scratch []byte) {
	fold := f.fold
	for unit := first; unit < end; unit++ {
		result, column := unit/f.blocks, unit%f.blocks*foldBlock
		outer, row := result/f.chunks, result%f.chunks*f.chunkRows
		rows, width := min(f.chunkRows, f.count-row), min(foldBlock, f.inner-column)
		to, from := dst[(result*f.inner+column)*f.outSize:], src[((outer*f.count+row)*f.inner+column)*f.inSize:]
		if fold.Kind == ukernel.SumDeviations {
			fold.Centers = f.fold.Centers[outer*f.inner+column:][:width]
		}
		if group := rowGroup(rows, f.inner, f.outSize); group > 1 {
			f.foldGrouped(to, from, fold, rows, group, scratch)
		} else {
			f.foldColumns(to, from, &fold, rows, width, f.inner*f.inSize)
		}
	}
}

func (f *columnFold) foldColumns(dst, src []byte, fold *ukernel.Fold, rows, width, stride int) {
	ukernel.FoldWindows(f.tier, dst, src, fold, &ukernel.Windows{Count: 1, Rows: 1, Cols: rows, ColStride: stride, Width: width})
}

// foldGrouped folds groups of rows into one group, puts the rows left over behind it, and folds those.
func (f *columnFold) foldGrouped(dst, src []byte, fold ukernel.Fold, rows, group int, scratch []byte) {
	partial, rest, wide := partialFold(&fold), restOfFold(fold), group*f.inner
	if fold.Kind == ukernel.SumDeviations {
		partial.Centers = view.As[float32](scratch[2*foldBlock*4:])[:wide]
		repeatPrefix(partial.Centers, copy(partial.Centers, fold.Centers))
	}
	groups, left := rows/group, rows%group
	f.foldColumns(scratch, src, &partial, groups, wide, wide*f.inSize)
	f.foldColumns(scratch[wide*f.outSize:], src[groups*wide*f.inSize:], &partial, 1, left*f.inner, 0)
	f.foldColumns(dst, scratch, &rest, group+left, f.inner, f.inner*f.outSize)
}

// repeatPrefix fills values with copies of its first n.
func repeatPrefix(values []float32, n int) {
	for n < len(values) {
		n += copy(values[n:], values[:n])
	}
}
