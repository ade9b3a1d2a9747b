package simd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Reg is a general register. The zero Reg is none.
type Reg struct {
	name string
	// N is its number on arm64, for Neon's x%d and w%d.
	N int
}

func (r Reg) String() string { return r.name }

// A Vec is a vector register, or a constant that may live in memory.
type Vec struct {
	// N is the register's number.
	N      int
	prefix string
	symbol string
}

func (v Vec) String() string {
	if v.symbol != "" {
		return v.symbol
	}
	return v.prefix + strconv.Itoa(v.N)
}

// As names the register in another width or bank: "X" or "Y" on amd64, "F" on arm64.
func (v Vec) As(prefix string) Vec { return Vec{N: v.N, prefix: prefix} }

var amd64Regs = []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// encoding returns the number of an amd64 register in machine code.
func (r Reg) encoding() int {
	return slices.Index(strings.Fields("AX CX DX BX SP BP SI DI R8 R9 R10 R11 R12 R13 R14 R15"), r.name)
}

// arm64Regs leaves out R16 and R17, which addresses and immediates pass through, and Go's own.
var arm64Regs = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26}

var addressTemp, valueTemp = Reg{"R16", 16}, Reg{"R17", 17}

// A pool hands out registers as a stack does.
type pool struct {
	used, size int
	peak       int
	recent     int // the peak since Interleave began a strand
}

func (f *Func) take(p *pool, what string) int {
	if p.used == p.size {
		panic(fmt.Sprintf("%s: out of %s", f.name, what))
	}
	p.used++
	p.peak, p.recent = max(p.peak, p.used), max(p.recent, p.used)
	return p.used - 1
}

// Scope runs body, then frees the registers that it took. The bodies of loops and conditions are
// scopes too.
func (f *Func) Scope(body func()) {
	regs, vecs, masks := f.regs.used, f.vecs.used, f.masks.used
	body()
	f.regs.used, f.vecs.used, f.masks.used = regs, vecs, masks
}

// Reg takes a general register; amd64 has 14.
func (f *Func) Reg() Reg {
	i := f.take(&f.regs, "general registers")
	if f.IsNEON() {
		return Reg{"R" + strconv.Itoa(arm64Regs[i]), arm64Regs[i]}
	}
	return Reg{name: amd64Regs[i]}
}

// Vec takes a vector register. Successive ones have successive numbers.
func (f *Func) Vec() Vec { return f.vec(f.take(&f.vecs, "vector registers")) }

// Vecs takes n vector registers.
func (f *Func) Vecs(n int) []Vec {
	vecs := make([]Vec, n)
	for i := range vecs {
		vecs[i] = f.Vec()
	}
	return vecs
}

// Grid takes rows of vector registers.
func (f *Func) Grid(rows, columns int) [][]Vec {
	return slices.Collect(slices.Chunk(f.Vecs(rows*columns), columns))
}

// FreeRegs returns how many general registers are left.
func (f *Func) FreeRegs() int { return f.regs.size - f.regs.used }

// FreeVecs returns how many vector registers are left.
func (f *Func) FreeVecs() int { return f.vecs.size - f.vecs.used }

// Mask takes an AVX-512 mask register.
func (f *Func) Mask() string { return "K" + strconv.Itoa(1+f.take(&f.masks, "mask registers")) }

func (f *Func) vec(n int) Vec {
	return Vec{N: n, prefix: map[int]string{64: "Z", 32: "Y", 16: "v"}[f.Bytes]}
}
