package optimized

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// rowOverhead is what starting a row and combining its lanes costs, in a sweep's terms.
const rowOverhead = 256

// mostSummed returns how many of t are sure to add up within an int32.
func mostSummed(t tensor.Type) int {
	if t == tensor.Int16 {
		return math.MaxUint16
	}
	return math.MaxInt32 / math.MaxUint8
}

// orderFlip returns the mask after which the largest element is the one wanted.
func orderFlip(t tensor.Type, largest bool) (flip uint32) {
	switch {
	case largest:
	case t == tensor.Float32:
		flip = ukernel.FlipFloatOrder
	default:
		flip = ukernel.FlipByteOrder
	}
	if t == tensor.Int8 {
		flip ^= ukernel.FlipByteSign
	}
	return flip
}

func extremeFold(t tensor.Type, largest bool) ukernel.Fold {
	if t == tensor.Float32 {
		return ukernel.NewFold(ukernel.MaxFloats, orderFlip(t, largest))
	}
	return ukernel.NewFold(ukernel.MaxBytes, orderFlip(t, largest))
}

// sumFold adds int8 as uint8: each term counts as its distance from the type's least value.
func sumFold(t tensor.Type) ukernel.Fold {
	switch t {
	case tensor.Float32:
		return ukernel.NewFold(ukernel.SumFloats, 0)
	case tensor.Int16:
		return ukernel.NewFold(ukernel.SumShorts, 0)
	default:
		return ukernel.NewFold(ukernel.SumBytes, orderFlip(t, true))
	}
}

func (s Set) prepareReduction(p kernels.Prep) (kernels.Step, error) {
	axes, err := p.Known(1)
	if err != nil {
		return nil, err
	}
	code, in := p.Node().Code, p.Input(0).Info()
	r := operator.NewReduction(in.Shape, axes)
	count := r.Folded.Len()
	if code == op.CodeReduceMax || code == op.CodeReduceMin {
		return s.newSweepStep(p, "extreme", s.newReduction(p, r, extremeFold(in.Type, code == op.CodeReduceMax), nil)), nil
	}
	fold := sumFold(in.Type)
	if code == op.CodeMean {
		fold.Scale = 1 / float32(count)
	}
	if in.Type == tensor.Float32 {
		return s.newSweepStep(p, "sum", s.newReduction(p, r, fold, nil)), nil
	}
	wraps := code == op.CodeSum && in.Type == tensor.Int16 && in.Quantization.Scale() == p.Output(0).Quantization().Scale()
	if count > mostSummed(in.Type) || wraps { // as in TFLite
		return nil, kernels.ErrDeclined
	}
	sum := quant.NewSum(in, p.Output(0).Info(), count, code == op.CodeMean)
	if in.Type == tensor.Int16 {
		return s.newSweepStep(p, "sum", s.newReduction(p, r, fold, func(dst []byte, sums []int32) {
			for i, total := range sums {
				view.As[int16](dst)[i] = int16(sum.Finish(int64(total)))
			}
		})), nil
	}
	sum.Bias += int64(quant.TypeRange(in.Type).Min) * int64(count)
	return s.newSweepStep(p, "sum", s.newReduction(p, r, fold, func(dst []byte, sums []int32) {
		ukernel.RequantizeSums(s.Tier, dst, sums, &sum, count, in.Type == tensor.Int8)
	})), nil
}

// A foldStage reads one tensor and writes a smaller one, with working memory of its own.
type foldStage struct {
	run                 func(c kernels.Call, dst, src, shared []byte)
	resultBytes, shared int
}

// newReduction folds one run of axes after another, from the outermost. Sums of integers end in narrow.
func (s Set) newReduction(p kernels.Prep, r operator.Reduction, fold ukernel.Fold, narrow func(dst []byte, sums []int32)) func(c kernels.Call, dst, src []byte) {
	legs, elements := r.Folded, p.Input(0).Len()
	if len(legs) == 0 {
		legs = operator.Walk{{Size: 1, Stride: elements}}
	}
	var stages []foldStage
	for i, leg := range legs {
		elements /= leg.Size
		now := fold
		if i < len(legs)-1 {
			now, fold = partialFold(&fold), restOfFold(fold)
		}
		stages = append(stages, s.newFoldStage(p, box{elements / leg.Stride, leg.Size, leg.Stride}, now))
	}
	return chainStages(p, appendNarrowing(p, stages, narrow))
}

// appendNarrowing adds a stage that turns int32 sums into the output's elements, unless narrow is nil.
func appendNarrowing(p kernels.Prep, stages []foldStage, narrow func(dst []byte, sums []int32)) []foldStage {
	if narrow == nil {
		return stages
	}
	size := p.Output(0).Type().Size()
	finish := newSweep(p, p.Output(0).Len(), 16, func(dst, src []byte, first, end int, _ []byte) {
		narrow(dst[first*size:end*size], view.As[int32](src)[first:end])
	})
	return append(stages, foldStage{run: func(c kernels.Call, dst, src, _ []byte) { finish.run(c, dst, src) }})
}

// chainStages keeps what passes between the stages in scratch memory.
func chainStages(p kernels.Prep, stages []foldStage) func(c kernels.Call, dst, src []byte) {
	last, results, shared := stages[len(stages)-1], 0, 0
	stages = stages[:len(stages)-1]
	for _, stage := range stages {
		results, shared = results+stage.resultBytes, max(shared, stage.shared)
	}
	p.Scratch(results+max(shared, last.shared), foldScratch)
	return func(c kernels.Call, dst, src []byte) {
		free := c.Scratch()
		for _, stage := range stages {
			stage.run(c, free[:stage.resultBytes], src, free[stage.resultBytes:])
			src, free = free[:stage.resultBytes], free[stage.resultBytes:]
		}
		last.run(c, dst, src, free)
	}
}

func (s Set) newFoldStage(p kernels.Prep, b box, fold ukernel.Fold) foldStage {
	in, out := fold.Kind.Sizes()
	stage := foldStage{resultBytes: b.outer * b.inner * out}
	if b.inner > 1 || b.count > foldChunk || fold.Kind == ukernel.SumInts || fold.Kind == ukernel.MaxBytes && b.count > 1024 {
		columns := s.newColumnFold(p, b, fold)
		stage.run, stage.shared = columns.run, columns.sharedBytes()
		return stage
	}
	rows := newSweep(p, b.outer, b.count*4+rowOverhead, func(dst, src []byte, first, end int, _ []byte) {
		if dst, src = dst[first*out:end*out], src[first*b.count*in:]; fold.Kind == ukernel.MaxBytes {
			s.pickLargestBytes(dst, src, b.count, fold.Flip)
		} else {
			ukernel.FoldRows(s.Tier, dst, src, &fold, end-first, b.count)
		}
	})
	stage.run = func(c kernels.Call, dst, src, _ []byte) { rows.run(c, dst, src) }
	return stage
}

// pickLargestBytes copies the byte of each row that is largest once flipped.
func (s Set) pickLargestBytes(dst, src []byte, length int, flip uint32) {
	var places [64]int32
	for len(dst) > 0 {
		search := ukernel.Search{Flip: flip, Lines: min(len(dst), len(places)), Length: length, DstStep: 1}
		ukernel.SearchRows(s.Tier, places[:], src, &search)
		for i, place := range places[:search.Lines] {
			dst[i] = src[i*length+int(place)]
		}
		dst, src = dst[search.Lines:], src[search.Lines*length:]
	}
}

// averageBytes divides sums of count bytes, plus bias, as a quantized average pool does.
func (s Set) averageBytes(dst []byte, sums []int32, count int, bias int32, stored quant.Range, signed bool) {
	// A mantissa just above 2^31/count sends ties away from zero, and is too close to move anything else.
	const mostExact = 2048
	sum := quant.Sum{Bias: int64(bias), Range: stored}
	switch {
	case count > mostExact:
		for i, x := range sums {
			dst[i] = byte(stored.Clamp(int32(quant.RoundedQuotient(int64(x+bias), int64(count)))))
		}
		return
	case count == 1:
		sum.Multiplier = quant.NewMultiplier(1)
	default:
		sum.Multiplier.Mantissa = int32((math.MaxInt32+1)/uint32(count) + 1)
	}
	ukernel.RequantizeSums(s.Tier, dst, sums, &sum, count, signed)
}
