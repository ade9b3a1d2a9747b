package model_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/schema"
	"github.com/tfl-go/tfl/tensor"
)

func seeds() [][]byte {
	blockwise, _ := withBlockwiseWeights()
	behind := newRawFile()
	behind.addTensor("w", tensor.Int4, 4, behind.addBuffer(493, 2), behind.quantizationDetails(schema.QuantizationDetailsBlockwiseQuantization))
	behind.addTensor("s", tensor.Float16, 2, behind.addBuffer(495, 4), 0)
	behind.addNode(32, 0, 490, 2)
	return [][]byte{everything().Bytes(), blockwise.Bytes(), behind.finish(500)}
}

// parseAndUse fails unless the file is refused in one of the two ways, or keeps Model's promises.
func parseAndUse(t *testing.T, file []byte) {
	m, err := model.Parse(file)
	if err != nil {
		require.NotEqual(t, errors.Is(err, model.ErrInvalid), errors.Is(err, errors.ErrUnsupported), err)
		return
	}
	for _, g := range m.Subgraphs {
		indices := slices.Concat(g.Inputs, g.Outputs)
		for _, n := range g.Nodes {
			present := slices.DeleteFunc(slices.Clone(n.Inputs), func(i int) bool { return i == model.Absent })
			indices = append(indices, slices.Concat(present, n.Outputs, n.Intermediates)...)
		}
		for _, i := range indices {
			require.NotNil(t, g.Tensors[i])
		}
		for _, declared := range g.Tensors {
			useTensor(t, declared)
		}
	}
	for _, s := range m.Signatures {
		for _, named := range slices.Concat(s.Inputs, s.Outputs) {
			require.NotNil(t, m.Subgraphs[s.Subgraph].Tensors[named.Tensor])
		}
	}
}

func useTensor(t *testing.T, declared *model.Tensor) {
	size, err := declared.ByteSize()
	require.NoError(t, err)
	if declared.Constant == nil || size > 1<<16 {
		return
	}
	values, err := declared.Dense()
	require.NoError(t, err)
	if declared.Type == tensor.String {
		require.Len(t, values.Strings(), declared.Shape.Len())
	} else if _, err := values.AppendFloats(nil); err != nil {
		require.ErrorContains(t, err, "does not convert")
	}
}

func TestEveryByteMayBeWrong(t *testing.T) {
	for _, file := range seeds() {
		for i, original := range file {
			for _, wrong := range []byte{0, original + 1, original - 4, 0x7f, 0xff} {
				file[i] = wrong
				parseAndUse(t, file)
			}
			file[i] = original
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range seeds() {
		f.Add(file)
	}
	f.Fuzz(parseAndUse)
}
