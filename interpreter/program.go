// Package interpreter runs TensorFlow Lite models.
//
// New makes an Interpreter for one goroutine. A server calls Compile once instead, and borrows an
// interpreter for each request with Program.Do, so that the weights are held once.
//
// A model that cannot be run is an error, never a panic: a broken one wraps model.ErrInvalid, and
// one that tfl does not support wraps errors.ErrUnsupported.
package interpreter

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/tfl-go/tfl/internal/exec"
	"github.com/tfl-go/tfl/model"
)

// A Program is a compiled model: its checked graph and packed weights. Any number of goroutines
// may use it at once.
type Program struct {
	compiled   *exec.Program
	signatures signatureIndex
	isa        string
	// Delegates and custom operators may hold what the collector cannot free, so a cleanup stands in
	// for a forgotten Close.
	hasPlugins bool
	cleanup    runtime.Cleanup

	mu     sync.Mutex
	closed bool
	idle   []*Interpreter // for Do
}

// Compile checks a model and does the work that its interpreters share. It does not need the shapes
// stored in the model to fit together.
func Compile(m *model.Model, options ...Option) (*Program, error) {
	if m == nil || len(m.Subgraphs) == 0 {
		return nil, errors.New("the model is empty: get one from model.Open or model.Parse")
	}
	config, err := configure(options)
	if err != nil {
		return nil, err
	}
	compiled, err := exec.Compile(m, config)
	if err != nil {
		return nil, err
	}
	p := &Program{compiled: compiled, signatures: indexSignatures(m), isa: config.Tier.String()}
	if config.Reference {
		p.isa = "go"
	}
	if p.hasPlugins = len(config.Delegates) > 0 || len(config.Custom) > 0; p.hasPlugins {
		p.cleanup = runtime.AddCleanup(p, func(c *exec.Program) { _ = c.Close() }, compiled)
	}
	return p, nil
}

// New compiles a model for a single interpreter.
func New(m *model.Model, options ...Option) (*Interpreter, error) {
	p, err := Compile(m, options...)
	if err != nil {
		return nil, err
	}
	it, err := p.New()
	return it, errors.Join(err, p.Close())
}

// New returns an interpreter with state and tensors of its own. It allocates them when they are
// first needed.
func (p *Program) New() (*Interpreter, error) {
	machine, err := p.compiled.NewMachine()
	if err != nil {
		return nil, err
	}
	it := &Interpreter{machine: machine, signatures: p.signatures, isa: p.isa}
	it.main = entry{owner: it, Entry: machine.Entry(0)}
	if p.hasPlugins {
		it.cleanup = runtime.AddCleanup(it, func(m *exec.Machine) { _ = m.Close() }, machine)
	}
	runtime.KeepAlive(p)
	return it, nil
}

// Do lends f an interpreter, which like its tensors must not be used once f returns. It is as new,
// with no state and with the stored input shapes, except that its tensors hold leftovers: f must fill
// every input. Calls from several goroutines run at once, each on an interpreter of its own.
//
// Do returns f's error, or ctx's without calling f if it has ended.
func (p *Program) Do(ctx context.Context, f func(*Interpreter) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	it, err := p.borrow()
	if err != nil {
		return err
	}
	defer p.giveBack(it)
	return f(it)
}

func (p *Program) borrow() (*Interpreter, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return p.New()
	}
	it := p.idle[last]
	p.idle[last], p.idle = nil, p.idle[:last]
	return it, nil
}

func (p *Program) giveBack(it *Interpreter) {
	if it.acquire() != nil {
		return
	}
	it.machine.Recycle()
	it.release()

	// More than this would only hold on to the memory of a past burst.
	const minIdle = 32
	p.mu.Lock()
	keep := !p.closed && (len(p.idle) < minIdle || len(p.idle) < 2*runtime.GOMAXPROCS(0))
	if keep {
		p.idle = append(p.idle, it)
	}
	p.mu.Unlock()
	if !keep {
		_ = it.Close() // nobody is left to tell
	}
}

// Close ends New and Do. Interpreters that are open go on working, and what delegates and custom
// operators hold is released when the last of them is closed. Closing twice does nothing.
func (p *Program) Close() error {
	p.cleanup.Stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	for _, it := range p.idle {
		err = errors.Join(err, it.Close())
	}
	p.closed, p.idle = true, nil
	return errors.Join(err, p.compiled.Close())
}
