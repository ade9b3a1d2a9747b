//go:build unix && (amd64 || arm64)

package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

func TestAModelOverTwoGiB(t *testing.T) {
	const size = 1<<31 + 4096
	// Mapped pages that nothing touches cost no memory, whereas Go may clear what it allocates.
	file, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(file)) }()

	f := newRawFile()
	f.addTensor("large", tensor.Int32, 1<<29, f.addBuffer(4096, 1<<31), 0)
	copy(file, f.finish(0))
	file[size-4] = 7
	m, err := model.Parse(file)
	require.NoError(t, err)
	values, err := tensor.Data[int32](m.Subgraphs[0].Tensors[0].Constant)
	require.NoError(t, err)
	assert.Equal(t, int32(7), values[1<<29-1])
}
