package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	family("lstm", simd.Kernel{Name: "advanceCells", Params: "hidden, cell, a, b []float32, clip float32", Body: advanceCells})
}

func advanceCells(f *simd.Func) {
	hidden, cell, a, b, gateBytes := f.Arg("hidden"), f.Arg("cell"), f.Arg("a"), f.Arg("b"), f.Len("cell")
	f.Shift(gateBytes, 2)
	highest, lowest := f.ArgVec("clip"), f.Vec()
	f.Zero(lowest)
	f.SubF(lowest, lowest, highest)
	f.Each(f.Len("cell"), f.Lanes(), 1, func(_ int, part *simd.Part) {
		gates, state, at := f.Vecs(4), f.Vec(), f.Copy(0)
		for i, activate := range []func(*simd.Func, simd.Vec){logisticF, logisticF, tanhF, logisticF} {
			f.Load(gates[i], a.Plus(at), simd.F32, part)
			f.Load(state, b.Plus(at), simd.F32, part)
			f.AddF(gates[i], gates[i], state)
			activate(f, gates[i])
			f.Inc(at, gateBytes)
		}
		input, forget, candidate, output := gates[0], gates[1], gates[2], gates[3]
		f.Load(state, cell.At(0), simd.F32, part)
		f.MulF(state, state, forget)
		f.FMA(state, input, candidate, state)
		f.MaxF(state, lowest, state)
		f.MinF(state, highest, state)
		f.Store(cell.At(0), state, simd.F32, part)
		tanhF(f, state)
		f.MulF(state, state, output)
		f.Store(hidden.At(0), state, simd.F32, part)
		for _, pointer := range []simd.Reg{hidden, cell, a, b} {
			f.Inc(pointer, f.Bytes)
		}
	})
}
