package gles

import (
	"errors"
	"fmt"
	"math"
)

const (
	glOutOfMemory                    = 0x0505
	glContextLost                    = 0x0507
	glRenderer                       = 0x1F01
	glVersion                        = 0x1F02
	glMaxComputeShaderStorageBlocks  = 0x90DB
	glMaxShaderStorageBufferBindings = 0x90DD
	glMaxShaderStorageBlockSize      = 0x90DE
	glMaxComputeWorkGroupCount       = 0x91BE
)

// ErrOutOfMemory is wrapped by the error of a call for which the device had no room.
var ErrOutOfMemory = errors.New("the GPU is out of memory")

// A Context is the GL state of a Device. Each method checks for GL errors before it returns.
type Context struct {
	caller
	gl       functions
	programs programCache
	buffers  int // how many are alive
}

type functions struct {
	getError, getString, getIntegerv, getIntegeriv, getInteger64v        function
	genBuffers, deleteBuffers, bindBuffer, bindBufferBase, bufferData    function
	mapBufferRange, unmapBuffer                                          function
	createShaderProgramv, getProgramiv, getProgramInfoLog, deleteProgram function
	useProgram, uniform3i, dispatchCompute, memoryBarrier                function
}

func newContext(find func(string) function) (*Context, error) {
	c := &Context{programs: programCache{bySource: map[string]*Program{}}}
	gl := &c.gl
	return c, resolve(find, map[string]*function{
		"glGetError": &gl.getError, "glGetString": &gl.getString, "glGetIntegerv": &gl.getIntegerv,
		"glGetIntegeri_v": &gl.getIntegeriv, "glGetInteger64v": &gl.getInteger64v,
		"glGenBuffers": &gl.genBuffers, "glDeleteBuffers": &gl.deleteBuffers, "glBindBuffer": &gl.bindBuffer,
		"glBindBufferBase": &gl.bindBufferBase, "glBufferData": &gl.bufferData,
		"glMapBufferRange": &gl.mapBufferRange, "glUnmapBuffer": &gl.unmapBuffer,
		"glCreateShaderProgramv": &gl.createShaderProgramv, "glGetProgramiv": &gl.getProgramiv,
		"glGetProgramInfoLog": &gl.getProgramInfoLog, "glDeleteProgram": &gl.deleteProgram,
		"glUseProgram": &gl.useProgram, "glUniform3i": &gl.uniform3i,
		"glDispatchCompute": &gl.dispatchCompute, "glMemoryBarrier": &gl.memoryBarrier,
	})
}

// check reports the first error since the last check. GL keeps a flag for each of its eight kinds of
// error, and all are cleared so that none is blamed on a later call.
func (c *Context) check(doing string) error {
	first := uint32(c.call(c.gl.getError))
	if first == 0 {
		return nil
	}
	for range 8 {
		c.call(c.gl.getError)
	}
	switch first {
	case glOutOfMemory:
		return fmt.Errorf("%s: %w", doing, ErrOutOfMemory)
	case glContextLost:
		return fmt.Errorf("%s: the GPU was reset", doing)
	}
	return fmt.Errorf("%s: GL error %#x", doing, first)
}

// Limits says how much a device takes at once.
type Limits struct {
	BufferBytes int // in one buffer
	WorkGroups  int // in one dispatch
	Bindings    int // buffers in one shader
	Loops       int // iterations of all loops together, in one invocation
}

// loopLimit cannot be queried. Mesa's llvmpipe silently leaves every loop after this many
// iterations, and on a GPU a longer invocation risks the driver's watchdog.
const loopLimit = 65535

func (c *Context) describe() (name string, limits Limits, err error) {
	name = foreignString(c.call(c.gl.getString, glRenderer)) + ", " + foreignString(c.call(c.gl.getString, glVersion))
	var bytes int64
	var groups, blocks, bindings int32
	c.call(c.gl.getInteger64v, glMaxShaderStorageBlockSize, lend(&c.caller, &bytes))
	c.call(c.gl.getIntegeriv, glMaxComputeWorkGroupCount, 0, lend(&c.caller, &groups))
	c.call(c.gl.getIntegerv, glMaxComputeShaderStorageBlocks, lend(&c.caller, &blocks))
	c.call(c.gl.getIntegerv, glMaxShaderStorageBufferBindings, lend(&c.caller, &bindings))
	if err := c.check("querying the device's limits"); err != nil {
		return "", Limits{}, err
	}
	if bytes < 1 || groups < 1 {
		return "", Limits{}, fmt.Errorf("%s has no compute shaders", name)
	}
	return name, Limits{
		BufferBytes: int(min(bytes, math.MaxInt32/2)), // shaders index with 32-bit integers, and overshoot a little
		WorkGroups:  int(groups),
		Bindings:    int(min(blocks, bindings)),
		Loops:       loopLimit,
	}, nil
}

// Usage returns how many buffers exist, and how many programs are held.
func (c *Context) Usage() (buffers, programs int) {
	return c.buffers, len(c.programs.bySource) - len(c.programs.idle)
}
