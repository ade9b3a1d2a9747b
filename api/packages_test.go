package api

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/tfl-go/tfl/"

// A listed is what `go list` tells of a package.
type listed struct {
	ImportPath, Name, Dir, Export string
	GoFiles, Imports, Deps        []string
	Module                        *struct{ Path string } // nil in the standard library
}

// local returns the path within the module, and whether the package is in it.
func (p listed) local() (string, bool) { return strings.CutPrefix(p.ImportPath, module) }

// list returns the packages that match and all that they import, by import path.
func list(t *testing.T, args ...string) map[string]listed {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", append([]string{"list", "-json", "-deps"}, args...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	require.NoError(t, err)
	packages := map[string]listed{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listed
		require.NoError(t, decoder.Decode(&p))
		packages[p.ImportPath] = p
		if _, ours := p.local(); ours {
			// The test cache watches only what this process reads, not what go list does.
			_, err := os.ReadDir(p.Dir)
			require.NoError(t, err)
		}
	}
	return packages
}
