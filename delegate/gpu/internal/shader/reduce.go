package shader

// Reduce shortens the middle axis of a tensor of rank 3: output i combines inputs i, i+n, i+2n and so
// on, where n is the output's size. Repeating it reduces a long axis with many short invocations.
func Reduce(out, in Tensor, combine Formula) *Kernel {
	from, to, inner := in.Shape[1], out.Shape[1], in.Shape[2]
	k := newFloatKernel(out, inner%lanes == 0)
	k.loader("load", in.Value, inner)
	k.spread(counter{"outer", in.Shape[0]}, counter{"part", to}, counter{"slice", ceilDiv(inner, lanes)})
	t := &k.body
	t.line("int channel = slice * 4, left = %d - channel;", inner)
	t.line("vec4 a = load((outer * %d + part) * %d + channel, left);", from, inner)
	t.line("for (int i = part + %d; i < %d; i += %[1]d) {", to, from)
	t.line("vec4 b = load((outer * %d + i) * %d + channel, left);", from, inner)
	t.line("a = %s;", combine.expression)
	t.line("}")
	t.line("store((outer * %d + part) * %d + channel, left, a);", to, inner)
	k.Loops = nested(ceilDiv(from, to))
	return k
}
