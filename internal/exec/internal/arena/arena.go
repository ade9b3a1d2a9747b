// Package arena packs blocks of memory with known lifetimes into one allocation.
//
// Blocks are placed largest first, each at the lowest offset where it meets no placed block that is
// alive at the same time. That comes close to the smallest possible arena, and keeps the short-lived
// tensors of a chain at the same few addresses, which stay in cache.
//
// It takes time for each pair of blocks that are alive together. To stay near linear, a block that
// starts among a crowd goes to a second region, where it reuses the latest free block of its size.
package arena

import (
	"cmp"
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
)

// crowd is the number of live blocks beyond which pairs are no longer tracked.
const crowd = 128

// A Block is memory that is needed from step First to step Last, both included.
type Block struct {
	Size        int64
	First, Last int
	// Offset is set by Place, to a multiple of view.Alignment.
	Offset int64
}

func (b *Block) padded() int64 { return (b.Size + view.Alignment - 1) &^ (view.Alignment - 1) }

// Place sets every block's Offset and returns the size of the arena.
// The sum of the sizes must not overflow.
func Place(blocks []*Block) int64 {
	tracked, crowded := findRivals(inOrder(blocks))
	return placeBySize(crowded, placeLowest(tracked))
}

// PlaceForWorkers is Place for blocks of which each worker writes an even part. If it takes at most spare bytes
// more, only blocks of one size share memory. No worker then writes where another core's cache holds the lines.
func PlaceForWorkers(blocks []*Block, spare int64) int64 {
	least := Place(blocks)
	offsets := make([]int64, len(blocks))
	for i, b := range blocks {
		offsets[i] = b.Offset
	}
	if size := placeBySize(inOrder(blocks), 0); size-least <= spare {
		return size
	}
	for i, b := range blocks {
		b.Offset = offsets[i]
	}
	return least
}

// inOrder returns the blocks that need memory, in order of First.
func inOrder(blocks []*Block) []*Block {
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(b *Block) bool { return b.Size == 0 })
	slices.SortStableFunc(blocks, func(a, b *Block) int { return cmp.Compare(a.First, b.First) })
	return blocks
}

// A contender is a block, and the others that are alive at some time when it is.
type contender struct {
	*Block
	rivals []*contender
	placed bool
}

// findRivals sweeps over blocks, which are in order of First.
func findRivals(blocks []*Block) (tracked []*contender, crowded []*Block) {
	var alive []*contender
	for _, b := range blocks {
		alive = slices.DeleteFunc(alive, func(c *contender) bool { return c.Last < b.First })
		if len(alive) == crowd {
			crowded = append(crowded, b)
			continue
		}
		c := &contender{Block: b, rivals: slices.Clone(alive)}
		for _, rival := range alive {
			rival.rivals = append(rival.rivals, c)
		}
		alive, tracked = append(alive, c), append(tracked, c)
	}
	return tracked, crowded
}

func placeLowest(contenders []*contender) (end int64) {
	slices.SortStableFunc(contenders, func(a, b *contender) int { return cmp.Compare(b.Size, a.Size) })
	for _, c := range contenders {
		c.Offset, c.placed = c.lowestGap(), true
		end = max(end, c.Offset+c.padded())
	}
	return end
}

func (c *contender) lowestGap() (offset int64) {
	placed := slices.DeleteFunc(c.rivals, func(r *contender) bool { return !r.placed })
	slices.SortFunc(placed, func(a, b *contender) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, r := range placed {
		if offset+c.Size <= r.Offset {
			break
		}
		offset = max(offset, r.Offset+r.padded())
	}
	return offset
}

// placeBySize places blocks, which are in order of First, from start on.
func placeBySize(blocks []*Block, start int64) (end int64) {
	dying := slices.SortedStableFunc(slices.Values(blocks), func(a, b *Block) int { return cmp.Compare(a.Last, b.Last) })
	free := map[int64][]int64{} // offsets by size
	end = start
	for _, b := range blocks {
		for ; dying[0].Last < b.First; dying = dying[1:] {
			free[dying[0].padded()] = append(free[dying[0].padded()], dying[0].Offset)
		}
		if offsets := free[b.padded()]; len(offsets) > 0 {
			b.Offset, free[b.padded()] = offsets[len(offsets)-1], offsets[:len(offsets)-1]
		} else {
			b.Offset, end = end, end+b.padded()
		}
	}
	return end
}
