package tensor

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Shape lists a tensor's dimensions, outermost first. An empty Shape is a scalar's.
type Shape []int

// Len returns the number of elements. It may overflow on a shape that no tensor could have.
func (s Shape) Len() int {
	n := 1
	for _, d := range s {
		n *= d
	}
	return n
}

// Equal reports whether the shapes have the same dimensions.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// String formats the shape as [1, 224, 224, 3].
func (s Shape) String() string {
	text := []byte{'['}
	for i, d := range s {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = strconv.AppendInt(text, int64(d), 10)
	}
	return string(append(text, ']'))
}

// check refuses negative dimensions, and shapes in which the product of any dimensions, times width,
// could overflow. Zeros count as ones, so that the strides of an empty tensor are safe too.
func (s Shape) check(width int) error {
	room := math.MaxInt / width
	for axis, d := range s {
		if d < 0 {
			return fmt.Errorf("shape %v has a negative size on axis %d", s, axis)
		}
		if d > room {
			return fmt.Errorf("shape %v is too large: its size overflows", s)
		}
		room /= max(d, 1)
	}
	return nil
}
