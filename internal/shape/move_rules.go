package shape

import "github.com/tfl-go/tfl/op"

var moveRules = map[op.Code]*Rule{}
