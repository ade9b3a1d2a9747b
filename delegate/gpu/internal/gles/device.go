// Package gles runs OpenGL ES 3.1 compute shaders through EGL, without cgo and without a window.
package gles

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
)

// ErrClosed is returned by Do once the device is closed.
var ErrClosed = errors.New("the GPU delegate is closed")

// A Device is a GL context and the thread that it is bound to. Any goroutine may use it.
type Device struct {
	// Name is the driver's own description of the renderer and its version.
	Name   string
	Limits Limits

	turn    sync.Mutex // held from a task's sending to its result
	closed  bool
	tasks   chan func(*Context) error
	results chan error
}

// Open finds a driver, preferring a GPU to a software renderer.
func Open() (*Device, error) { return open(eglLibrary, func(platform) bool { return true }) }

func open(library string, allowed func(platform) bool) (*Device, error) {
	d := &Device{tasks: make(chan func(*Context) error), results: make(chan error)}
	go d.serve(library, allowed)
	if err := <-d.results; err != nil {
		return nil, err
	}
	return d, nil
}

// serve owns the context, which GL ties to one thread.
func (d *Device) serve(library string, allowed func(platform) bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	e, err := loadEGL(library)
	if err != nil {
		d.results <- err
		return
	}
	bound, gl, err := d.connect(e, allowed)
	if err != nil {
		d.results <- fmt.Errorf("%w; %s", err, installAdvice)
		return
	}
	d.results <- nil
	for task := range d.tasks {
		d.results <- task(gl)
	}
	d.results <- e.unbind(bound)
}

// connect takes the first platform that gives a working context.
func (d *Device) connect(e *egl, allowed func(platform) bool) (binding, *Context, error) {
	platforms, err := e.platforms()
	if err != nil {
		return binding{}, nil, err
	}
	failures := errors.New("no EGL device offers OpenGL ES 3.1")
	for _, p := range platforms {
		if !allowed(p) {
			continue
		}
		bound, gl, err := d.connectTo(e, p)
		if err == nil {
			return bound, gl, nil
		}
		failures = fmt.Errorf("%w; %s: %w", failures, p.name, err)
	}
	return binding{}, nil, failures
}

func (d *Device) connectTo(e *egl, p platform) (binding, *Context, error) {
	bound, err := e.bind(p)
	if err != nil {
		return binding{}, nil, err
	}
	gl, err := newContext(e.find)
	if err == nil {
		d.Name, d.Limits, err = gl.describe()
	}
	if err != nil {
		return binding{}, nil, errors.Join(err, e.unbind(bound))
	}
	return bound, gl, nil
}

// Do runs task on the device's thread, after any other goroutine's, and waits for it.
// The Context is valid during the task only.
func (d *Device) Do(task func(*Context) error) error {
	d.turn.Lock()
	defer d.turn.Unlock()
	if d.closed {
		return ErrClosed
	}
	d.tasks <- task
	return <-d.results
}

// Close waits for a running task, and releases everything on the device. A second call does nothing.
func (d *Device) Close() error {
	d.turn.Lock()
	defer d.turn.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	close(d.tasks)
	return <-d.results
}
