package media

import (
	"bytes"
	"encoding/binary"
)

const exifPrefix = "Exif\x00\x00"

// exifOf returns the EXIF block of a file in the named format, or nil.
func exifOf(format string, data []byte) []byte {
	switch format {
	case "jpeg":
		return jpegEXIF(data)
	case "png":
		return pngEXIF(data)
	case "webp":
		for c := range riffChunks(data) {
			if c.id == "EXIF" {
				return c.body
			}
		}
	}
	return nil
}

func jpegEXIF(data []byte) []byte {
	const fill, app1, startOfScan = 0xff, 0xe1, 0xda
	for rest := after(data, 2); len(rest) >= 4 && rest[0] == fill && rest[1] != startOfScan; {
		if rest[1] == fill {
			rest = rest[1:]
			continue
		}
		if rest[1] == app1 && bytes.HasPrefix(rest[4:], []byte(exifPrefix)) {
			return rest[4:]
		}
		rest = after(rest, 2+uint64(binary.BigEndian.Uint16(rest[2:])))
	}
	return nil
}

func pngEXIF(data []byte) []byte {
	const signature, framing = 8, 12 // a chunk has a length and a type before it, and a checksum after
	for rest := after(data, signature); len(rest) >= framing; {
		if string(rest[4:8]) == "eXIf" {
			return rest[8:]
		}
		rest = after(rest, framing+uint64(binary.BigEndian.Uint32(rest)))
	}
	return nil
}

// orientation returns the orientation tag of an EXIF block, or 0.
func orientation(exif []byte) int {
	const orientationTag, entrySize = 0x0112, 12
	tiff := bytes.TrimPrefix(exif, []byte(exifPrefix))
	if len(tiff) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := after(tiff, uint64(order.Uint32(tiff[4:])))
	if len(directory) < 2 {
		return 0
	}
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left-- {
		if order.Uint16(entries) == orientationTag {
			return int(order.Uint16(entries[8:]))
		}
		entries = entries[entrySize:]
	}
	return 0
}
