package gles

import (
	"errors"
	"fmt"
)

const (
	glShaderStorageBuffer    = 0x90D2
	glDynamicCopy            = 0x88EA
	glMapReadBit             = 0x1
	glMapWriteBit            = 0x2
	glMapInvalidateBufferBit = 0x8
	glBufferUpdateBarrierBit = 0x200
)

// A Buffer is memory on the device. The zero value is no buffer.
type Buffer uint32

// NewBuffer returns size bytes of leftovers.
func (c *Context) NewBuffer(size int) (Buffer, error) {
	var b Buffer
	c.call(c.gl.genBuffers, 1, lend(&c.caller, &b))
	c.buffers++
	c.call(c.gl.bindBuffer, glShaderStorageBuffer, uintptr(b))
	c.call(c.gl.bufferData, glShaderStorageBuffer, uintptr(size), 0, glDynamicCopy)
	if err := c.check(fmt.Sprintf("allocating %d bytes", size)); err != nil {
		return 0, errors.Join(err, c.DeleteBuffer(b))
	}
	return b, nil
}

// DeleteBuffer frees b.
func (c *Context) DeleteBuffer(b Buffer) error {
	c.call(c.gl.deleteBuffers, 1, lend(&c.caller, &b))
	c.buffers--
	return c.check("freeing a buffer")
}

// Write copies data to the start of b, and leaves the rest undefined.
func (c *Context) Write(b Buffer, data []byte) error {
	return c.mapped("writing to the GPU", b, len(data), glMapWriteBit|glMapInvalidateBufferBit,
		func(memory []byte) { copy(memory, data) })
}

// Read waits for the dispatches so far, and copies the start of b to data.
func (c *Context) Read(b Buffer, data []byte) error {
	return c.mapped("reading from the GPU", b, len(data), glMapReadBit, func(memory []byte) { copy(data, memory) })
}

func (c *Context) mapped(doing string, b Buffer, size int, access uintptr, use func([]byte)) error {
	if size == 0 { // GL refuses to map nothing
		return nil
	}
	c.call(c.gl.memoryBarrier, glBufferUpdateBarrierBit)
	c.call(c.gl.bindBuffer, glShaderStorageBuffer, uintptr(b))
	intact := false
	if address := c.call(c.gl.mapBufferRange, glShaderStorageBuffer, 0, uintptr(size), access); address != 0 {
		use(foreignBytes(address, size))
		intact = isTrue(c.call(c.gl.unmapBuffer, glShaderStorageBuffer))
	}
	if err := c.check(doing); err != nil || intact {
		return err
	}
	return fmt.Errorf("%s: the driver lost the buffer's contents", doing)
}
