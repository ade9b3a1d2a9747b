package ukernel

import (
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
)

// A Row is one row of a Product: where it starts in A, and where its results go in C, in bytes.
type Row struct{ In, Out int32 }

// Rows is a list of rows that knows how far they reach, so that bounds take constant time to check.
type Rows struct {
	list  []Row
	reach []Row // the largest offsets up to each row
}

// NewRows keeps list, whose offsets are not negative.
func NewRows(list []Row) Rows {
	r := Rows{list, make([]Row, len(list))}
	var reach Row
	for i, row := range list {
		reach = Row{max(reach.In, row.In), max(reach.Out, row.Out)}
		r.reach[i] = reach
	}
	return r
}

// EvenRows returns n rows that are in bytes apart in A, and out bytes apart in C.
func EvenRows(n, in, out int) Rows {
	list := make([]Row, n)
	for i := range list {
		list[i] = Row{int32(i * in), int32(i * out)}
	}
	return Rows{list, list}
}

// Len returns the number of rows.
func (r *Rows) Len() int { return len(r.list) }

// Slice returns the rows from i up to j.
func (r *Rows) Slice(i, j int) Rows { return Rows{r.list[i:j], r.reach[i:j]} }

// Taps lists the places in A that each row reads, in bytes from the row's start.
type Taps struct {
	list  []int32
	reach int
}

// NewTaps keeps list, which has at least one offset, and no negative one.
func NewTaps(list []int32) Taps {
	t := Taps{list: list}
	for _, tap := range list {
		t.reach = max(t.reach, int(tap))
	}
	return t
}

// OneTap reads each row at its start.
var OneTap = NewTaps([]int32{0})

// A RowTerm adjusts the integer sums of one row: see AddRowTerms and ToFloats.
type RowTerm struct {
	Term  int32
	Scale float32
}

// A Product is the arguments of a matrix product or a depthwise one. Since rows and taps are lists of
// offsets, one kernel serves every stride, dilation and order of output, with no copy of the windows.
type Product struct {
	A    []byte
	Rows Rows
	Taps Taps
	// Run is how many bytes a matrix product reads at each tap: a positive multiple of RunUnit.
	Run int
	// Slide, unless zero, lets a depthwise product of floats share loads between rows.
	Slide Slide

	// B holds the weights. In a matrix product they are a panel, whose rows are BStride apart.
	B       []byte
	BStride int
	Cols    int
	// SecondPanel is where in B the columns past a panel's lie. That panel has the same BStride.
	SecondPanel int
	// Ahead is how many bytes after this panel's weights are worth fetching into cache meanwhile.
	Ahead int
	// Spare is working memory of Kernel.SpareBytes.
	Spare  []byte
	Params []byte // as Kernel.SetColumn lays them out

	Finish   *Finish
	RowTerms []RowTerm
	Slopes   []float32 // one for each column, in whole vectors
	Residual []byte    // laid out like C, which it may be
	C        []byte

	halving halving

	// These are set for each call.
	kernel         *Kernel
	loop, flags    int
	paramBytes     int
	tapsEnd, ahead uintptr
	aheadStep      int

	lastInput, lastWeight, lastParam, lastSlope, lastResult int
}

// Multiply computes, for each row and each of up to MostVectors vectors of columns,
//
//	C[row][col] = finish(bias[col] + sum over taps and k of A[row + tap + k] * B[tap, k][col])
//
// It reads whole vectors of B, and writes only Cols columns of C.
func (k *Kernel) Multiply(p *Product) {
	if p.Rows.Len() > 0 {
		k.Prepare(p)
		k.MultiplyPrepared(p)
	}
}

// Prepare works out how far a product of some rows reaches into each of its slices.
func (k *Kernel) Prepare(p *Product) {
	vectors := k.Vectors(p.Cols)
	if vectors < 1 || vectors > k.MostVectors || p.Run < k.StepBytes || p.Run&(k.RunUnit()-1) != 0 {
		panic("ukernel: malformed product")
	}
	k.measureWeights(p, vectors)
	k.measure(p, vectors, p.Run)
	p.loop = k.loop
}

// MultiplyPrepared is Multiply for a product of which only slices of bytes and numbers have changed since Prepare.
func (k *Kernel) MultiplyPrepared(p *Product) {
	_ = p.B[p.lastWeight]
	p.checkBuffers()
	rows := p.Rows.Len()
	switch {
	case p.halving.run > 0:
		k.multiplyHalved(p)
	case !k.Narrow || rows <= FewRows:
		k.multiply(p)
	case k.widensFor(rows) && k.Vectors(p.Cols) <= k.PanelVectors:
		k.multiplyWidened(*p, k.Vectors(p.Cols))
	default:
		k.multiplyByFewRows(*p)
	}
}

// Again repeats the last MultiplyPrepared or Depthwise of a product, of which no field has changed since.
// Checking it again would take a tenth of a small product's time.
func (k *Kernel) Again(p *Product) {
	switch {
	case p.loop == loopDepthwise:
		k.depthwise(p)
	case p.Rows.Len() == 1:
		multiplyRow(k.Tier, p)
	case p.Rows.Len() <= FewRows:
		multiply(k.Tier, p)
	default:
		k.MultiplyPrepared(p)
	}
}

func (k *Kernel) multiply(p *Product) {
	p.ahead, p.aheadStep = uintptr(unsafe.Pointer(&p.B[0])), 0
	if p.Ahead > 0 && k.Tier.Has(isa.AVX2) && !k.TakesWords {
		p.fetchAhead(1)
	}
	if p.Rows.Len() == 1 {
		multiplyRow(k.Tier, p)
	} else {
		multiply(k.Tier, p)
	}
}

// fetchAhead spreads the fetching over the steps of all the tiles, which take so many words: a cache line in each at most.
func (p *Product) fetchAhead(stepWords int) {
	const tileRows = 6
	words := len(p.Taps.list) * p.Run / 4
	p.ahead += uintptr(words * p.BStride)
	p.aheadStep = min(p.Ahead*stepWords/(words*max(p.Rows.Len()/tileRows, 1))+1, 64)
}

func (k *Kernel) multiplyWidened(p Product, vectors int) {
	stride := 4 * vectors * k.Lanes
	_ = p.Spare[len(p.Taps.list)*p.Run/4*stride-1]
	widenWeights(k.Tier, &p, vectors)
	p.B, p.BStride, p.Ahead = p.Spare, stride, 0
	p.loop = k.widenedLoop()
	k.multiply(&p)
}

func (k *Kernel) multiplyByFewRows(p Product) {
	all := p.Rows
	for first := 0; first < all.Len(); first += FewRows {
		p.Rows = all.Slice(first, min(first+FewRows, all.Len()))
		k.multiply(&p)
		p.RowTerms = p.RowTerms[min(FewRows, len(p.RowTerms)):]
	}
}

func (k *Kernel) measureWeights(p *Product, vectors int) {
	rowBytes, vectorBytes := p.BStride, k.Lanes*k.WeightBytes
	if k.Weights == BlockInt4 { // whose last row is half of one
		rowBytes, vectorBytes = rowBytes/2, vectorBytes/2
	}
	lastRow := len(p.Taps.list)*k.TapBytes(p.Run, p.BStride) - rowBytes
	p.lastWeight = lastRow + min(vectors, k.PanelVectors)*vectorBytes - 1
	if vectors > k.PanelVectors {
		_ = p.B[p.SecondPanel]
		p.lastWeight = max(p.lastWeight, p.SecondPanel+lastRow+(vectors-k.PanelVectors)*vectorBytes-1)
	}
}

// FinishSums takes sums of integers that are in A already, in whole vectors, and uses neither B nor Taps:
//
//	C[row][col] = finish(bias[col] + A[row][col])
func (k *Kernel) FinishSums(p *Product) {
	vectors := k.Vectors(p.Cols)
	if p.Rows.Len() < 1 || vectors < 1 || vectors > k.PanelVectors || !k.Integer() {
		panic("ukernel: malformed sums")
	}
	p.Taps = OneTap
	k.check(p, vectors, vectors*k.Lanes*4)
	p.loop = loopGivenSums
	multiply(k.Tier, p)
}

// SumRows sets each row's Term to the sum of the first run bytes at each of its taps, read as
// Multiply reads them. It is for kernels that sum bytes.
func (k *Kernel) SumRows(p *Product, run int) {
	if n := p.Rows.Len(); n > 0 {
		_ = p.RowTerms[n-1]
		p.checkInput(run)
		p.kernel = k
		sumRows(k.Tier, p, run)
	}
}

func (p *Product) checkInput(run int) {
	p.measureInput(run)
	_ = p.A[p.lastInput]
}

func (p *Product) measureInput(run int) {
	p.lastInput = int(p.Rows.reach[p.Rows.Len()-1].In) + p.Taps.reach + run - 1
	p.tapsEnd = uintptr(unsafe.Pointer(&p.Taps.list[0])) + uintptr(4*len(p.Taps.list))
}

// check panics unless everything but B is long enough.
func (k *Kernel) check(p *Product, vectors, run int) {
	k.measure(p, vectors, run)
	p.checkBuffers()
}

func (k *Kernel) measure(p *Product, vectors, run int) {
	p.measureInput(run)
	p.lastResult = int(p.Rows.reach[p.Rows.Len()-1].Out) + p.Cols*p.Finish.Size() - 1
	p.kernel, p.flags = k, p.Finish.Flags
	if p.flags&ToBytes != 0 && hasShortWay(p.flags) && p.Rows.Len()*vectors >= leastInFloats {
		p.flags |= inFloats
	}
	p.paramBytes = k.ParamBytes(p.flags)
	p.lastParam, p.lastSlope = vectors*p.paramBytes-1, vectors*k.Lanes-1
	if !k.Integer() && p.flags&integerSteps != 0 {
		panic("ukernel: floats cannot finish as integers do")
	}
}

func (p *Product) checkBuffers() {
	_, _, _ = p.A[p.lastInput], p.C[p.lastResult], p.Params[p.lastParam]
	if p.flags&ApplySlopes != 0 {
		_ = p.Slopes[p.lastSlope]
	}
	if p.flags&AddResidual != 0 {
		_ = p.Residual[p.lastResult]
	}
	if p.flags&(AddRowTerms|ToFloats) != 0 {
		_ = p.RowTerms[p.Rows.Len()-1]
	}
}
