package lower

import (
	"slices"

	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// A treatment says how an operator meets 16-bit floats.
type treatment int

const (
	asStored   treatment = iota
	computes             // in float32
	decides              // in float32, from rounded inputs: the least difference may change its result
	rearranges           // in float32 if its inputs are there already
	expands              // integers into float32
)

var treatments = func() map[op.Code]treatment {
	byCode := map[op.Code]treatment{}
	for how, codes := range map[treatment][]op.Code{
		computes: {
			op.CodeConv2D, op.CodeDepthwiseConv2D, op.CodeTransposeConv, op.CodeConv3D, op.CodeConv3DTranspose,
			op.CodeFullyConnected, op.CodeBatchMatMul, op.CodeAveragePool2D, op.CodeMaxPool2D, op.CodeL2Pool2D,
			op.CodeResizeBilinear, op.CodeResizeNearestNeighbor, op.CodeSoftmax, op.CodeLogSoftmax,
			op.CodeL2Normalization, op.CodeLocalResponseNormalization, op.CodeRFFT2D,
			op.CodeMean, op.CodeSum, op.CodeReduceProd, op.CodeReduceMax, op.CodeReduceMin, op.CodeCumsum,
			op.CodeSegmentSum, op.CodeUnsortedSegmentSum, op.CodeUnsortedSegmentProd, op.CodeUnsortedSegmentMax,
			op.CodeUnsortedSegmentMin, op.CodeScatterND, op.CodeReduceWindow, op.CodeStableHLOReduceWindow,
			op.CodeRandomStandardNormal, op.CodeMultinomial,
			op.CodeAdd, op.CodeAddN, op.CodeSub, op.CodeMul, op.CodeDiv, op.CodePow, op.CodeSquaredDifference,
			op.CodeMaximum, op.CodeMinimum, op.CodePRelu, op.CodeAbs, op.CodeNeg, op.CodeSquare, op.CodeSqrt,
			op.CodeRsqrt, op.CodeExp, op.CodeLog, op.CodeSin, op.CodeCos, op.CodeTanh, op.CodeLogistic, op.CodeGelu,
			op.CodeElu, op.CodeHardSwish, op.CodeLeakyRelu, op.CodeRelu, op.CodeRelu6, op.CodeRelu0To1, op.CodeReluN1To1,
		},
		decides: {
			op.CodeArgMax, op.CodeArgMin, op.CodeTopKV2, op.CodeWhere, op.CodeUnique, op.CodeBucketize, op.CodeRange,
			op.CodeQuantize, op.CodeFakeQuant, op.CodeNonMaxSuppressionV4, op.CodeNonMaxSuppressionV5,
			op.CodeEqual, op.CodeNotEqual, op.CodeLess, op.CodeLessEqual, op.CodeGreater, op.CodeGreaterEqual,
			op.CodeFloor, op.CodeCeil, op.CodeRound,
		},
		rearranges: {
			op.CodeReshape, op.CodeSqueeze, op.CodeExpandDims, op.CodeTranspose, op.CodeSlice, op.CodeStridedSlice,
			op.CodePad, op.CodeMirrorPad, op.CodeConcatenation, op.CodePack, op.CodeUnpack, op.CodeSplit, op.CodeSplitV,
			op.CodeDepthToSpace, op.CodeSpaceToDepth, op.CodeShape,
		},
		expands: {op.CodeDequantize, op.CodeEmbeddingLookup},
	} {
		for _, code := range codes {
			byCode[code] = how
		}
	}
	return byCode
}()

// A widener gives 16-bit floats float32 twins. Both maps go from a tensor to its twin.
type widener struct {
	*Graph
	roundEveryNode bool
	unrounded      map[int]int // what a widened node computed
	rounded        map[int]int // what the tensor itself holds
}

func (g *Graph) isHalf(id int) bool {
	return id != model.Absent && (g.Tensors[id].Type == tensor.Float16 || g.Tensors[id].Type == tensor.BFloat16)
}

// widen has arithmetic on 16-bit floats done in float32, and rounds a result where something reads it as stored.
func (g *Graph) widen(outputs []int, o Options) {
	w := widener{Graph: g, roundEveryNode: o.AsWritten, unrounded: map[int]int{}, rounded: map[int]int{}}
	nodes, declared := g.Nodes, len(g.Tensors)
	g.Nodes = nil
	for _, n := range nodes {
		if w.wants(&n) {
			w.addWidened(n)
		} else {
			g.Nodes = append(g.Nodes, n)
		}
	}

	read := map[int]bool{}
	for _, id := range outputs {
		read[id] = true
	}
	for _, n := range g.Nodes {
		for _, id := range n.Inputs {
			read[id] = true
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n Node) bool {
		isRounding := n.Code == op.CodeCast && len(n.Inputs) == 1 && n.Inputs[0] >= declared
		return isRounding && !read[n.Outputs[0]] && !slices.Contains(o.Kept, g.Tensors[n.Outputs[0]].Name)
	})
}

func (w *widener) wants(n *Node) bool {
	reads, writes := slices.ContainsFunc(n.Inputs, w.isHalf), slices.ContainsFunc(n.Outputs, w.isHalf)
	switch treatments[n.Code] {
	case computes, decides:
		return reads || writes
	case rearranges:
		return reads && !slices.ContainsFunc(n.Inputs, func(id int) bool {
			_, isThere := w.unrounded[id]
			return w.isHalf(id) && !isThere
		})
	case expands:
		return writes && !reads
	default:
		return false
	}
}

func (w *widener) addWidened(n Node) {
	outputs := n.Outputs
	n.Inputs, n.Outputs = slices.Clone(n.Inputs), slices.Clone(outputs)
	for i, id := range n.Inputs {
		if w.isHalf(id) {
			n.Inputs[i] = w.twinToRead(&n, id)
		}
	}
	for i, id := range outputs {
		if w.isHalf(id) {
			n.Outputs[i] = w.newTwin(id)
		}
	}
	w.Nodes = append(w.Nodes, n)
	for i, id := range outputs {
		if !w.isHalf(id) {
			continue
		}
		w.add(&n, op.CodeCast, &op.Cast{}, []int{n.Outputs[i]}, []int{id})
		if !w.roundEveryNode {
			w.unrounded[id] = n.Outputs[i]
		}
	}
}

func (w *widener) twinToRead(reader *Node, id int) int {
	if twin, ok := w.unrounded[id]; ok && treatments[reader.Code] != decides {
		return twin
	}
	twin, ok := w.rounded[id]
	if !ok {
		twin = w.newTwin(id)
		w.add(reader, op.CodeDequantize, nil, []int{id}, []int{twin})
	}
	if !w.Tensors[id].Variable {
		w.rounded[id] = twin
	}
	return twin
}

func (w *widener) newTwin(id int) int {
	t := w.Tensors[id]
	return w.declare(tensor.Info{Name: t.Name + " (as float32)", Type: tensor.Float32, Shape: t.Shape})
}
