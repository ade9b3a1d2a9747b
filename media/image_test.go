package media_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"

	"github.com/tfl-go/tfl/media"
	"github.com/tfl-go/tfl/tensor"
)

func newTensor(t *testing.T, typ tensor.Type, q *tensor.Quantization, shape ...int) *tensor.Tensor {
	t.Helper()
	made, err := tensor.New(tensor.Info{Type: typ, Shape: shape, Quantization: q})
	require.NoError(t, err)
	return made
}

func quantized(scale float32, zeroPoint int32) *tensor.Quantization {
	return &tensor.Quantization{Scales: []float32{scale}, ZeroPoints: []int32{zeroPoint}}
}

func normalization(mean, std float32) media.Normalization {
	return media.Normalization{Mean: []float32{mean}, Std: []float32{std}}
}

func gray(width int, levels ...uint8) *image.Gray {
	return &image.Gray{Pix: levels, Stride: width, Rect: image.Rect(0, 0, width, len(levels)/width)}
}

func levelsOf(img image.Image) (rows [][]uint8) {
	for y := range img.Bounds().Dy() {
		rows = append(rows, nil)
		for x := range img.Bounds().Dx() {
			rows[y] = append(rows[y], color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y)
		}
	}
	return rows
}

func exif(orientation byte) []byte {
	return []byte("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00")
}

func turnedPNG(t testing.TB, orientation byte) []byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, gray(3, 1, 2, 3, 4, 5, 6)))
	chunk := append([]byte("eXIf"), exif(orientation)...)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk))
	const afterHeader = 33
	return slices.Insert(file.Bytes(), afterHeader, append([]byte{0, 0, 0, byte(len(chunk) - 8)}, chunk...)...)
}

func turnedJPEG(t testing.TB) []byte {
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, gray(3, 1, 2, 3, 4, 5, 6), nil))
	block := append([]byte("Exif\x00\x00"), exif(6)...)
	return slices.Insert(file.Bytes(), 2, append([]byte{0xff, 0xe1, 0, byte(len(block) + 2)}, block...)...)
}

func TestDecodeImageTurnsPicturesUpright(t *testing.T) {
	for orientation, want := range map[byte][][]uint8{
		1: {{1, 2, 3}, {4, 5, 6}}, 2: {{3, 2, 1}, {6, 5, 4}}, 3: {{6, 5, 4}, {3, 2, 1}}, 4: {{4, 5, 6}, {1, 2, 3}},
		5: {{1, 4}, {2, 5}, {3, 6}}, 6: {{4, 1}, {5, 2}, {6, 3}}, 7: {{6, 3}, {5, 2}, {4, 1}}, 8: {{3, 6}, {2, 5}, {1, 4}},
		9: {{1, 2, 3}, {4, 5, 6}},
	} {
		img, err := media.DecodeImage(turnedPNG(t, orientation), 0)
		require.NoError(t, err)
		require.Equal(t, want, levelsOf(img), "orientation %d", orientation)
	}
	img, err := media.DecodeImage(turnedJPEG(t), 0)
	require.NoError(t, err)
	require.Equal(t, image.Pt(2, 3), img.Bounds().Size())
}

// redPictures returns 2x2 pixels of (250, 10, 10) in several formats. The WebPs are lossy, from libwebp.
func redPictures(t testing.TB) map[string][]byte {
	red := image.NewPaletted(image.Rect(0, 0, 2, 2), color.Palette{color.RGBA{250, 10, 10, 255}})
	var asGIF, asBMP bytes.Buffer
	require.NoError(t, gif.Encode(&asGIF, red, nil))
	require.NoError(t, bmp.Encode(&asBMP, red))
	webp, err := base64.StdEncoding.DecodeString("UklGRkQAAABXRUJQVlA4IDgAAABQAgCdASoCAAIAAAAAJaACdLoB+AH6AfwAB5AA/v8uqf/42tJe2mf/G1//+7SVMWZXl//uwgAAAA==")
	require.NoError(t, err)
	frame := slices.Concat([]byte("\x00\x00\x00\x00\x00\x00\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00"), webp[12:])
	animated := slices.Concat([]byte("RIFF\xff\x00\x00\x00WEBPANMF"), []byte{byte(len(frame)), 0, 0, 0}, frame)
	return map[string][]byte{"GIF": asGIF.Bytes(), "BMP": asBMP.Bytes(), "WebP": webp, "animated WebP": animated}
}

func TestDecodeImageKeepsColours(t *testing.T) {
	for name, data := range redPictures(t) {
		t.Run(name, func(t *testing.T) {
			img, err := media.DecodeImage(data, 0)
			require.NoError(t, err)
			r, g, b, _ := img.At(1, 1).RGBA()
			require.InDeltaSlice(t, []int{250, 10, 10}, []uint32{r >> 8, g >> 8, b >> 8}, 2)
		})
	}
}

func TestDecodeImageRefuses(t *testing.T) {
	for want, data := range map[string][]byte{
		"over the limit of 5 pixels": turnedPNG(t, 1),
		"truncated":                  turnedPNG(t, 1)[:20],
		"HEIC picture; convert it":   []byte("\x00\x00\x00\x18ftypheic"),
		"the file is empty":          nil,
	} {
		_, err := media.DecodeImage(data, 5)
		require.ErrorContains(t, err, want)
	}
}

func FuzzDecodeImage(f *testing.F) {
	f.Add(turnedPNG(f, 6))
	f.Add(turnedJPEG(f))
	for _, data := range redPictures(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if img, err := media.DecodeImage(data, 1<<12); err == nil {
			require.NoError(t, media.SetImage(newTensor(t, tensor.Uint8, nil, 1, 2, 2, 3), img, media.Normalization{}))
		}
	})
}

func TestSetImage(t *testing.T) {
	img := &image.NRGBA{Pix: []uint8{0, 100, 200, 255, 50, 50, 50, 0}, Stride: 8, Rect: image.Rect(5, 5, 7, 6)}
	perChannel := media.Normalization{Mean: []float32{0, 50, 100}, Std: []float32{5}}
	for name, tc := range map[string]struct {
		into *tensor.Tensor
		n    media.Normalization
		want []float32 // as stored
	}{
		"uint8 as it is, on white": {newTensor(t, tensor.Uint8, quantized(0.5, 3), 1, 1, 2, 3), media.Normalization{}, []float32{0, 100, 200, 255, 255, 255}},
		"int8 less 128":            {newTensor(t, tensor.Int8, quantized(0.5, 3), 1, 1, 2, 3), media.Normalization{}, []float32{-128, -28, 72, 127, 127, 127}},
		"normalized and quantized": {newTensor(t, tensor.Int8, quantized(0.01, -5), 1, 1, 2, 3), normalization(100, 100), []float32{-105, -5, 95, 127, 127, 127}},
		"channels first":           {newTensor(t, tensor.Float32, nil, 1, 3, 1, 2), perChannel, []float32{0, 51, 10, 41, 20, 31}},
		"brightness":               {newTensor(t, tensor.Float16, nil, 1, 1, 2, 1), media.Normalization{}, []float32{82, 255}},
		"with alpha":               {newTensor(t, tensor.Uint8, nil, 1, 1, 2, 4), media.Normalization{}, []float32{0, 100, 200, 255, 0, 0, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, media.SetImage(tc.into, img, tc.n))
			stored, err := tensor.Over(tensor.Info{Type: tc.into.Type(), Shape: tc.into.Shape()}, tc.into.Bytes()).AppendFloats(nil)
			require.NoError(t, err)
			require.InDeltaSlice(t, tc.want, stored, 0.51)
		})
	}
}

func TestSetImageAveragesWhenItShrinks(t *testing.T) {
	into := newTensor(t, tensor.Uint8, nil, 1, 1, 1, 1)
	require.NoError(t, media.SetImage(into, gray(90, bytes.Repeat([]byte{0, 0, 240}, 30)...), media.Normalization{}))
	require.InDelta(t, 80, into.Bytes()[0], 2)
}

func TestSetImageRefuses(t *testing.T) {
	rgb := newTensor(t, tensor.Float32, nil, 1, 2, 2, 3)
	require.ErrorContains(t, media.SetImage(newTensor(t, tensor.Float32, nil, 1, 784), gray(1, 0), media.Normalization{}), "[1, 784], want a picture")
	require.ErrorContains(t, media.SetImage(rgb, gray(1, 0), normalization(0, 0)), "std other than 0")
	require.ErrorContains(t, media.SetImage(rgb, gray(1, 0), media.Normalization{Mean: []float32{1, 2}}), "do not fit 3 channels")
}

func TestImageUndoesTheNormalization(t *testing.T) {
	from := newTensor(t, tensor.Float32, nil, 1, 1, 5, 1)
	require.NoError(t, from.SetFloats([]float32{-2, -1, 0, 0.5, 2}))
	img, err := media.Image(from, normalization(100, 100))
	require.NoError(t, err)
	require.Equal(t, [][]uint8{{0, 0, 100, 150, 255}}, levelsOf(img))
}
