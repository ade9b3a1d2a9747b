package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfl-go/tfl/kernels"
	"github.com/tfl-go/tfl/model"
	"github.com/tfl-go/tfl/tensor"
)

var errDynamicPartition = fmt.Errorf("its partition depends on values that arrive at run time: %w", kernels.ErrDeclined)

// delegate replaces the steps of each partition with one, in the place of the last, unless it declines.
func (pl *planner) delegate() error {
	accepted := map[*partition]*step{}
	var steps []*step
	for _, s := range pl.steps {
		part := s.node.partition
		if part != nil && s.node == part.nodes[0] {
			pl.current = s.def
			switch whole, err := pl.preparePartition(part); {
			case err == nil:
				accepted[part] = whole
			case errors.Is(err, kernels.ErrDeclined):
				pl.declined[part] = err.Error()
			default:
				return err
			}
		}
		if whole := accepted[part]; whole == nil {
			steps = append(steps, s)
		} else if s.node == part.nodes[len(part.nodes)-1] {
			steps = append(steps, whole)
		}
	}
	pl.steps, pl.current = steps, nil
	return nil
}

// A partitionPrep is the delegate.Prep of a partition's step.
type partitionPrep struct {
	*prep
	values map[*model.Tensor]*value
}

func (p partitionPrep) Tensor(t *model.Tensor) (settled *tensor.Tensor, isKnown bool) {
	v := p.values[t]
	if v == nil {
		return nil, false
	}
	return v.tensor, v.storage == known
}

func (pl *planner) preparePartition(part *partition) (*step, error) {
	s := pl.newGroupStep(part.defs[0], part.defs, pick(pl.values, part.in), pick(pl.values, part.out))
	s.partition = part
	p := partitionPrep{prep: &prep{step: s}, values: map[*model.Tensor]*value{}}
	for _, n := range part.nodes {
		for _, v := range pick(pl.values, slices.Concat(n.in, n.out)) {
			if isDynamic(v) {
				return nil, errDynamicPartition
			}
			if v != nil {
				p.values[pl.graph.tensors[v.id]] = v
			}
		}
	}
	err := p.try(part.op, p)
	if _, unknown := errors.AsType[unknownError](err); unknown {
		return nil, errDynamicPartition
	}
	return s, err
}
