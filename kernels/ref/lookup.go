package ref

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/internal/operator"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/kernels/ref/internal/farmhash"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// embeddingLookup computes out[i] = table[ids[i]], dequantized if only the output is float.
func embeddingLookup(p kernels.Prep) (kernels.Step, error) {
	rows, width := p.Input(1).Shape()[0], p.Input(1).Shape()[1:].Len()
	move := moveElements
	if p.Input(1).Type() != p.Output(0).Type() {
		move = dequantizeRow
	}
	return kernels.StepFunc(func(c kernels.Call) error {
		ids, table, out := c.Input(0), c.Input(1), c.Output(0)
		for i := range ids.Len() {
			row, err := operator.Index(ids, i, rows)
			if err != nil {
				return err
			}
			move(out, i*width, table, row*width, width)
		}
		return nil
	}), nil
}

// dequantizeRow reads a uint8 table as signed, as TFLite does.
func dequantizeRow(dst *tensor.Tensor, to int, table *tensor.Tensor, from, width int) {
	q, stored, out := table.Quantization(), table.Bytes(), data[float32](dst)[to:][:width]
	scale := q.Scale()
	if q.BlockSize == 0 && !q.PerTensor() {
		scale = q.Scales[from/width]
	}
	for i := range out {
		if q.BlockSize > 0 && !q.PerTensor() {
			scale = q.ScaleAt((from + i) / q.BlockSize)
		}
		switch table.Type() {
		case tensor.Int2:
			out[i] = float32(int2At(stored, from+i)) * scale
		case tensor.Int4:
			out[i] = float32(int4At(stored, from+i)) * scale
		default:
			out[i] = float32(int8(stored[from+i])) * scale
		}
	}
}

// embeddingLookupSparse sums weighted rows of the table into the bucket that each one's coordinates
// name, all but the last. The combiner then divides each run of rows that share a bucket.
func embeddingLookupSparse(p kernels.Prep) (kernels.Step, error) {
	how := p.Node().Options.(*op.EmbeddingLookupSparse).Combiner
	depth, rows, width := p.Input(2).Len(), p.Input(4).Shape()[0], p.Input(4).Shape()[1:].Len()
	buckets := p.Output(0).Shape()[:depth-1]
	return kernels.StepFunc(func(c kernels.Call) error {
		weights, table, out := data[float32](c.Input(3)), data[float32](c.Input(4)), data[float32](c.Output(0))
		clear(out)
		current, first := 0, 0
		for i, weight := range weights {
			row, err := operator.Index(c.Input(0), i, rows)
			if err != nil {
				return err
			}
			bucket, err := operator.Point(c.Input(1), i*depth, buckets)
			if err != nil {
				return err
			}
			if bucket != current {
				normalizeBucket(out[current*width:][:width], weights[first:i], how)
				current, first = bucket, i
			}
			for k, x := range table[row*width:][:width] {
				out[bucket*width+k] += x * weight
			}
		}
		normalizeBucket(out[current*width:][:width], weights[first:], how)
		return nil
	}), nil
}

func normalizeBucket(bucket, weights []float32, how op.Combiner) {
	if how == op.CombinerSum || len(weights) == 0 {
		return
	}
	var divisor, squares float32
	for _, w := range weights {
		divisor, squares = divisor+w, squares+w*w
	}
	if how == op.CombinerSqrtn {
		divisor = float32(math.Sqrt(float64(squares)))
	}
	for i := range bucket {
		bucket[i] /= divisor
	}
}

// hashtableLookup finds each query among sorted keys. One that is missing gets zeros.
func hashtableLookup(c kernels.Call) error {
	keys, values, out, hits := data[int32](c.Input(1)), c.Input(2), c.Output(0), c.Output(1).Bytes()
	width := values.Shape()[1:].Len()
	clearElements(out)
	clear(hits)
	for i, query := range data[int32](c.Input(0)) {
		if row, found := slices.BinarySearch(keys, query); found {
			copyElements(out, i*width, values, row*width, width)
			hits[i] = 1
		}
	}
	return nil
}

// lshProjection makes one bit for each seed. The sparse form packs each row's bits into a number,
// and adds an offset that sets the rows apart.
func lshProjection(p kernels.Prep) (kernels.Step, error) {
	sparse := p.Node().Options.(*op.LSHProjection).Type == op.LSHProjectionSparse
	bits, weighted := p.Input(0).Shape()[1], p.Node().Input(2) != nil
	keySize := 4 + p.Input(1).Shape()[1:].Len()*p.Input(1).Type().Size()
	p.Scratch(keySize, 0)
	return kernels.StepFunc(func(c kernels.Call) error {
		key, out := c.Scratch()[:keySize], data[int32](c.Output(0))
		var weights []float32
		if weighted {
			weights = data[float32](c.Input(2))
		}
		for row := range out {
			out[row] = int32(row) << bits
		}
		for i, seed := range view.As[[4]byte](c.Input(0).Bytes()) {
			copy(key, seed[:])
			if bit := hashSign(key, c.Input(1).Bytes(), weights); sparse {
				out[i/bits] += bit << (bits - 1 - i%bits)
			} else {
				out[i] = bit
			}
		}
		return nil
	}), nil
}

// hashSign returns 1 if the weighted sum of the rows' hashes is positive. Key starts with the seed,
// and has room for a row.
func hashSign(key, rows []byte, weights []float32) int32 {
	score := 0.0
	for row := 0; len(rows) > 0; row++ {
		rows = rows[copy(key[4:], rows):]
		hash := float64(int64(farmhash.Fingerprint64(key)))
		if weights != nil {
			hash = float64(hash * float64(weights[row]))
		}
		score += hash
	}
	if score > 0 {
		return 1
	}
	return 0
}
