package shader

import (
	"fmt"
)

// busyInvocations is about what it takes to occupy a GPU. Only beyond it do wider tiles pay.
const busyInvocations = 4096

// A Filter describes weights laid out as [Outputs, Taps, Inputs]. Inputs counts one group's channels.
type Filter struct{ Outputs, Taps, Inputs, Groups int }

// A slice is four output channels of one group.
func (f Filter) slicesPerGroup() int { return ceilDiv(f.Outputs/f.Groups, lanes) }
func (f Filter) slices() int         { return f.Groups * f.slicesPerGroup() }

// PackedBytes returns the size of Pack's result, which may be more than an int holds.
func (f Filter) PackedBytes() int64 {
	return int64(f.Taps) * int64(ceilDiv(f.Inputs, lanes)) * int64(f.slices()) * lanes * lanes * 4
}

// Pack lays weights out as [tap][input/4][slice] of 4x4 matrices padded with zeros, so that
// neighbouring invocations read neighbouring memory. The layout does not depend on the image.
func (f Filter) Pack(weights []float32) []float32 {
	packed := make([]float32, f.PackedBytes()/4)
	perGroup, blocks, slices := f.Outputs/f.Groups, ceilDiv(f.Inputs, lanes), f.slices()
	for o := range f.Outputs {
		slice, row := o/perGroup*f.slicesPerGroup()+o%perGroup/lanes, o%perGroup%lanes
		for tap := range f.Taps {
			for i, w := range weights[(o*f.Taps+tap)*f.Inputs:][:f.Inputs] {
				matrix := (tap*blocks+i/lanes)*slices + slice
				packed[(matrix*lanes+i%lanes)*lanes+row] = w
			}
		}
	}
	return packed
}

// Conv convolves NHWC images with packed weights. An invocation computes up to four pixels of eight
// channels, from vec4 loads wherever the depth is a multiple of four.
func Conv(out, in Tensor, packed Value, f Filter, s Sweep) *Kernel {
	perGroup, g := f.Outputs/f.Groups, s.tiling()
	width := 1 // slices in one invocation
	if f.slicesPerGroup()%2 == 0 && out.Shape.Len()/(g.pixels*2*lanes) >= busyInvocations {
		width = 2
	}
	k := newFloatKernel(out, perGroup%lanes == 0)
	k.loader("load", in.Value, f.Inputs)
	g.spread(k, out.Shape[0], f.slices()/width)
	t := &k.body
	t.line("slice *= %d;", width)
	t.line("int group = slice / %d, channel = slice %% %[1]d * 4;", f.slicesPerGroup())
	for i := range g.pixels * width {
		t.line("vec4 sum%d = vec4(0.0);", i)
	}
	rows, columns := g.overTaps(t, func() { writeProducts(k, packed, f, g.pixels, width) })
	k.Loops = nested(rows, columns, ceilDiv(f.Inputs, lanes))
	for i := range g.pixels * width {
		channel := fmt.Sprintf("(channel + %d)", i%width*lanes)
		g.writeStore(t, i/width, f.Outputs,
			fmt.Sprintf("group * %d + %s", perGroup, channel), fmt.Sprint(perGroup, " - ", channel), fmt.Sprint("sum", i))
	}
	return k
}

// writeProducts adds one tap's share to the sums.
func writeProducts(k *Kernel, packed Value, f Filter, pixels, width int) {
	t := &k.body
	t.line("for (int c = 0, matrix = tap * %d + slice; c < %d; c += 4, matrix += %d) {",
		ceilDiv(f.Inputs, lanes)*f.slices(), f.Inputs, f.slices())
	for s := range width {
		t.line("mat4 w%d = %s[matrix + %[1]d];", s, k.array(packed, "mat4"))
	}
	for p := range pixels {
		t.line("vec4 a%d = inside%[1]d ? load(pixel%[1]d * %d + group * %d + c, %[3]d - c) : vec4(0.0);",
			p, f.Inputs*f.Groups, f.Inputs)
		for s := range width {
			t.line("sum%d += w%d * a%d;", p*width+s, s, p)
		}
	}
	t.line("}")
}

// Depthwise convolves each channel of NHWC images on its own, with weights laid out as in the model.
// An invocation computes up to four pixels of four channels.
func Depthwise(out, in Tensor, weights Value, s Sweep) *Kernel {
	depth, inDepth, g := out.Shape[3], in.Shape[3], s.tiling()
	k := newFloatKernel(out, depth%lanes == 0)
	k.loader("weight", weights, depth)
	read := depthwiseReader(k, in, depth/inDepth)
	g.spread(k, out.Shape[0], ceilDiv(depth, lanes))
	t := &k.body
	t.line("int channel = slice * 4, left = %d - channel;", depth)
	for p := range g.pixels {
		t.line("vec4 sum%d = vec4(0.0);", p)
	}
	k.Loops = nested(g.overTaps(t, func() {
		t.line("vec4 w = weight(tap * %d + channel, left);", depth)
		for p := range g.pixels {
			t.line("if (inside%d) sum%[1]d += w * %s;", p, read(fmt.Sprintf("pixel%d * %d", p, inDepth)))
		}
	}))
	for p := range g.pixels {
		g.writeStore(t, p, depth, "channel", "left", fmt.Sprint("sum", p))
	}
	return k
}

// depthwiseReader returns what reads, from the pixel that starts at some element, the inputs of four
// output channels.
func depthwiseReader(k *Kernel, in Tensor, multiplier int) func(start string) string {
	depth := in.Shape[3]
	if multiplier == 1 {
		k.loader("load", in.Value, depth)
		return func(start string) string { return fmt.Sprintf("load(%s + channel, left)", start) }
	}
	return func(start string) string {
		return vector("vec4", func(lane int) string {
			return fmt.Sprintf("%s[%s + min((channel + %d) / %d, %d)]", k.array(in.Value, "float"), start, lane, multiplier, depth-1)
		})
	}
}
