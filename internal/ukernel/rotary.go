package ukernel

import "github.com/tfl-go/tfl/internal/base/isa"

// ProductSums are rows of dst = a*b + sign*c*d, which is half of a rotation.
type ProductSums struct {
	rows  [][5]int32
	reach [5]int
	width int
	sign  float32
}

// NewProductSums keeps rows, which say where each starts in dst, a, b, c and d. None is negative. Sign is 1 or -1.
func NewProductSums(rows [][5]int32, width int, sign float32) *ProductSums {
	p := &ProductSums{rows: rows, width: width, sign: sign}
	for _, row := range rows {
		for i, start := range row {
			p.reach[i] = max(p.reach[i], int(start)+width)
		}
	}
	return p
}

// Run computes the rows from first up to end. Tensors has dst, a, b, c and d.
func (p *ProductSums) Run(tier isa.Tier, tensors *[5][]float32, first, end int) {
	for i, t := range tensors {
		_ = t[:p.reach[i]:len(t)]
	}
	addProducts(tier, tensors, p.rows[first:end], p.width, p.sign)
}

func addProductsGo(tensors *[5][]float32, rows [][5]int32, width int, sign float32) {
	for _, row := range rows {
		of := func(i int) []float32 { return tensors[i][row[i]:][:width] }
		dst, a, b, c, d := of(0), of(1), of(2), of(3), of(4)
		for i := range dst {
			dst[i] = float32(a[i]*b[i]) + sign*float32(c[i]*d[i])
		}
	}
}
