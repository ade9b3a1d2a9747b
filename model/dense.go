package model

import "github.com/tfl-go/tfl/tensor"

// Dense returns all of the tensor's values: Constant itself, unless it is sparse. Then the result is
// new memory of the tensor's ByteSize, which the size of the file does not bound, so check that first.
// As in TFLite, the values that are not stored are zero bytes, whatever the zero point.
func (t *Tensor) Dense() (*tensor.Tensor, error) {
	if t.Sparsity == nil {
		return t.Constant, nil
	}
	axes, err := t.Sparsity.axes(t.Shape)
	if err != nil {
		return nil, err
	}
	dense, err := tensor.New(t.Info)
	if err != nil || t.Constant.Len() == 0 {
		return dense, err
	}
	s := scatter{levels: t.Sparsity.Levels, axes: axes, bits: t.Type.Bits(), dst: dense.Bytes(), src: t.Constant.Bytes()}
	s.walk(0, 0, 0)
	return dense, nil
}

// A scatter moves the stored values of a sparse tensor to their places.
type scatter struct {
	levels   []SparseLevel
	axes     []axis
	bits     int
	dst, src []byte
}

// walk visits what lies below one entry of the level above, whose elements start at place.
func (s *scatter) walk(depth, entry, place int) {
	if depth == len(s.levels) {
		s.move(place, entry)
		return
	}
	level, stride := &s.levels[depth], s.axes[depth].stride
	if !level.Compressed {
		for i := range level.Size {
			s.walk(depth+1, entry*level.Size+i, place+i*stride)
		}
		return
	}
	for child := level.Segments[entry]; child < level.Segments[entry+1]; child++ {
		s.walk(depth+1, int(child), place+int(level.Indices[child])*stride)
	}
}

func (s *scatter) move(to, from int) {
	if size := s.bits / 8; size > 0 {
		copy(s.dst[to*size:], s.src[from*size:][:size])
		return
	}
	perByte := 8 / s.bits
	value := s.src[from/perByte] >> (from % perByte * s.bits) & (1<<s.bits - 1)
	s.dst[to/perByte] |= value << (to % perByte * s.bits)
}
