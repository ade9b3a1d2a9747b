package op

import "github.com/tfl-go/tfl/tensor"

// StableHLOGather holds the options of STABLEHLO_GATHER.
type StableHLOGather struct {
	OffsetDims         []int
	CollapsedSliceDims []int
	StartIndexMap      []int
	IndexVectorDim     int
	SliceSizes         []int
	IndicesAreSorted   bool
}

// StableHLOReduceWindow holds the options of STABLEHLO_REDUCE_WINDOW.
type StableHLOReduceWindow struct {
	WindowDimensions  []int
	WindowStrides     []int
	BaseDilations     []int
	WindowDilations   []int
	Padding           []int
	BodySubgraphIndex int
}

// StableHLOBroadcastInDim holds the options of STABLEHLO_BROADCAST_IN_DIM.
type StableHLOBroadcastInDim struct {
	BroadcastDimensions []int
}

// StableHLOPad holds the options of STABLEHLO_PAD.
type StableHLOPad struct {
	EdgePaddingLow  []int
	EdgePaddingHigh []int
	InteriorPadding []int
}

// StableHLOScatter holds the options of STABLEHLO_SCATTER.
type StableHLOScatter struct {
	IndicesAreSorted               bool
	UpdateWindowDims               []int
	InsertedWindowDims             []int
	ScatterDimsToOperandDims       []int
	IndexVectorDim                 int
	UniqueIndices                  bool
	UpdateComputationSubgraphIndex int
}

// StableHLOCase holds the options of STABLEHLO_CASE.
type StableHLOCase struct {
	BranchSubgraphIndices []int
}

// StableHLORNGBitGenerator holds the options of STABLEHLO_RNG_BIT_GENERATOR.
type StableHLORNGBitGenerator struct {
	Algorithm RNGAlgorithm
}

// Conv2D holds the options of CONV_2D.
type Conv2D struct {
	Padding           Padding
	StrideW           int
	StrideH           int
	Activation        Activation
	DilationW         int
	DilationH         int
	QuantizedBiasType tensor.Type // Float32 if the file does not say
}

// Conv3D holds the options of CONV_3D and CONV_3D_TRANSPOSE.
type Conv3D struct {
	Padding    Padding
	StrideD    int
	StrideW    int
	StrideH    int
	Activation Activation
	DilationD  int
	DilationW  int
	DilationH  int
}

// Pool2D holds the options of AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D.
type Pool2D struct {
	Padding      Padding
	StrideW      int
	StrideH      int
	FilterWidth  int
	FilterHeight int
	Activation   Activation
}

// DepthwiseConv2D holds the options of DEPTHWISE_CONV_2D.
type DepthwiseConv2D struct {
	Padding         Padding
	StrideW         int
	StrideH         int
	DepthMultiplier int
	Activation      Activation
	DilationW       int
	DilationH       int
}

// LSHProjection holds the options of LSH_PROJECTION.
type LSHProjection struct {
	Type LSHProjectionType
}

// SVDF holds the options of SVDF.
type SVDF struct {
	Rank                     int
	Activation               Activation
	AsymmetricQuantizeInputs bool
}

// RNN holds the options of RNN.
type RNN struct {
	Activation               Activation
	AsymmetricQuantizeInputs bool
}

// SequenceRNN holds the options of UNIDIRECTIONAL_SEQUENCE_RNN.
type SequenceRNN struct {
	TimeMajor                bool
	Activation               Activation
	AsymmetricQuantizeInputs bool
}

// BidirectionalSequenceRNN holds the options of BIDIRECTIONAL_SEQUENCE_RNN.
type BidirectionalSequenceRNN struct {
	TimeMajor                bool
	Activation               Activation
	MergeOutputs             bool
	AsymmetricQuantizeInputs bool
}

// FullyConnected holds the options of FULLY_CONNECTED.
type FullyConnected struct {
	Activation               Activation
	WeightsFormat            WeightsFormat
	KeepNumDims              bool
	AsymmetricQuantizeInputs bool
	QuantizedBiasType        tensor.Type // Float32 if the file does not say
}

// Softmax holds the options of SOFTMAX.
type Softmax struct {
	Beta float32
}

// Concatenation holds the options of CONCATENATION.
type Concatenation struct {
	Axis       int
	Activation Activation
}

// Add holds the options of ADD.
type Add struct {
	Activation    Activation
	PotScaleInt16 bool
}

// Mul holds the options of MUL.
type Mul struct {
	Activation Activation
}

// L2Norm holds the options of L2_NORMALIZATION.
type L2Norm struct {
	Activation Activation
}

// LocalResponseNormalization holds the options of LOCAL_RESPONSE_NORMALIZATION.
type LocalResponseNormalization struct {
	Radius int
	Bias   float32
	Alpha  float32
	Beta   float32
}

// LSTM holds the options of LSTM.
type LSTM struct {
	Activation               Activation
	CellClip                 float32
	ProjClip                 float32
	KernelType               LSTMKernel
	AsymmetricQuantizeInputs bool
}

// UnidirectionalSequenceLSTM holds the options of UNIDIRECTIONAL_SEQUENCE_LSTM.
type UnidirectionalSequenceLSTM struct {
	Activation               Activation
	CellClip                 float32
	ProjClip                 float32
	TimeMajor                bool
	AsymmetricQuantizeInputs bool
	DiagonalRecurrentTensors bool
}

// BidirectionalSequenceLSTM holds the options of BIDIRECTIONAL_SEQUENCE_LSTM.
type BidirectionalSequenceLSTM struct {
	Activation               Activation
	CellClip                 float32
	ProjClip                 float32
	MergeOutputs             bool
	TimeMajor                bool
	AsymmetricQuantizeInputs bool
}

// ResizeBilinear holds the options of RESIZE_BILINEAR.
type ResizeBilinear struct {
	AlignCorners     bool
	HalfPixelCenters bool
}

// ResizeNearestNeighbor holds the options of RESIZE_NEAREST_NEIGHBOR.
type ResizeNearestNeighbor struct {
	AlignCorners     bool
	HalfPixelCenters bool
}

// Reshape holds the options of RESHAPE.
type Reshape struct {
	NewShape []int // nil if the file has none
}

// SkipGram holds the options of SKIP_GRAM.
type SkipGram struct {
	NgramSize        int
	MaxSkipSize      int
	IncludeAllNgrams bool
}

// SpaceToDepth holds the options of SPACE_TO_DEPTH.
type SpaceToDepth struct {
	BlockSize int
}

// DepthToSpace holds the options of DEPTH_TO_SPACE.
type DepthToSpace struct {
	BlockSize int
}

// Sub holds the options of SUB.
type Sub struct {
	Activation    Activation
	PotScaleInt16 bool
}

// Div holds the options of DIV.
type Div struct {
	Activation Activation
}

// EmbeddingLookupSparse holds the options of EMBEDDING_LOOKUP_SPARSE.
type EmbeddingLookupSparse struct {
	Combiner Combiner
}

// Gather holds the options of GATHER.
type Gather struct {
	Axis      int
	BatchDims int
}

// Reducer holds the options of MEAN, SUM, REDUCE_PROD, REDUCE_MAX, REDUCE_MIN, REDUCE_ANY and
// REDUCE_ALL.
type Reducer struct {
	KeepDims bool
}

// Squeeze holds the options of SQUEEZE.
type Squeeze struct {
	SqueezeDims []int
}

// Split holds the options of SPLIT.
type Split struct {
	NumSplits int
}

// SplitV holds the options of SPLIT_V.
type SplitV struct {
	NumSplits int
}

// StridedSlice holds the options of STRIDED_SLICE.
type StridedSlice struct {
	BeginMask      int
	EndMask        int
	EllipsisMask   int
	NewAxisMask    int
	ShrinkAxisMask int
	Offset         bool
}

// Cast holds the options of CAST.
type Cast struct {
	InDataType  tensor.Type
	OutDataType tensor.Type
}

// ArgMax holds the options of ARG_MAX.
type ArgMax struct {
	OutputType tensor.Type
}

// ArgMin holds the options of ARG_MIN.
type ArgMin struct {
	OutputType tensor.Type
}

// TransposeConv holds the options of TRANSPOSE_CONV.
type TransposeConv struct {
	Padding           Padding
	StrideW           int
	StrideH           int
	Activation        Activation
	QuantizedBiasType tensor.Type // Float32 if the file does not say
}

// SparseToDense holds the options of SPARSE_TO_DENSE.
type SparseToDense struct {
	ValidateIndices bool
}

// Shape holds the options of SHAPE.
type Shape struct {
	OutType tensor.Type
}

// FakeQuant holds the options of FAKE_QUANT.
type FakeQuant struct {
	Min         float32
	Max         float32
	NumBits     int
	NarrowRange bool
}

// Pack holds the options of PACK.
type Pack struct {
	ValuesCount int
	Axis        int
}

// OneHot holds the options of ONE_HOT.
type OneHot struct {
	Axis int
}

// Unpack holds the options of UNPACK.
type Unpack struct {
	Num  int
	Axis int
}

// LeakyRelu holds the options of LEAKY_RELU.
type LeakyRelu struct {
	Alpha float32
}

// MirrorPad holds the options of MIRROR_PAD.
type MirrorPad struct {
	Mode MirrorMode
}

// Unique holds the options of UNIQUE.
type Unique struct {
	IdxOutType tensor.Type
}

// ReverseSequence holds the options of REVERSE_SEQUENCE.
type ReverseSequence struct {
	SeqDim   int
	BatchDim int
}

// If holds the options of IF.
type If struct {
	ThenSubgraphIndex int
	ElseSubgraphIndex int
}

// CallOnce holds the options of CALL_ONCE.
type CallOnce struct {
	InitSubgraphIndex int
}

// While holds the options of WHILE.
type While struct {
	CondSubgraphIndex int
	BodySubgraphIndex int
}

// BatchMatMul holds the options of BATCH_MATMUL.
type BatchMatMul struct {
	AdjX                     bool
	AdjY                     bool
	AsymmetricQuantizeInputs bool
}

// Cumsum holds the options of CUMSUM.
type Cumsum struct {
	Exclusive bool
	Reverse   bool
}

// Hashtable holds the options of HASHTABLE.
type Hashtable struct {
	TableID    int
	KeyDtype   tensor.Type
	ValueDtype tensor.Type
}

// VarHandle holds the options of VAR_HANDLE.
type VarHandle struct {
	Container  string
	SharedName string
}

// Random holds the options of RANDOM_STANDARD_NORMAL, RANDOM_UNIFORM and MULTINOMIAL.
type Random struct {
	Seed  int64
	Seed2 int64
}

// Bucketize holds the options of BUCKETIZE.
type Bucketize struct {
	Boundaries []float32
}

// Gelu holds the options of GELU.
type Gelu struct {
	Approximate bool
}

// ReduceWindow holds the options of REDUCE_WINDOW.
type ReduceWindow struct {
	ReduceFunction ReduceFunction
}

// StableHLOComposite holds the options of STABLEHLO_COMPOSITE.
type StableHLOComposite struct {
	Name                       string
	DecompositionSubgraphIndex int
	CompositeAttributes        []byte // FlexBuffers
	Version                    int
}
