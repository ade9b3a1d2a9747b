package move

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/internal/testkit/guard"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/tensor"
)

// byDefinition carries out a move one element at a time.
func byDefinition(m Move, size int, outputs, inputs [][]byte) {
	for _, p := range m {
		src := p.Fill
		if src == nil {
			src = inputs[p.In]
		}
		var visit func(axes []Axis, to, from int)
		visit = func(axes []Axis, to, from int) {
			if len(axes) == 0 {
				copy(outputs[p.Out][to*size:][:size], src[from*size:][:size])
				return
			}
			for i := range axes[0].Extent {
				visit(axes[1:], to+i*axes[0].Dst, from+i*axes[0].Src)
			}
		}
		visit(p.Axes, p.Dst, p.Src)
	}
}

// randomExtents mixes the short axes of channels and blocks with long ones, up to that many elements.
func randomExtents(rng *rand.Rand, limit int) []int {
	extents := make([]int, 1+rng.IntN(5))
	for _, i := range rng.Perm(len(extents)) {
		extents[i] = 1 + rng.IntN(min([]int{4, 4, 9, 70, 300, limit}[rng.IntN(6)], limit))
		limit /= extents[i]
	}
	return extents
}

// randomPiece permutes, skips, reverses and repeats its source, and leaves gaps in its destination.
func randomPiece(rng *rand.Rand, limit, size int) Piece {
	extents := randomExtents(rng, limit)
	p := Piece{Dst: rng.IntN(3), Axes: make([]Axis, len(extents))}
	gap := func() int { return rng.IntN(5) / 4 * (1 + rng.IntN(3)) }
	stride := 1 + gap()
	for i, extent := range slices.Backward(extents) {
		p.Axes[i], stride = Axis{Extent: extent, Dst: stride}, stride*(extent+gap())
	}
	stride = 1 + gap()
	for _, i := range rng.Perm(len(extents)) {
		switch a := &p.Axes[i]; rng.IntN(8) {
		case 0: // a broadcast
		case 1:
			a.Src, p.Src, stride = -stride, p.Src+(a.Extent-1)*stride, stride*a.Extent
		default:
			a.Src, stride = stride, stride*(a.Extent+gap())
		}
	}
	if rng.IntN(10) == 0 {
		p.Fill = []byte("0123456789abcdef")[:size]
	}
	return p.simplified()
}

func TestPlansMatchTheDefinition(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(1, 2))
		for trial := range 1000 {
			size, limit := 1<<rng.IntN(5), 3000
			if trial%25 == 0 { // enough for several bands
				limit = 400_000 / size
			}
			p := randomPiece(rng, limit, size)
			one := ukernel.Reach{Hi: 1}
			src := guard.Random[byte](pages, rng, p.reach(one).Hi*size)
			got, want := guard.Make[byte](pages, p.inverted().reach(one).Hi*size), make([]byte, p.inverted().reach(one).Hi*size)
			byDefinition(Move{p}, size, [][]byte{want}, [][]byte{src})
			plan, tasks := NewPlan(tier, Move{p}, size), 1+rng.IntN(4)
			for _, task := range rng.Perm(tasks) {
				plan.Run([][]byte{got}, [][]byte{src}, task, tasks)
			}
			require.True(t, bytes.Equal(want, got), "%+v of %d bytes, %v", p, size, plan)
			pages.Release()
		}
	})
}

func TestChannelsArePaddedAndPartedAtEverySize(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		rng := rand.New(rand.NewPCG(3, 4))
		for trial := range 400 {
			size, channels, added, pixels := 1<<rng.IntN(3), 1+rng.IntN(15), 1+rng.IntN(3), 1+rng.IntN(300)
			m := Transposed([]int{pixels, channels}, 1, 0)
			if whole := channels + added; trial%2 == 0 {
				m = Move(nil).add(Piece{Axes: []Axis{{pixels, channels, whole}, {channels, 1, 1}}})
				m = m.add(Piece{Dst: channels, Axes: []Axis{{pixels, 0, whole}, {added, 0, 1}}, Fill: []byte("\xffabc")[:size]})
			}
			src := guard.Random[byte](pages, rng, pixels*channels*size)
			got, want := guard.Make[byte](pages, m.Len()*size), make([]byte, m.Len()*size)
			byDefinition(m, size, [][]byte{want}, [][]byte{src})
			plan := NewPlan(tier, m, size)
			plan.Run([][]byte{got}, [][]byte{src}, 0, 1)
			require.True(t, bytes.Equal(want, got), "%+v of %d bytes, %v", m, size, plan)
			pages.Release()
		}
	})
}

func TestPlanPicksTheTileByTheRun(t *testing.T) {
	for name, tc := range map[string]struct {
		move Move
		size int
		want string
	}{
		"long runs are copied":            {Transposed([]int{8, 2, 8, 128}, 0, 2, 1, 3), 4, "copy 512B"},
		"short runs are shuffled":         {Transposed([]int{8, 2, 320, 6}, 0, 2, 1, 3), 1, "shuffle"},
		"planes are shuffled into pixels": {Transposed([]int{3, 4096}, 1, 0), 4, "shuffle"},
		"a repeated element is shuffled":  {gather(0, []int{4096, 8}, []int{1, 0}), 4, "shuffle"},
		"a matrix is transposed in tiles": {Transposed([]int{100, 100}, 1, 0), 2, "transpose"},
	} {
		for _, tier := range isa.Available()[1:] {
			require.Contains(t, NewPlan(tier, tc.move, tc.size).String(), tc.want, "%s on %v", name, tier)
		}
		require.Contains(t, NewPlan(isa.Go, tc.move, tc.size).String(), "copy", name)
	}
}

func TestOnlyLargeMovesAreShared(t *testing.T) {
	small, large := NewPlan(isa.Go, Transposed([]int{100_000}, 0), 1), NewPlan(isa.Go, Transposed([]int{4_000_000}, 0), 1)
	require.Equal(t, 1, small.Tasks(4))
	require.Equal(t, 1, large.Tasks(1))
	require.GreaterOrEqual(t, large.Tasks(4), 4)
}

// randomReading permutes, slices, reverses or repeats the axes of a tensor, into a dense one.
func randomReading(rng *rand.Rand, in []int) (Move, []int) {
	all, start := operator.Strides(in), 0
	var extents, strides []int
	for _, axis := range rng.Perm(len(in)) {
		extent, stride := in[axis], all[axis]
		switch rng.IntN(8) {
		case 0:
			first := rng.IntN(extent)
			start, extent = start+first*stride, 1+rng.IntN(extent-first)
		case 1:
			start, stride = start+(extent-1)*stride, -stride
		case 2:
			extents, strides = append(extents, 2), append(strides, 0)
		}
		extents, strides = append(extents, extent), append(strides, stride)
	}
	return gather(start, extents, strides), extents
}

// halved cuts each piece in two.
func halved(rng *rand.Rand, m Move) (halves Move) {
	for _, p := range m {
		if len(p.Axes) == 0 {
			return m
		}
		axis := rng.IntN(len(p.Axes))
		cut := rng.IntN(p.Axes[axis].Extent)
		halves = halves.add(p.stepped(axis, 0, cut, 1)).add(p.stepped(axis, cut, p.Axes[axis].Extent-cut, 1))
	}
	return halves
}

func TestComposeMatchesOneMoveAfterTheOther(t *testing.T) {
	rng, composed := rand.New(rand.NewPCG(3, 4)), 0
	const trials, size = 4000, 2
	for range trials {
		in := randomExtents(rng, 400)
		first, middle := randomReading(rng, in)
		between := make([]byte, first[0].Len()*size)
		if rng.IntN(3) == 0 { // a reshape between the two
			rng.Shuffle(len(middle), func(i, j int) { middle[i], middle[j] = middle[j], middle[i] })
		}
		second, _ := randomReading(rng, middle)
		want, got := make([]byte, second[0].Len()*size), make([]byte, second[0].Len()*size)
		first, second = halved(rng, first), halved(rng, second)
		both, ok := Compose(first, 0, second, 0)
		if !ok {
			continue
		}
		var src []byte
		for i := range tensor.Shape(in).Len() {
			src = append(src, byte(i), byte(i>>8)+1)
		}
		byDefinition(first, size, [][]byte{between}, [][]byte{src})
		byDefinition(second, size, [][]byte{want}, [][]byte{between})
		byDefinition(both, size, [][]byte{got}, [][]byte{src})
		require.Equal(t, want, got, "%+v then %+v", first, second)
		composed++
	}
	require.Greater(t, composed, trials/2)
}

func TestComposeByHand(t *testing.T) {
	rows := Transposed([]int{2, 3, 4}, 2, 0, 1)
	both, ok := Compose(rows, 0, Transposed([]int{4, 2, 3}, 1, 2, 0), 0)
	require.True(t, ok)
	require.Equal(t, Move{{Axes: []Axis{{24, 1, 1}}}}, both, "a transposition and its inverse")

	_, ok = Compose(Transposed([]int{2, 3}, 1, 0), 0, Transposed([]int{2, 3}, 1, 0), 0)
	require.False(t, ok, "rows of 2 read as rows of 3")
}
