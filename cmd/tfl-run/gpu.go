//go:build gpu

package main

import "github.com/tfl-go/tfl/delegate/gpu"

func openGPU() (device, error) {
	d, err := gpu.New()
	if err != nil {
		return nil, err
	}
	return d, nil
}
