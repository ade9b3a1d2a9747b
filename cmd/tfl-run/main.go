// Command tfl-run runs, inspects, times and checks TensorFlow Lite models. See docs/cli.md.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
)

func main() {
	delayCollector()
	log.SetOutput(io.Discard) // only the FLAC library logs: a plea for test files, with each block at some rates
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	// A second Ctrl-C ends the program at once. The other signals often come twice unasked, as when
	// a terminal closes, and must not cut the cleaning up short.
	context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt) })
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}
