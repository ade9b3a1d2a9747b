// Command streaming feeds a recurrent model one number at a time. The model's state carries from each
// invocation to the next, and Reset clears it between streams, of which each line of input is one.
//
//	printf '8 8 8\n8 0 0\n' | go run ./examples/streaming
package main

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/tfl-go/tfl/interpreter"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

//go:embed smoother.tflite
var modelFile []byte

func main() {
	if err := smoothLines(context.Background(), os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func smoothLines(ctx context.Context, r io.Reader, w io.Writer) error {
	m, err := model.Parse(modelFile)
	if err != nil {
		return err
	}
	it, err := interpreter.New(m)
	if err != nil {
		return err
	}
	defer it.Close()
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		smoothed, err := smooth(ctx, it, strings.Fields(lines.Text()))
		if err != nil {
			return err
		}
		fmt.Fprintln(w, smoothed)
	}
	return lines.Err()
}

func smooth(ctx context.Context, it *interpreter.Interpreter, stream []string) (smoothed []float32, err error) {
	if err := it.Reset(); err != nil {
		return nil, err
	}
	in, err := tensor.Data[float32](it.Input(0)) // a view: writing to it sets the input
	if err != nil {
		return nil, err
	}
	for _, word := range stream {
		sample, err := strconv.ParseFloat(word, 32)
		if err != nil {
			return nil, err
		}
		in[0] = float32(sample)
		if err := it.Invoke(ctx); err != nil {
			return nil, err
		}
		if smoothed, err = it.Output(0).AppendFloats(smoothed); err != nil {
			return nil, err
		}
	}
	return smoothed, nil
}
