package optimized

import (
	"github.com/tfl-go/tfl/internal/isa"
	"github.com/tfl-go/tfl/internal/shape"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/internal/view"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A searcher computes ARG_MAX or ARG_MIN along the middle axis of a box.
type searcher struct {
	box
	tier      isa.Tier
	search    ukernel.Search
	indexSize int
}

// newSearcher reports false if the micro-kernels do not cover the node.
func (s Set) newSearcher(code op.Code, in, axis, out *tensor.Tensor) (*searcher, bool) {
	outer, count, inner, ok := shape.NewReduction(in.Shape(), axis).Box()
	h := &searcher{box: box{outer, count, inner}, tier: s.Tier, indexSize: out.Type().Size()}
	h.search = ukernel.Search{
		Floats: in.Type() == tensor.Float32, Flip: orderFlip(in.Type(), code == op.CodeArgMax),
		Length: count, Stride: inner * in.Type().Size(), DstStep: h.indexSize / 4,
	}
	return h, ok && count <= ukernel.MaxSearchLength
}

func (s Set) prepareSearch(p kernels.Prep) (kernels.Step, error) {
	axis, err := p.Known(1)
	if err != nil {
		return nil, err
	}
	h, ok := s.newSearcher(p.Node().Code, p.Input(0), axis, p.Output(0))
	if !ok {
		return nil, kernels.ErrDeclined
	}
	if h.inner > 1 {
		return s.newSweepStep(p, "search columns", h.columns(p).run), nil
	}
	rows := newSweep(p, h.outer, h.rowCost(), func(dst, src []byte, first, end int, _ []byte) {
		h.searchRows(dst[first*h.indexSize:end*h.indexSize], src[first*h.count*h.search.ElemSize():])
	})
	return s.newSweepStep(p, "search rows", rows.run), nil
}

func (h *searcher) rowCost() int { return h.count*8 + rowOverhead }

// searchRows fills dst with the answers for the rows at the start of src.
func (h *searcher) searchRows(dst, src []byte) {
	search := h.search
	search.Lines = len(dst) / h.indexSize
	if search.DstStep > 1 {
		clear(dst) // the upper halves of int64
	}
	ukernel.SearchRows(h.tier, view.As[int32](dst), src, &search)
}

func (h *searcher) columns(p kernels.Prep) *sweep {
	const block = 256
	blocks := (h.inner-1)/block + 1
	return newSweep(p, h.outer*blocks, min(h.count, sweepTaskBytes)*min(h.inner, block)*8, func(dst, src []byte, first, end int, _ []byte) {
		var narrow [block]int32
		search := h.search
		for unit := first; unit < end; unit++ {
			outer, column := unit/blocks, unit%blocks*block
			search.Lines = min(block, h.inner-column)
			at, from := outer*h.inner+column, src[outer*h.count*search.Stride+column*search.ElemSize():]
			if search.DstStep == 1 {
				ukernel.SearchColumns(h.tier, view.As[int32](dst)[at:], from, &search)
				continue
			}
			ukernel.SearchColumns(h.tier, narrow[:], from, &search)
			for i, index := range narrow[:search.Lines] {
				view.As[int64](dst)[at+i] = int64(index)
			}
		}
	})
}
