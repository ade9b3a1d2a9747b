package ir

// A Copier is a kernels.Step that does nothing but a few copies, which the interpreter may make in its place.
type Copier interface{ Copies() []Copy }

// A Copy takes Bytes from offset From in one of a step's inputs to offset To in one of its outputs.
type Copy struct{ In, Out, From, To, Bytes int }
