package main

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// resumeCollector ends delayCollector's delay, if there is one.
var resumeCollector = func() {}

// delayCollector has the first garbage collection wait for a heap of 16 MB, in place of 4. Most of what loading
// a model allocates stays in use, so earlier ones free little and take a fifth of a small model's start-up.
func delayCollector() {
	const usualPercent, delayedPercent = 100, 400
	if chosen := debug.SetGCPercent(delayedPercent); chosen != usualPercent { // by GOGC
		debug.SetGCPercent(chosen)
		return
	}
	resumeCollector = sync.OnceFunc(func() { debug.SetGCPercent(usualPercent) })
	garbage := new(*byte) // with a pointer, so that it shares its memory with nothing that lives on
	runtime.AddCleanup(garbage, func(resume func()) { resume() }, resumeCollector)
}
