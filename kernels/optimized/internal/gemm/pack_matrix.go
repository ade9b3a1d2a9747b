package gemm

import (
	"github.com/tfl-go/tfl/internal/base/sizes"
	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/move"
	"github.com/tfl-go/tfl/internal/ukernel"
	"github.com/tfl-go/tfl/tensor"
)

// maxPanelBytes keeps a panel in the second-level cache while every row passes over it.
const maxPanelBytes = 640 << 10

// A matrixPacker lays a filter out for Multiply. It takes a few columns at a time, each in the kernel's type
// and in the order of the runs, and transposes them into their panel.
type matrixPacker struct {
	*Packed
	runInputs   int // the elements of a run, with its padding
	columnBytes int
	together    int // columns that are transposed at once
	// transposers interleave so many columns into a panel of that stride.
	transposers map[[2]int]*move.Plan
	// turners take so many columns out of a matrix of bytes whose columns lie side by side, to the end of temp.
	turners map[int]*move.Plan
}

// newMatrixPacker lays out p. One call of Multiply will take about perCall elements of each row.
func newMatrixPacker(p *Packed, perCall int) *matrixPacker {
	m, k, w := &matrixPacker{Packed: p}, p.Kernel, p.weights
	m.listTaps()
	m.runInputs = p.Run / k.InputSize()
	m.columnBytes = len(p.Taps) * p.Run / k.StepBytes * k.WeightBytes
	m.together = min(sizes.CeilDiv(4, k.WeightBytes), k.PanelVectors) * k.Lanes
	p.tempSize = m.tempBytes()
	if w.RowFactor() != 0 {
		p.Flags |= ukernel.AddRowTerms
	}
	m.cutPanels(p.columns()/p.how.Groups, perCall*k.Weights.Bits()/8)
	if !m.hasRowsAsStored(&w.Filter) {
		m.planTransposers()
	}
	if w.WeightType.Bits() == 8 && w.Kernel.Integer() && m.hasColumnsSideBySide(&w.Filter) {
		m.planTurners()
	}
	return m
}

func (m *matrixPacker) listTaps() {
	f, size := &m.weights.Filter, m.Kernel.InputSize()
	if m.Kernel.Weights.IsScaled() { // each block of a row is a tap
		m.Used = f.scaledBlock() * size
		for offset := 0; offset < f.Inputs.Size*size; offset += m.Used {
			m.Taps = append(m.Taps, Tap{Offset: offset})
		}
		m.Run = m.Used
		return
	}
	across := f.Cols.Size
	m.Used = f.Inputs.Size * size
	if m.how.WholeRows {
		m.Used *= f.Cols.Size + (m.how.Pixels-1)*m.how.Stride
		across = 1
	}
	m.Run = roundUp(m.Used, m.Kernel.RunUnit())
	for y := range f.Rows.Size {
		for x := range across {
			m.Taps = append(m.Taps, Tap{Y: y, X: x})
		}
	}
}

// panelBytes returns the size of a panel of that stride.
func (m *matrixPacker) panelBytes(stride int) int {
	return len(m.Taps) * m.Kernel.TapBytes(m.Run, stride)
}

// cutPanels divides each group's columns into panels of nearly equal widths.
func (m *matrixPacker) cutPanels(cols, columnBytes int) {
	k := m.Kernel
	widest := min(k.PanelVectors, max(maxPanelBytes/max(columnBytes*k.Lanes, 1), 2))
	for group := range m.how.Groups {
		for col := 0; col < cols; {
			left := k.Vectors(cols - col)
			vectors := sizes.CeilDiv(left, sizes.CeilDiv(left, widest))
			panel := Panel{
				Col: group*cols + col, Cols: min(vectors*k.Lanes, cols-col), Group: group,
				Stride: vectors * k.Lanes * k.WeightBytes, Data: m.dataSize, Params: m.paramsSize,
			}
			m.Panels = append(m.Panels, panel)
			m.dataSize += m.panelBytes(panel.Stride)
			m.paramsSize += vectors * k.ParamBytes(m.Flags)
			col += vectors * k.Lanes
		}
	}
}

// hasRowsAsStored reports whether the filter's rows need only be copied into the panels.
func (m *matrixPacker) hasRowsAsStored(f *Filter) bool {
	return f.WeightType == tensor.Float32 && m.hasColumnsSideBySide(f)
}

func (m *matrixPacker) hasColumnsSideBySide(f *Filter) bool {
	return m.how.Pixels*f.Phases.Size == 1 && f.Outputs.Stride == 1 &&
		f.Depth() == f.Inputs.Size && f.Data[1] == nil && f.Layers.Size <= 1
}

func (m *matrixPacker) fill(f *Filter, p Panel, data []byte, sums []int32, temp []byte) {
	k := m.Kernel
	if m.hasRowsAsStored(f) {
		stored, first := f.at(p.Col, 0, 0)
		runs := ukernel.Runs{Count: f.Depth(), Size: 4 * p.Cols, DstStride: p.Stride, SrcStride: 4 * f.Inputs.Stride}
		ukernel.FlipRuns(k.Tier, data, stored[4*first:], runs, 0)
		return
	}
	for first := 0; first < p.Cols; first += m.together {
		n := min(m.together, p.Cols-first)
		columns := m.columns(f, p.Col+first, n, temp)
		if k.Integer() && k.Weights != ukernel.BlockInt4 {
			m.sumColumns(sums[first:][:n], columns)
		}
		into := data[k.ScaleRows()*p.Stride+first*k.WeightBytes:]
		m.transposers[[2]int{n, p.Stride}].Run([][]byte{into}, [][]byte{columns}, 0, 1)
	}
	if k.TakesWords {
		k.OrderNibbles(data[:m.panelBytes(p.Stride)])
	}
	switch {
	case k.Weights == ukernel.BlockInt4:
		m.fillBlockScales(f, p, data, sums)
	case k.Weights.IsScaled():
		m.fillScales(f, p, data)
	case k.SplitsPairs && k.Weights == ukernel.Int16:
		splitPairs(view.As[int16](data[:m.panelBytes(p.Stride)]))
	case k.SplitsPairs && k.Weights == ukernel.Int8:
		splitPairs(data[:m.panelBytes(p.Stride)])
	}
}

func (m *matrixPacker) fillScales(f *Filter, p Panel, data []byte) {
	tapFloats, scales := m.Kernel.TapBytes(m.Run, p.Stride)/4, view.As[float32](data)
	for col := range p.Cols {
		_, first := f.at(p.Col+col, 0, 0)
		run := first / f.Reals.Run % f.Reals.Len()
		for tap := range m.Taps {
			scales[tap*tapFloats+col] = f.Reals.Scale(run + tap)
		}
	}
}

// splitPairs sorts each vector of four pairs into the first of each, then the second.
func splitPairs[T any](weights []T) {
	for ; len(weights) >= 8; weights = weights[8:] {
		v := (*[8]T)(weights)
		*v = [...]T{v[0], v[2], v[4], v[6], v[1], v[3], v[5], v[7]}
	}
}

func (m *matrixPacker) planTransposers() {
	k := m.Kernel
	steps := m.Run / k.StepBytes // in a tap
	m.transposers = map[[2]int]*move.Plan{}
	for _, p := range m.Panels {
		for first := 0; first < p.Cols; first += m.together {
			key := [2]int{min(m.together, p.Cols-first), p.Stride}
			if m.transposers[key] != nil {
				continue
			}
			row := p.Stride / k.WeightBytes
			axes := []move.Axis{{Extent: len(m.Taps) * steps, Src: 1, Dst: row}}
			if k.Weights.IsScaled() {
				axes = []move.Axis{{Extent: len(m.Taps), Src: steps, Dst: k.TapBytes(m.Run, row)}, {Extent: steps, Src: 1, Dst: row}}
			}
			if k.Weights == ukernel.BlockInt4 {
				inBlock := ukernel.BlockInputs / k.StepBytes
				axes = []move.Axis{
					{Extent: steps / inBlock, Src: inBlock, Dst: k.TapBytes(ukernel.BlockInputs, row)},
					{Extent: inBlock, Src: 1, Dst: row},
				}
			}
			axes = append(axes, move.Axis{Extent: key[0], Src: len(m.Taps) * steps, Dst: 1})
			m.transposers[key] = move.NewPlan(k.Tier, move.Box(axes...), k.WeightBytes)
		}
	}
}

func (m *matrixPacker) planTurners() {
	inputs := m.weights.Inputs
	m.tempSize += m.together * inputs.Size
	m.turners = map[int]*move.Plan{}
	for key := range m.transposers {
		n := key[0]
		turn := move.Box(move.Axis{Extent: n, Src: 1, Dst: inputs.Size}, move.Axis{Extent: inputs.Size, Src: inputs.Stride, Dst: 1})
		m.turners[n] = move.NewPlan(m.Kernel.Tier, turn, 1)
	}
}
