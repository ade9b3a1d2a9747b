package exec

import (
	"math"
	"slices"

	"github.com/tfl-go/tfl/internal/exec/internal/arena"
	"github.com/tfl-go/tfl/tensor"
)

// forever is the end of a result's lifetime.
const forever = math.MaxInt

// layOut gives memory to every value that the steps use, and leaves out steps with nothing to do.
func (pl *planner) layOut() error {
	values, err := pl.findLifetimes()
	if err != nil {
		return err
	}
	for _, s := range pl.steps {
		if !pl.honourAliases(s) {
			pl.running = append(pl.running, s)
		}
	}
	// Only now is it clear when the last alias of each value dies.
	for i, s := range pl.steps {
		pl.honourOverwrites(s, i)
	}
	pl.honourBindings()
	return pl.allocate(values)
}

// findLifetimes returns the values in use, each with a block that spans its uses.
func (pl *planner) findLifetimes() (values []*value, err error) {
	use := func(v *value, when int) {
		if !v.used {
			v.used, v.block.First = true, when
			values = append(values, v)
		}
		v.block.Last = when
	}
	for i, s := range pl.steps {
		for _, v := range s.inputs {
			if v != nil {
				use(v, i)
			}
		}
		for _, v := range s.outputs {
			use(v, i)
			v.writers++
			v.writer = s
		}
	}
	for _, v := range pl.pinned {
		use(v, forever)
	}
	for _, v := range values {
		size, err := v.Tensor.Info().ByteSize()
		if err != nil {
			return nil, err
		}
		v.block.Size = int64(size)
	}
	return values, nil
}

// owner returns the value whose memory v is in.
func (v *value) owner() *value {
	owner := v
	for owner.host != nil {
		owner = owner.host
	}
	for v != owner { // keeps later searches short
		v, v.host = v.host, owner
	}
	return owner
}

// moveInto makes v use the memory of owner.
func (v *value) moveInto(owner *value) {
	v.host, owner.block.Last = owner, max(owner.block.Last, v.block.Last)
}

// ends returns the values of a hint, if the output is free to move.
func (s *step) ends(h hint) (out, in *value, ok bool) {
	out, in = element(s.outputs, h.out), element(s.inputs, h.in)
	return out, in, out != nil && in != nil && out.storage == inArena && out.host == nil && out.writers == 1
}

// honourAliases reports whether that leaves the step with nothing to do.
func (pl *planner) honourAliases(s *step) (idle bool) {
	for _, h := range s.aliases {
		if out, in, ok := s.ends(h); ok && out.block.Size == in.block.Size && pl.canAlias(out, in.owner()) {
			out.moveInto(in.owner())
		}
	}
	_, aliasOnly := s.kernel.(interface{ AliasOnly() })
	return aliasOnly && len(s.outputs) == 1 && s.outputs[0].host != nil
}

func (pl *planner) canAlias(out, owner *value) bool {
	switch owner.storage {
	case inArena:
		return true
	case known:
		appMayWrite := pl.entry != nil && out.block.Last == forever
		return !appMayWrite && alignedFor(out, owner)
	case borrowed:
		if owner.isTarget && out.block.Last == forever { // a result must outlast the old values
			return false
		}
		return !owner.dynamic && !pl.graph.tensors[owner.ID].Variable && owner.Tensor.Type() != tensor.String &&
			alignedFor(out, owner)
	default:
		return false
	}
}

// alignedFor reports whether memory from outside the arena is sure to suit the elements of out.
func alignedFor(out, owner *value) bool {
	return out.Tensor.Type().Size() <= owner.Tensor.Type().Size()
}

func (pl *planner) honourOverwrites(s *step, when int) {
	for _, h := range s.overwrites {
		out, in, ok := s.ends(h)
		if !ok {
			continue
		}
		owner := in.owner()
		isFree := owner.storage == inArena || owner.isSpare && alignedFor(out, owner)
		diesHere := isFree && owner.block.Last == when
		if diesHere && out.block.Size <= owner.block.Size && s.spares(h.out, owner) {
			out.moveInto(owner)
		}
	}
}

// spares reports whether the step lets an output overwrite every use that it has for owner's memory.
func (s *step) spares(out int, owner *value) bool {
	for i, v := range s.inputs {
		if v != nil && v.owner() == owner && !slices.Contains(s.overwrites, hint{out, i}) {
			return false
		}
	}
	for _, v := range s.outputs {
		if v.owner() == owner {
			return false
		}
	}
	return true
}

func (pl *planner) allocate(values []*value) error {
	var blocks []*arena.Block
	for _, v := range values {
		if v.storage == inArena && v.host == nil {
			blocks = append(blocks, &v.block)
		}
	}
	size := pl.placeBlocks(blocks)
	if err := pl.account.take(size, "the arena of inner tensors"); err != nil {
		return err
	}
	pl.arena = pl.machine.program.config.Allocate(int(size))
	for _, v := range values {
		switch owner := v.owner(); {
		case v.storage == inCell && !v.dynamic:
			if err := v.own.resize(&pl.account, v.own.Shape()); err != nil {
				return err
			}
		case v.storage != inArena:
		case owner.storage == inArena:
			v.own.Tensor = *tensor.Over(v.own.Info(), pl.arena[owner.block.Offset:][:v.block.Size:v.block.Size])
		default:
			pl.followers = append(pl.followers, v)
		}
	}
	return nil
}

// placeBlocks returns the size of the arena.
func (pl *planner) placeBlocks(blocks []*arena.Block) int64 {
	// A larger arena gains little, since the cores' own caches no longer hold what they wrote.
	const mostSpare, partOfLimit = 4 << 20, 64
	if pl.machine.threads == 1 {
		return arena.Place(blocks)
	}
	return arena.PlaceForWorkers(blocks, min(mostSpare, pl.machine.program.config.MemoryLimit/partOfLimit))
}
