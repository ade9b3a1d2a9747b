// Package simd writes micro-kernels in Go assembly. A kernel is described once, as calls on a Func,
// and the description runs for each target: AVX-512, AVX2 and NEON. Where the targets really differ,
// it branches on the Func's Target and emits instructions with Emit or Neon.
//
// There is no register allocator: Reg and Vec take a free register, the end of a Scope returns it,
// and running out panics. Operations name their destination first, and it may equal any source.
//
// For a kernel named foo, Write also declares fooAVX512 and the rest, and defines
//
//	func foo(tier isa.Tier, ...)
//
// which calls the best variant that the tier has, or else fooGo, the twin that is written by hand.
package simd

import (
	"fmt"
	"strings"

	"github.com/tfl-go/tfl/internal/ukernel/gen/neon"
)

// A Target is an instruction set that kernels are generated for.
type Target struct {
	Name    string // the suffix of its functions
	Bytes   int    // in a vector
	Vectors int    // vector registers
	Needs   string // the name of its features in package isa
	arch    string
}

// The targets.
var (
	AVX512VBMI = &Target{"AVX512VBMI", 64, 32, "AVX512VBMI", "amd64"}
	AVX512VNNI = &Target{"AVX512VNNI", 64, 32, "AVX512VNNI", "amd64"}
	AVX512     = &Target{"AVX512", 64, 32, "AVX512BW", "amd64"}
	AVXVNNI    = &Target{"AVXVNNI", 32, 16, "AVXVNNI", "amd64"}
	AVX2       = &Target{"AVX2", 32, 16, "AVX2", "amd64"}
	NEONI8MM   = &Target{"NEONI8MM", 16, 32, "NEONI8MM", "arm64"}
	NEONDot    = &Target{"NEONDot", 16, 32, "NEONDot", "arm64"}
	NEON       = &Target{"NEON", 16, 32, "NEON", "arm64"}
)

// Lanes returns how many 32-bit values a vector holds.
func (t *Target) Lanes() int { return t.Bytes / 4 }

// IsNEON reports whether t is any arm64 target.
func (t *Target) IsNEON() bool { return t.arch == "arm64" }

// IsAVX2 reports whether t is either target with vectors of 256 bits.
func (t *Target) IsAVX2() bool { return t.Bytes == 32 }

// IsAVX512 reports whether t is any AVX-512 target.
func (t *Target) IsAVX512() bool { return t.Bytes == 64 }

// A Kernel describes one function.
type Kernel struct {
	Name string
	// Params is the Go parameter list: slices, pointers, int, and 32-bit numbers.
	Params string
	// Result is "", "int", "int32" or "float32".
	Result string
	// Targets lists the variants, best first. Nil means AVX512, AVX2 and NEON.
	Targets []*Target
	Body    func(*Func)
}

// A Func is one variant of a kernel, being written.
type Func struct {
	*Target
	name     string
	params   signature
	file     *asmFile
	prologue []string
	lines    []string
	frame    int
	labels   int

	regs, vecs, masks pool
	hoisted           map[string]Vec
	bounce            *Mem
	beforeReturn      []func()
}

// Emit writes one instruction in Go's assembly syntax, where the destination is last.
// An int operand is an immediate.
func (f *Func) Emit(mnemonic string, operands ...any) {
	texts := make([]string, len(operands))
	for i, operand := range operands {
		switch x := operand.(type) {
		case int:
			texts[i] = fmt.Sprintf("$%d", x)
		case Mem:
			texts[i] = f.address(x)
		default:
			texts[i] = fmt.Sprint(x)
		}
	}
	f.lines = append(f.lines, strings.TrimRight("\t"+mnemonic+" "+strings.Join(texts, ", "), " "))
}

// Neon writes one instruction in Arm's syntax, such as Neon("fadd %v.4s, %v.4s, %v.4s", d, a, b).
// Its form must be in neon/forms.txt.
func (f *Func) Neon(format string, operands ...any) {
	f.Scope(func() {
		for i, operand := range operands {
			if v, ok := operand.(Vec); ok {
				operands[i] = f.InRegister(v)
			}
		}
		text := fmt.Sprintf(format, operands...)
		word, err := neon.Encode(text)
		if err != nil {
			panic(f.name + ": " + err.Error())
		}
		f.lines = append(f.lines, fmt.Sprintf("\tWORD $0x%08x // %s", word, text))
	})
}

// Comment writes a line for the reader of the assembly.
func (f *Func) Comment(format string, args ...any) {
	f.lines = append(f.lines, "", "\t// "+fmt.Sprintf(format, args...))
}

// pick returns the spelling for f's architecture.
func (f *Func) pick(amd64, arm64 string) string {
	if f.IsNEON() {
		return arm64
	}
	return amd64
}
