package jpeg

import "math/bits"

// The functions of this file decode one kind of progressive scan each, and report whether its codes were sound.

// sixteenZeros is the run of the symbol that has no value and does not end a block.
const sixteenZeros = 15

func (c *component) decodeFirstDC(stream *bitstream, b *block, shift uint) bool {
	codes, at := stream.window()
	window := codes.peek(at)
	s := c.dc.decode(window)
	c.predicted += s.value(window)
	b[0] = int16(c.predicted << shift)
	return s != 0 && stream.seek(at+s.bits())
}

func refineDC(stream *bitstream, b *block, shift uint) bool {
	codes, at := stream.window()
	b[0] |= int16(codes.peek(at) >> 63 << shift)
	return stream.seek(at + 1)
}

// endOfBand reads how many blocks, this one included, a symbol without a value ends.
func endOfBand(s symbol, window uint64) (blocks int, used uint) {
	used = s.bits() + uint(s.run())
	return 1<<s.run() | int(window>>(-used&63))&(1<<s.run()-1), used
}

func (s *scan) decodeFirstAC(stream *bitstream, row, column, count int) bool {
	c := s.members[0]
	coefficients, nonzero := c.blockRow(row), c.nonzero[row*c.columns:]
	for end := column + count; ; column++ {
		passed := min(s.blocksAtEnd, end-column)
		s.blocksAtEnd -= passed
		column += passed
		if column == end {
			return true
		}
		if !s.decodeBand(stream, c, (*block)(coefficients[column*c.dct.BlockLen():]), &nonzero[column]) {
			return false
		}
	}
}

func (s *scan) decodeBand(stream *bitstream, c *component, b *block, nonzero *uint64) bool {
	codes, at := stream.window()
	for k := s.first; k <= s.last; k++ {
		window := codes.peek(at)
		code := c.ac.decode(window)
		if code.size() == 0 && code.run() != sixteenZeros {
			blocks, used := endOfBand(code, window)
			s.blocksAtEnd = blocks - 1
			return code != 0 && stream.seek(at+used)
		}
		at += code.bits()
		k += code.run()
		if code.size() == 0 {
			continue
		}
		if k > s.last {
			return false
		}
		*nonzero |= 1 << (k & 63)
		b[c.places[k&63]%uint8(len(b))] = int16(code.value(window) << (s.shift & 15))
	}
	return stream.seek(at)
}

func (s *scan) refineAC(stream *bitstream, row, column, count int) bool {
	c := s.members[0]
	coefficients, nonzero := c.blockRow(row), c.nonzero[row*c.columns:]
	for end := column + count; column < end; column++ {
		if !s.refineBand(stream, c, (*block)(coefficients[column*c.dct.BlockLen():]), &nonzero[column]) {
			return false
		}
	}
	return true
}

// refineBand gives a block's band one more bit. Runs count only the coefficients that are still zero, and
// each of the others that a run passes has a bit of correction. The sets here have a bit for each zigzag index.
func (s *scan) refineBand(stream *bitstream, c *component, b *block, nonzero *uint64) bool {
	codes, at := stream.window()
	band := ^uint64(0) >> (63 - s.last&63) &^ (1<<(s.first&63) - 1)
	zeros, known := band&^*nonzero, band&*nonzero // both ahead of the last code
	kept := ^uint64(0) >> (63 - c.lastKept&63)
	one := int16(1) << (s.shift & 15)

	for s.blocksAtEnd == 0 && zeros|known != 0 {
		window := codes.peek(at)
		code := c.ac.decode(window)
		if code == 0 || code.size() > 1 {
			return false
		}
		if code.size() == 0 && code.run() != sixteenZeros {
			blocks, used := endOfBand(code, window)
			s.blocksAtEnd = blocks
			at += used
			break
		}
		at += code.bits()
		zeros = withoutLowest(zeros, uint64(code.run()))
		target := zeros & -zeros
		if target == 0 && code.size() != 0 {
			return false
		}
		passed := known & (target - 1)
		if passed&kept != 0 {
			c.correct(b, passed&kept, codes, at, one)
		}
		at += uint(bits.OnesCount64(passed))
		known &^= passed
		zeros &^= target
		if code.size() != 0 {
			*nonzero |= target
			b[c.places[bits.TrailingZeros64(target)]%uint8(len(b))] = int16(code.value(window)) * one
		}
	}
	if s.blocksAtEnd > 0 {
		s.blocksAtEnd--
		c.correct(b, known&kept, codes, at, one)
		at += uint(bits.OnesCount64(known))
	}
	return stream.seek(at)
}

// withoutLowest removes the n lowest members of a set. Short runs take no branch, which would be mispredicted.
func withoutLowest(set, n uint64) uint64 {
	for ; n > 3; n-- {
		set &= set - 1
	}
	set &= set - n&1 // subtracting 0 removes nothing
	set &= set - n>>1
	return set & (set - n>>1)
}

// correct moves each of a set of coefficients away from zero by one, if its bit from at on says so.
func (c *component) correct(b *block, set uint64, codes *blockBits, at uint, one int16) {
	for ; set != 0; set &= set - 1 {
		coefficient := &b[c.places[bits.TrailingZeros64(set)]%uint8(len(b))]
		step := one & int16(int64(codes.peek(at))>>63)
		isNegative := *coefficient >> 15
		*coefficient += (step ^ isNegative) - isNegative
		at++
	}
}
