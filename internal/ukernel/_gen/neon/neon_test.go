package neon

import (
	"encoding/binary"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	rawWord  = regexp.MustCompile(`(?m)^\tWORD \$0x([0-9a-f]{8})(?: // (.+))?$`)
	encoding = regexp.MustCompile(`encoding: \[0x(..),0x(..),0x(..),0x(..)\]`)
)

// Every WORD of the committed assembly must be what llvm-mc makes of its comment.
func TestWordsAgreeWithLLVM(t *testing.T) {
	files, _ := filepath.Glob("../../*_arm64.s")
	var words [][]string
	var source strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, word := range rawWord.FindAllStringSubmatch(string(text), -1) {
			words = append(words, word)
			source.WriteString(word[2] + "\n")
		}
	}
	assembler := exec.CommandContext(t.Context(), "llvm-mc-19", "-triple=aarch64", "-mattr=+dotprod,+i8mm", "-show-encoding")
	assembler.Stdin, assembler.Stderr = strings.NewReader(source.String()), os.Stderr
	listing, err := assembler.Output()
	if err != nil {
		t.Fatalf("llvm-mc-19 (Debian package llvm-19): %v", err)
	}
	wants := encoding.FindAllStringSubmatch(string(listing), -1)
	if len(words) == 0 || len(wants) != len(words) {
		t.Fatalf("found %d words, and llvm-mc made %d of their comments", len(words), len(wants))
	}
	for i, word := range words {
		bytes, _ := hex.DecodeString(strings.Join(wants[i][1:], ""))
		got, _ := strconv.ParseUint(word[1], 16, 32)
		if want := binary.LittleEndian.Uint32(bytes); uint32(got) != want {
			t.Errorf("%s is %08x, want %08x", word[2], got, want)
		}
	}
}

func TestEncodeRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"smlal v0.4s, v1.4h, v16.h[0]": "16 is out of range",
		"sshr v0.4s, v1.4s, #0":        "0 is out of range",
		"fadd v0.4s, v1.4s":            "no such form",
	} {
		if _, err := Encode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Encode(%q) = %v, want %q", text, err, want)
		}
	}
}
