package op

import "strconv"

// Padding says whether a window may reach past the edge of its input.
type Padding int

// The values of Padding.
const (
	PaddingSame  Padding = 0
	PaddingValid Padding = 1
)

// String returns the name as TFLite spells it.
func (p Padding) String() string { return spell(p, "SAME", "VALID") }

// Activation is a function that an operator applies to its own result.
type Activation int

// The values of Activation.
const (
	ActivationNone      Activation = 0
	ActivationRelu      Activation = 1
	ActivationReluN1To1 Activation = 2
	ActivationRelu6     Activation = 3
	ActivationTanh      Activation = 4
	ActivationSignBit   Activation = 5
)

// String returns the name as TFLite spells it.
func (a Activation) String() string {
	return spell(a, "NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT")
}

// LSHProjectionType says whether the hash bits are packed into one number (sparse) or listed (dense).
type LSHProjectionType int

// The values of LSHProjectionType.
const (
	LSHProjectionUnknown LSHProjectionType = 0
	LSHProjectionSparse  LSHProjectionType = 1
	LSHProjectionDense   LSHProjectionType = 2
)

// String returns the name as TFLite spells it.
func (l LSHProjectionType) String() string { return spell(l, "UNKNOWN", "SPARSE", "DENSE") }

// WeightsFormat is the order in which FULLY_CONNECTED's weights are stored.
type WeightsFormat int

// The values of WeightsFormat.
const (
	WeightsDefault          WeightsFormat = 0
	WeightsShuffled4x16Int8 WeightsFormat = 1
)

// String returns the name as TFLite spells it.
func (w WeightsFormat) String() string { return spell(w, "DEFAULT", "SHUFFLED4x16INT8") }

// LSTMKernel chooses between LSTM's two lists of operands.
type LSTMKernel int

// The values of LSTMKernel.
const (
	LSTMKernelFull  LSTMKernel = 0
	LSTMKernelBasic LSTMKernel = 1
)

// String returns the name as TFLite spells it.
func (l LSTMKernel) String() string { return spell(l, "FULL", "BASIC") }

// Combiner says how EMBEDDING_LOOKUP_SPARSE merges the rows of one result.
type Combiner int

// The values of Combiner.
const (
	CombinerSum   Combiner = 0
	CombinerMean  Combiner = 1
	CombinerSqrtn Combiner = 2
)

// String returns the name as TFLite spells it.
func (c Combiner) String() string { return spell(c, "SUM", "MEAN", "SQRTN") }

// MirrorMode says whether padding repeats the edge itself (symmetric) or starts beside it (reflect).
type MirrorMode int

// The values of MirrorMode.
const (
	MirrorReflect   MirrorMode = 0
	MirrorSymmetric MirrorMode = 1
)

// String returns the name as TFLite spells it.
func (m MirrorMode) String() string { return spell(m, "REFLECT", "SYMMETRIC") }

// ReduceFunction is what REDUCE_WINDOW computes over each window.
type ReduceFunction int

// The values of ReduceFunction.
const (
	ReduceUnsupported ReduceFunction = 0
	ReduceAdd         ReduceFunction = 1
	ReduceMul         ReduceFunction = 2
	ReduceMinimum     ReduceFunction = 3
	ReduceMaximum     ReduceFunction = 4
	ReduceAll         ReduceFunction = 5
	ReduceAny         ReduceFunction = 6
)

// String returns the name as TFLite spells it.
func (r ReduceFunction) String() string {
	return spell(r, "UNSUPPORTED", "ADD", "MUL", "MINIMUM", "MAXIMUM", "ALL", "ANY")
}

// RNGAlgorithm is a generator of random bits.
type RNGAlgorithm int

// The values of RNGAlgorithm.
const (
	RNGDefault  RNGAlgorithm = 0
	RNGPhilox   RNGAlgorithm = 1
	RNGThreefry RNGAlgorithm = 2
)

// String returns the name as TFLite spells it.
func (r RNGAlgorithm) String() string { return spell(r, "DEFAULT", "PHILOX", "THREEFRY") }

// spell returns the name of a value, or its number if a file has one that the format does not.
func spell[T ~int](value T, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return strconv.Itoa(int(value))
	}
	return names[value]
}
