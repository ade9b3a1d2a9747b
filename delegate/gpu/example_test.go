//go:build gpu

package gpu_test

import (
	"context"
	"fmt"

	"github.com/tfl-go/tfl/delegate/gpu"
	"github.com/tfl-go/tfl/interpreter"
	"github.com/tfl-go/tfl/model"
)

func Example() {
	if err := upscale(); err != nil {
		fmt.Println(err)
	}
	// Output: nodes left on the CPU: 0
}

func upscale() error {
	m, err := model.Open("../../models/upscaler_f32.tflite")
	if err != nil {
		return err
	}
	device, err := gpu.New()
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }() // after the interpreters that use it

	it, err := interpreter.New(m, interpreter.WithDelegate(device))
	if err != nil {
		return err
	}
	defer func() { _ = it.Close() }()

	plan, err := it.Plan()
	if err != nil {
		return err
	}
	fmt.Println("nodes left on the CPU:", len(plan.Nodes)-plan.DelegatedNodes)
	return it.Invoke(context.Background())
}
