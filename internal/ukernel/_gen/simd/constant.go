package simd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// hoistFloor is the lowest NEON register that may hold a constant for a whole function.
const hoistFloor = 18

// Float returns a constant with x in every lane.
func (f *Func) Float(x float32) Vec { return f.Int(int32(math.Float32bits(x))) }

// Int returns a constant with x in every 32-bit lane.
func (f *Func) Int(x int32) Vec { return f.Pattern(binary.LittleEndian.AppendUint32(nil, uint32(x))) }

// Pattern returns a constant that repeats these bytes. A constant takes no register on amd64, where
// it is a memory operand. On arm64 it gets one of the highest registers while those are unused.
func (f *Func) Pattern(pattern []byte) Vec {
	symbol := f.file.data(bytes.Repeat(pattern, f.Bytes/len(pattern)))
	if v, ok := f.hoisted[symbol]; ok {
		return v
	}
	if !f.IsNEON() || f.vecs.size <= max(hoistFloor, f.vecs.peak+4) {
		return Vec{symbol: symbol}
	}
	f.vecs.size--
	v := f.vec(f.vecs.size)
	f.hoisted[symbol] = v
	f.prologue = append(f.prologue, fmt.Sprintf("\tMOVD $%s, R16", symbol), fmt.Sprintf("\tFMOVQ (R16), F%d", v.N))
	return v
}

// wholeConstant matches an AVX-512 instruction that reads a whole vector of constants.
var wholeConstant = regexp.MustCompile(`^\t(V[A-Z0-9]+) .*?(const\d+<>\(SB\)),.* Z\d+$`)

// keepConstants moves the constants that a finished AVX-512 function reads most into the registers
// that it left unused. Loads, more than arithmetic, would bound its polynomials.
func (f *Func) keepConstants() {
	const leastUses = 3
	uses := map[string][]int{}
	for i, line := range f.lines {
		if m := wholeConstant.FindStringSubmatch(line); m != nil && !strings.Contains(m[1], "BROADCAST") && !strings.HasPrefix(m[1], "VPMOV") {
			uses[m[2]] = append(uses[m[2]], i)
		}
	}
	symbols := slices.Sorted(maps.Keys(uses))
	slices.SortStableFunc(symbols, func(a, b string) int { return len(uses[b]) - len(uses[a]) })
	for i, symbol := range symbols {
		if f.vecs.peak+i >= f.Vectors || len(uses[symbol]) < leastUses {
			return
		}
		register := f.vec(f.vecs.peak + i).String()
		f.prologue = append(f.prologue, fmt.Sprintf("\tVMOVUPS %s, %s", symbol, register))
		for _, line := range uses[symbol] {
			f.lines[line] = strings.Replace(f.lines[line], symbol, register, 1)
		}
	}
}

// Table points a new register at constant data, whose length is a multiple of 8.
func (f *Func) Table(data []byte) Reg {
	r := f.Reg()
	if symbol := f.file.data(data); f.IsNEON() {
		f.Emit("MOVD", "$"+symbol, r)
	} else {
		f.Emit("LEAQ", symbol, r)
	}
	return r
}

// InRegister returns v if it is a register, and otherwise loads it into a new one.
func (f *Func) InRegister(v Vec) Vec {
	if v.symbol == "" {
		return v
	}
	r := f.Vec()
	f.Move(r, v)
	return r
}

// Operand returns the vector at m as a source of operations: a memory operand on amd64, and a newly
// loaded register on arm64.
func (f *Func) Operand(m Mem) Vec {
	if !f.IsNEON() {
		return Vec{symbol: f.address(m)}
	}
	v := f.Vec()
	f.Load(v, m, F32, nil)
	return v
}
