package conformance

import (
	"context"
	"path/filepath"

	"github.com/tfl-go/tfl/interpreter"
)

// Tester is the part of *testing.T that Test uses. It keeps package testing out of programs.
type Tester[T any] interface {
	Context() context.Context
	Fatal(args ...any)
	Helper()
	Run(name string, f func(T)) bool
}

// Test runs each case that Find finds under root as a subtest of t, a *testing.T:
//
//	func TestModel(t *testing.T) { conformance.Test(t, "testdata/cases") }
func Test[T Tester[T]](t T, root string, options ...interpreter.Option) {
	t.Helper()
	cases, err := Find(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		name, err := filepath.Rel(root, c.Name)
		if err != nil || name == "." {
			name = filepath.Base(c.Name)
		}
		t.Run(filepath.ToSlash(name), func(t T) {
			if err := (Runner{Options: options}).runOne(t.Context(), c).Err; err != nil {
				t.Fatal(c.About+":", err)
			}
		})
	}
}
