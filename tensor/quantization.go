package tensor

// Quantization maps stored integers to real numbers: real = scale * (stored - zeroPoint).
// It is immutable. Scales and ZeroPoints have the same length, which is at least 1.
type Quantization struct {
	// Scales holds one scale for the tensor, one for each index along Axis, or one for each block.
	Scales     []float32
	ZeroPoints []int32
	// Axis is the dimension that several scales run along.
	Axis int
	// BlockSize, unless 0, gives each run of that many elements of the last dimension its own scale.
	BlockSize int
}

// Scale returns the first scale, or 0 if q is nil.
func (q *Quantization) Scale() float32 {
	if q == nil {
		return 0
	}
	return q.Scales[0]
}

// ZeroPoint returns the first zero point, or 0 if q is nil.
func (q *Quantization) ZeroPoint() int32 {
	if q == nil {
		return 0
	}
	return q.ZeroPoints[0]
}

// PerTensor reports whether one scale serves every element. It is false if q is nil.
func (q *Quantization) PerTensor() bool { return q != nil && len(q.Scales) == 1 }
