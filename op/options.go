package op

import "github.com/tfl-go/tfl/tensor"

type Padding int

const (
	PaddingSame  Padding = 0
	PaddingValid Padding = 1
)

type Activation int

const (
	ActivationNone      Activation = 0
	ActivationRelu      Activation = 1
	ActivationReluN1To1 Activation = 2
	ActivationRelu6     Activation = 3
	ActivationTanh      Activation = 4
	ActivationSignBit   Activation = 5
)

type LSHProjectionType int

const (
	LSHProjectionUnknown LSHProjectionType = 0
	LSHProjectionSparse  LSHProjectionType = 1
	LSHProjectionDense   LSHProjectionType = 2
)

type WeightsFormat int

const (
	WeightsDefault          WeightsFormat = 0
	WeightsShuffled4x16Int8 WeightsFormat = 1
)

type LSTMKernel int

const (
	LSTMKernelFull  LSTMKernel = 0
	LSTMKernelBasic LSTMKernel = 1
)

type Combiner int

const (
	CombinerSum   Combiner = 0
	CombinerMean  Combiner = 1
	CombinerSqrtn Combiner = 2
)

type MirrorMode int

const (
	MirrorReflect   MirrorMode = 0
	MirrorSymmetric MirrorMode = 1
)

type ReduceFunction int

const (
	ReduceUnsupported ReduceFunction = 0
	ReduceAdd         ReduceFunction = 1
	ReduceMul         ReduceFunction = 2
	ReduceMinimum     ReduceFunction = 3
	ReduceMaximum     ReduceFunction = 4
	ReduceAll         ReduceFunction = 5
	ReduceAny         ReduceFunction = 6
)

type RNGAlgorithm int

const (
	RNGDefault  RNGAlgorithm = 0
	RNGPhilox   RNGAlgorithm = 1
	RNGThreefry RNGAlgorithm = 2
)

type StableHLOGather struct {
	OffsetDims         []int
	CollapsedSliceDims []int
	StartIndexMap      []int
	IndexVectorDim     int
	SliceSizes         []int
	IndicesAreSorted   bool
}

type StableHLOReduceWindow struct {
	WindowDimensions  []int
	WindowStrides     []int
	BaseDilations     []int
	WindowDilations   []int
	Padding           []int
	BodySubgraphIndex int
}

type StableHLOBroadcastInDim struct {
	BroadcastDimensions []int
}

type StableHLOPad struct {
	EdgePaddingLow  []int
	EdgePaddingHigh []int
	InteriorPadding []int
}

type StableHLOScatter struct {
	IndicesAreSorted               bool
	UpdateWindowDims               []int
	InsertedWindowDims             []int
	ScatterDimsToOperandDims       []int
	IndexVectorDim                 int
	UniqueIndices                  bool
	UpdateComputationSubgraphIndex int
}

type StableHLOCase struct {
	BranchSubgraphIndices []int
}

type StableHLORNGBitGenerator struct {
	Algorithm RNGAlgorithm
}

type Conv2D struct {
	Padding           Padding
	StrideW           int
	StrideH           int
	Activation        Activation
	DilationW         int
	DilationH         int
	QuantizedBiasType tensor.Type
}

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

type Pool2D struct {
	Padding      Padding
	StrideW      int
	StrideH      int
	FilterWidth  int
	FilterHeight int
	Activation   Activation
}

type DepthwiseConv2D struct {
	Padding         Padding
	StrideW         int
	StrideH         int
	DepthMultiplier int
	Activation      Activation
	DilationW       int
	DilationH       int
}

type LSHProjection struct {
	Type LSHProjectionType
}

type SVDF struct {
	Rank                     int
	Activation               Activation
	AsymmetricQuantizeInputs bool
}

type RNN struct {
	Activation               Activation
	AsymmetricQuantizeInputs bool
}

type SequenceRNN struct {
	TimeMajor                bool
	Activation               Activation
	AsymmetricQuantizeInputs bool
}

type BidirectionalSequenceRNN struct {
	TimeMajor                bool
	Activation               Activation
	MergeOutputs             bool
	AsymmetricQuantizeInputs bool
}

type FullyConnected struct {
	Activation               Activation
	WeightsFormat            WeightsFormat
	KeepNumDims              bool
	AsymmetricQuantizeInputs bool
	QuantizedBiasType        tensor.Type
}

type Softmax struct {
	Beta float32
}

type Concatenation struct {
	Axis       int
	Activation Activation
}

type Add struct {
	Activation    Activation
	PotScaleInt16 bool
}

type Mul struct {
	Activation Activation
}

type L2Norm struct {
	Activation Activation
}

type LocalResponseNormalization struct {
	Radius int
	Bias   float32
	Alpha  float32
	Beta   float32
}

type LSTM struct {
	Activation               Activation
	CellClip                 float32
	ProjClip                 float32
	KernelType               LSTMKernel
	AsymmetricQuantizeInputs bool
}

type UnidirectionalSequenceLSTM struct {
	Activation               Activation
	CellClip                 float32
	ProjClip                 float32
	TimeMajor                bool
	AsymmetricQuantizeInputs bool
	DiagonalRecurrentTensors bool
}

type BidirectionalSequenceLSTM struct {
	Activation               Activation
	CellClip                 float32
	ProjClip                 float32
	MergeOutputs             bool
	TimeMajor                bool
	AsymmetricQuantizeInputs bool
}

type ResizeBilinear struct {
	AlignCorners     bool
	HalfPixelCenters bool
}

type ResizeNearestNeighbor struct {
	AlignCorners     bool
	HalfPixelCenters bool
}

type Reshape struct {
	NewShape []int
}

type SkipGram struct {
	NgramSize        int
	MaxSkipSize      int
	IncludeAllNgrams bool
}

type SpaceToDepth struct {
	BlockSize int
}

type DepthToSpace struct {
	BlockSize int
}

type Sub struct {
	Activation    Activation
	PotScaleInt16 bool
}

type Div struct {
	Activation Activation
}

type EmbeddingLookupSparse struct {
	Combiner Combiner
}

type Gather struct {
	Axis      int
	BatchDims int
}

type Reducer struct {
	KeepDims bool
}

type Squeeze struct {
	SqueezeDims []int
}

type Split struct {
	NumSplits int
}

type SplitV struct {
	NumSplits int
}

type StridedSlice struct {
	BeginMask      int
	EndMask        int
	EllipsisMask   int
	NewAxisMask    int
	ShrinkAxisMask int
	Offset         bool
}

type Cast struct {
	InDataType  tensor.Type
	OutDataType tensor.Type
}

type ArgMax struct {
	OutputType tensor.Type
}

type ArgMin struct {
	OutputType tensor.Type
}

type TransposeConv struct {
	Padding           Padding
	StrideW           int
	StrideH           int
	Activation        Activation
	QuantizedBiasType tensor.Type
}

type SparseToDense struct {
	ValidateIndices bool
}

type Shape struct {
	OutType tensor.Type
}

type FakeQuant struct {
	Min         float32
	Max         float32
	NumBits     int
	NarrowRange bool
}

type Pack struct {
	ValuesCount int
	Axis        int
}

type OneHot struct {
	Axis int
}

type Unpack struct {
	Num  int
	Axis int
}

type LeakyRelu struct {
	Alpha float32
}

type MirrorPad struct {
	Mode MirrorMode
}

type Unique struct {
	IdxOutType tensor.Type
}

type ReverseSequence struct {
	SeqDim   int
	BatchDim int
}

type If struct {
	ThenSubgraphIndex int
	ElseSubgraphIndex int
}

type CallOnce struct {
	InitSubgraphIndex int
}

type While struct {
	CondSubgraphIndex int
	BodySubgraphIndex int
}

type BatchMatMul struct {
	AdjX                     bool
	AdjY                     bool
	AsymmetricQuantizeInputs bool
}

type Cumsum struct {
	Exclusive bool
	Reverse   bool
}

type Hashtable struct {
	TableID    int
	KeyDtype   tensor.Type
	ValueDtype tensor.Type
}

type VarHandle struct {
	Container  string
	SharedName string
}

type Random struct {
	Seed  int64
	Seed2 int64
}

type Bucketize struct {
	Boundaries []float32
}

type Gelu struct {
	Approximate bool
}

type ReduceWindow struct {
	ReduceFunction ReduceFunction
}

type StableHLOComposite struct {
	Name                       string
	DecompositionSubgraphIndex int
	CompositeAttributes        []byte
	Version                    int
}
