// Package op names the operators of the .tflite format and holds their options.
//
// Options are as the file stores them, with the format's defaults for what it leaves out. Apart from
// the indices of subgraphs they are unchecked: a stride may be 0, and an Activation any number.
package op

import "strconv"

// Code identifies a builtin operator. Its values are those of the .tflite format.
type Code int32

// The builtin operators.
const (
	CodeAdd                          Code = 0
	CodeAveragePool2D                Code = 1
	CodeConcatenation                Code = 2
	CodeConv2D                       Code = 3
	CodeDepthwiseConv2D              Code = 4
	CodeDepthToSpace                 Code = 5
	CodeDequantize                   Code = 6
	CodeEmbeddingLookup              Code = 7
	CodeFloor                        Code = 8
	CodeFullyConnected               Code = 9
	CodeHashtableLookup              Code = 10
	CodeL2Normalization              Code = 11
	CodeL2Pool2D                     Code = 12
	CodeLocalResponseNormalization   Code = 13
	CodeLogistic                     Code = 14
	CodeLSHProjection                Code = 15
	CodeLSTM                         Code = 16
	CodeMaxPool2D                    Code = 17
	CodeMul                          Code = 18
	CodeRelu                         Code = 19
	CodeReluN1To1                    Code = 20
	CodeRelu6                        Code = 21
	CodeReshape                      Code = 22
	CodeResizeBilinear               Code = 23
	CodeRNN                          Code = 24
	CodeSoftmax                      Code = 25
	CodeSpaceToDepth                 Code = 26
	CodeSVDF                         Code = 27
	CodeTanh                         Code = 28
	CodeConcatEmbeddings             Code = 29
	CodeSkipGram                     Code = 30
	CodeCall                         Code = 31
	CodeCustom                       Code = 32
	CodeEmbeddingLookupSparse        Code = 33
	CodePad                          Code = 34
	CodeUnidirectionalSequenceRNN    Code = 35
	CodeGather                       Code = 36
	CodeBatchToSpaceND               Code = 37
	CodeSpaceToBatchND               Code = 38
	CodeTranspose                    Code = 39
	CodeMean                         Code = 40
	CodeSub                          Code = 41
	CodeDiv                          Code = 42
	CodeSqueeze                      Code = 43
	CodeUnidirectionalSequenceLSTM   Code = 44
	CodeStridedSlice                 Code = 45
	CodeBidirectionalSequenceRNN     Code = 46
	CodeExp                          Code = 47
	CodeTopKV2                       Code = 48
	CodeSplit                        Code = 49
	CodeLogSoftmax                   Code = 50
	CodeDelegate                     Code = 51
	CodeBidirectionalSequenceLSTM    Code = 52
	CodeCast                         Code = 53
	CodePRelu                        Code = 54
	CodeMaximum                      Code = 55
	CodeArgMax                       Code = 56
	CodeMinimum                      Code = 57
	CodeLess                         Code = 58
	CodeNeg                          Code = 59
	CodePadV2                        Code = 60
	CodeGreater                      Code = 61
	CodeGreaterEqual                 Code = 62
	CodeLessEqual                    Code = 63
	CodeSelect                       Code = 64
	CodeSlice                        Code = 65
	CodeSin                          Code = 66
	CodeTransposeConv                Code = 67
	CodeSparseToDense                Code = 68
	CodeTile                         Code = 69
	CodeExpandDims                   Code = 70
	CodeEqual                        Code = 71
	CodeNotEqual                     Code = 72
	CodeLog                          Code = 73
	CodeSum                          Code = 74
	CodeSqrt                         Code = 75
	CodeRsqrt                        Code = 76
	CodeShape                        Code = 77
	CodePow                          Code = 78
	CodeArgMin                       Code = 79
	CodeFakeQuant                    Code = 80
	CodeReduceProd                   Code = 81
	CodeReduceMax                    Code = 82
	CodePack                         Code = 83
	CodeLogicalOr                    Code = 84
	CodeOneHot                       Code = 85
	CodeLogicalAnd                   Code = 86
	CodeLogicalNot                   Code = 87
	CodeUnpack                       Code = 88
	CodeReduceMin                    Code = 89
	CodeFloorDiv                     Code = 90
	CodeReduceAny                    Code = 91
	CodeSquare                       Code = 92
	CodeZerosLike                    Code = 93
	CodeFill                         Code = 94
	CodeFloorMod                     Code = 95
	CodeRange                        Code = 96
	CodeResizeNearestNeighbor        Code = 97
	CodeLeakyRelu                    Code = 98
	CodeSquaredDifference            Code = 99
	CodeMirrorPad                    Code = 100
	CodeAbs                          Code = 101
	CodeSplitV                       Code = 102
	CodeUnique                       Code = 103
	CodeCeil                         Code = 104
	CodeReverseV2                    Code = 105
	CodeAddN                         Code = 106
	CodeGatherND                     Code = 107
	CodeCos                          Code = 108
	CodeWhere                        Code = 109
	CodeRank                         Code = 110
	CodeElu                          Code = 111
	CodeReverseSequence              Code = 112
	CodeMatrixDiag                   Code = 113
	CodeQuantize                     Code = 114
	CodeMatrixSetDiag                Code = 115
	CodeRound                        Code = 116
	CodeHardSwish                    Code = 117
	CodeIf                           Code = 118
	CodeWhile                        Code = 119
	CodeNonMaxSuppressionV4          Code = 120
	CodeNonMaxSuppressionV5          Code = 121
	CodeScatterND                    Code = 122
	CodeSelectV2                     Code = 123
	CodeDensify                      Code = 124
	CodeSegmentSum                   Code = 125
	CodeBatchMatMul                  Code = 126
	CodePlaceholderForGreaterOpCodes Code = 127
	CodeCumsum                       Code = 128
	CodeCallOnce                     Code = 129
	CodeBroadcastTo                  Code = 130
	CodeRFFT2D                       Code = 131
	CodeConv3D                       Code = 132
	CodeImag                         Code = 133
	CodeReal                         Code = 134
	CodeComplexAbs                   Code = 135
	CodeHashtable                    Code = 136
	CodeHashtableFind                Code = 137
	CodeHashtableImport              Code = 138
	CodeHashtableSize                Code = 139
	CodeReduceAll                    Code = 140
	CodeConv3DTranspose              Code = 141
	CodeVarHandle                    Code = 142
	CodeReadVariable                 Code = 143
	CodeAssignVariable               Code = 144
	CodeBroadcastArgs                Code = 145
	CodeRandomStandardNormal         Code = 146
	CodeBucketize                    Code = 147
	CodeRandomUniform                Code = 148
	CodeMultinomial                  Code = 149
	CodeGelu                         Code = 150
	CodeDynamicUpdateSlice           Code = 151
	CodeRelu0To1                     Code = 152
	CodeUnsortedSegmentProd          Code = 153
	CodeUnsortedSegmentMax           Code = 154
	CodeUnsortedSegmentSum           Code = 155
	CodeAtan2                        Code = 156
	CodeUnsortedSegmentMin           Code = 157
	CodeSign                         Code = 158
	CodeBitcast                      Code = 159
	CodeBitwiseXor                   Code = 160
	CodeRightShift                   Code = 161
	CodeStableHLOLogistic            Code = 162
	CodeStableHLOAdd                 Code = 163
	CodeStableHLODivide              Code = 164
	CodeStableHLOMultiply            Code = 165
	CodeStableHLOMaximum             Code = 166
	CodeStableHLOReshape             Code = 167
	CodeStableHLOClamp               Code = 168
	CodeStableHLOConcatenate         Code = 169
	CodeStableHLOBroadcastInDim      Code = 170
	CodeStableHLOConvolution         Code = 171
	CodeStableHLOSlice               Code = 172
	CodeStableHLOCustomCall          Code = 173
	CodeStableHLOReduce              Code = 174
	CodeStableHLOAbs                 Code = 175
	CodeStableHLOAnd                 Code = 176
	CodeStableHLOCosine              Code = 177
	CodeStableHLOExponential         Code = 178
	CodeStableHLOFloor               Code = 179
	CodeStableHLOLog                 Code = 180
	CodeStableHLOMinimum             Code = 181
	CodeStableHLONegate              Code = 182
	CodeStableHLOOr                  Code = 183
	CodeStableHLOPower               Code = 184
	CodeStableHLORemainder           Code = 185
	CodeStableHLORsqrt               Code = 186
	CodeStableHLOSelect              Code = 187
	CodeStableHLOSubtract            Code = 188
	CodeStableHLOTanh                Code = 189
	CodeStableHLOScatter             Code = 190
	CodeStableHLOCompare             Code = 191
	CodeStableHLOConvert             Code = 192
	CodeStableHLODynamicSlice        Code = 193
	CodeStableHLODynamicUpdateSlice  Code = 194
	CodeStableHLOPad                 Code = 195
	CodeStableHLOIota                Code = 196
	CodeStableHLODotGeneral          Code = 197
	CodeStableHLOReduceWindow        Code = 198
	CodeStableHLOSort                Code = 199
	CodeStableHLOWhile               Code = 200
	CodeStableHLOGather              Code = 201
	CodeStableHLOTranspose           Code = 202
	CodeDilate                       Code = 203
	CodeStableHLORNGBitGenerator     Code = 204
	CodeReduceWindow                 Code = 205
	CodeStableHLOComposite           Code = 206
	CodeStableHLOShiftLeft           Code = 207
	CodeStableHLOCbrt                Code = 208
	CodeStableHLOCase                Code = 209
)

var names = [...]string{
	CodeAdd:                          "ADD",
	CodeAveragePool2D:                "AVERAGE_POOL_2D",
	CodeConcatenation:                "CONCATENATION",
	CodeConv2D:                       "CONV_2D",
	CodeDepthwiseConv2D:              "DEPTHWISE_CONV_2D",
	CodeDepthToSpace:                 "DEPTH_TO_SPACE",
	CodeDequantize:                   "DEQUANTIZE",
	CodeEmbeddingLookup:              "EMBEDDING_LOOKUP",
	CodeFloor:                        "FLOOR",
	CodeFullyConnected:               "FULLY_CONNECTED",
	CodeHashtableLookup:              "HASHTABLE_LOOKUP",
	CodeL2Normalization:              "L2_NORMALIZATION",
	CodeL2Pool2D:                     "L2_POOL_2D",
	CodeLocalResponseNormalization:   "LOCAL_RESPONSE_NORMALIZATION",
	CodeLogistic:                     "LOGISTIC",
	CodeLSHProjection:                "LSH_PROJECTION",
	CodeLSTM:                         "LSTM",
	CodeMaxPool2D:                    "MAX_POOL_2D",
	CodeMul:                          "MUL",
	CodeRelu:                         "RELU",
	CodeReluN1To1:                    "RELU_N1_TO_1",
	CodeRelu6:                        "RELU6",
	CodeReshape:                      "RESHAPE",
	CodeResizeBilinear:               "RESIZE_BILINEAR",
	CodeRNN:                          "RNN",
	CodeSoftmax:                      "SOFTMAX",
	CodeSpaceToDepth:                 "SPACE_TO_DEPTH",
	CodeSVDF:                         "SVDF",
	CodeTanh:                         "TANH",
	CodeConcatEmbeddings:             "CONCAT_EMBEDDINGS",
	CodeSkipGram:                     "SKIP_GRAM",
	CodeCall:                         "CALL",
	CodeCustom:                       "CUSTOM",
	CodeEmbeddingLookupSparse:        "EMBEDDING_LOOKUP_SPARSE",
	CodePad:                          "PAD",
	CodeUnidirectionalSequenceRNN:    "UNIDIRECTIONAL_SEQUENCE_RNN",
	CodeGather:                       "GATHER",
	CodeBatchToSpaceND:               "BATCH_TO_SPACE_ND",
	CodeSpaceToBatchND:               "SPACE_TO_BATCH_ND",
	CodeTranspose:                    "TRANSPOSE",
	CodeMean:                         "MEAN",
	CodeSub:                          "SUB",
	CodeDiv:                          "DIV",
	CodeSqueeze:                      "SQUEEZE",
	CodeUnidirectionalSequenceLSTM:   "UNIDIRECTIONAL_SEQUENCE_LSTM",
	CodeStridedSlice:                 "STRIDED_SLICE",
	CodeBidirectionalSequenceRNN:     "BIDIRECTIONAL_SEQUENCE_RNN",
	CodeExp:                          "EXP",
	CodeTopKV2:                       "TOPK_V2",
	CodeSplit:                        "SPLIT",
	CodeLogSoftmax:                   "LOG_SOFTMAX",
	CodeDelegate:                     "DELEGATE",
	CodeBidirectionalSequenceLSTM:    "BIDIRECTIONAL_SEQUENCE_LSTM",
	CodeCast:                         "CAST",
	CodePRelu:                        "PRELU",
	CodeMaximum:                      "MAXIMUM",
	CodeArgMax:                       "ARG_MAX",
	CodeMinimum:                      "MINIMUM",
	CodeLess:                         "LESS",
	CodeNeg:                          "NEG",
	CodePadV2:                        "PADV2",
	CodeGreater:                      "GREATER",
	CodeGreaterEqual:                 "GREATER_EQUAL",
	CodeLessEqual:                    "LESS_EQUAL",
	CodeSelect:                       "SELECT",
	CodeSlice:                        "SLICE",
	CodeSin:                          "SIN",
	CodeTransposeConv:                "TRANSPOSE_CONV",
	CodeSparseToDense:                "SPARSE_TO_DENSE",
	CodeTile:                         "TILE",
	CodeExpandDims:                   "EXPAND_DIMS",
	CodeEqual:                        "EQUAL",
	CodeNotEqual:                     "NOT_EQUAL",
	CodeLog:                          "LOG",
	CodeSum:                          "SUM",
	CodeSqrt:                         "SQRT",
	CodeRsqrt:                        "RSQRT",
	CodeShape:                        "SHAPE",
	CodePow:                          "POW",
	CodeArgMin:                       "ARG_MIN",
	CodeFakeQuant:                    "FAKE_QUANT",
	CodeReduceProd:                   "REDUCE_PROD",
	CodeReduceMax:                    "REDUCE_MAX",
	CodePack:                         "PACK",
	CodeLogicalOr:                    "LOGICAL_OR",
	CodeOneHot:                       "ONE_HOT",
	CodeLogicalAnd:                   "LOGICAL_AND",
	CodeLogicalNot:                   "LOGICAL_NOT",
	CodeUnpack:                       "UNPACK",
	CodeReduceMin:                    "REDUCE_MIN",
	CodeFloorDiv:                     "FLOOR_DIV",
	CodeReduceAny:                    "REDUCE_ANY",
	CodeSquare:                       "SQUARE",
	CodeZerosLike:                    "ZEROS_LIKE",
	CodeFill:                         "FILL",
	CodeFloorMod:                     "FLOOR_MOD",
	CodeRange:                        "RANGE",
	CodeResizeNearestNeighbor:        "RESIZE_NEAREST_NEIGHBOR",
	CodeLeakyRelu:                    "LEAKY_RELU",
	CodeSquaredDifference:            "SQUARED_DIFFERENCE",
	CodeMirrorPad:                    "MIRROR_PAD",
	CodeAbs:                          "ABS",
	CodeSplitV:                       "SPLIT_V",
	CodeUnique:                       "UNIQUE",
	CodeCeil:                         "CEIL",
	CodeReverseV2:                    "REVERSE_V2",
	CodeAddN:                         "ADD_N",
	CodeGatherND:                     "GATHER_ND",
	CodeCos:                          "COS",
	CodeWhere:                        "WHERE",
	CodeRank:                         "RANK",
	CodeElu:                          "ELU",
	CodeReverseSequence:              "REVERSE_SEQUENCE",
	CodeMatrixDiag:                   "MATRIX_DIAG",
	CodeQuantize:                     "QUANTIZE",
	CodeMatrixSetDiag:                "MATRIX_SET_DIAG",
	CodeRound:                        "ROUND",
	CodeHardSwish:                    "HARD_SWISH",
	CodeIf:                           "IF",
	CodeWhile:                        "WHILE",
	CodeNonMaxSuppressionV4:          "NON_MAX_SUPPRESSION_V4",
	CodeNonMaxSuppressionV5:          "NON_MAX_SUPPRESSION_V5",
	CodeScatterND:                    "SCATTER_ND",
	CodeSelectV2:                     "SELECT_V2",
	CodeDensify:                      "DENSIFY",
	CodeSegmentSum:                   "SEGMENT_SUM",
	CodeBatchMatMul:                  "BATCH_MATMUL",
	CodePlaceholderForGreaterOpCodes: "PLACEHOLDER_FOR_GREATER_OP_CODES",
	CodeCumsum:                       "CUMSUM",
	CodeCallOnce:                     "CALL_ONCE",
	CodeBroadcastTo:                  "BROADCAST_TO",
	CodeRFFT2D:                       "RFFT2D",
	CodeConv3D:                       "CONV_3D",
	CodeImag:                         "IMAG",
	CodeReal:                         "REAL",
	CodeComplexAbs:                   "COMPLEX_ABS",
	CodeHashtable:                    "HASHTABLE",
	CodeHashtableFind:                "HASHTABLE_FIND",
	CodeHashtableImport:              "HASHTABLE_IMPORT",
	CodeHashtableSize:                "HASHTABLE_SIZE",
	CodeReduceAll:                    "REDUCE_ALL",
	CodeConv3DTranspose:              "CONV_3D_TRANSPOSE",
	CodeVarHandle:                    "VAR_HANDLE",
	CodeReadVariable:                 "READ_VARIABLE",
	CodeAssignVariable:               "ASSIGN_VARIABLE",
	CodeBroadcastArgs:                "BROADCAST_ARGS",
	CodeRandomStandardNormal:         "RANDOM_STANDARD_NORMAL",
	CodeBucketize:                    "BUCKETIZE",
	CodeRandomUniform:                "RANDOM_UNIFORM",
	CodeMultinomial:                  "MULTINOMIAL",
	CodeGelu:                         "GELU",
	CodeDynamicUpdateSlice:           "DYNAMIC_UPDATE_SLICE",
	CodeRelu0To1:                     "RELU_0_TO_1",
	CodeUnsortedSegmentProd:          "UNSORTED_SEGMENT_PROD",
	CodeUnsortedSegmentMax:           "UNSORTED_SEGMENT_MAX",
	CodeUnsortedSegmentSum:           "UNSORTED_SEGMENT_SUM",
	CodeAtan2:                        "ATAN2",
	CodeUnsortedSegmentMin:           "UNSORTED_SEGMENT_MIN",
	CodeSign:                         "SIGN",
	CodeBitcast:                      "BITCAST",
	CodeBitwiseXor:                   "BITWISE_XOR",
	CodeRightShift:                   "RIGHT_SHIFT",
	CodeStableHLOLogistic:            "STABLEHLO_LOGISTIC",
	CodeStableHLOAdd:                 "STABLEHLO_ADD",
	CodeStableHLODivide:              "STABLEHLO_DIVIDE",
	CodeStableHLOMultiply:            "STABLEHLO_MULTIPLY",
	CodeStableHLOMaximum:             "STABLEHLO_MAXIMUM",
	CodeStableHLOReshape:             "STABLEHLO_RESHAPE",
	CodeStableHLOClamp:               "STABLEHLO_CLAMP",
	CodeStableHLOConcatenate:         "STABLEHLO_CONCATENATE",
	CodeStableHLOBroadcastInDim:      "STABLEHLO_BROADCAST_IN_DIM",
	CodeStableHLOConvolution:         "STABLEHLO_CONVOLUTION",
	CodeStableHLOSlice:               "STABLEHLO_SLICE",
	CodeStableHLOCustomCall:          "STABLEHLO_CUSTOM_CALL",
	CodeStableHLOReduce:              "STABLEHLO_REDUCE",
	CodeStableHLOAbs:                 "STABLEHLO_ABS",
	CodeStableHLOAnd:                 "STABLEHLO_AND",
	CodeStableHLOCosine:              "STABLEHLO_COSINE",
	CodeStableHLOExponential:         "STABLEHLO_EXPONENTIAL",
	CodeStableHLOFloor:               "STABLEHLO_FLOOR",
	CodeStableHLOLog:                 "STABLEHLO_LOG",
	CodeStableHLOMinimum:             "STABLEHLO_MINIMUM",
	CodeStableHLONegate:              "STABLEHLO_NEGATE",
	CodeStableHLOOr:                  "STABLEHLO_OR",
	CodeStableHLOPower:               "STABLEHLO_POWER",
	CodeStableHLORemainder:           "STABLEHLO_REMAINDER",
	CodeStableHLORsqrt:               "STABLEHLO_RSQRT",
	CodeStableHLOSelect:              "STABLEHLO_SELECT",
	CodeStableHLOSubtract:            "STABLEHLO_SUBTRACT",
	CodeStableHLOTanh:                "STABLEHLO_TANH",
	CodeStableHLOScatter:             "STABLEHLO_SCATTER",
	CodeStableHLOCompare:             "STABLEHLO_COMPARE",
	CodeStableHLOConvert:             "STABLEHLO_CONVERT",
	CodeStableHLODynamicSlice:        "STABLEHLO_DYNAMIC_SLICE",
	CodeStableHLODynamicUpdateSlice:  "STABLEHLO_DYNAMIC_UPDATE_SLICE",
	CodeStableHLOPad:                 "STABLEHLO_PAD",
	CodeStableHLOIota:                "STABLEHLO_IOTA",
	CodeStableHLODotGeneral:          "STABLEHLO_DOT_GENERAL",
	CodeStableHLOReduceWindow:        "STABLEHLO_REDUCE_WINDOW",
	CodeStableHLOSort:                "STABLEHLO_SORT",
	CodeStableHLOWhile:               "STABLEHLO_WHILE",
	CodeStableHLOGather:              "STABLEHLO_GATHER",
	CodeStableHLOTranspose:           "STABLEHLO_TRANSPOSE",
	CodeDilate:                       "DILATE",
	CodeStableHLORNGBitGenerator:     "STABLEHLO_RNG_BIT_GENERATOR",
	CodeReduceWindow:                 "REDUCE_WINDOW",
	CodeStableHLOComposite:           "STABLEHLO_COMPOSITE",
	CodeStableHLOShiftLeft:           "STABLEHLO_SHIFT_LEFT",
	CodeStableHLOCbrt:                "STABLEHLO_CBRT",
	CodeStableHLOCase:                "STABLEHLO_CASE",
}

// String returns the name as TFLite spells it, such as CONV_2D.
func (c Code) String() string {
	if c < 0 || int(c) >= len(names) {
		return "BUILTIN_" + strconv.Itoa(int(c))
	}
	return names[c]
}
