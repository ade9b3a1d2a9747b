package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// The vectors of Params for one vector of integer columns, as package ukernel lays them out.
const (
	paramFactor = iota + 1
	paramMantissa
	paramOddMantissa
	paramEvenRounding
	paramOddRounding
	paramRight
	paramLeft
	paramSign
	paramLastShift

	paramScale, paramFloatBias      = paramMantissa, paramOddMantissa
	paramHigh, paramLow, paramNudge = paramLeft, paramSign, paramLastShift
)

// finishFloats adds the residual, applies the activations and stores the sums.
func (t *tile) finishFloats() {
	t.ifFlag("earlyFloatSteps", func() {
		t.ifFlag("ClampFirst", func() {
			t.Scope(func() { t.bound("FirstMin", t.MaxF) })
			t.bound("FirstMax", t.MinF)
		})
		t.ifFlag("AddResidual", func() { t.withLastVector(t.addResidual) })
		t.ifFlag("ApplySlopes", t.applySlopes)
	})
	t.ifFlag("ClampBelow", func() { t.bound("Min", t.MaxF) })
	t.ifFlag("ClampAbove", func() { t.bound("Max", t.MinF) })
	t.withLastVector(t.storeFloats)
}

// withLastVector calls body with the lanes of the last vector that are columns, or nil if all are.
func (t *tile) withLastVector(body func(last int, part *simd.Part)) {
	last := len(t.sums[0]) - 1
	t.withTail(last*t.Lanes(), t.Lanes(), func(part *simd.Part) { body(last, part) })
}

func (t *tile) addResidual(last int, part *simd.Part) {
	byEdge := part != nil && t.IsNEON()
	if byEdge {
		t.eachEdge("Residual", 4, func(at, edge simd.Mem) { t.CopyPart(edge, at.At(last*t.Bytes), simd.F32, part) })
	}
	t.eachOutput("Residual", 4, func(i int, sums []simd.Vec, at simd.Mem) {
		residual := t.Vec()
		for j, sum := range sums {
			switch {
			case j == last && byEdge:
				t.Load(residual, t.edge.At(i*t.Bytes), simd.F32, nil)
			case j == last && part != nil:
				t.Load(residual, at.At(j*t.Bytes), simd.F32, part)
			default:
				t.Scope(func() { t.AddF(sum, sum, t.Operand(at.At(j*t.Bytes))) })
				continue
			}
			t.AddF(sum, sum, residual)
		}
	})
}

func (t *tile) storeFloats(last int, part *simd.Part) {
	byEdge := part != nil && !t.IsAVX512()
	if !byEdge || last > 0 {
		t.eachOutput("C", 4, func(_ int, sums []simd.Vec, at simd.Mem) {
			for j, sum := range sums[:last] {
				t.Store(at.At(j*t.Bytes), sum, simd.F32, nil)
			}
			if !byEdge {
				t.Store(at.At(last*t.Bytes), sums[last], simd.F32, part)
			}
		})
	}
	if byEdge {
		t.storeByEdge(last, last*t.Bytes, simd.F32, part)
	}
}

// storeByEdge stores a part of vector j of each row, that many bytes into the row's results.
func (t *tile) storeByEdge(j, offset int, e simd.Elem, part *simd.Part) {
	if t.IsAVX2() {
		t.storeInPieces(j, offset, e, part)
		return
	}
	t.eachRow(func(i int, sums []simd.Vec) { t.Store(t.edge.At(i*t.Bytes), sums[j], simd.Byte, nil) })
	t.eachEdge("C", e.Size(), func(at, edge simd.Mem) { t.CopyPart(at.At(offset), edge, e, part) })
}

// storeInPieces has a pass over the rows for each bit of the part's size. It spoils the vectors.
func (t *tile) storeInPieces(j, offset int, e simd.Elem, part *simd.Part) {
	base, rows, at := t.outputs("C", e.Size()), t.pointer("Rows", t.row), t.Reg()
	for piece := t.Bytes / 2; piece >= e.Size(); piece /= 2 {
		t.If(part.Count(), simd.AnyBit, piece/e.Size(), func() {
			t.eachRow(func(i int, sums []simd.Vec) {
				t.LoadInt(at, rows.At(i*rowBytes+4), simd.I32)
				t.StoreAndDrop(base.Plus(at).At(offset), sums[j], piece)
			})
			t.Inc(base, piece)
		})
	}
}

// bound keeps a NaN. Each side is a step of its own, since they take the multipliers' turns and RELU needs one.
func (t *tile) bound(setting string, nearer func(d, a, b simd.Vec)) {
	limit := t.setting(setting)
	t.eachSum(func(sum simd.Vec) { nearer(sum, limit, sum) })
}

// applySlopes multiplies negative sums by their column's slope.
func (t *tile) applySlopes() {
	slopes := t.Copy(t.column)
	t.Shift(slopes, 2)
	t.Inc(slopes, t.field("Slopes"))
	zero, slope, scaled := t.Vec(), t.Vec(), t.Vec()
	t.Zero(zero)
	for j := range t.sums[0] {
		t.Load(slope, slopes.At(j*t.Bytes), simd.F32, nil)
		t.eachRow(func(_ int, row []simd.Vec) {
			t.MulF(scaled, row[j], slope)
			t.SelectF(row[j], row[j], simd.LT, zero, scaled, row[j])
		})
	}
}

// eachRowTerm calls body for each sum, with one field of its row's RowTerm and some of its parameters.
func (t *tile) eachRowTerm(offset int, wanted []int, body func(sum, term simd.Vec, params []simd.Vec)) {
	terms, term := t.pointer("RowTerms", t.row), t.Vec()
	t.eachVector(func(j int, param func(int) simd.Vec) {
		var params []simd.Vec
		for _, i := range wanted {
			params = append(params, param(i))
		}
		t.eachRow(func(i int, sums []simd.Vec) {
			t.Broadcast(term, terms.At(i*rowBytes+offset))
			body(sums[j], term, params)
		})
	})
}

// finish applies the steps that the Finish lists to a matrix product's sums, and stores them.
func (t *tile) finish() {
	done := t.NewLabel("finished")
	t.ifFlag("integerSteps", func() { t.finishIntegers(done) })
	t.finishFloats()
	t.Place(done)
}

// finishIntegers goes to done if it has stored the sums.
func (t *tile) finishIntegers(done simd.Label) {
	converted := t.NewLabel("converted")
	t.ifFlag("AddRowTerms", func() {
		t.ifFlag("FloatSums", func() {
			t.eachRowTerm(0, []int{paramFactor}, func(sum, term simd.Vec, params []simd.Vec) {
				t.ToFloat(term, term)
				t.FMA(sum, term, params[0], sum)
			})
			t.Jump(converted)
		})
		t.eachRowTerm(0, []int{paramFactor}, func(sum, term simd.Vec, params []simd.Vec) {
			t.MulI(term, term, params[0])
			t.AddI(sum, sum, term)
		})
	})
	t.ifFlag("ToBytes", func() {
		t.finishBytes(true)
		t.Jump(done)
	})
	t.ifFlag("ToFloats", func() {
		t.eachSum(func(sum simd.Vec) { t.ToFloat(sum, sum) })
		t.Place(converted)
		t.eachRowTerm(4, []int{paramScale, paramFloatBias}, func(sum, scale simd.Vec, params []simd.Vec) {
			t.MulF(scale, scale, params[0])
			t.MulF(sum, sum, scale)
			t.AddF(sum, sum, params[1])
		})
	})
}
