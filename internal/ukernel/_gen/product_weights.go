package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// A weightReader goes down a panel, and turns its weights into the vectors that a loop multiplies by.
type weightReader struct {
	t       *tile
	loop    loop
	vectors int
	b       simd.Reg
	stride  simd.Scalar
	scales  simd.Reg // those of this tap
	second  simd.Reg // the distance to the next panel, for a tile that is wider than one
	// For such a tile, ahead says what to fetch next, and XORing it with turn moves it to the other panel.
	ahead, turn simd.Reg
	// constants holds the registers of patterns, by their bytes.
	constants map[string]simd.Vec
}

func newWeightReader(t *tile, l loop, vectors int) *weightReader {
	r := &weightReader{t: t, loop: l, vectors: vectors, b: t.Copy(t.field("B")), stride: t.field("BStride")}
	if t.IsNEON() {
		r.stride = t.Copy(r.stride)
	}
	if l.isScaled() {
		r.scales = t.Reg()
	}
	if vectors > panelVectors(t.Target) {
		r.second = t.Copy(t.field("SecondPanel"))
		r.aimPrefetches()
	}
	r.constants = map[string]simd.Vec{}
	for _, pattern := range r.patterns() {
		r.constants[string(pattern)] = t.Vec()
		t.Scope(func() {
			t.Load(r.constants[string(pattern)], t.Table(repeated(pattern, t.Bytes)).At(0), simd.Byte, nil)
		})
	}
	return r
}

func repeated(pattern []byte, size int) (all []byte) {
	for len(all) < size {
		all = append(all, pattern...)
	}
	return all
}

// place returns the address of vector j, of that size, in the row that starts at base.
func (r *weightReader) place(base simd.Reg, j, size int) simd.Mem {
	if panel := panelVectors(r.t.Target); j >= panel {
		return base.Plus(r.second).At((j - panel) * size)
	}
	return base.At(j * size)
}

func (r *weightReader) vectorBytes() int { return r.t.Lanes() * r.loop.weightBytes }

// startTap passes the float scales that come before a tap's weights. They take the room of four rows.
func (r *weightReader) startTap() {
	if !r.loop.isScaled() {
		return
	}
	r.t.Set(r.scales, r.b)
	r.t.Scope(func() {
		room := r.t.Copy(r.stride)
		r.t.Shift(room, 2)
		r.t.Inc(r.b, room)
	})
}

func (r *weightReader) nextWeights() { r.t.Inc(r.b, r.stride) }

const cacheLine = 64

// prefetchDistance is how far a tile that waits on its weights fetches ahead of itself.
const prefetchDistance = 1024

// aimPrefetches is for a tile of two panels. If those are short, it fetches the next call's, since the start of the
// second would always be cold. Long ones would push each other out of the first-level cache that way.
func (r *weightReader) aimPrefetches() {
	const shortPanel = 4 << 10
	t := r.t
	r.ahead = t.Copy(r.second)
	t.Inc(r.ahead, r.second)
	if r.loop.takesWords() {
		t.Inc(r.ahead, r.b)
		return
	}
	t.If(r.second, simd.GT, shortPanel, func() { t.Set(r.ahead, prefetchDistance/2) })
	r.turn = t.Copy(r.ahead)
	t.Inc(r.turn, r.second)
	t.Emit("XORQ", r.ahead, r.turn)
}

// prefetchWeights is for each step of a tile that waits on its weights.
func (r *weightReader) prefetchWeights() {
	switch bytes := r.vectors * r.vectorBytes(); {
	case r.vectors <= panelVectors(r.t.Target):
		for at := 0; at < bytes; at += cacheLine {
			r.t.Emit("PREFETCHT0", r.b.At(at+prefetchDistance))
		}
	case r.loop.takesWords():
		r.prefetchNextPanels(mostVectors * r.vectorBytes())
	default:
		for at := 0; at < bytes; at += cacheLine {
			r.t.Emit("PREFETCHT0", r.b.Plus(r.ahead))
			r.t.Emit("XORQ", r.turn, r.ahead)
		}
	}
}

// prefetchNextPanels goes through the next call's two panels of nibbles, in the order of memory.
func (r *weightReader) prefetchNextPanels(bytes int) {
	for at := 0; at < bytes; at += cacheLine {
		r.t.Emit("PREFETCHT0", r.ahead.At(at))
	}
	r.t.Inc(r.ahead, bytes)
}

// read returns, in new registers, the weights that one word of a step meets.
func (r *weightReader) read(word int) []simd.Vec {
	weights := r.t.Vecs(r.vectors)
	for j, d := range weights {
		r.t.Scope(func() {
			r.loop.read(r, d, r.place(r.b, j, r.vectorBytes()), word)
			if r.loop.isScaled() {
				r.t.ToFloat(d, d)
				r.t.MulF(d, d, r.t.Operand(r.place(r.scales, j, r.t.Bytes)))
			}
		})
	}
	return weights
}

func (r *weightReader) asStored(d simd.Vec, at simd.Mem, _ int) { r.t.Load(d, at, simd.Byte, nil) }

// widen loads half a vector, and doubles the size of its elements.
func (r *weightReader) widen(d simd.Vec, at simd.Mem, x86, neon string) {
	if r.t.IsNEON() {
		r.t.Emit("FMOVD", at, d.As("F"))
		r.t.Neon(neon, d, d)
	} else {
		r.t.Emit(x86, at, d)
	}
}

func (r *weightReader) bytesAsPairs(d simd.Vec, at simd.Mem, _ int) {
	r.widen(d, at, "VPMOVSXBW", "sxtl %v.8h, %v.8b")
}

func (r *weightReader) halvesAsFloats(d simd.Vec, at simd.Mem, _ int) {
	r.widen(d, at, "VCVTPH2PS", "fcvtl %v.4s, %v.4h")
}

func (r *weightReader) bytesAsFloats(d simd.Vec, at simd.Mem, _ int) { r.t.Load(d, at, simd.I8, nil) }

// nibblesAsFloats takes the low nibble of each column's byte for the first word, and the high one for the second.
func (r *weightReader) nibblesAsFloats(d simd.Vec, at simd.Mem, word int) {
	r.t.Load(d, at, simd.I8, nil)
	if word == 0 {
		r.t.ShlI(d, d, 28)
		r.t.SarI(d, d, 28)
	} else {
		r.t.SarI(d, d, 4)
	}
}

// The constants that unpack nibbles, within each 16 bytes.
var (
	nibbleMask   = []byte{0x0f}
	signedNibble = []byte{0, 1, 2, 3, 4, 5, 6, 7, 0xf8, 0xf9, 0xfa, 0xfb, 0xfc, 0xfd, 0xfe, 0xff}
	// These multiply the elements that hold a low nibble by 16.
	lowNibbleUpInBytes = []byte{16, 1}
	// On NEON the first inputs of all columns come before the second.
	lowNibbleUpInHalves = []byte{16, 0, 16, 0, 16, 0, 16, 0, 1, 0, 1, 0, 1, 0, 1, 0}
)

// toHighBytes returns the shuffle that copies each column's byte to the top of both of its 16-bit elements.
func (r *weightReader) toHighBytes() (shuffle []byte) {
	const zero = 0x80
	for element := range 2 * r.t.Lanes() {
		shuffle = append(shuffle, zero, byte(element%r.t.Lanes()))
	}
	return shuffle
}

// patterns returns the constants that the loop keeps in registers.
func (r *weightReader) patterns() [][]byte {
	switch neon := r.t.IsNEON(); {
	case r.loop.weights != "Int4" || r.loop.takesWords():
		return nil
	case r.loop.isDot() && neon:
		return [][]byte{lowNibbleUpInBytes}
	case r.loop.isDot():
		return [][]byte{nibbleMask, signedNibble}
	}
	return [][]byte{r.toHighBytes(), lowNibbleUpInHalves}
}

func (r *weightReader) constant(pattern []byte) simd.Vec { return r.constants[string(pattern)] }

// nibblesAsPairs moves each nibble to the top of a 16-bit element, and shifts it down with its sign. Only NEON has it.
func (r *weightReader) nibblesAsPairs(d simd.Vec, at simd.Mem, _ int) {
	t := r.t
	t.Emit("FMOVS", at, d.As("F"))
	t.Neon("tbl %v.16b, {%v.16b}, %v.16b", d, d, r.constant(r.toHighBytes()))
	t.Neon("mul %v.8h, %v.8h, %v.8h", d, d, r.constant(lowNibbleUpInHalves))
	t.Neon("sshr %v.8h, %v.8h, #12", d, d)
}

// nibblesAsBytes gives each nibble a byte, with its sign.
func (r *weightReader) nibblesAsBytes(d simd.Vec, at simd.Mem, _ int) {
	t := r.t
	if t.IsNEON() {
		t.Emit("FMOVD", at, d.As("F"))
		t.Neon("zip1 %v.16b, %v.16b, %v.16b", d, d, d)
		t.Neon("mul %v.16b, %v.16b, %v.16b", d, d, r.constant(lowNibbleUpInBytes))
		t.Neon("sshr %v.16b, %v.16b, #4", d, d)
		return
	}
	const eitherAndThird = 0xa8 // the truth table of (a | b) & c
	raised := t.Vec()
	t.Emit("VPMOVZXBW", at, d)
	t.Emit("VPSLLW", 4, d, raised)
	if t.IsAVX512() {
		t.Emit("VPTERNLOGD", eitherAndThird, r.constant(nibbleMask), raised, d)
	} else {
		t.Or(d, d, raised)
		t.And(d, d, r.constant(nibbleMask))
	}
	t.Emit("VPSHUFB", d, r.constant(signedNibble), d)
}

// widenWeights writes a panel of narrow weights into Spare as the loops would read them, row by row.
func widenWeights(f *simd.Func) {
	t := newTile(f)
	for _, l := range loops {
		if !l.isNarrow || l.targetIn(f.Target) == nil {
			continue
		}
		for vectors := 1; vectors <= panelVectors(f.Target); vectors++ {
			f.If(t.field("loop"), simd.EQ, "$const_loop"+l.name, func() {
				f.If(f.Arg("vectors"), simd.EQ, vectors, func() { t.widenPanel(l, vectors) })
			})
		}
	}
}

func (t *tile) widenPanel(l loop, vectors int) {
	r, dst := newWeightReader(t, l, vectors), t.Copy(t.field("Spare"))
	t.eachTap(1, func(simd.Reg) {
		r.startTap()
		left := t.Copy(t.field("Run"))
		t.DoWhile(left, simd.GT, 0, func() {
			for word := range l.words {
				t.Scope(func() {
					for j, v := range r.read(word) {
						t.Store(dst.At((word*vectors+j)*t.Bytes), v, simd.Byte, nil)
					}
				})
			}
			r.nextWeights()
			t.Inc(dst, l.words*vectors*t.Bytes)
			t.Dec(left, 4*l.words)
		})
	})
}
