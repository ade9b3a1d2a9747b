package shape

import "github.com/tfl-go/tfl/op"

var mathRules = map[op.Code]*Rule{}
