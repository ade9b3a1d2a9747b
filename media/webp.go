package media

import (
	"encoding/binary"
	"image"
	"slices"
)

// firstFrame returns the first frame of an animated WebP as a file of its own, which the decoder can
// read, and any other file as it is.
func firstFrame(data []byte) []byte {
	const placement, frameHeader, hasAlpha = 6, 16, 0x10
	for c := range riffChunks(data) {
		if c.id != "ANMF" || len(c.body) < frameHeader+4 {
			continue
		}
		chunks := c.body[frameHeader:]
		if string(chunks[:4]) == "ALPH" { // which the file's header must announce, with the frame's size
			header := []byte{'V', 'P', '8', 'X', 10, 0, 0, 0, hasAlpha, 0, 0, 0}
			chunks = slices.Concat(header, c.body[placement:2*placement], chunks)
		}
		return slices.Concat(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(4+len(chunks))), []byte("WEBP"), chunks)
	}
	return data
}

// fromVideoRange mends a lossy WebP. Its luma runs from 16 to 235 and its chroma to 240, but the
// decoder returns the planes in a type that means JPEG's full range, which washes the colours out.
func fromVideoRange(img image.Image) image.Image {
	planes, ok := img.(*image.YCbCr)
	if withAlpha, hasAlpha := img.(*image.NYCbCrA); hasAlpha {
		planes, ok = &withAlpha.YCbCr, true
	}
	if ok {
		stretch(planes.Y, 16, 0, 255.0/219)
		stretch(planes.Cb, 128, 128, 255.0/224)
		stretch(planes.Cr, 128, 128, 255.0/224)
	}
	return img
}

func stretch(plane []uint8, from, to, gain float64) {
	for i, value := range plane {
		plane[i] = toByte((float64(value)-from)*gain + to)
	}
}
