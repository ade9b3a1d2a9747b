package main

import (
	"math"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

func init() {
	family("winograd",
		lineKernel("spreadBy2", 4, spreadBy2), lineKernel("collectBy2", 4, collectBy2),
		lineKernel("spreadBy4", 6, spreadBy4), lineKernel("collectBy4", 6, collectBy4),
		simd.Kernel{Name: "concludeBy4", Params: "dst, src []byte, l *Lines, biases []byte, lo, hi float32", Body: concludeBy4},
	)
}

// lineKernel gives body a vector from each of so many points, all along each of the Lines.
func lineKernel(name string, inputs int, body func(f *simd.Func, in []simd.Vec, store func(int, simd.Vec))) simd.Kernel {
	return simd.Kernel{Name: name, Params: "dst, src []byte, l *Lines", Body: func(f *simd.Func) {
		eachLine(f, inputs, func(in []simd.Vec, _ simd.Reg, store func(int, simd.Vec)) { body(f, in, store) })
	}}
}

// points returns the addresses of up to six points that lie a stride apart from base.
func points(f *simd.Func, base simd.Reg, stride simd.Mem) (at func(int) simd.Mem, advance func(simd.Scalar)) {
	one, two, second := f.Copy(stride), f.Copy(stride), f.Copy(base)
	f.Shift(two, 1)
	f.Inc(second, one)
	f.Inc(second, two)
	at = func(i int) simd.Mem { return [...]simd.Reg{base, second}[i/3].Plus([...]simd.Reg{{}, one, two}[i%3]) }
	return at, func(by simd.Scalar) {
		f.Inc(base, by)
		f.Inc(second, by)
	}
}

// eachLine also tells body how many bytes of the line are left.
func eachLine(f *simd.Func, inputs int, body func(in []simd.Vec, left simd.Reg, store func(int, simd.Vec))) {
	l := f.Arg("l")
	from, advanceFrom := points(f, f.Arg("src"), l.Field("Lines_SrcPoint"))
	to, advanceTo := points(f, f.Arg("dst"), l.Field("Lines_DstPoint"))
	f.Repeat(f.Copy(l.Field("Lines_Count")), func() {
		left := f.Copy(l.Field("Lines_Size"))
		f.DoWhile(left, simd.GT, 0, func() {
			in := f.Vecs(inputs)
			for i, v := range in {
				f.Load(v, from(i), simd.F32, nil)
			}
			body(in, left, func(i int, v simd.Vec) { f.Store(to(i), v, simd.F32, nil) })
			advanceFrom(f.Bytes)
			advanceTo(f.Bytes)
			f.Dec(left, f.Bytes)
		})
		for _, side := range []struct {
			step    string
			advance func(simd.Scalar)
		}{{"Lines_SrcStep", advanceFrom}, {"Lines_DstStep", advanceTo}} {
			f.Set(left, l.Field(side.step))
			f.Dec(left, l.Field("Lines_Size"))
			side.advance(left)
		}
	})
}

func spreadBy2(f *simd.Func, d []simd.Vec, store func(int, simd.Vec)) {
	sum := f.Vec()
	f.AddF(sum, d[1], d[2])
	f.SubF(d[0], d[0], d[2])
	f.SubF(d[2], d[2], d[1])
	f.SubF(d[3], d[3], d[1])
	for i, v := range []simd.Vec{d[0], sum, d[2], d[3]} {
		store(i, v)
	}
}

func collectBy2(f *simd.Func, m []simd.Vec, store func(int, simd.Vec)) {
	f.AddF(m[0], m[0], m[1])
	f.AddF(m[3], m[3], m[1])
	f.AddF(m[0], m[0], m[2])
	f.SubF(m[3], m[3], m[2])
	store(0, m[0])
	store(1, m[3])
}

// The larger transform evaluates at 0, at plus and minus each of these, and at infinity.
var winogradPoints = [2]float32{1 / math.Sqrt2, math.Sqrt2}

func spreadBy4(f *simd.Func, d []simd.Vec, store func(int, simd.Vec)) {
	even, odd, out := f.Vec(), f.Vec(), f.Vec()
	for k, otherSquared := range []float32{2, 0.5} {
		f.FMA(even, d[2], f.Float(-otherSquared), d[4])
		f.FMA(odd, d[1], f.Float(-otherSquared), d[3])
		f.FMA(out, odd, f.Float(winogradPoints[k]), even)
		store(1+2*k, out)
		f.FMA(even, odd, f.Float(-winogradPoints[k]), even)
		store(2+2*k, even)
	}
	for k := range 2 {
		f.AddF(out, d[k], d[k+4])
		f.FMA(out, d[k+2], f.Float(-2.5), out)
		store(5*k, out)
	}
}

func collectBy4(f *simd.Func, m []simd.Vec, store func(int, simd.Vec)) {
	sums, differences, out := f.Vecs(2), f.Vecs(2), f.Vec()
	for k := range 2 {
		f.AddF(sums[k], m[1+2*k], m[2+2*k])
		f.SubF(differences[k], m[1+2*k], m[2+2*k])
	}
	f.AddF(out, sums[0], sums[1])
	f.AddF(out, out, m[0])
	store(0, out)
	power := func(k, n int) simd.Vec { return f.Float(float32(math.Pow(math.Sqrt2, float64((2*k-1)*n)))) }
	for n, pair := range [][]simd.Vec{differences, sums, differences} {
		if n == 2 {
			f.FMA(out, pair[0], power(0, 3), m[5])
		} else {
			f.MulF(out, pair[0], power(0, n+1))
		}
		f.FMA(out, pair[1], power(1, n+1), out)
		store(n+1, out)
	}
}

// concludeBy4 is collectBy4 with a bias for each float of a line, and a clamp that keeps a NaN.
func concludeBy4(f *simd.Func) {
	lo, hi, bias, result := f.ArgVec("lo"), f.ArgVec("hi"), f.Vec(), f.Vec()
	var end simd.Mem
	f.Scope(func() {
		biases := f.Arg("biases")
		f.Inc(biases, f.Len("biases"))
		end = f.Spill(biases)
	})
	eachLine(f, 6, func(in []simd.Vec, left simd.Reg, store func(int, simd.Vec)) {
		at := f.Copy(end)
		f.Dec(at, left)
		f.Load(bias, at.At(0), simd.F32, nil)
		collectBy4(f, in, func(i int, v simd.Vec) {
			f.AddF(result, v, bias)
			f.MaxF(result, lo, result)
			f.MinF(result, hi, result)
			store(i, result)
		})
	})
}
