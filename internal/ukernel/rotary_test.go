package ukernel

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/internal/base/isa"
	"github.com/tfl-go/tfl/internal/testkit/guard"
)

func TestProductSumsFollowTheirFormula(t *testing.T) {
	guard.EachTier(t, func(t *testing.T, tier isa.Tier, pages *guard.Pages) {
		for width := 1; width < 40; width++ {
			var tensors [5][]float32
			rows := [][5]int32{{0, 0, 1, 2, 3}, {int32(width), 3, 3, 3, 3}}
			for k := range tensors {
				tensors[k] = guard.Make[float32](pages, int(rows[1][k])+width)
				for i := range tensors[k] {
					tensors[k][i] = float32(i)
				}
			}
			sign := 1 - width%2*2
			NewProductSums(rows, width, float32(sign)).Run(tier, &tensors, 0, 2)
			for i := range width {
				require.Equal(t, float32(i*(i+1)+sign*(i+2)*(i+3)), tensors[0][i])
				require.Equal(t, float32((1+sign)*(i+3)*(i+3)), tensors[0][width+i])
			}
			pages.Release()
		}
	})
}
