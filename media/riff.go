package media

import (
	"encoding/binary"
	"iter"
)

// A riffChunk is a part of a WAV or WebP file.
type riffChunk struct {
	id       string
	declared uint32 // the size that the file claims
	body     []byte // shorter than that if the file is cut off
	onward   []byte // the body and everything after it
}

func riffChunks(file []byte) iter.Seq[riffChunk] {
	const fileHeader, chunkHeader = 12, 8
	return func(yield func(riffChunk) bool) {
		for rest := after(file, fileHeader); len(rest) >= chunkHeader; {
			c := riffChunk{id: string(rest[:4]), declared: binary.LittleEndian.Uint32(rest[4:]), onward: rest[chunkHeader:]}
			size := uint64(c.declared)
			c.body = c.onward[:min(size, uint64(len(c.onward)))]
			if !yield(c) {
				return
			}
			rest = after(c.onward, size+size%2)
		}
	}
}

// after returns what follows the first n bytes, which is nothing if there are fewer.
func after(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }
