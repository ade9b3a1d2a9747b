package ukernel

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
)

// WideSums are sums of int16 inputs that may pass 32 bits, and so come in parts that do not.
// Finishing them in float64 is exact, since their products with a 16-bit multiplier have 53 bits at most.
type WideSums struct {
	// Sums has int32 in whole vectors. Its strides are in bytes.
	Sums                  []byte
	Parts                 int
	PartStride, RowStride int
	Cols                  int
	// Gains and Offsets have one for each column, in whole vectors.
	Gains, Offsets []float64
	Least, Most    int32
	// C receives int16, at each row's Out.
	C    []byte
	Rows Rows
}

// FinishWide stores sum*gain + offset, rounded to even and clamped, for each row and column.
func (k *Kernel) FinishWide(w *WideSums) {
	rows, padded := w.Rows.Len(), k.Vectors(w.Cols)*k.Lanes
	_ = w.Sums[(w.Parts-1)*w.PartStride+(rows-1)*w.RowStride+4*padded-1]
	_, _ = w.Gains[padded-1], w.Offsets[padded-1]
	_ = w.C[int(w.Rows.reach[rows-1].Out)+2*w.Cols-1]
	finishWide(k.Tier, w)
}

// Sum returns the whole of one.
func (w *WideSums) Sum(row, col int) (sum int64) {
	for part := range w.Parts {
		sum += int64(view.As[int32](w.Sums[part*w.PartStride+row*w.RowStride:])[col])
	}
	return sum
}

// Results returns where a row's go.
func (w *WideSums) Results(row int) []int16 {
	return view.As[int16](w.C[w.Rows.list[row].Out:])[:w.Cols]
}

func finishWideGo(w *WideSums) {
	for row := range w.Rows.Len() {
		results := w.Results(row)
		for col := range results {
			exact := math.RoundToEven(math.FMA(float64(w.Sum(row, col)), w.Gains[col], w.Offsets[col]))
			results[col] = int16(min(max(exact, float64(w.Least)), float64(w.Most)))
		}
	}
}

// DepthwiseShorts stores the int32 sums of DepthwiseCols channels of int16, of which it reads and writes all.
// The taps come in pairs, and B has int16 where ShortWeight says.
func (k *Kernel) DepthwiseShorts(p *Product) {
	p.Cols = k.DepthwiseCols()
	if len(p.Taps.list)%2 != 0 {
		panic("ukernel: malformed depthwise product")
	}
	p.kernel = k
	p.checkInput(2 * p.Cols)
	_, _ = p.B[len(p.Taps.list)*2*p.Cols-1], p.C[int(p.Rows.reach[p.Rows.Len()-1].Out)+4*p.Cols-1]
	depthwiseShorts(k.Tier, p)
}

// ShortWeight returns the index of a weight of DepthwiseShorts. Interleaving two taps works within each 128 bits,
// which deals the columns out to two vectors, four at a time.
func (k *Kernel) ShortWeight(tap, col int) int {
	within := col % (2 * k.Lanes)
	lane := col - within + within%8/4*k.Lanes + within/8*4 + within%4
	return 2*(tap/2*k.DepthwiseCols()+lane) + tap%2
}

func depthwiseShortsGo(p *Product) {
	for _, row := range p.Rows.list {
		sums := view.As[int32](p.C[row.Out:])[:p.Cols]
		clear(sums)
		for i, tap := range p.Taps.list {
			inputs, weights := view.As[int16](p.A[row.In+tap:]), view.As[int16](p.B)[p.kernel.ShortWeight(i, 0):]
			for col := range sums { // the portable tier's lanes are in order
				sums[col] += int32(inputs[col]) * int32(weights[2*col])
			}
		}
	}
}
