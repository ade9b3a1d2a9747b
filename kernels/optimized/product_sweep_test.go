package optimized_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tfl-go/tfl/internal/testkit/modeltest"
	"github.com/tfl-go/tfl/internal/testkit/optest"
	"github.com/tfl-go/tfl/tensor"
)

// A sweptLayer is depthwise if it has no output channels of its own. Width is the output's.
type sweptLayer struct{ in, out, size, stride, width int }

// graph takes as many rows as give every layer of a kind about the same number of multiplications.
func (l sweptLayer) graph(typ tensor.Type) *modeltest.Graph {
	m := &layerMaker{modeltest.New(), rand.New(rand.NewPCG(1, 7)), typ, typ}
	perRow := l.width * l.size * l.size * l.in
	if l.out == 0 {
		rows := 1 << 21 / perRow
		return m.Output(m.depthwise(m.input(1, rows*l.stride, l.width*l.stride, l.in), l.in, l.size, l.stride))
	}
	rows := 1 << 25 / (perRow * l.out)
	return m.Output(m.conv(m.input(1, rows*l.stride, l.width*l.stride, l.in), l.in, l.out, l.size, l.stride))
}

// BenchmarkSweep looks for cliffs. It varies one size of a layer at a time, so a time far above its neighbours' is one.
func BenchmarkSweep(b *testing.B) {
	channels := []int{7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129}
	axes := []struct {
		name   string
		values []int
		of     func(*sweptLayer) *int
	}{
		{"in", channels, func(l *sweptLayer) *int { return &l.in }},
		{"out", channels, func(l *sweptLayer) *int { return &l.out }},
		{"size", []int{1, 2, 3, 4, 5, 7, 9}, func(l *sweptLayer) *int { return &l.size }},
		{"stride", []int{1, 2, 3, 4}, func(l *sweptLayer) *int { return &l.stride }},
		{"width", []int{1, 2, 3, 7, 8, 9, 31, 32, 33, 128}, func(l *sweptLayer) *int { return &l.width }},
	}
	kinds := map[string]sweptLayer{"pointwise": {64, 64, 1, 1, 32}, "3x3": {32, 32, 3, 1, 32}, "depthwise": {64, 0, 3, 1, 32}}
	for _, typ := range []tensor.Type{tensor.Float32, tensor.Int8} {
		for kind, usual := range kinds {
			for _, axis := range axes {
				if *axis.of(&usual) == 0 {
					continue
				}
				for _, value := range axis.values {
					l := usual
					*axis.of(&l) = value
					b.Run(fmt.Sprint(typ, "/", kind, "/", axis.name, "=", value), func(b *testing.B) { optest.Benchmark(b, l.graph(typ)) })
				}
			}
		}
	}
}
