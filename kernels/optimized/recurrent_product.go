package optimized

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/optimized/internal/conv"
	"github.com/tfl-go/tfl/kernels/optimized/internal/gemm"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

// stackWeights views constant matrices of one shape as one, or returns nil if the matrix core cannot take them.
// They multiply rows of float32, or of int8 around a zero point, whose sums then stay int32. A nil bias is none.
func (s Set) stackWeights(rows tensor.Type, zero int32, matrices, biases []*model.Tensor) *gemm.Weights {
	outputs, depth := matrices[0].Shape[0], matrices[0].Shape[1]
	f := gemm.Filter{InputType: tensor.Int8, OutputType: tensor.Float32}
	f.Phases.Size, f.WeightType = 1, tensor.Int8
	for _, bias := range biases {
		if bias != nil {
			f.Biases = append(f.Biases, bias.Constant.Bytes()...)
		}
	}
	switch {
	case matrices[0].Type == tensor.Float32:
		f.Scheme, f.InputType, f.WeightType = quant.Float, tensor.Float32, tensor.Float32
	case rows == tensor.Float32:
		f.Scheme = quant.DynamicRange
	case !sumsFit(depth, view.As[int32](f.Biases)):
		return nil
	default:
		f.Scheme, f.InputZero, f.OutputType = quant.RawSums, zero, tensor.Int32
	}
	for i, m := range matrices {
		if m.Type != matrices[0].Type {
			return nil
		}
		f.Data[i] = m.Constant.Bytes()
		f.Scales = append(f.Scales, slices.Repeat([]float32{m.Quantization.Scale()}, outputs)...)
	}
	return s.newWeights(asMatrix(f, &operator.MatMul{Cols: len(matrices) * outputs, Depth: depth, RightTransposed: true}))
}

// sumsFit reports whether that many products of bytes, and any of the biases, stay within an int32.
func sumsFit(depth int, biases []int32) bool {
	room := math.MaxInt32 - int64(depth)*math.MaxUint8*-math.MinInt8
	return room >= 0 && !slices.ContainsFunc(biases, func(bias int32) bool { return max(int64(bias), -int64(bias)) > room })
}

// A rowProduct multiplies rows by stacked weights. Its own scratch memory starts with the terms of
// dynamically quantized rows, and those rows.
type rowProduct struct {
	*planStep
	tier                  isa.Tier
	weights               *gemm.Weights
	asymmetric            bool
	terms, rounded, plans int // offsets in the shared scratch memory
}

// newRowProduct leaves the first taken bytes of the shared scratch memory alone.
func (s Set) newRowProduct(p kernels.Prep, w *gemm.Weights, rows, taken int, asymmetric bool) (*rowProduct, error) {
	l := matrixLayer(rows)
	l.Weights, l.Epilogue, l.TermPerRow = w, conv.NewEpilogue(&w.Filter), w.Scheme == quant.DynamicRange
	if !l.Fits() {
		return nil, kernels.ErrDeclined
	}
	g := &rowProduct{tier: s.Tier, weights: w, asymmetric: asymmetric, terms: view.Padded(taken), plans: view.Padded(taken)}
	if l.TermPerRow {
		g.rounded = g.terms + view.Padded(8*rows)
		g.plans = g.rounded + view.Padded(rows*w.Inputs.Size)
	}
	var err error
	if g.planStep, err = (&layerChain{tier: s.Tier}).newPlanStep(p, []conv.Layer{l}); err != nil {
		return nil, err
	}
	g.reserve(p, g.plans)
	return g, nil
}

func (g *rowProduct) multiply(c kernels.Call, sums, rows []byte) {
	b := &g.buffers
	b.In, b.Out = rows, sums
	if g.weights.Scheme == quant.DynamicRange {
		b.Terms, b.In = view.As[ukernel.RowTerm](c.Scratch()[g.terms:g.rounded]), c.Scratch()[g.rounded:g.plans]
		quantizeEachRow(g.tier, g.weights, b.Terms, view.As[int8](b.In), view.As[float32](rows), g.asymmetric)
	}
	g.runTasks(c)
}

// quantizeEachRow gives each row of src its own dynamic quantization, for a product with w.
func quantizeEachRow(tier isa.Tier, w *gemm.Weights, terms []ukernel.RowTerm, dst []int8, src []float32, asymmetric bool) {
	for i, width := 0, w.Inputs.Size; i*width < len(src); i++ {
		row := src[i*width:][:width]
		lo, hi := ukernel.Extent(tier, row)
		d := quant.NewDynamic(lo, hi, asymmetric)
		if !quant.IsFinite(lo) || !quant.IsFinite(hi) { // every result of the row reads that value
			d = quant.Dynamic{Scale: float32(math.NaN())}
		}
		terms[i] = w.DynamicTerm(d)
		ukernel.QuantizeDynamic(tier, dst[i*width:], row, d)
	}
}
