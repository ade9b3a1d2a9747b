package main

import (
	"math/bits"
	"slices"

	"github.com/tfl-go/tfl/internal/ukernel/gen/simd"
)

// laneBytes is how far the instructions that interleave two vectors reach.
const laneBytes = 16

// A transposer writes the transposition of one tile.
type transposer struct {
	*tileNest
	size                 int // of an element
	width                int // of the vectors that it stores
	srcStride, dstStride simd.Reg
	spilled              simd.Mem
}

// transpositions has the variants that TransposeTiles lists.
func (n *tileNest) transpositions() {
	t := transposer{tileNest: n, srcStride: n.Copy(n.tile("srcStride")), dstStride: n.Copy(n.tile("dstStride"))}
	if n.Vectors <= laneBytes {
		t.spilled = n.Local(n.Bytes)
	}
	for t.size = 1; t.size <= 8; t.size *= 2 {
		n.If(n.tile("size"), simd.EQ, t.size, func() {
			if t.width = n.Bytes; t.width > laneBytes && t.size >= 4 {
				n.If(n.tile("columns"), simd.EQ, t.width/t.size, func() { n.repeat(t.square) })
			}
			for ; t.width >= laneBytes; t.width /= 2 {
				n.If(n.tile("rows"), simd.EQ, t.width/t.size, func() { n.repeat(t.gathered) })
			}
		})
	}
}

// gathered reads a lane's worth of each row, straight into the lane that it ends in.
func (t *transposer) gathered() {
	vecs := t.Vecs(laneBytes / t.size)
	t.eachLine(t.src, t.srcStride, t.width/t.size, func(row int, m simd.Mem) {
		v, lane := vecs[row%len(vecs)], row/len(vecs)
		switch wide := t.narrowed(v, t.width); {
		case lane == 0:
			t.moveVector(m, t.narrowed(v, laneBytes))
		case t.IsAVX512():
			t.Emit("VINSERTI32X4", lane, m, wide, wide)
		default:
			t.Emit("VINSERTI128", lane, m, wide, wide)
		}
	})
	columns := t.withinLanes(vecs)
	t.IfElse(t.tile("kept"), simd.LT, len(columns), func() { t.storeKept(columns) }, func() { t.storeColumns(columns) })
}

// square reads whole vectors, transposes the blocks of one lane, and then the lanes.
func (t *transposer) square() {
	perLane, vecs := laneBytes/t.size, t.Vecs(t.width/t.size)
	t.eachLine(t.src, t.srcStride, len(vecs), func(row int, m simd.Mem) { t.moveVector(m, vecs[row]) })
	for block := range slices.Chunk(vecs, perLane) {
		copy(block, t.withinLanes(block))
	}
	for column := range perLane {
		var blocks []simd.Vec
		for i := column; i < len(vecs); i += perLane {
			blocks = append(blocks, vecs[i])
		}
		for i, v := range t.acrossLanes(blocks) {
			vecs[column+i*perLane] = v
		}
	}
	t.storeColumns(vecs)
}

func (t *transposer) storeColumns(vecs []simd.Vec) {
	t.eachLine(t.dst, t.dstStride, len(vecs), func(i int, m simd.Mem) { t.moveVector(t.narrowed(vecs[i], t.width), m) })
}

// storeKept stores some columns, and not all.
func (t *transposer) storeKept(vecs []simd.Vec) {
	done := t.NewLabel("kept")
	t.eachLine(t.dst, t.dstStride, len(vecs), func(i int, m simd.Mem) {
		if i < len(vecs)-1 {
			t.moveVector(t.narrowed(vecs[i], t.width), m)
			t.JumpIf(t.tile("kept"), simd.EQ, i+1, done)
		}
	})
	t.Place(done)
}

// eachLine visits an even number of addresses, stride apart.
func (t *transposer) eachLine(first, stride simd.Reg, lines int, visit func(i int, m simd.Mem)) {
	at := t.Copy(first)
	for i := 0; i < lines; i += 2 {
		visit(i, at.At(0))
		visit(i+1, at.Plus(stride))
		switch {
		case i+2 == lines:
		case t.IsNEON():
			t.Emit("ADD", stride.String()+"<<1", at)
		default:
			t.Emit("LEAQ", "("+at.String()+")("+stride.String()+"*2)", at)
		}
	}
}

// withinLanes transposes the square that each lane of vecs makes. Interleaving the first half of the
// rows with the second, once for each bit of their number, does that.
func (t *transposer) withinLanes(vecs []simd.Vec) []simd.Vec {
	half, spills := len(vecs)/2, t.FreeVecs() == 0
	var spare simd.Vec
	if !spills {
		spare = t.Vec()
	}
	for range stagesFor(len(vecs)) {
		var next []simd.Vec
		if spills { // the last row waits in memory, which frees its register
			spare = vecs[len(vecs)-1]
			t.moveVector(t.narrowed(spare, t.width), t.spilled)
		}
		for i, a := range vecs[:half] {
			var b any = t.narrowed(vecs[half+i], t.width)
			if spills && i == half-1 {
				b = t.spilled
			}
			t.interleave(spare, a, b)
			next, spare = append(next, spare, a), vecs[half+i]
		}
		vecs = next
	}
	return vecs
}

// interleave puts the low halves of a and b, element by element, in low, and the high halves in a.
func (t *transposer) interleave(low, a simd.Vec, b any) {
	if t.IsNEON() {
		arrangement := map[int]string{1: "16b", 2: "8h", 4: "4s", 8: "2d"}[t.size]
		t.Do(simd.Op{NEON: "zip1." + arrangement}, low, a, b.(simd.Vec).As("v"))
		t.Do(simd.Op{NEON: "zip2." + arrangement}, a, a, b.(simd.Vec).As("v"))
		return
	}
	suffix := map[int]string{1: "BW", 2: "WD", 4: "DQ", 8: "QDQ"}[t.size]
	low, a = t.narrowed(low, t.width), t.narrowed(a, t.width)
	t.Emit("VPUNPCKL"+suffix, b, a, low)
	t.Emit("VPUNPCKH"+suffix, b, a, a)
}

// acrossLanes transposes the square of lanes that vecs make, by parting even lanes from odd.
func (t *transposer) acrossLanes(vecs []simd.Vec) []simd.Vec {
	mnemonic, even, odd := "VPERM2I128", 0x20, 0x31
	if t.IsAVX512() {
		mnemonic, even, odd = "VSHUFI32X4", 0x88, 0xdd
	}
	spare := t.Vec()
	for range stagesFor(len(vecs)) {
		var evens, odds []simd.Vec
		for pair := range slices.Chunk(vecs, 2) {
			t.Emit(mnemonic, even, pair[1], pair[0], spare)
			t.Emit(mnemonic, odd, pair[1], pair[0], pair[0])
			evens, odds, spare = append(evens, spare), append(odds, pair[0]), pair[1]
		}
		vecs = append(evens, odds...)
	}
	return vecs
}

func stagesFor(vectors int) int { return bits.Len(uint(vectors)) - 1 }
