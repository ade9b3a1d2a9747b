package exec

import (
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/internal/base/view"
	"github.com/tfl-go/tfl/tensor"
)

// maxRequest is above every memory limit. Requests are cut down to it, so that their sums cannot overflow.
const maxRequest = 1 << 48

// The memory limit applies to the sum of what the program has reserved and what one machine holds. Only this
// file changes either count, and passing the limit is always an error.

// An account counts memory of a machine that is given back together. Each is for one goroutine at a time.
type account struct {
	machine *Machine
	held    int64
}

// take counts n more bytes, before they are allocated.
func (a *account) take(n int64, what string) error {
	m := a.machine
	if err := m.program.checkMemory(m.program.reserved.Load()+m.held.Add(n), what); err != nil {
		m.held.Add(-n)
		return err
	}
	a.held += n
	return nil
}

func (a *account) give(n int64) {
	a.held -= n
	a.machine.held.Add(-n)
}

func (a *account) close() { a.give(a.held) }

// pass has another account of the machine count n of a's bytes.
func (a *account) pass(n int64, to *account) {
	a.held -= n
	to.held += n
}

// bequeath has the program count all of a's bytes.
func (a *account) bequeath(what string) error {
	n := a.held
	a.close()
	return a.machine.program.reserve(n, 0, what)
}

func (p *Program) checkMemory(total int64, what string) error {
	if total > p.config.MemoryLimit {
		what = "with " + what + ", the model"
		return &LimitError{Limit: "memory", What: what, Need: total, Max: p.config.MemoryLimit}
	}
	return nil
}

// reserve counts n bytes for the life of the program. Besides is what the machine that asks holds.
func (p *Program) reserve(n, besides int64, what string) error {
	n = min(max(n, 0), maxRequest)
	err := p.checkMemory(p.reserved.Add(n)+besides, what)
	if err != nil {
		p.reserved.Add(-n)
	}
	return err
}

// Unreserve gives back bytes that were reserved.
func (p *Program) Unreserve(bytes int) { p.reserved.Add(-int64(bytes)) }

// sizeOf returns the bytes in a tensor, if it is within the limits.
func (p *Program) sizeOf(info tensor.Info) (int, error) {
	if rank := len(info.Shape); rank > p.config.RankLimit {
		what := fmt.Sprintf("tensor %q", info.Name)
		return 0, &LimitError{Limit: "rank", What: what, Need: int64(rank), Max: int64(p.config.RankLimit)}
	}
	size, err := info.ByteSize()
	if err != nil {
		return 0, fmt.Errorf("tensor %q: %w", info.Name, err)
	}
	if int64(size) > p.config.MemoryLimit {
		what := fmt.Sprintf("tensor %q of shape %v", info.Name, info.Shape)
		return 0, &LimitError{Limit: "memory", What: what, Need: int64(size), Max: p.config.MemoryLimit}
	}
	return size, nil
}

// A cell is a tensor with memory of its own, which grows as needed. Its shape is never changed in
// place, so anyone may keep it.
type cell struct {
	tensor.Tensor
	sized    bool // the tensor has memory for its shape
	capacity int  // in bytes
	bytes    []byte
	strings  []string
}

// describe gives the cell a description and no values. It keeps its memory for later.
func (c *cell) describe(info tensor.Info) {
	if (info.Type == tensor.String) != (c.Type() == tensor.String) {
		c.bytes, c.strings = nil, nil
	}
	c.Tensor, c.sized = *tensor.Over(info, nil), false
}

// resize gives the cell shape, which it keeps, and memory that holds leftovers. On failure it is unchanged.
func (c *cell) resize(a *account, shape tensor.Shape) error {
	if c.sized && c.Shape().Equal(shape) {
		return nil
	}
	info := c.Info()
	info.Shape = shape
	size, err := a.machine.program.sizeOf(info)
	if err != nil {
		return err
	}
	if size > c.capacity || c.bytes == nil && c.strings == nil {
		if err := c.grow(a, size); err != nil {
			return err
		}
	}
	if info.Type == tensor.String {
		c.Tensor = *tensor.OverStrings(info, slices.Clip(c.strings[:shape.Len()]))
	} else {
		c.Tensor = *tensor.Over(info, c.bytes[:size:size])
	}
	c.sized = true
	return nil
}

// renew is like resize, but leaves zeros, and gives up memory that is far more than it needs.
func (c *cell) renew(a *account, shape tensor.Shape) error {
	before := c.capacity
	if err := c.resize(a, shape); err != nil || c.capacity > before {
		return err
	}
	if size, _ := c.Info().ByteSize(); size >= c.capacity/2 {
		clear(c.Bytes())
		clear(c.Strings())
		return nil
	}
	a.give(int64(c.capacity))
	*c = cell{Tensor: c.Tensor}
	return c.resize(a, shape)
}

// stringBytes is what tensor.Info.ByteSize counts for each string.
const stringBytes = 16

func (c *cell) grow(a *account, size int) error {
	// Room to spare keeps a tensor that grows on every turn of a loop from moving each time.
	roomy := max(size, c.capacity+c.capacity/8)
	if roomy > size && a.take(int64(roomy-c.capacity), "") == nil {
		size = roomy
	} else if err := a.take(int64(size-c.capacity), fmt.Sprintf("tensor %q", c.Name())); err != nil {
		return err
	}
	c.capacity = size
	if c.Type() == tensor.String {
		c.strings = make([]string, size/stringBytes)
	} else {
		c.bytes = view.Aligned(size)
	}
	return nil
}

// assign gives the cell the shape and values of src, which has its type.
func (c *cell) assign(a *account, src *tensor.Tensor) error {
	if err := c.resize(a, src.Shape()); err != nil {
		return err
	}
	copyValues(&c.Tensor, src)
	return nil
}

func copyValues(dst, src *tensor.Tensor) {
	if dst.Type() == tensor.String {
		copy(dst.Strings(), src.Strings())
		return
	}
	copy(dst.Bytes(), src.Bytes())
}

// sharesMemory reports whether two tensors of numbers are the very same bytes, of which there are some.
func sharesMemory(a, b *tensor.Tensor) bool { return sameBytes(a.Bytes(), b.Bytes()) }

func sameBytes(x, y []byte) bool { return len(x) > 0 && len(x) == len(y) && &x[0] == &y[0] }

// over returns a tensor with src's shape and memory, and the rest of its description from info.
func over(info tensor.Info, src *tensor.Tensor) tensor.Tensor {
	info.Shape = src.Shape()
	if info.Type == tensor.String {
		return *tensor.OverStrings(info, src.Strings())
	}
	return *tensor.Over(info, src.Bytes())
}
