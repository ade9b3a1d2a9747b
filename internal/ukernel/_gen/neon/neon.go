// Package neon encodes the A64 vector instructions that Go's assembler lacks.
package neon

import (
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// formTable has one instruction form to a line: its word with every field zero, then its text with
// a {field} for each number.
//
//go:embed forms.txt
var formTable string

// A field places one number of an instruction's text in its word, or reports that it does not fit.
type field func(v int) (word uint32, ok bool)

func bits(at, width int) field {
	return func(v int) (uint32, bool) { return uint32(v) << at, v >= 0 && v < 1<<width }
}

// rightShift counts down from the element's width.
func rightShift(width int) field {
	return func(v int) (uint32, bool) { return uint32(width-v) << 16, v >= 1 && v <= width }
}

// scattered puts the number's bits, lowest first, at these positions.
func scattered(positions ...int) field {
	return func(v int) (word uint32, ok bool) {
		for i, at := range positions {
			word |= uint32(v>>i&1) << at
		}
		return word, v >= 0 && v < 1<<len(positions)
	}
}

var fields = map[string]field{
	"d": bits(0, 5), "n": bits(5, 5), "m": bits(16, 5),
	"m4": bits(16, 4),                                 // a 16-bit element operand reaches only the first 16 registers
	"_":  func(int) (uint32, bool) { return 0, true }, // the later registers of a list

	"elemS": scattered(21, 11), "elemH": scattered(20, 21, 11),
	"laneB": bits(17, 4), "laneH": bits(18, 3), "laneS": bits(19, 2), "laneD": bits(20, 1),
	"fromB": bits(11, 4), "fromH": bits(12, 3), "fromS": bits(13, 2), "fromD": bits(14, 1),
	"shlB": bits(16, 3), "shlH": bits(16, 4), "shlS": bits(16, 5), "shlD": bits(16, 6),
	"shrB": rightShift(8), "shrH": rightShift(16), "shrS": rightShift(32), "shrD": rightShift(64),
	"imm8": scattered(5, 6, 7, 8, 9, 16, 17, 18),
}

type form struct {
	pattern *regexp.Regexp
	word    uint32
	fields  []field
}

var placeholder = regexp.MustCompile(`\\\{(\w+)\\\}`)

// formsByMnemonic parses formTable.
var formsByMnemonic = sync.OnceValue(func() map[string][]form {
	forms := map[string][]form{}
	for line := range strings.Lines(formTable) {
		hex, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		word, err := strconv.ParseUint(hex, 16, 32)
		if err != nil {
			panic(fmt.Sprintf("forms.txt: %q: %v", line, err))
		}
		f, quoted := form{word: uint32(word)}, regexp.QuoteMeta(text)
		for _, name := range placeholder.FindAllStringSubmatch(quoted, -1) {
			f.fields = append(f.fields, fields[name[1]])
		}
		f.pattern = regexp.MustCompile("^" + placeholder.ReplaceAllString(quoted, `(\d+)`) + "$")
		mnemonic, _, _ := strings.Cut(text, " ")
		forms[mnemonic] = append(forms[mnemonic], f)
	}
	return forms
})

// Encode returns the word of an instruction in Arm's syntax, such as "fadd v0.4s, v1.4s, v2.4s".
func Encode(text string) (uint32, error) {
	mnemonic, _, _ := strings.Cut(text, " ")
	for _, f := range formsByMnemonic()[mnemonic] {
		numbers := f.pattern.FindStringSubmatch(text)
		if numbers == nil {
			continue
		}
		word := f.word
		for i, place := range f.fields {
			v, _ := strconv.Atoi(numbers[i+1]) // the pattern admits digits only
			placed, ok := place(v)
			if !ok {
				return 0, fmt.Errorf("%q: %d is out of range", text, v)
			}
			word |= placed
		}
		return word, nil
	}
	return 0, fmt.Errorf("%q: no such form in forms.txt", text)
}
