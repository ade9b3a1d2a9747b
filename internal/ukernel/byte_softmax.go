package ukernel

import (
	"math"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/numeric/quant"
)

const (
	// MaxByteExps is the longest row whose sum fits an int32.
	MaxByteExps = 1<<quant.ExpSumBits - 1
	// ByteExpsSlack is how many exponentials the kernels may touch beyond the last row.
	ByteExpsSlack = 16
)

// ByteExps is the first half of an 8-bit softmax, on len(sums) rows. It looks up how far each byte lies below the
// largest of its row, once XORed with flip, and adds up each row's terms. The table is a quant.Softmax's Exps.
func ByteExps(tier isa.Tier, exps, sums []int32, src []byte, table *[256]int32, length int, flip byte) {
	n := len(sums) * length
	byteExps(tier, exps[:n+ByteExpsSlack:len(exps)], sums, src[:n:len(src)], table, length, int32(flip))
}

func byteExpsGo(exps, sums []int32, src []byte, table *[256]int32, length int, flip int32) {
	for r := range sums {
		in, out := src[r*length:][:length], exps[r*length:][:length]
		var top, sum uint32
		for _, x := range in {
			top = max(top, uint32(x)^uint32(flip))
		}
		top ^= uint32(flip)
		for i, x := range in {
			out[i] = table[byte(top)-x]
			sum += (uint32(out[i]) + 1<<(quant.ExpSumBits-1)) >> quant.ExpSumBits
		}
		sums[r] = int32(sum)
	}
}

// A Share takes a row's exponentials to probabilities.
type Share struct{ mantissa, right int32 }

// NewShare takes a row's quant.Normalizer.
func NewShare(normalizer quant.Multiplier) Share {
	return Share{normalizer.Mantissa, int32(min(-normalizer.Shift-1, 31))} // the last bit goes in the rounding
}

// ByteShares is the second half, on len(shares) rows. It saturates the results, and XORs them with flip.
func ByteShares(tier isa.Tier, dst []byte, exps []int32, shares []Share, length int, flip byte) {
	n := len(shares) * length
	byteShares(tier, dst[:n:len(dst)], exps[:n+ByteExpsSlack:len(exps)], shares, length, int32(flip))
}

func byteSharesGo(dst []byte, exps []int32, shares []Share, length int, flip int32) {
	for r, share := range shares {
		out := dst[r*length:][:length]
		for i, exp := range exps[r*length:][:length] {
			high := (int64(exp)*int64(share.mantissa) + 1<<30) >> 31
			out[i] = byte(min((high>>(share.right&31)+1)>>1, math.MaxUint8)) ^ byte(flip)
		}
	}
}
