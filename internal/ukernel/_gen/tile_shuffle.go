package main

import "github.com/tfl-go/tfl/internal/ukernel/gen/simd"

// These are ukernel's maxWindows and maxWindowsBesideConstants.
const maxShuffleWindows, maxWindowsBesideConstants = 8, 2

// shuffles has a variant for each number of windows, so that their permutations stay in registers.
func (n *tileNest) shuffles() {
	for count := 1; count <= maxShuffleWindows; count++ {
		next := n.NewLabel("windows")
		n.Scope(func() {
			var tables []simd.Vec
			var loadMask, storeMask string
			windows := []simd.Mem{n.src.At(0)}
			for range count - 1 {
				windows = append(windows, n.src.Plus(n.Reg()))
			}
			n.Scope(func() {
				n.JumpIf(n.Copy(n.tile("shuffle")).Field("shuffle_windows"), simd.NE, count, next)
			})
			tables = n.Vecs(n.permutationsFor(count))
			if n.IsAVX512() {
				loadMask, storeMask = n.Mask(), n.Mask()
			}
			n.Scope(func() { n.loadShuffle(windows, tables, loadMask, storeMask) })
			n.shuffleVariants(windows, tables, loadMask, storeMask)
		})
		n.Place(next)
	}
}

func (n *tileNest) permutationsFor(windows int) int {
	switch {
	case n.IsAVX512():
		return max(windows-1, 1)
	case n.IsNEON():
		return (windows + 1) / 2
	}
	return windows
}

// loadShuffle moves src to the first window, and counts the others from there.
func (n *tileNest) loadShuffle(windows []simd.Mem, tables []simd.Vec, loadMask, storeMask string) {
	s := n.Copy(n.tile("shuffle"))
	starts, first := s.Field("shuffle_starts"), n.Copy(s.Field("shuffle_tables"))
	n.Inc(n.src, starts)
	for i, window := range windows[1:] {
		n.Set(window.Index, starts.At(8*(i+1)))
		n.Dec(window.Index, starts)
	}
	for i, table := range tables {
		n.Load(table, first.At(i*n.Bytes), simd.Byte, nil)
	}
	if n.IsAVX512() {
		n.Emit("KMOVQ", s.Field("shuffle_loadMask"), loadMask)
		n.Emit("KMOVQ", s.Field("shuffle_storeMask"), storeMask)
	}
}

func (n *tileNest) shuffleVariants(windows []simd.Mem, tables []simd.Vec, loadMask, storeMask string) {
	if !n.IsAVX512() {
		if !n.IsNEON() && len(windows)%2 == 0 {
			shared := n.NewLabel("shared")
			n.Scope(func() { n.JumpIf(n.Copy(n.tile("shuffle")).Field("shuffle_perVector"), simd.NE, 2, shared) })
			n.Scope(func() { n.lookUpWindows(windows, tables[:len(windows)/2]) })
			n.Place(shared)
		}
		n.lookUpWindows(windows, tables)
		return
	}
	permute := func(load func(window simd.Mem, v simd.Vec)) {
		n.repeat(func() {
			n.Emit("PREFETCHT0", n.src.At(fetchDistance))
			vecs := n.Vecs(len(windows))
			for i, v := range vecs {
				load(windows[i], v)
			}
			if len(vecs) == 1 {
				n.Emit("VPERMB", vecs[0], tables[0], vecs[0])
			}
			for i, v := range vecs[1:] {
				n.Emit("VPERMT2B", v, tables[i], vecs[0])
			}
			n.Emit("VMOVDQU8", vecs[0], storeMask, n.dst.At(0))
		})
	}
	for bytes := 16; bytes <= 64; bytes *= 2 { // a narrow load straddles fewer cache lines, and a mask slows it
		n.If(n.tile("size"), simd.EQ, bytes, func() {
			permute(func(window simd.Mem, v simd.Vec) { n.moveVector(window, n.narrowed(v, bytes)) })
		})
	}
	permute(func(window simd.Mem, v simd.Vec) { n.Emit("VMOVDQU8.Z", window, loadMask, v) })
}

// lookUpWindows stores the OR of what each table finds in its window, or in its two.
func (n *tileNest) lookUpWindows(windows []simd.Mem, tables []simd.Vec) {
	var constants []simd.Vec
	if len(windows) <= maxWindowsBesideConstants {
		constants = n.Vecs(1)
		n.Scope(func() { n.Load(constants[0], n.Copy(n.tile("shuffle")).Field("shuffle_constants"), simd.Byte, nil) })
	}
	n.repeatSmall(func() {
		vecs := n.loadWindows(windows, len(tables))
		for i, table := range tables {
			switch {
			case !n.IsNEON():
				n.Emit("VPSHUFB", table, vecs[i], vecs[i])
			case 2*i+1 < len(vecs):
				n.Neon("tbl %v.16b, {%v.16b, %v.16b}, %v.16b", vecs[i], vecs[2*i], vecs[2*i+1], table)
			default:
				n.Neon("tbl %v.16b, {%v.16b}, %v.16b", vecs[i], vecs[2*i], table)
			}
			if i > 0 {
				n.Or(vecs[0], vecs[0], vecs[i])
			}
		}
		for _, v := range constants {
			n.Or(vecs[0], vecs[0], v)
		}
		n.Store(n.dst.At(0), vecs[0], simd.Byte, nil)
	})
}

// loadWindows gives NEON a vector for each window, and AVX2 one for each table.
func (n *tileNest) loadWindows(windows []simd.Mem, tables int) []simd.Vec {
	if n.IsNEON() {
		vecs := n.Vecs(len(windows))
		for i, v := range vecs {
			n.Load(v, windows[i], simd.Byte, nil)
		}
		return vecs
	}
	vecs := n.Vecs(tables)
	for i, v := range vecs {
		if tables == len(windows) {
			n.Emit("VBROADCASTI128", windows[i], v)
			continue
		}
		n.moveVector(windows[2*i], n.narrowed(v, 16))
		n.Emit("VINSERTI128", 1, windows[2*i+1], v, v)
	}
	return vecs
}
