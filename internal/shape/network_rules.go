package shape

import "github.com/tfl-go/tfl/op"

var networkRules = map[op.Code]*Rule{}
