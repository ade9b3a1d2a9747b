// Command classifier names the main colour of a picture, with a model that is part of the program.
//
//	go run ./examples/classifier models/sample.png
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"

	"github.com/tfl-go/tfl/interpreter"
	"github.com/tfl-go/tfl/media"
	"github.com/tfl-go/tfl/model"
)

var (
	//go:embed colours.tflite
	modelFile []byte
	//go:embed labels.txt
	labelFile []byte
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: classifier PICTURE")
	}
	photo, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	classes, err := classify(context.Background(), photo)
	if err != nil {
		log.Fatal(err)
	}
	for _, class := range classes {
		fmt.Printf("%.3f  %s\n", class.Score, class.Label)
	}
}

func classify(ctx context.Context, photo []byte) ([]media.Class, error) {
	m, err := model.Parse(modelFile)
	if err != nil {
		return nil, err
	}
	it, err := interpreter.New(m)
	if err != nil {
		return nil, err
	}
	defer it.Close()

	img, err := media.DecodeImage(photo, 0)
	if err != nil {
		return nil, err
	}
	pixels := media.Normalization{Mean: []float32{127.5}, Std: []float32{127.5}}
	if err := media.SetImage(it.Input(0), img, pixels); err != nil {
		return nil, err
	}
	if err := it.Invoke(ctx); err != nil {
		return nil, err
	}
	labels, err := media.ParseLabels(labelFile, it.Output(0).Len())
	if err != nil {
		return nil, err
	}
	return media.Rank(it.Output(0), labels, 3)
}
