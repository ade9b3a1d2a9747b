package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// A ragged is the length of a kernel's rows: whole vectors, and then a tail.
type ragged struct {
	f      *simd.Func
	length simd.Scalar
	lanes  int
	tail   simd.Reg
	part   *simd.Part
}

func newRagged(f *simd.Func, length simd.Scalar, lanes int) *ragged {
	r := &ragged{f: f, length: length, lanes: lanes, tail: f.Copy(length)}
	f.Keep(r.tail, lanes-1)
	r.part = f.Part(r.tail)
	return r
}

// A stream is a pointer to a row's elements.
type stream struct {
	simd.Reg
	elem simd.Elem
	// last, if set, holds the last address at which a whole vector lies inside the stream's slice.
	last *simd.Mem
}

// looseStream returns a slice argument whose tails may be accessed as whole vectors, wherever those
// stay inside it. That is far quicker than a partial access, except on AVX-512.
func looseStream(f *simd.Func, name string, e simd.Elem, sliceElemSize int) stream {
	s := stream{Reg: f.Arg(name), elem: e}
	if !f.IsAVX512() {
		f.Scope(func() {
			end := f.Len(name)
			f.Times(end, sliceElemSize)
			f.Inc(end, s.Reg)
			f.Dec(end, f.Span(e))
			s.last = new(f.Spill(end))
		})
	}
	return s
}

// from returns s with another pointer.
func (s stream) from(r simd.Reg) stream {
	s.Reg = r
	return s
}

func (s stream) access(f *simd.Func, part *simd.Part, do func(*simd.Part)) {
	if part == nil || s.last == nil {
		do(part)
		return
	}
	f.IfElse(s.Reg, simd.LE, *s.last, func() { do(nil) }, func() { do(part) })
}

// load reads vector i. The lanes beyond a part hold anything.
func (s stream) load(f *simd.Func, d simd.Vec, i int, part *simd.Part) {
	s.access(f, part, func(p *simd.Part) { f.Load(d, s.At(i*f.Span(s.elem)), s.elem, p) })
}

// store writes vector i. In a loose stream, what follows a part must be written later.
func (s stream) store(f *simd.Func, i int, v simd.Vec, part *simd.Part) {
	s.access(f, part, func(p *simd.Part) { f.Store(s.At(i*f.Span(s.elem)), v, s.elem, p) })
}

// sweep covers one row of each stream, which it leaves as they are. It calls body for unroll vectors at
// a time, then for one, and last for the tail if there is one.
func (r *ragged) sweep(unroll int, streams []stream, body func(at []stream, vectors int, part *simd.Part)) {
	f := r.f
	f.Scope(func() {
		left, at := f.Copy(r.length), make([]stream, len(streams))
		for i, s := range streams {
			at[i] = s.from(f.Copy(s.Reg))
		}
		whole := func(vectors int) {
			f.While(left, simd.GE, vectors*r.lanes, func() {
				body(at, vectors, nil)
				for _, s := range at {
					f.Inc(s.Reg, vectors*f.Span(s.elem))
				}
				f.Dec(left, vectors*r.lanes)
			})
		}
		if unroll > 1 {
			whole(unroll)
		}
		whole(1)
		f.If(left, simd.GT, 0, func() { body(at, 1, r.part) })
	})
}

// mapTo writes a row of src to dst, changing each vector on the way.
func (r *ragged) mapTo(dst, src stream, change func(v simd.Vec)) {
	r.sweep(2, []stream{dst, src}, func(at []stream, vectors int, part *simd.Part) {
		for i, v := range r.f.Vecs(vectors) {
			at[1].load(r.f, v, i, part)
			change(v)
			at[0].store(r.f, i, v, part)
		}
	})
}

// next moves the streams on by one row.
func (r *ragged) next(streams ...stream) {
	for _, s := range streams {
		r.f.Scope(func() {
			bytes := r.f.Copy(r.length)
			r.f.Shift(bytes, s.elem.Size()/2)
			r.f.Inc(s.Reg, bytes)
		})
	}
}

// blend returns a new vector that holds inside in the tail's 32-bit lanes, and outside in the others.
func (r *ragged) blend(inside, outside simd.Vec) simd.Vec {
	f := r.f
	v := f.Vec()
	f.Scope(func() {
		lane, count := f.Vec(), f.Vec()
		f.ToFloat(lane, f.Iota())
		f.Splat(count, r.tail)
		f.ToFloat(count, count)
		f.SelectF(v, lane, simd.LT, count, inside, outside)
	})
	return v
}

// A rowFolder folds all the 32-bit lanes of rows.
type rowFolder struct {
	*ragged
	keep    simd.Vec
	outside map[simd.Vec]simd.Vec // for each identity but zero, that identity beyond the tail
}

// newRowFolder is for folds whose identity is zero, or one of those given.
func newRowFolder(f *simd.Func, length simd.Scalar, identities ...simd.Vec) rowFolder {
	r := rowFolder{ragged: newRagged(f, length, f.Lanes()), outside: map[simd.Vec]simd.Vec{}}
	r.keep = r.blend(f.Int(-1), f.Int(0))
	for _, identity := range identities {
		r.outside[identity] = r.blend(f.Int(0), identity)
	}
	return r
}

// fold combines the terms of a row into every lane of d. Term puts those of vector i into v.
func (r rowFolder) fold(d, identity simd.Vec, combine func(d, a, b simd.Vec), unroll int, streams []stream,
	term func(v simd.Vec, at []stream, i int, part *simd.Part),
) {
	f := r.f
	f.Scope(func() {
		totals := append([]simd.Vec{d}, f.Vecs(unroll-1)...)
		for _, total := range totals {
			f.Move(total, identity)
		}
		r.sweep(unroll, streams, func(at []stream, vectors int, part *simd.Part) {
			v := f.Vec()
			for i := range vectors {
				f.Scope(func() { term(v, at, i, part) })
				if part != nil {
					f.And(v, v, r.keep)
					if outside, ok := r.outside[identity]; ok {
						f.Or(v, v, outside)
					}
				}
				combine(totals[i], v, totals[i])
			}
		})
		for half := unroll / 2; half > 0; half /= 2 {
			for i := range half {
				combine(totals[i], totals[i+half], totals[i])
			}
		}
		f.Reduce(d, combine)
	})
}

// maxOfNumbers returns an operation that gives the larger of a and b, or b if a is NaN.
func maxOfNumbers(f *simd.Func) func(d, a, b simd.Vec) {
	return func(d, a, b simd.Vec) { f.Do(simd.Op{X86: "VMAXPS", NEON: "fmaxnm.4s"}, d, a, b) }
}

// floatClamp returns an operation that keeps v between two fields of a struct, and NaN as it is.
func floatClamp(f *simd.Func, r simd.Reg, typ string) func(v simd.Vec) {
	lo, hi := fieldVec(f, r.Field(typ+"_Lo")), fieldVec(f, r.Field(typ+"_Hi"))
	return func(v simd.Vec) {
		f.MaxF(v, lo, v)
		f.MinF(v, hi, v)
	}
}
