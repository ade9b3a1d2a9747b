package shape

import "github.com/tfl-go/tfl/op"

var sequenceRules = map[op.Code]*Rule{}
