package move

import (
	"cmp"
	"slices"
)

// maxStreams is how many places in memory may be read or written in turns. More would evict each
// other from the first-level cache when they are a power of two apart.
const maxStreams = 8

// blockBytes is how much of the source a blocked sweep reads before it jumps.
const blockBytes = 256

// page is as far as the hardware fetches ahead. Reading only parts of one wastes what it has fetched.
const page = 4 << 10

// shortRow is how much of the source is read again for each stream that it feeds. That is quicker than
// writing the streams in turns, since successive stores to one cache line merge.
const shortRow = 2 << 10

// ordered appends s with its loops in the order that goes through both sides most nearly in one pass.
func ordered(sweeps []sweep, s sweep) []sweep {
	s.Axes = slices.DeleteFunc(slices.Clone(s.Axes), func(a Axis) bool { return a.Extent == 1 })
	nearest := finest(s.Axes, sourceStep)
	if nearest < 0 || volume(s.Axes[nearest+1:]) <= maxStreams || sourceStep(s.Axes[nearest]) >= page {
		return append(sweeps, s) // in the order of the destination
	}
	bySource := slices.Clone(s.Axes)
	slices.SortStableFunc(bySource, func(a, b Axis) int { return cmp.Compare(sourceStep(b), sourceStep(a)) })
	if along := finest(bySource, destinationStep); volume(bySource[along+1:]) <= maxStreams {
		if a := bySource[along]; a.Extent*sourceStep(a) <= shortRow {
			bySource = append(slices.Delete(bySource, along, along+1), a)
		}
		s.Axes = bySource
		return append(sweeps, s)
	}
	if sourceStep(s.Axes[nearest]) > blockBytes {
		return append(sweeps, s)
	}
	return blocked(sweeps, s, nearest)
}

// blocked keeps the destination's order, but takes a few steps along an axis in the innermost loop.
func blocked(sweeps []sweep, s sweep, axis int) []sweep {
	a := s.Axes[axis]
	steps := min(blockBytes/sourceStep(a), maxStreams, a.Extent)
	add := func(first, count, steps int) {
		part := sweep{s.stepped(axis, first, count, steps), s.tile}
		part.Axes = slices.DeleteFunc(append(part.Axes, Axis{steps, a.Src, a.Dst}), func(a Axis) bool { return a.Extent == 1 })
		sweeps = append(sweeps, part)
	}
	add(0, a.Extent/steps, steps)
	if left := a.Extent % steps; left > 0 {
		add(a.Extent-left, 1, left)
	}
	return sweeps
}

// follow gives every sweep the leader's order, for the loops that they have in common. A band then
// takes the same rows of each, so edges are written while the rows are still in the cache.
func follow(sweeps []sweep, leader []Axis) {
	place := make(map[int]int, len(leader)) // by destination stride; 0, the innermost, for any other
	for i, a := range leader {
		place[a.Dst] = i - len(leader)
	}
	for _, s := range sweeps {
		slices.SortStableFunc(s.Axes, func(a, b Axis) int { return cmp.Compare(place[a.Dst], place[b.Dst]) })
	}
}

func sourceStep(a Axis) int      { return max(a.Src, -a.Src) }
func destinationStep(a Axis) int { return a.Dst }

// finest returns the axis with the smallest step that is not 0, or -1.
func finest(axes []Axis, step func(Axis) int) int {
	best := -1
	for i, a := range axes {
		if step(a) != 0 && (best < 0 || step(a) <= step(axes[best])) {
			best = i
		}
	}
	return best
}
