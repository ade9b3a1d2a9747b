package simd

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

// A Mem is an address: Base + Index + Off.
type Mem struct {
	Base, Index Reg
	Off         int
	field       string // an offset that go_asm.h defines
}

// At returns the address off bytes past r.
func (r Reg) At(off int) Mem { return Mem{Base: r, Off: off} }

// Plus returns the address r + index.
func (r Reg) Plus(index Reg) Mem { return Mem{Base: r, Index: index} }

// Field returns the address of a field of the Go struct that r points to, named as "Type_field".
// A slice's address is that of its data pointer, and its length lies 8 bytes on.
func (r Reg) Field(name string) Mem { return Mem{Base: r, field: name} }

// At returns the address off bytes past m.
func (m Mem) At(off int) Mem {
	m.Off += off
	return m
}

// Local returns the address of new bytes on the stack.
func (f *Func) Local(bytes int) Mem {
	m := Reg{name: f.pick("SP", "RSP")}.At(f.frame)
	if f.IsNEON() {
		m.Off += 16 // past the saved link register
	}
	f.frame += (bytes + 15) &^ 15
	return m
}

// Spill returns a place on the stack that holds x.
func (f *Func) Spill(x Scalar) Mem {
	m := f.Local(8)
	f.Put(m, x)
	return m
}

// address spells m, after any instruction that arm64 needs to form it.
func (f *Func) address(m Mem) string {
	if m.Index != (Reg{}) && f.IsNEON() {
		f.Emit("ADD", m.Index, m.Base, addressTemp)
		m.Base, m.Index = addressTemp, Reg{}
	}
	text := m.field
	if m.Off != 0 && text != "" {
		text += "+"
	}
	if m.Off != 0 {
		text += fmt.Sprint(m.Off)
	}
	text += "(" + m.Base.name + ")"
	if m.Index != (Reg{}) {
		text += "(" + m.Index.name + "*1)"
	}
	return text
}

// Point sets d to the address m.
func (f *Func) Point(d Reg, m Mem) {
	if f.IsNEON() {
		f.Emit("MOVD", "$"+f.address(m), d)
	} else {
		f.Emit("LEAQ", m, d)
	}
}

// Prefetch asks for the cache line at m to be brought into the second-level cache.
func (f *Func) Prefetch(m Mem) {
	if f.IsNEON() {
		f.Emit("PRFM", m, "PLDL2KEEP")
	} else {
		f.Emit("PREFETCHT1", m)
	}
}

// PrefetchToWrite has an x86 core take the cache line at m, which has an index, from any other that holds it.
func (f *Func) PrefetchToWrite(m Mem) {
	// Go's assembler lacks it. This is REX 0F 0D /1, an index byte, and a displacement of 32 bits.
	const rex, opcode, indexed = 0x40, 0x0d0f, 0x8c
	base, index := m.Base.encoding(), m.Index.encoding()
	head := indexed<<24 | opcode<<8 | rex | index>>3<<1 | base>>3
	f.Emit(fmt.Sprintf("LONG $%#08x; BYTE $%#02x; LONG $%d // PREFETCHW %s", uint32(head), index&7<<3|base&7, m.Off, f.address(m)))
}

// An Elem says how lanes lie in memory. Loading widens I8, U8 and I16 to 32-bit lanes, and storing
// narrows them with saturation. Byte fills the vector with bytes as they are.
type Elem int

// The element kinds.
const (
	F32 Elem = iota
	I32
	I16
	I8
	U8
	Byte
)

// Size returns the bytes that one element takes in memory.
func (e Elem) Size() int { return [...]int{4, 4, 2, 1, 1, 1}[e] }

// Span returns the bytes of memory that fill one vector.
func (f *Func) Span(e Elem) int {
	if e == Byte {
		return f.Bytes
	}
	return f.Lanes() * e.Size()
}

// A Part limits a load or store to the first lanes of a vector; it touches no memory beyond them.
// A nil Part is the whole vector.
type Part struct {
	count Reg
	mask  string
}

// Part returns the first count lanes, from none to all. Count must stay as it is while the Part is
// in use. Partial access is quick on AVX-512, and goes through the stack for most else.
func (f *Func) Part(count Reg) *Part {
	p := &Part{count: count}
	if f.IsAVX512() {
		p.mask = f.Mask()
		f.Scope(func() {
			ones := f.Copy(-1)
			f.Emit("BZHIQ", count, ones, ones)
			f.Emit("KMOVQ", ones, p.mask)
		})
	}
	return p
}

// Count returns the register with the number of lanes.
func (p *Part) Count() Reg { return p.count }

// Mask returns the part's mask register on AVX-512.
func (p *Part) Mask() string { return p.mask }

// Load fills d from m. Lanes outside the part are zero.
func (f *Func) Load(d Vec, m Mem, e Elem, p *Part) {
	x86 := [...]string{"VMOVUPS", "VMOVUPS", "VPMOVSXWD", "VPMOVSXBD", "VPMOVZXBD", "VMOVUPS"}[e]
	switch {
	case p == nil && f.IsNEON():
		f.loadNEON(d, m, e)
	case p == nil:
		f.Emit(x86, m, d)
	case f.IsAVX512() && e == Byte:
		f.Emit("VMOVDQU8.Z", m, p.mask, d)
	case f.IsAVX512():
		f.Emit(x86+".Z", m, p.mask, d)
	case !f.IsNEON() && e.Size() == 4:
		f.laneMask(d, p)
		f.Emit("VMASKMOVPS", m, d, d)
	default:
		f.Zero(d)
		f.Store(f.bounceBuffer(), d, Byte, nil)
		f.CopyPart(f.bounceBuffer(), m, e, p)
		f.Load(d, f.bounceBuffer(), e, nil)
	}
}

func (f *Func) loadNEON(d Vec, m Mem, e Elem) {
	if f.Span(e) == f.Bytes && m.Index != (Reg{}) && m == m.Base.Plus(m.Index) {
		f.Neon("ldr q%d, [x%d, x%d]", d.N, m.Base.N, m.Index.N)
		return
	}
	f.Emit(neonMove(f.Span(e)), m, d.As("F"))
	switch e {
	case I8:
		f.Neon("sxtl %v.8h, %v.8b", d, d)
	case U8:
		f.Neon("uxtl %v.8h, %v.8b", d, d)
	case I16:
	default:
		return
	}
	f.Neon("sxtl %v.4s, %v.4h", d, d)
}

func neonMove(bytes int) string { return map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}[bytes] }

// Store writes v to m. Narrowing to I8, U8 or I16 spoils v.
func (f *Func) Store(m Mem, v Vec, e Elem, p *Part) {
	f.Scope(func() {
		v = f.InRegister(v)
		switch {
		case f.IsAVX512():
			f.storeAVX512(m, v, e, p)
		case p != nil:
			f.Store(f.bounceBuffer(), v, e, nil)
			f.CopyPart(m, f.bounceBuffer(), e, p)
		case f.IsNEON():
			f.storeNEON(m, v, e)
		default:
			f.storeAVX2(m, v, e)
		}
	})
}

func (f *Func) storeAVX512(m Mem, v Vec, e Elem, p *Part) {
	if e == U8 {
		f.MaxI(v, v, f.Int(0))
	}
	mnemonic := [...]string{"VMOVUPS", "VMOVUPS", "VPMOVSDW", "VPMOVSDB", "VPMOVUSDB", "VMOVDQU8"}[e]
	if p == nil {
		f.Emit(mnemonic, v, m)
	} else {
		f.Emit(mnemonic, v, p.mask, m)
	}
}

func (f *Func) storeAVX2(m Mem, v Vec, e Elem) {
	if f.Span(e) == f.Bytes {
		f.Emit("VMOVUPS", v, m)
		return
	}
	low := v.As("X")
	f.Emit("VPACKSSDW", v, v, v)
	f.Emit("VPERMQ", 0b1000, v, v)
	if e == I16 {
		f.Emit("VMOVUPS", low, m)
		return
	}
	f.Emit(map[Elem]string{I8: "VPACKSSWB", U8: "VPACKUSWB"}[e], low, low, low)
	f.Emit("VMOVQ", low, m)
}

func (f *Func) storeNEON(m Mem, v Vec, e Elem) {
	if f.Span(e) < f.Bytes {
		f.Neon("sqxtn %v.4h, %v.4s", v, v)
	}
	if narrow := map[Elem]string{I8: "sqxtn", U8: "sqxtun"}[e]; narrow != "" {
		f.Neon(narrow+" %v.8b, %v.8h", v, v)
	}
	f.Emit(neonMove(f.Span(e)), v.As("F"), m)
}

// laneMask sets every bit of the part's 32-bit lanes.
func (f *Func) laneMask(d Vec, p *Part) {
	f.Splat(d, p.count)
	f.Emit("VPCMPGTD", f.Iota(), d, d)
}

// Iota returns a constant whose 32-bit lanes count from zero.
func (f *Func) Iota() Vec {
	var pattern []byte
	for i := range uint32(f.Lanes()) {
		pattern = binary.LittleEndian.AppendUint32(pattern, i)
	}
	return f.Pattern(pattern)
}

func (f *Func) bounceBuffer() Mem {
	if f.bounce == nil {
		f.bounce = new(f.Local(f.Bytes))
	}
	return *f.bounce
}

// CopyPart copies the part's bytes as two pieces of the largest size that fits: the first bytes
// and the last, which may overlap. It takes two general registers.
func (f *Func) CopyPart(dst, src Mem, e Elem, p *Part) {
	f.Scope(func() {
		end, value, done := f.Reg(), f.Reg(), f.NewLabel("copied")
		atEnd := func(m Mem, back int) Mem {
			f.Set(end, p.count)
			f.Shift(end, bits.TrailingZeros(uint(e.Size())))
			if m.Index != (Reg{}) {
				f.Inc(end, m.Index)
			}
			m.Index = end
			return m.At(-back)
		}
		for piece := f.Span(e) / 2; piece >= e.Size(); piece /= 2 {
			f.If(p.count, GE, piece/e.Size(), func() {
				size := min(piece, 8)
				for off := 0; off < piece; off += size {
					f.Emit(f.scalarMove(size), src.At(off), value)
					f.StoreInt(dst.At(off), value, size)
					f.Emit(f.scalarMove(size), atEnd(src, off+size), value)
					f.StoreInt(atEnd(dst, off+size), value, size)
				}
				f.Jump(done)
			})
		}
		f.Place(done)
	})
}

// Broadcast fills every 32-bit lane of d from m.
func (f *Func) Broadcast(d Vec, m Mem) {
	if !f.IsNEON() {
		f.Emit("VBROADCASTSS", m, d)
		return
	}
	if m != m.Base.At(0) {
		f.Point(addressTemp, m)
		m = addressTemp.At(0)
	}
	f.Neon("ld1r {%v.4s}, [x%d]", d, m.Base.N)
}

// Splat fills every 32-bit lane of d from a general register.
func (f *Func) Splat(d Vec, x Reg) {
	switch {
	case f.IsNEON():
		f.Neon("dup %v.4s, w%d", d, x.N)
	case f.IsAVX512():
		f.Emit("VPBROADCASTD", x, d)
	default:
		f.Emit("VMOVQ", x, d.As("X"))
		f.Emit("VPBROADCASTD", d.As("X"), d)
	}
}

// StoreLane writes the first 32-bit lane of v.
func (f *Func) StoreLane(m Mem, v Vec) { f.storeLane(f.address(m), v) }

func (f *Func) storeLane(address string, v Vec) {
	f.Emit(f.pick("VMOVSS", "FMOVS"), v.As(f.pick("X", "F")), address)
}

// StoreAndDrop writes the first 16, 8, 4, 2 or 1 bytes of an AVX2 vector, and moves as many of the next into their place.
func (f *Func) StoreAndDrop(m Mem, v Vec, bytes int) {
	low := v.As("X")
	if extract := map[int]string{2: "VPEXTRW", 1: "VPEXTRB"}[bytes]; extract != "" {
		f.Emit(extract, 0, low, m)
	} else {
		f.Emit(map[int]string{16: "VMOVUPS", 8: "VMOVQ", 4: "VMOVSS"}[bytes], low, m)
	}
	if bytes == 16 {
		f.Emit("VEXTRACTI128", 1, v, low)
	} else {
		f.Emit("VPSRLDQ", bytes, low, low)
	}
}

// StoreFirst writes the part's bytes of v or, where that is nil, its first size: a multiple of Lanes.
func (f *Func) StoreFirst(m Mem, v Vec, size int, p *Part) {
	f.Scope(func() {
		switch {
		case p != nil || size == f.Bytes:
			f.Store(m, v, Byte, p)
		case size&(size-1) != 0:
			f.Store(m, v, Byte, f.Part(f.Copy(size)))
		case f.IsNEON():
			f.Emit(neonMove(size), v.As("F"), m)
		case size == 8:
			f.Emit("VMOVQ", v.As("X"), m)
		default:
			f.Emit("VMOVUPS", v.As(map[int]string{16: "X", 32: "Y"}[size]), m)
		}
	})
}
