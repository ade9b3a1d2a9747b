package optimized

import (
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ir"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A poolAxis is a window over an axis, of which only a stretch is stored. The rest is a fused PAD's.
type poolAxis struct {
	operator.Window
	before, stored int
}

// A poolSpan is the part of a window along one axis that is not the pool's own padding.
type poolSpan struct {
	first, stored int // in the stored input
	all           int // with what a PAD adds
}

func (a poolAxis) span(o int) poolSpan {
	first, end := a.Inputs(o)
	inside := func(i int) int { return min(max(i-a.before, 0), a.stored) }
	return poolSpan{inside(first), inside(end) - inside(first), end - first}
}

// A poolRun is count neighbouring windows of one size, from output column first on.
type poolRun struct {
	poolSpan
	output, count int
}

// next returns the span that would extend r.
func (r poolRun) next(stride int) poolSpan {
	return poolSpan{r.first + r.count*stride, r.stored, r.all}
}

func (a poolAxis) runs() (runs []poolRun) {
	for o := range a.Out {
		span := a.span(o)
		if last := len(runs) - 1; last >= 0 && span == runs[last].next(a.Stride) {
			runs[last].count++
		} else {
			runs = append(runs, poolRun{span, o, 1})
		}
	}
	return runs
}

// A pooler computes MAX_POOL_2D or AVERAGE_POOL_2D, an output row at a time.
type pooler struct {
	Set
	rows, cols poolAxis
	channels   int
	typ        tensor.Type
	fold       ukernel.Fold
	stored     quant.Range
	padding    float32 // the value that a fused PAD adds
	runs       []poolRun
	separable  bool // windows overlap so much that it pays to fold their rows first
}

func (s Set) preparePool(p kernels.Prep) (kernels.Step, error) {
	g, err := operator.NewPool(p.Node().Options.(*op.Pool2D), p.Input(0).Shape())
	if err != nil || !poolFits(g, p.Input(0).Type()) {
		return nil, kernels.ErrDeclined
	}
	return s.newPoolStep(p, p.Node().Code, g, 0, 0, 0), nil
}

func poolFits(g operator.Pool, t tensor.Type) bool {
	taps := int64(min(g.Rows.Size, g.Rows.In)) * int64(min(g.Cols.Size, g.Cols.In))
	return taps <= int64(mostSummed(t)) && g.Cols.Size <= maxLine
}

// newPoolStep pools an image g, in which the input lies at top and left, amid that padding.
func (s Set) newPoolStep(p kernels.Prep, code op.Code, g operator.Pool, top, left int, padding float32) kernels.Step {
	in := p.Input(0).Info()
	g.Rows.Stride, g.Cols.Stride = min(g.Rows.Stride, g.Rows.In), min(g.Cols.Stride, g.Cols.In)
	o := &pooler{
		Set: s, rows: poolAxis{g.Rows, top, in.Shape[1]}, cols: poolAxis{g.Cols, left, in.Shape[2]},
		channels: g.Channels, typ: in.Type, fold: sumFold(in.Type), padding: padding,
	}
	name := "average pool"
	if code == op.CodeMaxPool2D {
		name, o.fold = "max pool", extremeFold(in.Type, true)
	}
	o.fold.Lo, o.fold.Hi = quant.FloatBounds(g.Activation)
	o.stored = quant.ActivationRange(g.Activation, p.Output(0).Info())
	o.fold.ClampBytes(o.stored.Min, o.stored.Max)
	rows, cols := o.rows.span(0), o.cols.span(0)
	coversAll := rows == poolSpan{0, in.Shape[1], in.Shape[1]} && cols == poolSpan{0, in.Shape[2], in.Shape[2]}
	if g.Rows.Out*g.Cols.Out == 1 && coversAll {
		return s.newSweepStep(p, "global "+name, o.global(p, g.Batch))
	}
	return s.newSweepStep(p, name, o.windowed(p, g.Batch).run)
}

func (o *pooler) global(p kernels.Prep, batch int) func(c kernels.Call, dst, src []byte) {
	count := o.rows.stored * o.cols.stored
	o.fold.Scale = 1 / float32(count)
	var narrow func([]byte, []int32)
	if o.fold.Kind.Widens() {
		narrow = func(dst []byte, sums []int32) { o.average(dst, sums, count, count) }
	}
	columns := o.newColumnFold(p, box{batch, count, o.channels}, o.fold)
	stages := []foldStage{{columns.run, batch * o.channels * columns.outSize, columns.sharedBytes()}}
	return chainStages(p, appendNarrowing(p, stages, narrow))
}

// average finishes the sums of windows that have all positions, of which some are stored.
func (o *pooler) average(dst []byte, sums []int32, stored, all int) {
	if o.typ == tensor.Int16 { // which no PAD is fused to
		for i, sum := range sums {
			view.As[int16](dst)[i] = int16(o.stored.Clamp(int32(quant.RoundedQuotient(int64(sum), int64(all)))))
		}
		return
	}
	bias := quant.TypeRange(o.typ).Min*int32(stored) + int32(o.padding)*int32(all-stored)
	o.averageBytes(dst, sums, all, bias, o.stored, o.typ == tensor.Int8)
}

func (o *pooler) windowed(p kernels.Prep, batch int) *sweep {
	o.runs = o.cols.runs()
	_ = p.Hold(int64(len(view.Bytes(o.runs)))) // Prepare fails with its error
	rows, cols := min(o.rows.Size, o.rows.In), min(o.cols.Size, o.cols.In)
	loads := rows * cols
	if twoPasses := rows*min(o.cols.Stride, cols) + cols; loads > 2*twoPasses {
		o.separable, loads = true, twoPasses
	}
	_, size := o.fold.Kind.Sizes()
	cost := int(min(int64(o.cols.Out)*int64(loads)*int64(max(o.channels*size, 64)), sweepTaskBytes*8))
	s := newSweep(p, batch*o.rows.Out, cost, func(dst, src []byte, first, end int, scratch []byte) {
		for row := first; row < end; row++ {
			o.poolRow(dst, src, row, scratch)
		}
	})
	if o.separable || o.fold.Kind.Widens() {
		p.Scratch(0, (o.cols.stored+o.cols.Out)*o.channels*size)
		s.withScratch()
	}
	return s
}

func (o *pooler) poolRow(dst, src []byte, row int, scratch []byte) {
	in, out := o.fold.Kind.Sizes()
	rows, line := o.rows.span(row%o.rows.Out), o.cols.stored*o.channels
	dst, src = dst[row*o.cols.Out*o.channels*in:], src[(row/o.rows.Out*o.rows.stored+rows.first)*line*in:]
	fold, w, pixel := o.fold, ukernel.Windows{Rows: rows.stored, RowStride: line * in}, o.channels*in
	if o.separable {
		partial := partialFold(&fold)
		w.Count, w.Cols, w.Width = 1, 1, line
		ukernel.FoldWindows(o.Tier, scratch, src, &partial, &w)
		fold, w.Rows, pixel = restOfFold(fold), 1, o.channels*out
		src, scratch = scratch, scratch[line*out:]
	}
	w.Step, w.ColStride = o.cols.Stride*pixel, pixel
	for _, run := range o.runs {
		w.Count, w.Cols, w.Width = run.count, run.stored, o.channels
		if o.cols.Stride == 1 { // neighbouring windows are one wide one
			w.Count, w.Width = 1, run.count*o.channels
		}
		from := src[min(run.first*pixel, len(src)):]
		o.poolRun(dst[run.output*o.channels*in:], from, fold, &w, rows.stored*run.stored, rows.all*run.all, scratch)
	}
}

func (o *pooler) poolRun(dst, src []byte, fold ukernel.Fold, w *ukernel.Windows, stored, all int, scratch []byte) {
	switch {
	case fold.Kind.Widens() || fold.Kind == ukernel.SumInts:
		ukernel.FoldWindows(o.Tier, scratch, src, &fold, w)
		o.average(dst, view.As[int32](scratch)[:w.Count*w.Width], stored, all)
		return
	case fold.Kind == ukernel.SumFloats:
		fold.Scale = 1 / float32(all)
	case stored == all:
	case fold.Kind == ukernel.MaxFloats:
		fold.Lo = max(fold.Lo, o.padding)
	default:
		fold.ClampBytes(o.stored.Clamp(int32(o.padding)), o.stored.Max)
	}
	ukernel.FoldWindows(o.Tier, dst, src, &fold, w)
}

// fusePaddedPool lets a pool read the input of a PAD of its rows and columns.
func (s Set) fusePaddedPool(g *ir.Graph, pool *ir.Node) {
	padded, code := pool.In[0], pool.Def.Code
	pad := soleProducer(pool, op.CodePad, op.CodePadV2)
	if pad == nil || !pad.In[1].Known || pad.In[0].Tensor.Len() == 0 {
		return
	}
	geometry, err := operator.NewPool(pool.Def.Options.(*op.Pool2D), padded.Tensor.Shape())
	in, margins := pad.In[0].Tensor, operator.Ints(pad.In[1].Tensor)
	value, known := paddingValue(pad)
	if err != nil || !known || !poolFits(geometry, in.Type()) || !isUsualSize(padded.Tensor) || !isUsualSize(pool.Out[0].Tensor) ||
		margins[4]+margins[5] > maxLine || in.Shape()[0] != geometry.Batch || in.Shape()[3] != geometry.Channels ||
		value != 0 && code == op.CodeAveragePool2D && in.Type() == tensor.Float32 {
		return
	}
	fusion := &paddedPool{set: s, code: code, geometry: geometry, top: margins[2], left: margins[4], value: value}
	g.Replace(&ir.Node{Def: pool.Def, Fusion: fusion, In: pad.In[:1:1], Out: pool.Out}, pad, pool)
}

// A paddedPool is a PAD of rows and columns, and the pooling that follows it.
type paddedPool struct {
	set       Set
	code      op.Code
	geometry  operator.Pool
	top, left int
	value     float32
}

func (f *paddedPool) Prepare(p kernels.Prep) (kernels.Step, error) {
	return f.set.newPoolStep(p, f.code, f.geometry, f.top, f.left, f.value), nil
}

// paddingValue returns the stored value that a PAD or PADV2 of floats or bytes adds, if it is a known number.
func paddingValue(pad *ir.Node) (value float32, known bool) {
	out := pad.Out[0].Tensor
	switch {
	case !isFloatOrByte(out.Type()):
		return 0, false
	case len(pad.In) < 3 || pad.In[2] == nil:
		if out.Type() == tensor.Float32 {
			return 0, true
		}
		zero := out.Quantization().ZeroPoint()
		return float32(zero), quant.TypeRange(out.Type()).Clamp(zero) == zero
	case !pad.In[2].Known:
		return 0, false
	}
	switch bytes := pad.In[2].Tensor.Bytes(); out.Type() {
	case tensor.Int8:
		value = float32(int8(bytes[0]))
	case tensor.Uint8:
		value = float32(bytes[0])
	default:
		value = view.As[float32](bytes)[0]
	}
	return value, value == value
}
