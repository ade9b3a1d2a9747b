package shape

import "github.com/tfl-go/tfl/op"

var indexRules = map[op.Code]*Rule{}
