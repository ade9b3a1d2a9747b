package arena

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/view"
)

func chain(sizes ...int64) (blocks []*Block) {
	for i, size := range sizes {
		blocks = append(blocks, &Block{Size: size, First: i, Last: i + 1})
	}
	return blocks
}

func TestArenaSize(t *testing.T) {
	for name, tc := range map[string]struct {
		blocks []*Block
		want   int64
	}{
		"nothing":                              {nil, 0},
		"empty blocks take no room":            {chain(0, 0), 0},
		"sizes round up to the alignment":      {chain(1, 65), 192},
		"a chain alternates between two spots": {chain(640, 640, 640, 640, 640), 1280},
		"a growing chain needs its last pair":  {chain(64, 128, 256, 512), 768},
		"small blocks fill a gap":              {append(chain(640, 64), &Block{Size: 320, First: 2, Last: 2}, &Block{Size: 320, First: 2, Last: 2}), 704},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, Place(tc.blocks)) })
	}
}

func TestForWorkersOnlyBlocksOfOneSizeShareMemoryIfThereIsRoom(t *testing.T) {
	blocks := chain(640, 640, 640, 128, 128, 128)
	assert.EqualValues(t, 2*640+2*128, PlaceForWorkers(blocks, 256))
	assert.Equal(t, blocks[3].Offset, blocks[5].Offset)
	assert.EqualValues(t, 2*640, PlaceForWorkers(blocks, 255))
	assert.Less(t, blocks[5].Offset, int64(2*640))
}

func randomBlocks(seed uint64, n, maxLife int) []*Block {
	r := rand.New(rand.NewPCG(seed, 0))
	blocks := make([]*Block, n)
	for i := range blocks {
		first := r.IntN(n)
		blocks[i] = &Block{Size: r.Int64N(1000), First: first, Last: first + r.IntN(maxLife)}
	}
	return blocks
}

func TestLiveBlocksNeverOverlap(t *testing.T) {
	for seed, maxLife := range []int{1, 3, 20, 100, 400, 2000} { // the last two make crowds
		blocks := randomBlocks(uint64(seed), 1000, maxLife)
		size := Place(blocks)
		for i, a := range blocks {
			require.Zero(t, a.Offset%view.Alignment)
			require.LessOrEqual(t, a.Offset+a.Size, size)
			for _, b := range blocks[:i] {
				together := a.First <= b.Last && b.First <= a.Last
				if together && max(a.Offset, b.Offset) < min(a.Offset+a.Size, b.Offset+b.Size) {
					t.Fatalf("%+v overlaps %+v", *a, *b)
				}
			}
		}
	}
}

func TestBlocksInACrowdStillShareMemory(t *testing.T) {
	var blocks []*Block
	for range crowd {
		blocks = append(blocks, &Block{Size: 64, Last: 5000})
	}
	for i := range 1000 {
		blocks = append(blocks, &Block{Size: 640, First: 1 + i, Last: 2 + i})
	}
	assert.EqualValues(t, crowd*64+2*640, Place(blocks))
}

func BenchmarkPlace(b *testing.B) {
	for _, n := range []int{2000, 20000} {
		for _, maxLife := range []int{4, n} {
			b.Run(fmt.Sprintf("%d blocks living up to %d steps", n, maxLife), func(b *testing.B) {
				blocks := randomBlocks(1, n, maxLife)
				for b.Loop() {
					Place(blocks)
				}
			})
		}
	}
}
