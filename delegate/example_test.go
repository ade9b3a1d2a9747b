package delegate_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tfl-go/tfl/delegate"
	"github.com/tfl-go/tfl/interpreter"
	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/op"
	"github.com/tfl-go/tfl/tensor"
)

// adder is a backend that can add float32 tensors of equal shape, and nothing else.
type adder struct{}

func (adder) Supports(n *kernels.Node) error {
	options, isAdd := n.Options.(*op.Add)
	if !isAdd || options.Activation != op.ActivationNone || n.Outputs[0].Type != tensor.Float32 {
		return errors.New("not a plain float32 ADD")
	}
	return nil
}

func (adder) Compile(part *delegate.Partition) (kernels.Op, error) {
	return kernels.OpFunc(func(p kernels.Prep) (kernels.Step, error) {
		device := map[*model.Tensor][]float32{} // stands for the memory of an accelerator
		for _, n := range part.Nodes {
			sum, _ := p.(delegate.Prep).Tensor(n.Outputs[0])
			device[n.Outputs[0]] = make([]float32, sum.Len())
			for _, t := range n.Inputs {
				operand, known := p.(delegate.Prep).Tensor(t)
				if !operand.Shape().Equal(sum.Shape()) {
					return nil, fmt.Errorf("cannot broadcast: %w", kernels.ErrDeclined)
				}
				device[t] = make([]float32, sum.Len())
				if known {
					copy(device[t], floats(operand))
				}
			}
		}
		return kernels.StepFunc(func(c kernels.Call) error {
			for i, t := range part.Inputs {
				copy(device[t], floats(c.Input(i)))
			}
			for _, n := range part.Nodes {
				a, b, sum := device[n.Inputs[0]], device[n.Inputs[1]], device[n.Outputs[0]]
				for i := range sum {
					sum[i] = a[i] + b[i]
				}
			}
			for i, t := range part.Outputs {
				copy(floats(c.Output(i)), device[t])
			}
			return nil
		}), nil
	}), nil
}

func floats(t *tensor.Tensor) []float32 {
	values, _ := tensor.Data[float32](t) // Supports has checked the type
	return values
}

func Example() {
	m, err := model.Parse(negatedTriple()) // -(x + x + x)
	if err != nil {
		log.Fatal(err)
	}
	it, err := interpreter.New(m, interpreter.WithDelegate(adder{}))
	if err != nil {
		log.Fatal(err)
	}
	copy(floats(it.Input(0)), []float32{1, 2})
	if err := it.Invoke(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(floats(it.Output(0)))

	plan, err := it.Plan()
	if err != nil {
		log.Fatal(err)
	}
	for _, n := range plan.Nodes {
		fmt.Printf("%s: partition %d %q\n", n.Node.Operator(), n.Partition, n.Reason)
	}
	// Output:
	// [-3 -6]
	// ADD: partition 0 ""
	// ADD: partition 0 ""
	// NEG: partition -1 "not a plain float32 ADD"
}
