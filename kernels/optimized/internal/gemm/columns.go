package gemm

import (
	"encoding/binary"
	"math"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/tensor"
)

// storedAs gives the type of the weights that a kernel reads as they are stored.
var storedAs = [...]tensor.Type{
	ukernel.Float32: tensor.Float32, ukernel.Float16: tensor.Float16, ukernel.Int16: tensor.Int16,
	ukernel.Int8: tensor.Int8, ukernel.Int4: tensor.Int4, ukernel.ScaledInt8: tensor.Int8, ukernel.ScaledInt4: tensor.Int4,
	ukernel.BlockInt4: tensor.Int4,
}

// columns returns n columns in the kernel's type, one after another: in the filter itself, if it has that form.
func (m *matrixPacker) columns(f *Filter, first, n int, temp []byte) []byte {
	if turner := m.turners[n]; turner != nil {
		data, index := f.at(first, 0, 0)
		turned := *f
		turned.Data[0], turned.Start, turned.Outputs.Stride, turned.Inputs.Stride = temp[m.tempBytes():], 0, f.Depth(), 1
		turner.Run([][]byte{turned.Data[0]}, [][]byte{data[index:]}, 0, 1)
		f, first = &turned, 0
	}
	bits := f.WeightType.Bits()
	hasNoPadding := len(m.Taps)*m.runInputs == f.Depth()
	if f.WeightType == storedAs[m.Kernel.Weights] && hasNoPadding && m.how.Pixels == 1 && f.isDense() {
		if data, index := f.at(first, 0, 0); index%2 == 0 || bits >= 8 {
			return data[int64(index)*int64(bits)/8:]
		}
	}
	for j := range n {
		m.buildColumn(f, first+j, temp[j*m.columnBytes:][:m.columnBytes], temp[m.together*m.columnBytes:m.tempBytes()])
	}
	return temp
}

// tempBytes is the room for the columns that are transposed together, and for one more as bytes.
func (m *matrixPacker) tempBytes() int { return m.together*m.columnBytes + len(m.Taps)*m.runInputs }

// buildColumn writes a column's weights in the order of the runs, with zeros where it has none.
func (m *matrixPacker) buildColumn(f *Filter, col int, column, asBytes []byte) {
	k := m.Kernel
	switch k.Weights {
	case ukernel.Float32, ukernel.Float16:
		clear(column)
		m.gatherColumn(f, col, column)
		return
	case ukernel.Int8, ukernel.ScaledInt8:
		asBytes = column
	}
	zero, flip := byte(f.WeightZero+m.weights.RowFactor()), signBit(f.WeightType)
	ukernel.FillRuns(k.Tier, asBytes, ukernel.Runs{Count: 1, Size: len(asBytes)}, uint32(zero)*0x01010101)
	m.gatherColumn(f, col, asBytes)
	switch {
	case k.Weights == ukernel.Int16:
		ukernel.WidenRuns(k.Tier, column, asBytes, ukernel.Runs{Count: 1, Size: len(asBytes)}, flip)
		lowerShorts(column, zero^flip)
	case k.Weights.Bits() == 4:
		for i := range column {
			column[i] = asBytes[2*i]&15 | asBytes[2*i+1]<<4
		}
	case f.WeightType == tensor.Uint8:
		ukernel.FlipRuns(k.Tier, column, column, ukernel.Runs{Count: 1, Size: len(column)}, 0x80)
	}
}

// lowerShorts takes zero from int16 that hold bytes, four at a time.
func lowerShorts(shorts []byte, zero byte) {
	const signs, everyShort = 0x8000800080008000, 0x0001000100010001 // a sign bit, set beforehand, stops each borrow
	zeros := uint64(zero) * everyShort
	for ; len(shorts) >= 8; shorts = shorts[8:] {
		binary.NativeEndian.PutUint64(shorts, ((binary.NativeEndian.Uint64(shorts)|signs)-zeros)^signs)
	}
	for i := range view.As[int16](shorts) {
		view.As[int16](shorts)[i] -= int16(zero)
	}
}

// gatherColumn puts each of a column's weights in its place: as the kernel's float, or as a byte.
func (m *matrixPacker) gatherColumn(f *Filter, col int, column []byte) {
	pixel, channel := col/f.Channels(), col%f.Channels()
	layers := max(f.Layers.Size, 1)
	inputs := f.Inputs.Size / layers
	for y := range f.Rows.Size {
		for x := range f.Cols.Size {
			to := (y*f.Cols.Size + x) * m.runInputs
			if m.how.WholeRows {
				to = y*m.runInputs + (pixel*m.how.Stride+x)*f.Inputs.Size
			}
			data, from := f.at(channel, y, x)
			for layer := range layers {
				m.gatherInputs(f, column, to+layer*inputs, data, from+layer*f.Layers.Stride, inputs)
			}
		}
	}
}

var widenHalves = ukernel.Conversion(tensor.Info{Type: tensor.Float16}, tensor.Info{Type: tensor.Float32})

// gatherInputs copies that many weights along the axis of inputs. To and from count elements.
func (m *matrixPacker) gatherInputs(f *Filter, column []byte, to int, data []byte, from, inputs int) {
	switch stride := f.Inputs.Stride; {
	case f.WeightType == tensor.Float32:
		gather(view.As[uint32](column)[to:][:inputs], view.As[uint32](data), from, stride)
	case m.Kernel.Weights == ukernel.Float16:
		gather(view.As[uint16](column)[to:][:inputs], view.As[uint16](data), from, stride)
	case f.WeightType == tensor.Float16 && stride == 1:
		widenHalves.Run(m.Kernel.Tier, column[4*to:], data[2*from:], inputs)
	case m.Kernel.Weights == ukernel.Float32:
		reals := view.As[float32](column)[to:][:inputs]
		for i := range reals {
			reals[i] = f.real(data, from+i*stride)
		}
	case f.WeightType == tensor.Int4:
		for i := range inputs {
			column[to+i] = byte(nibble(data, from+i*stride))
		}
	default:
		gather(column[to:][:inputs], data, from, stride)
	}
}

func gather[T any](dst, src []T, from, stride int) {
	if stride == 1 {
		copy(dst, src[from:])
		return
	}
	for i := range dst {
		dst[i] = src[from+i*stride]
	}
}

var (
	// unsignedSum adds up signed bytes, each raised by 128.
	unsignedSum = ukernel.NewFold(ukernel.SumBytes, ukernel.FlipByteSign)
	shortSum    = ukernel.NewFold(ukernel.SumShorts, 0)
)

// sumColumns adds up each column's integer weights, less their zero point.
func (m *matrixPacker) sumColumns(sums []int32, columns []byte) {
	k, offset := m.Kernel, m.weights.RowFactor()*int32(m.weights.Depth())
	switch k.Weights {
	case ukernel.Int8:
		ukernel.FoldRows(k.Tier, view.Bytes(sums), columns, &unsignedSum, len(sums), m.columnBytes)
		offset += math.MinInt8 * int32(m.columnBytes)
	case ukernel.Int16:
		ukernel.FoldRows(k.Tier, view.Bytes(sums), columns, &shortSum, len(sums), m.columnBytes/2)
	default:
		for j := range sums {
			sums[j] = sumOfNibbles(columns[j*m.columnBytes:][:m.columnBytes])
		}
	}
	for j := range sums {
		sums[j] += offset
	}
}

// sumOfNibbles makes them unsigned, and adds up each sixteen with one multiplication.
func sumOfNibbles(column []byte) (sum int32) {
	const signs, lowNibbles, everyByte = 0x8888888888888888, 0x0f0f0f0f0f0f0f0f, 0x0101010101010101
	for ; len(column) >= 8; column = column[8:] {
		sixteen := binary.LittleEndian.Uint64(column) ^ signs
		sum += int32((sixteen&lowNibbles+sixteen>>4&lowNibbles)*everyByte>>56) - 16*8
	}
	for i := range 2 * len(column) {
		sum += int32(nibble(column, i))
	}
	return sum
}
