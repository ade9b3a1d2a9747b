package ukernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/half"
	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/numeric/quant"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

// A productCase is a random product of small integers, which floats too sum exactly. Each tier lays
// its operands out in its own way, so all are compared with the formula.
type productCase struct {
	Product
	k         *Kernel
	depthwise bool
	rng       *rand.Rand
	pages     *guard.Pages

	inputs  []int
	weights [][]int // by column
	columns []Column
}

const caseTaps = 4

func newProductCase(k *Kernel, depthwise bool, rows, cols, flags int, pages *guard.Pages) *productCase {
	return newProductCaseOfRun(k, depthwise, rows, cols, k.RunUnit()*(1+(rows+cols)%6), flags, pages)
}

func newProductCaseOfRun(k *Kernel, depthwise bool, rows, cols, run, flags int, pages *guard.Pages) *productCase {
	c := &productCase{k: k, depthwise: depthwise, pages: pages, rng: rand.New(rand.NewPCG(uint64(rows), uint64(cols)))}
	c.Cols, c.Run = cols, run
	c.Finish = &Finish{Flags: flags, FirstMin: -900, FirstMax: 9000, Min: -500, Max: 8000}
	if flags&ToBytes != 0 {
		c.Finish.SetBytes(40, quant.Range{Min: map[bool]int32{false: 40, true: 3}[flags&AnyMultiplier != 0], Max: 250}, 0x80)
	}
	vectors := k.Vectors(cols)
	if depthwise {
		vectors = (cols + k.DepthwiseCols() - 1) / k.DepthwiseCols() * k.DepthwiseCols() / k.Lanes
		c.Run = vectors * k.Lanes * c.inputSize()
	}
	c.Rows, c.Taps = EvenRows(rows, 12, cols*c.Finish.Size()), NewTaps([]int32{8, 0, 20, 4})
	c.makeInputs((rows-1)*12 + 20 + c.Run)
	c.makeWeights(vectors)
	c.C = guard.Make[byte](pages, rows*cols*c.Finish.Size())
	c.Spare = guard.Make[byte](pages, k.SpareBytes(rows, caseTaps*c.Run))
	c.RowTerms, c.Slopes = guard.Make[RowTerm](pages, rows), guard.Random[float32](pages, c.rng, vectors*k.Lanes)
	c.Residual = view.Bytes(guard.Random[float32](pages, c.rng, rows*cols))
	for i := range c.RowTerms {
		c.RowTerms[i] = RowTerm{c.rng.Int32N(100), 0.5}
	}
	return c
}

func (c *productCase) inputSize() int {
	if c.depthwise && c.k.Integer() {
		return 1
	}
	return c.k.InputSize()
}

func putNumber(b []byte, size, x int) {
	switch size {
	case 1:
		b[0] = byte(x)
	case 2:
		view.As[int16](b)[0] = int16(x)
	default:
		view.As[float32](b)[0] = float32(x)
	}
}

func (c *productCase) makeInputs(bytes int) {
	c.A = guard.Make[byte](c.pages, bytes)
	for at := 0; at < bytes; at += c.inputSize() {
		x := c.rng.IntN(256)
		if c.k.TakesWords && c.Cols%4 == 0 {
			x = 255
		}
		if c.k.Input == Int8 {
			x -= 128
		}
		c.inputs = append(c.inputs, x)
		putNumber(c.A[at:], c.inputSize(), x)
	}
}

func (c *productCase) makeWeights(vectors int) {
	k := c.k
	c.BStride = min(vectors, k.PanelVectors) * k.Lanes * k.WeightBytes
	c.SecondPanel = caseTaps * k.TapBytes(c.Run, c.BStride)
	bytes := (vectors + k.PanelVectors - 1) / k.PanelVectors * c.SecondPanel
	if c.depthwise {
		bytes = k.DepthwiseBytes(c.Cols, caseTaps)
	}
	c.B = guard.Make[byte](c.pages, bytes)
	c.Params = guard.Make[byte](c.pages, vectors*k.ParamBytes(c.Finish.Flags))
	for col := range c.Cols {
		lane, column := col, c.randomColumn(col)
		if c.depthwise {
			lane = k.DepthwiseLane(col)
			c.weights = append(c.weights, c.putDepthwiseWeights(col))
		} else {
			c.weights = append(c.weights, c.putMatrixWeights(col))
		}
		if k.Weights == BlockInt4 {
			column.Bias = 0
		}
		c.columns = append(c.columns, column)
		if k.Weights == BlockInt4 {
			column.Factor = int32(math.Float32bits(float32(column.Factor)))
		}
		if k.Integer() {
			k.SetColumn(c.Params, lane, column, c.Finish.Flags)
		} else {
			view.As[float32](c.Params)[lane] = float32(column.Bias)
		}
	}
}

func (c *productCase) putDepthwiseWeights(col int) []int {
	weights, bits := make([]int, caseTaps), make([]int32, caseTaps)
	for tap := range weights {
		weights[tap] = c.rng.IntN(256) - 128
		bits[tap] = int32(weights[tap])
		if !c.k.Integer() {
			bits[tap] = int32(math.Float32bits(float32(weights[tap])))
		}
	}
	c.k.SetDepthwiseWeights(c.B, col, bits)
	return weights
}

// putMatrixWeights lays a column out as the comments on Kernel say.
func (c *productCase) putMatrixWeights(col int) (weights []int) {
	k, panel := c.k, c.B
	if panelCols := k.PanelVectors * k.Lanes; col >= panelCols {
		panel, col = panel[c.SecondPanel:], col-panelCols
	}
	if k.TakesWords {
		return c.putWords(panel, col)
	}
	perStep, levels := k.StepBytes/k.InputSize(), 1<<min(k.Weights.Bits(), 8)
	for tap := range caseTaps {
		rows, scale := panel[tap*k.TapBytes(c.Run, c.BStride):], 1
		if k.Weights.IsScaled() {
			scale = c.rng.IntN(5) - 2
			view.As[float32](rows)[col] = float32(scale)
		}
		for i := range c.Run / k.InputSize() {
			weight := c.rng.IntN(levels) - levels/2
			weights = append(weights, weight*scale)
			row, at := rows[(k.ScaleRows()+i/perStep)*c.BStride:], col*perStep+i%perStep
			if k.SplitsPairs && k.Weights != Int4 {
				at = col/4*8 + i%2*4 + col%4
			}
			switch bits := k.Weights.Bits(); {
			case bits == 4:
				row[at/2] |= byte(weight) & 15 << (at % 2 * 4)
			case k.Weights == Float16:
				view.As[uint16](row)[at] = half.FromFloat32(float32(weight))
			default:
				putNumber(row[at*bits/8:], bits/8, weight)
			}
		}
	}
	return weights
}

// putWords favours the least weight, whose products with bright inputs just fit 16 bits.
func (c *productCase) putWords(panel []byte, col int) (weights []int) {
	for block := range caseTaps * c.Run / BlockInputs {
		rows, scale := panel[c.k.TapBytes(block*BlockInputs, c.BStride):], 1
		if c.k.Weights == BlockInt4 {
			scale = c.rng.IntN(5) - 2
			view.As[uint16](rows[BlockInputs/8*c.BStride:])[col] = half.FromFloat32(float32(scale))
		}
		for i := range BlockInputs {
			weight := c.rng.IntN(16)*min(col%3, 1) - 8
			weights = append(weights, weight*scale)
			rows[i/8*c.BStride+4*col+i%4] |= (byte(weight)&15 ^ c.k.nibbleBias()) << (i % 8 / 4 * 4)
		}
	}
	return weights
}

func (c *productCase) randomColumn(col int) Column {
	column := Column{Bias: c.rng.Int32N(2000) - 1000, Factor: c.rng.Int32N(9) - 4, Scale: 0.25, FloatBias: float32(col)}
	column.Multiplier = quant.NewMultiplier(c.rng.Float64() / 300)
	if c.Finish.Flags&(AnyMultiplier|Mirrored) == AnyMultiplier && col%5 == 0 {
		column.Multiplier = quant.NewMultiplier([]float64{0, 0.75, 3, 1.0 / 512}[col/5%4])
	} else if c.Finish.Flags&ToBytes != 0 && col%5 == 1 { // a channel that training left dead has a huge bias and a tiny scale
		column.Bias, column.Multiplier = int32(col%2*2-1)*(3<<29), quant.Multiplier{Mantissa: math.MaxInt32 - 9, Shift: -31}
	}
	if c.Finish.Flags&Mirrored != 0 && !MirrorsSigns(column.Multiplier) {
		return c.randomColumn(col)
	}
	return column
}

func (c *productCase) sum(row, col int) int32 {
	sum, size := int(c.columns[col].Bias), c.inputSize()
	for t, tap := range c.Taps.list {
		first := int(c.Rows.list[row].In+tap) / size
		if c.depthwise {
			sum += c.inputs[first+col] * c.weights[col][t]
			continue
		}
		for k := range c.Run / size {
			sum += c.inputs[first+k] * c.weights[col][t*c.Run/size+k]
		}
	}
	if c.Finish.Flags&AddRowTerms != 0 {
		sum += int(c.RowTerms[row].Term * c.columns[col].Factor)
	}
	return int32(sum)
}

func (c *productCase) want() (results []byte) {
	flags := c.Finish.Flags
	for i := range c.Rows.Len() * c.Cols {
		col := i % c.Cols
		sum := c.sum(i/c.Cols, col)
		x := float32(sum)
		switch {
		case flags&ToBytes != 0:
			results = append(results, byte(min(max(c.columns[col].Multiplier.Apply(sum)+40, int32(byte(c.Finish.low))), 250))^0x80)
			continue
		case flags&ToFloats != 0:
			x = x/8 + float32(col)
		case c.k.Integer():
			results = append(results, view.Bytes([]int32{sum})...)
			continue
		}
		if flags&AddResidual != 0 { // with every other step
			if x = min(max(x, -900), 9000) + view.As[float32](c.Residual)[i]; x < 0 {
				x *= c.Slopes[col]
			}
			x = min(max(x, -500), 8000)
		}
		results = append(results, view.Bytes([]float32{x})...)
	}
	return results
}

const everyFloatStep = ClampFirst | AddResidual | ApplySlopes | ClampBelow | ClampAbove

const mirrored = ToBytes | AnyMultiplier | Mirrored

// eachKernel runs test for the kernels of every tier that the CPU has. The portable tier also stands in
// for the others, if withTwins.
func eachKernel(t *testing.T, withTwins bool, test func(t *testing.T, k *Kernel, pages *guard.Pages)) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		var all []*Kernel
		for _, weights := range []Element{Float32, Float16, Int16, Int8, Int4, ScaledInt8, ScaledInt4, BlockInt4} {
			if k := FindKernel(tier, weights); k != nil {
				all = append(all, k)
			}
		}
		if tier == isa.Go && withTwins {
			all = Twins()
		}
		for _, k := range all {
			test(t, k, pages)
		}
	})
}

// sweep covers every count of columns up to most and, along the way, every height of tile.
func sweep(t *testing.T, k *Kernel, depthwise bool, most int, integerFlags []int, pages *guard.Pages) {
	flagSets := integerFlags
	if !k.Integer() {
		flagSets = []int{0, everyFloatStep | FetchResults, AnyOrder}
	}
	if k.Weights == BlockInt4 {
		flagSets = []int{AddRowTerms | ToFloats | FloatSums | everyFloatStep}
	}
	cases := 128
	if k.Tier == isa.Go { // which has no tiles
		cases = 20
	}
	for _, flags := range flagSets {
		for i := range cases {
			rows, cols := 1+i*7%19, 1+i*(128/cases|1)%most
			c := newProductCase(k, depthwise, rows, cols, flags, pages)
			if depthwise {
				k.Depthwise(&c.Product)
			} else {
				k.Multiply(&c.Product)
			}
			require.Equal(t, c.want(), c.C, "%v, flags %#x, %d rows, %d columns", k, flags, rows, cols)
			pages.Release()
		}
	}
}

func TestMultiplyFollowsItsFormula(t *testing.T) {
	integerFlags := []int{0, ToBytes, ToBytes | AnyMultiplier | AddRowTerms, AddRowTerms | ToFloats | everyFloatStep, mirrored}
	eachKernel(t, true, func(t *testing.T, k *Kernel, pages *guard.Pages) {
		sweep(t, k, false, k.MostVectors*k.Lanes, integerFlags, pages)
	})
}

func TestMirrorsSignsOnlyWhereEverySumAgrees(t *testing.T) {
	rng, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for i := range 600 {
		zeros := i % 30
		m := quant.Multiplier{Mantissa: (1<<30 + rng.Int32N(1<<30)) >> zeros << zeros, Shift: -1 - i%4}
		verdicts[MirrorsSigns(m)]++
		for sum := int32(0); MirrorsSigns(m) && sum < 1<<15; sum++ {
			if min(m.Apply(sum), 256) != min(-m.Apply(-sum), 256) {
				t.Fatalf("%v differs at %d", m, sum)
			}
		}
	}
	require.Greater(t, verdicts[true], 300)
	require.False(t, MirrorsSigns(quant.NewMultiplier(0.25))) // 1 becomes 1, and -1 becomes 0
	require.False(t, MirrorsSigns(quant.NewMultiplier(0.7)))  // which is not short
}

func TestHalvingChangesNoResult(t *testing.T) {
	tested := 0
	eachKernel(t, true, func(t *testing.T, k *Kernel, pages *guard.Pages) {
		for i := 0; i < 19*halvedCols && k.canHalve(); i++ {
			rows, cols := 1+i%19, 1+i%halvedCols
			c := newProductCaseOfRun(k, false, rows, cols, 4*(2+i%23), []int{0, ToBytes}[i%2], pages)
			c.Spare = guard.Make[byte](pages, k.HalvingBytes(caseTaps*c.Run))
			c.Halve(guard.Make[int32](pages, rows), max(c.Run-i%3*2, crossBytes))
			k.CrossRows(&c.Product)
			k.Multiply(&c.Product)
			require.Equal(t, c.want(), c.C, "%v, %d rows, %d columns, a run of %d", k, rows, cols, c.Run)
			pages.Release()
			tested++
		}
	})
	require.Positive(t, tested)
}

func TestDepthwiseFollowsItsFormula(t *testing.T) {
	eachKernel(t, false, func(t *testing.T, k *Kernel, pages *guard.Pages) {
		if k.Weights == Float32 || k.Weights == Int8 {
			sweep(t, k, true, 2*k.DepthwiseCols(), []int{ToBytes, ToBytes | AnyMultiplier, mirrored}, pages)
		}
	})
}

func TestFinishSumsFollowsItsFormula(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		k := FindKernel(tier, Int16)
		for _, flags := range []int{ToBytes, ToBytes | AnyMultiplier, AddRowTerms | ToFloats | everyFloatStep} {
			for i := range 64 {
				rows, cols := 1+i%9, 1+i%(k.PanelVectors*k.Lanes)
				c, width := newProductCase(k, false, rows, cols, flags, pages), k.Vectors(cols)*k.Lanes
				sums := guard.Make[int32](pages, rows*width)
				for n := range rows * cols {
					row, col := n/cols, n%cols
					sums[row*width+col] = c.sum(row, col) - c.columns[col].Bias
					if flags&AddRowTerms != 0 {
						sums[row*width+col] -= c.RowTerms[row].Term * c.columns[col].Factor
					}
				}
				p := c.Product
				p.A, p.Rows = view.Bytes(sums), EvenRows(rows, 4*width, cols*c.Finish.Size())
				k.FinishSums(&p)
				require.Equal(t, c.want(), c.C, "flags %#x, %d rows, %d columns", flags, rows, cols)
				pages.Release()
			}
		}
	})
}

func TestSumRowsAddsOnlyTheRun(t *testing.T) {
	eachKernel(t, true, func(t *testing.T, k *Kernel, pages *guard.Pages) {
		for run := 1; run < 140 && k.SumsBytes(); run++ {
			p := Product{
				A: guard.Make[byte](pages, 4+2+run), Rows: EvenRows(5, 1, 0), Taps: NewTaps([]int32{0, 2}),
				RowTerms: guard.Make[RowTerm](pages, 5), Finish: &Finish{},
			}
			FillRuns(k.Tier, p.A, Runs{Count: 1, Size: len(p.A)}, 0x03030303)
			k.SumRows(&p, run)
			for _, term := range p.RowTerms {
				require.EqualValues(t, 2*3*run, term.Term)
			}
			pages.Release()
		}
	})
}

// Only x86 needs to flush, and it must leave the thread as it found it.
func TestFlushingSubnormalsEndsWithTheCall(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, _ *guard.Pages) {
		k, tiny := FindKernel(tier, Float32), float32(0x1p-130)
		times := func(flags int) float32 {
			weights, result := make([]float32, k.Lanes), make([]float32, 1)
			weights[0] = 0x1p100
			k.Multiply(&Product{
				A: view.Bytes([]float32{tiny}), Rows: EvenRows(1, 0, 0), Taps: OneTap, Run: 4, Cols: 1,
				B: view.Bytes(weights), Params: make([]byte, 4*k.Lanes), Finish: &Finish{Flags: flags}, C: view.Bytes(result),
			})
			return result[0]
		}
		require.Equal(t, tier.Has(isa.AVX2), times(FlushSubnormals) == 0)
		require.Equal(t, float32(0x1p-30), times(0))
	})
}
