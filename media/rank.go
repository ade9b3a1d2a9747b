package media

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/tensor"
)

// A Class is one of a model's answers.
type Class struct {
	Index int
	Label string // empty if the class has none
	// Score is the model's own, dequantized: a probability for some models, a logit for others.
	Score float32
}

// Rank returns the top best classes, or all if top is 0, best first. Scores is a vector, with any
// number of dimensions of size 1. Ties go to the lower index, and NaN ranks last.
func Rank(scores *tensor.Tensor, labels Labels, top int) ([]Class, error) {
	values, err := scores.AppendFloats(nil)
	if err != nil {
		return nil, err
	}
	if shape := scores.Shape(); len(shape) > 0 && slices.Max(shape) != scores.Len() {
		return nil, fmt.Errorf("tensor %q has shape %v, want one vector of scores", scores.Name(), shape)
	}
	classes := make([]Class, len(values))
	for i, score := range values {
		classes[i] = Class{i, labels.Name(i), score}
	}
	slices.SortStableFunc(classes, func(a, b Class) int { return cmp.Compare(b.Score, a.Score) })
	if top > 0 && top < len(classes) {
		classes = slices.Clone(classes[:top])
	}
	return classes, nil
}
