package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func collectorPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheFirstCollectionIsDelayed(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	runtime.GC()
	delayCollector()
	require.EqualValues(t, 400, collectorPercent())
	require.Eventually(t, func() bool {
		runtime.GC()
		return collectorPercent() == 100
	}, time.Minute, time.Millisecond)
}

func TestTheUsersOwnGOGCIsKept(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(30))
	delayCollector()
	require.EqualValues(t, 30, collectorPercent())
}
