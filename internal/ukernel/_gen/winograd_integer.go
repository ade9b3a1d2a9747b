package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

func init() {
	kernel := func(name string, inputs int, width string, body func(a whole, in []simd.Vec, store func(int, simd.Vec))) simd.Kernel {
		return lineKernel(name, inputs, func(f *simd.Func, in []simd.Vec, store func(int, simd.Vec)) { body(whole{f, width}, in, store) })
	}
	family("winograd_integer",
		kernel("spreadWordsBy2", 4, "W", whole.spreadBy2), kernel("spreadWordsBy4", 6, "W", whole.spreadBy4),
		kernel("weighWordsBy2", 3, "W", whole.weighBy2), kernel("weighWordsBy4", 3, "W", whole.weighBy4),
		kernel("collectSumsBy2", 4, "D", whole.collectBy2), kernel("collectSumsBy4", 6, "D", whole.collectBy4),
		kernel("concludeSumsBy2", 4, "D", whole.concludeBy2), kernel("concludeSumsBy4", 6, "D", whole.concludeBy4),
	)
}

// whole is wrapping arithmetic on lanes of 16 bits ("W") or 32 ("D"). Each operation returns its destination.
type whole struct {
	*simd.Func
	width string
}

func (a whole) op(x86, neon string) simd.Op {
	return simd.Op{X86: x86 + a.width, NEON: neon + map[string]string{"W": ".8h", "D": ".4s"}[a.width]}
}

func (a whole) add(d, x, y simd.Vec) simd.Vec {
	a.Do(a.op("VPADD", "add"), d, x, y)
	return d
}

func (a whole) sub(d, x, y simd.Vec) simd.Vec {
	a.Do(a.op("VPSUB", "sub"), d, x, y)
	return d
}

// shifted sets d to x times 2^n.
func (a whole) shifted(d, x simd.Vec, n int) simd.Vec {
	switch {
	case n == 1:
		a.add(d, x, x)
	case a.width == "D":
		a.ShlI(d, x, n)
	case a.IsNEON():
		a.Neon("shl %v.8h, %v.8h, #%d", d, x, n)
	default:
		a.Emit("VPSLLW", n, x, d)
	}
	return d
}

func (a whole) spreadBy2(d []simd.Vec, store func(int, simd.Vec)) {
	out := a.Vec()
	store(0, a.sub(out, d[0], d[2]))
	store(1, a.add(out, d[1], d[2]))
	store(2, a.sub(out, d[2], d[1]))
	store(3, a.sub(out, d[3], d[1]))
}

func (a whole) spreadBy4(d []simd.Vec, store func(int, simd.Vec)) {
	even, odd, out := a.Vec(), a.Vec(), a.Vec()
	a.sub(even, d[4], a.shifted(even, d[2], 2))
	a.sub(odd, d[3], a.shifted(odd, d[1], 2))
	store(1, a.add(out, even, odd))
	store(2, a.sub(out, even, odd))
	a.sub(even, d[4], d[2])
	a.shifted(odd, a.sub(odd, d[3], d[1]), 1)
	store(3, a.add(out, even, odd))
	store(4, a.sub(out, even, odd))
	store(0, a.add(out, even, a.shifted(out, a.sub(out, d[0], d[2]), 2)))
	store(5, a.sub(out, a.sub(out, d[5], d[3]), a.shifted(odd, odd, 1)))
}

func (a whole) weighBy2(g []simd.Vec, store func(int, simd.Vec)) {
	out, ends := a.Vec(), a.add(a.Vec(), g[0], g[2])
	store(0, a.shifted(out, g[0], 1))
	store(1, a.add(out, ends, g[1]))
	store(2, a.sub(out, ends, g[1]))
	store(3, a.shifted(out, g[2], 1))
}

func (a whole) weighBy4(g []simd.Vec, store func(int, simd.Vec)) {
	out, even, odd := a.Vec(), a.Vec(), a.shifted(a.Vec(), g[1], 1)
	a.Zero(out)
	a.sub(even, out, a.shifted(even, a.add(even, g[0], g[2]), 1))
	store(1, a.sub(out, even, odd))
	store(2, a.add(out, even, odd))
	a.add(even, g[0], a.shifted(even, g[2], 2))
	store(3, a.add(out, even, odd))
	store(4, a.sub(out, even, odd))
	for point, tap := range []simd.Vec{g[0], g[2]} {
		store(5*point, a.shifted(out, a.add(out, tap, a.shifted(out, tap, 1)), 1))
	}
}

func (a whole) collectBy2(m []simd.Vec, store func(int, simd.Vec)) {
	store(0, a.add(m[0], a.add(m[0], m[0], m[1]), m[2]))
	store(1, a.sub(m[3], a.add(m[3], m[3], m[1]), m[2]))
}

func (a whole) collectBy4(m []simd.Vec, store func(int, simd.Vec)) {
	nearSum, nearDifference := a.add(a.Vec(), m[1], m[2]), a.sub(m[1], m[1], m[2])
	farSum, farDifference, out := a.add(a.Vec(), m[3], m[4]), a.sub(m[3], m[3], m[4]), a.Vec()
	a.shifted(nearSum, nearSum, 1)
	store(0, a.add(out, a.add(out, m[0], nearSum), farSum))
	store(1, a.shifted(out, a.add(out, nearDifference, farDifference), 1))
	store(2, a.add(out, nearSum, a.shifted(out, farSum, 2)))
	a.add(out, m[5], a.shifted(out, farDifference, 1))
	store(3, a.shifted(out, a.add(out, nearDifference, a.shifted(out, out, 1)), 1))
}

func (a whole) concludeBy2(m []simd.Vec, store func(int, simd.Vec)) {
	a.collectBy2(m, func(i int, v simd.Vec) {
		a.SarI(v, v, 2)
		store(i, v)
	})
}

// concludeBy4 divides by 576, which is 9 times 64.
func (a whole) concludeBy4(m []simd.Vec, store func(int, simd.Vec)) {
	const oneNinth = 0x38e38e39 // modulo 2^32
	a.collectBy4(m, func(i int, v simd.Vec) {
		a.MulI(v, v, a.Int(oneNinth))
		a.SarI(v, v, 6)
		store(i, v)
	})
}
