package ukernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestNestByHand(t *testing.T) {
	for _, tier := range isa.Available() {
		dst := []byte("................")
		nest := CopyTile(tier, 2).Nested(Loop{Src: 0, Dst: 8}, Loop{Extent: 2, Src: -4, Dst: 4})
		nest.Run(dst, 1, []byte("abcdef"), 4, 2)
		require.Equal(t, ".ef..ab..ef..ab.", string(dst), tier)
	}
}

func TestNestRefusesToLeaveItsBuffers(t *testing.T) {
	nest := CopyTile(isa.Go, 4).Nested(Loop{Src: -4, Dst: 4})
	eight := func() []byte { return make([]byte, 8, 64) }
	require.NotPanics(t, func() { nest.Run(eight(), 0, eight(), 4, 2) })
	require.Panics(t, func() { nest.Run(eight(), 1, eight(), 4, 2) }, "past the destination")
	require.Panics(t, func() { nest.Run(eight(), 0, eight(), 3, 2) }, "before the source")
	require.Panics(t, func() { nest.Run(eight(), 0, eight(), 5, 2) }, "past the source")
}

func TestShuffleTwinByHand(t *testing.T) {
	tile, ok := ShuffleTile(isa.Go, []int{2, Untouched, 0, 0})
	require.True(t, ok)
	dst, nest := []byte("...."), tile.Nested(Loop{})
	nest.Run(dst, 0, []byte("abcdefghijklmnop"), 0, 1)
	require.Equal(t, "c.aa", string(dst))
}

func TestTransposeTwinByHand(t *testing.T) {
	for kept, want := range map[int]string{2: "aAcCbBdD", 1: "aAcC...."} {
		tile := Tile{kind: transposeKind, size: 2, rows: 2, columns: 2, kept: kept, srcStride: 5, dstStride: 4}
		dst, nest := []byte("........"), tile.Nested(Loop{})
		nest.Run(dst, 0, []byte("aAbB-cCdD"), 0, 1)
		require.Equal(t, want, string(dst))
	}
}

// requireTileMatchesTwin runs tile in four loops, in buffers that are no larger than it claims to need.
func requireTileMatchesTwin(t *testing.T, pages *guard.Pages, rng *rand.Rand, tile Tile) {
	t.Helper()
	defer pages.Release()
	step := tile.Writes.Hi + rng.IntN(3)
	nest := tile.Nested(Loop{Src: 5, Dst: 12*step + 5}, Loop{Extent: 2, Src: 1, Dst: 6*step + 2}, Loop{Extent: 2, Src: -7, Dst: 3*step + 1}, Loop{Extent: 3, Src: 11, Dst: step})
	reads, writes := nest.reads.Repeated(2, nest.outer.Src), nest.writes.Repeated(2, nest.outer.Dst)
	src, got := guard.Random[byte](pages, rng, reads.Hi-reads.Lo), guard.Random[byte](pages, rng, writes.Hi)
	want := slices.Clone(got)
	nest.Run(got, 0, src, -reads.Lo, 2)
	nest.tier = isa.Go
	nest.Run(want, 0, src, -reads.Lo, 2)
	require.Equal(t, want, got, tile.String())
}

func TestCopyTilesMatchTheirTwin(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(1, 2))
		for size := 1; size < 700; size++ {
			requireTileMatchesTwin(t, pages, rng, CopyTile(tier, size))
		}
	})
}

func TestShuffleTilesMatchTheirTwin(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		width, masked := ShuffleWidth(tier)
		if width == 0 {
			require.Equal(t, isa.Go, tier, "only the portable tier lacks shuffles")
			return
		}
		rng, widest := rand.New(rand.NewPCG(3, 4)), 16
		if masked {
			widest = 64
		}
		for windows := 1; windows <= maxWindows; windows++ {
			for size := 1; size <= widest; size++ {
				from := make([]int, width)
				for i := 1; i < width; i++ {
					if from[i] = (i%windows-windows/2)*100 + rng.IntN(size); masked && rng.IntN(9) == 0 {
						from[i] = Untouched
					}
				}
				tile, ok := ShuffleTile(tier, from)
				require.True(t, ok)
				requireTileMatchesTwin(t, pages, rng, tile)
			}
		}
	})
}

func TestShuffleTilesWithUnlikeHalvesMatchTheirTwin(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		width, _ := ShuffleWidth(tier)
		rng := rand.New(rand.NewPCG(7, 8))
		for round := range 16 * width {
			from, windows := make([]int, width), [...]int{1 + round%4, 1 + round/4%4}
			for i := range from {
				half := 2 * i / width
				from[i] = (half*4-i%windows[half])*100*(round/16%2*2-1) + rng.IntN(16)
			}
			tile, ok := ShuffleTile(tier, from)
			require.True(t, ok)
			requireTileMatchesTwin(t, pages, rng, tile)
		}
	})
}

func TestShuffleTileRefusesScatteredSources(t *testing.T) {
	from := make([]int, maxWindows+1)
	for i := range from {
		from[i] = i * 64
	}
	for _, tier := range isa.Available() {
		_, ok := ShuffleTile(tier, from)
		require.False(t, ok, tier)
	}
}

func TestTransposeTilesMatchTheirTwin(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(5, 6))
		for size := 1; size <= 8; size *= 2 {
			for _, srcStride := range []int{0, 3, 64, 75, -80} {
				dstStride := 64 + rng.IntN(9)
				tiles := slices.Concat(
					TransposeTiles(tier, size, srcStride, dstStride, 64), TransposeTiles(tier, size, srcStride, dstStride, 1+rng.IntN(16/size)))
				require.Equal(t, tier == isa.Go, len(tiles) == 0)
				for _, tile := range tiles {
					requireTileMatchesTwin(t, pages, rng, tile)
				}
			}
		}
	})
}
