package gles

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	glLinkStatus              = 0x8B82
	glComputeShader           = 0x91B9
	glShaderStorageBarrierBit = 0x2000
)

// idlePrograms is how many programs that nobody holds stay compiled, so that resizing back and forth
// compiles nothing while ever new shapes cannot fill the device.
const idlePrograms = 512

// A Program is a compiled compute shader. It must use an ivec3 uniform at location 0.
type Program struct {
	id      uintptr
	source  string
	holders int
}

type programCache struct {
	bySource map[string]*Program
	idle     []*Program // oldest first
}

// Program returns the program with that source, compiling it if it is new. Release gives it back.
func (c *Context) Program(source string) (*Program, error) {
	p := c.programs.bySource[source]
	if p == nil {
		id, err := c.compile(source)
		if err != nil {
			return nil, err
		}
		p = &Program{id: id, source: source}
		c.programs.bySource[source] = p
	} else if i := slices.Index(c.programs.idle, p); i >= 0 {
		c.programs.idle = slices.Delete(c.programs.idle, i, i+1)
	}
	p.holders++
	return p, nil
}

// Release undoes one call of Program.
func (c *Context) Release(p *Program) error {
	cache := &c.programs
	if p.holders--; p.holders == 0 {
		cache.idle = append(cache.idle, p)
	}
	if len(cache.idle) <= idlePrograms {
		return nil
	}
	oldest := cache.idle[0]
	cache.idle = slices.Delete(cache.idle, 0, 1)
	delete(cache.bySource, oldest.source)
	return c.deleteProgram(oldest.id)
}

func (c *Context) deleteProgram(id uintptr) error {
	c.call(c.gl.deleteProgram, id)
	return c.check("freeing a shader")
}

func (c *Context) compile(source string) (uintptr, error) {
	text := c.lendString(source)
	id := uintptr(uint32(c.call(c.gl.createShaderProgramv, glComputeShader, 1, lend(&c.caller, &text))))
	var linked int32
	c.call(c.gl.getProgramiv, id, glLinkStatus, lend(&c.caller, &linked))
	err := c.check("compiling a shader")
	if err == nil && linked == 0 {
		err = fmt.Errorf("the driver refused a shader: %s", c.compilerLog(id))
	}
	if err != nil {
		return 0, errors.Join(err, c.deleteProgram(id))
	}
	return id, nil
}

func (c *Context) compilerLog(id uintptr) string {
	var log [2048]byte
	var length int32
	c.call(c.gl.getProgramInfoLog, id, uintptr(len(log)), lend(&c.caller, &length), lend(&c.caller, &log))
	return strings.TrimSpace(string(log[:length]))
}

// A Dispatch is one launch of a program.
type Dispatch struct {
	Program    *Program
	Buffers    []Buffer // by binding
	Uniform    [3]int
	WorkGroups int
}

// Run starts d. It sees what every earlier dispatch wrote.
func (c *Context) Run(d *Dispatch) error {
	c.call(c.gl.useProgram, d.Program.id)
	for binding, b := range d.Buffers {
		c.call(c.gl.bindBufferBase, glShaderStorageBuffer, uintptr(binding), uintptr(b))
	}
	c.call(c.gl.uniform3i, 0, uintptr(d.Uniform[0]), uintptr(d.Uniform[1]), uintptr(d.Uniform[2]))
	c.call(c.gl.memoryBarrier, glShaderStorageBarrierBit)
	c.call(c.gl.dispatchCompute, uintptr(d.WorkGroups), 1, 1)
	return c.check("running a shader")
}
