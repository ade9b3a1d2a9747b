// Package api has no code. Its files list what tfl promises to keep: each public package's exported
// names, and tfl-run's flags and JSON fields. Its tests hold the tree to them and to the order of imports.
package api
