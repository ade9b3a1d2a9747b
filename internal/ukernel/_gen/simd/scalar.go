package simd

import "fmt"

// A Scalar is a 64-bit operand: a Reg, an int, or a Mem.
type Scalar any

// Set copies x to d.
func (f *Func) Set(d Reg, x Scalar) { f.Emit(f.pick("MOVQ", "MOVD"), x, d) }

// Copy returns a new register that holds x.
func (f *Func) Copy(x Scalar) Reg {
	r := f.Reg()
	f.Set(r, x)
	return r
}

// Put stores the 64 bits of x.
func (f *Func) Put(m Mem, x Scalar) {
	f.Scope(func() {
		if _, ok := x.(Reg); !ok {
			x = f.Copy(x)
		}
		f.Emit(f.pick("MOVQ", "MOVD"), x, m)
	})
}

// LoadInt loads one element, extended to 64 bits.
func (f *Func) LoadInt(d Reg, m Mem, e Elem) {
	f.Emit(f.pick(
		map[Elem]string{I8: "MOVBQSX", U8: "MOVBQZX", I16: "MOVWQSX", I32: "MOVLQSX"}[e],
		map[Elem]string{I8: "MOVB", U8: "MOVBU", I16: "MOVH", I32: "MOVW"}[e]), m, d)
}

// StoreInt stores the low bytes of x: 1, 2, 4 or 8 of them.
func (f *Func) StoreInt(m Mem, x Reg, bytes int) { f.Emit(f.scalarMove(bytes), x, m) }

func (f *Func) scalarMove(bytes int) string {
	return f.pick(
		map[int]string{1: "MOVB", 2: "MOVW", 4: "MOVL", 8: "MOVQ"}[bytes],
		map[int]string{1: "MOVB", 2: "MOVH", 4: "MOVW", 8: "MOVD"}[bytes])
}

// Inc adds x to d, which is a Reg or a Mem.
func (f *Func) Inc(d, x Scalar) { f.update("ADDQ", "ADD", d, x) }

// Dec subtracts x from d, which is a Reg or a Mem.
func (f *Func) Dec(d, x Scalar) { f.update("SUBQ", "SUB", d, x) }

// Times multiplies d by x.
func (f *Func) Times(d Reg, x Scalar) {
	if n, ok := x.(int); ok && f.IsNEON() {
		f.Set(valueTemp, n)
		x = valueTemp
	}
	f.update("IMULQ", "MUL", d, x)
}

// Keep clears the bits of d that are not in x.
func (f *Func) Keep(d Reg, x Scalar) { f.update("ANDQ", "AND", d, x) }

// Shift multiplies d by 2^n; a negative n divides, rounding down.
func (f *Func) Shift(d Reg, n int) {
	if n > 0 {
		f.update("SHLQ", "LSL", d, n)
	} else if n < 0 {
		f.update("SARQ", "ASR", d, -n)
	}
}

func (f *Func) update(amd64, arm64 string, d, x Scalar) {
	m, inMemory := d.(Mem)
	_, fromMemory := x.(Mem)
	f.Scope(func() {
		if fromMemory && (inMemory || f.IsNEON()) {
			x = f.Copy(x)
		}
		if !inMemory || !f.IsNEON() {
			f.Emit(f.pick(amd64, arm64), x, d)
			return
		}
		f.Set(valueTemp, m)
		f.Emit(arm64, x, valueTemp)
		f.Put(m, valueTemp)
	})
}

// A Cond compares two signed numbers.
type Cond int

// The conditions, in pairs of opposites. AnyBit and NoBit test a & b.
const (
	EQ Cond = iota
	NE
	LT
	GE
	GT
	LE
	NoBit
	AnyBit
)

func (c Cond) not() Cond { return c ^ 1 }

// A Label is a place to jump to.
type Label string

// NewLabel returns a label that has no place yet.
func (f *Func) NewLabel(name string) Label {
	f.labels++
	return Label(fmt.Sprint(name, f.labels))
}

// Place puts l here.
func (f *Func) Place(l Label) { f.lines = append(f.lines, string(l)+":") }

// Jump goes to l.
func (f *Func) Jump(l Label) { f.Emit("JMP", l) }

// JumpIf goes to l if the condition holds. A is a Reg or a Mem; they are not both Mem.
func (f *Func) JumpIf(a Scalar, c Cond, b Scalar, l Label) {
	suffix := [...]string{"EQ", "NE", "LT", "GE", "GT", "LE", "EQ", "NE"}[c]
	if !f.IsNEON() {
		if c >= NoBit {
			f.Emit("TESTQ", b, a)
		} else {
			f.Emit("CMPQ", a, b)
		}
		f.Emit("J"+suffix, l)
		return
	}
	for _, operand := range []*Scalar{&a, &b} {
		if m, ok := (*operand).(Mem); ok {
			f.Set(valueTemp, m)
			*operand = valueTemp
		}
	}
	if c >= NoBit {
		f.Emit("TST", b, a)
	} else {
		f.Emit("CMP", b, a)
	}
	f.Emit("B"+suffix, l)
}

// If runs then if the condition holds.
func (f *Func) If(a Scalar, c Cond, b Scalar, then func()) {
	end := f.NewLabel("endif")
	f.JumpIf(a, c.not(), b, end)
	f.Scope(then)
	f.Place(end)
}

// IfElse runs then if the condition holds, and otherwise if not.
func (f *Func) IfElse(a Scalar, c Cond, b Scalar, then, otherwise func()) {
	end := f.NewLabel("endelse")
	f.If(a, c, b, func() {
		then()
		f.Jump(end)
	})
	f.Scope(otherwise)
	f.Place(end)
}

// DoWhile runs body, then repeats it while the condition holds.
func (f *Func) DoWhile(a Scalar, c Cond, b Scalar, body func()) {
	top := f.NewLabel("loop")
	f.Place(top)
	f.Scope(body)
	f.JumpIf(a, c, b, top)
}

// While repeats body while the condition holds.
func (f *Func) While(a Scalar, c Cond, b Scalar, body func()) {
	f.If(a, c, b, func() { f.DoWhile(a, c, b, body) })
}

// Repeat runs body count times, counting the Reg or Mem down to zero.
func (f *Func) Repeat(count Scalar, body func()) {
	f.While(count, GT, 0, func() {
		body()
		f.Dec(count, 1)
	})
}

// Each covers count elements, lanes of them to a vector, and uses count up. It calls body for unroll
// whole vectors at a time, then for one, and last with the part of a vector that is left, if any.
// Body advances its pointers by the whole vectors; on the last call that does no harm.
func (f *Func) Each(count Reg, lanes, unroll int, body func(vectors int, part *Part)) {
	whole := func(vectors int) {
		f.While(count, GE, vectors*lanes, func() {
			body(vectors, nil)
			f.Dec(count, vectors*lanes)
		})
	}
	if unroll > 1 {
		whole(unroll)
	}
	whole(1)
	f.If(count, GT, 0, func() { body(1, f.Part(count)) })
}
