// Command customop runs a model that uses an operator of its own, Softsign.
//
//	go run ./examples/customop
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"

	"github.com/tfl-go/tfl/interpreter"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

//go:embed softsign.tflite
var modelFile []byte

// softsign checks the node, once for the program. The file may hold anything.
func softsign(n *kernels.Node) (kernels.Op, error) {
	if len(n.Inputs) != 1 || n.Inputs[0] == nil || len(n.Outputs) != 1 {
		return nil, errors.New("want one input and one output")
	}
	return kernels.OpFunc(func(p kernels.Prep) (kernels.Step, error) { // whenever shapes change
		return kernels.StepFunc(computeSoftsign), p.SetShape(0, p.Input(0).Shape())
	}), nil
}

// computeSoftsign computes y = x / (1 + |x|), at every invocation.
func computeSoftsign(c kernels.Call) error {
	in, err := tensor.Data[float32](c.Input(0))
	if err != nil {
		return err
	}
	out, err := tensor.Data[float32](c.Output(0))
	if err != nil {
		return err
	}
	for i, x := range in {
		out[i] = x / (1 + max(x, -x))
	}
	return nil
}

func main() {
	y, err := run(context.Background(), []float32{-3, 0, 1, 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
}

func run(ctx context.Context, x []float32) ([]float32, error) {
	m, err := model.Parse(modelFile)
	if err != nil {
		return nil, err
	}
	it, err := interpreter.New(m, interpreter.WithCustomOp("Softsign", softsign))
	if err != nil {
		return nil, err
	}
	defer it.Close()
	if err := it.Input(0).SetFloats(x); err != nil {
		return nil, err
	}
	if err := it.Invoke(ctx); err != nil {
		return nil, err
	}
	return it.Output(0).AppendFloats(nil)
}
