package simd

import "strings"

// Interleave runs body n times, each with registers of its own, and deals out their instructions in
// turn, so that long chains of dependent instructions overlap. Body must not branch.
func (f *Func) Interleave(n int, body func(i int)) {
	before, strands := f.lines, make([][]string, n)
	f.Scope(func() {
		for i := range strands {
			f.lines, f.vecs.recent, f.masks.recent = nil, f.vecs.used, f.masks.used
			body(i)
			strands[i], f.vecs.used, f.masks.used = f.lines, f.vecs.recent, f.masks.recent
		}
	})
	f.lines = before
	for dealt := true; dealt; {
		dealt = false
		for i, strand := range strands {
			if len(strand) == 0 {
				continue
			}
			take := 1
			for strings.HasSuffix(strand[take-1], addressTemp.name) { // an address stays with its use
				take++
			}
			f.lines, strands[i], dealt = append(f.lines, strand[:take]...), strand[take:], true
		}
	}
}
