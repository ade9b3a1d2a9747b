package ukernel

import (
	"math/bits"
	"unsafe"

	"github.com/tfl-go/tfl/internal/base/isa"
)

// TransposeTiles returns the tier's transpositions of elements of that size, if it has any. Rows lie
// srcStride bytes apart in the source, and columns dstStride bytes apart in the destination. A tile that reads
// more than mostColumns drops the rest.
func TransposeTiles(tier isa.Tier, size, srcStride, dstStride, mostColumns int) []Tile {
	if tier == isa.Go || size > 8 || size&(size-1) != 0 {
		return nil
	}
	const lane = 16
	var tiles []Tile
	add := func(rowBytes, columnBytes int) {
		rows, columns := columnBytes/size, rowBytes/size
		stages, kept := bits.Len(uint(columns))-1, min(columns, mostColumns)
		tiles = append(tiles, Tile{
			tier: tier, kind: transposeKind, size: size, rows: rows, columns: columns, kept: kept,
			srcStride: srcStride, dstStride: dstStride,
			Cycles: 0.6*float64(rows) + float64(columns)*(1+0.25*float64(stages)), Bytes: rows * kept * size,
			Reads: Reach{0, rowBytes}.Repeated(rows, srcStride), Writes: Reach{0, columnBytes}.Repeated(kept, dstStride),
		})
	}
	vector := tileVectorBytes(tier)
	for columnBytes := lane; columnBytes <= vector; columnBytes *= 2 {
		add(lane, columnBytes)
	}
	if vector > lane && size >= 4 && vector/size <= mostColumns { // a square of whole vectors fits the registers
		add(vector, vector)
	}
	return tiles
}

// Sides returns the rows and columns that a transposition moves.
func (t *Tile) Sides() (rows, columns int) { return t.rows, t.kept }

func transposeTilesGo(dst, src *byte, n *Nest, extents *loopExtents) {
	n.eachTile(dst, src, extents, func(dst, src unsafe.Pointer) {
		for row := range n.rows {
			for column := range n.kept {
				copy(bytesAt(dst, column*n.dstStride+row*n.size, n.size), bytesAt(src, row*n.srcStride+column*n.size, n.size))
			}
		}
	})
}
