package ref

import (
	"math"

	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/internal/registry"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

func addIndexKernels(r *registry.Table) {
	for code, prepare := range map[op.Code]kernels.OpFunc{
		op.CodeShape:         always(shapeOf),
		op.CodeRank:          always(rankOf),
		op.CodeBroadcastArgs: always(broadcastArgs),
		op.CodeCast:          cast,
		op.CodeBitcast:       bitcast,

		op.CodeZerosLike: always(zerosLike),
		op.CodeFill:      always(fillWithValue),
		op.CodeRange:     countUp,
		op.CodeOneHot:    unlessEmpty(oneHot),

		op.CodeSelect:    unlessEmpty(selectRows),
		op.CodeSelectV2:  unlessEmpty(selectBroadcast),
		op.CodeWhere:     func(p kernels.Prep) (kernels.Step, error) { return orderedInput(p).where(p) },
		op.CodeBucketize: func(p kernels.Prep) (kernels.Step, error) { return orderedInput(p).bucketize(p) },
		op.CodeUnique:    func(p kernels.Prep) (kernels.Step, error) { return orderedInput(p).unique(p) },
		op.CodeTopKV2:    unlessEmpty(func(p kernels.Prep) (kernels.Step, error) { return orderedInput(p).topK(p) }),

		op.CodeGather:                unlessEmpty(gather),
		op.CodeGatherND:              unlessEmpty(gatherND),
		op.CodeReverseSequence:       unlessEmpty(reverseSequence),
		op.CodeStableHLOGather:       unlessEmpty(gatherWindows),
		op.CodeEmbeddingLookup:       unlessEmpty(embeddingLookup),
		op.CodeEmbeddingLookupSparse: unlessEmpty(embeddingLookupSparse),
		op.CodeHashtableLookup:       always(hashtableLookup),
		op.CodeLSHProjection:         lshProjection,
		op.CodeSkipGram:              skipGram,

		op.CodeDynamicUpdateSlice: dynamicUpdateSlice,
		op.CodeScatterND:          unlessEmpty(scatterND),
		op.CodeSparseToDense:      sparseToDense,
		op.CodeStableHLOScatter:   scatterWindows,
		op.CodeMatrixDiag:         unlessEmpty(matrixDiag),
		op.CodeMatrixSetDiag:      unlessEmpty(matrixSetDiag),

		op.CodeSegmentSum:          segmentSum,
		op.CodeUnsortedSegmentSum:  unsortedSegment(op.ReduceAdd),
		op.CodeUnsortedSegmentProd: unsortedSegment(op.ReduceMul),
		op.CodeUnsortedSegmentMax:  unsortedSegment(op.ReduceMaximum),
		op.CodeUnsortedSegmentMin:  unsortedSegment(op.ReduceMinimum),

		op.CodeDilate:                dilate,
		op.CodeStableHLOPad:          padInterior,
		op.CodeReduceWindow:          reduceWindow,
		op.CodeStableHLOReduceWindow: reduceWindow,

		op.CodeRandomUniform:            randomFloats(uniformBlock),
		op.CodeRandomStandardNormal:     randomFloats(normalBlock),
		op.CodeMultinomial:              unlessEmpty(multinomial),
		op.CodeStableHLORNGBitGenerator: bitGenerator,

		op.CodeRFFT2D:     unlessEmpty(rfft2D),
		op.CodeReal:       complexPart(func(re, _ float64) float64 { return re }),
		op.CodeImag:       complexPart(func(_, im float64) float64 { return im }),
		op.CodeComplexAbs: complexPart(math.Hypot),
	} {
		r.Add(code, stateless(prepare))
	}
}

// always makes an Op of a step that serves every shape.
func always(step kernels.StepFunc) kernels.OpFunc {
	return func(kernels.Prep) (kernels.Step, error) { return step, nil }
}

// unlessEmpty spares a kernel the outputs without elements, whose other dimensions may be huge.
func unlessEmpty(prepare kernels.OpFunc) kernels.OpFunc {
	return func(p kernels.Prep) (kernels.Step, error) {
		if p.Output(0).Len() == 0 {
			return nothingToDo, nil
		}
		return prepare(p)
	}
}

// nextIndex moves index to the next element of s in row-major order. From the last it wraps to the
// first, and reports false.
func nextIndex(index []int, s tensor.Shape) bool {
	for axis := len(s) - 1; axis >= 0; axis-- {
		if index[axis]++; index[axis] < s[axis] {
			return true
		}
		index[axis] = 0
	}
	return false
}

// offsetOf returns the position of the element at index.
func offsetOf(index, strides []int) int {
	offset := 0
	for axis, i := range index {
		offset += i * strides[axis]
	}
	return offset
}

// setInt writes element i of an int16, int32 or int64 tensor.
func setInt(t *tensor.Tensor, i, value int) {
	switch t.Type() {
	case tensor.Int16:
		data[int16](t)[i] = int16(value)
	case tensor.Int32:
		data[int32](t)[i] = int32(value)
	default:
		data[int64](t)[i] = int64(value)
	}
}

// clearElements sets every element of t to zero, or to the empty string.
func clearElements(t *tensor.Tensor) {
	clear(t.Bytes())
	clear(t.Strings())
}

// repeatElement sets every element of dst to the first of src.
func repeatElement(dst, src *tensor.Tensor) {
	n := dst.Len()
	copyElements(dst, 0, src, 0, min(n, 1))
	for done := 1; done < n; done *= 2 {
		copyElements(dst, done, dst, 0, min(done, n-done))
	}
}
