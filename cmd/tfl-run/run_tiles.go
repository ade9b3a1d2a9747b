package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime/debug"

	"github.com/tfl-go/tfl/cmd/tfl-run/internal/answer"
	"github.com/tfl-go/tfl/cmd/tfl-run/internal/input"
	"github.com/tfl-go/tfl/cmd/tfl-run/internal/output"
	"github.com/tfl-go/tfl/cmd/tfl-run/internal/tile"
	"github.com/tfl-go/tfl/interpreter"
)

// tiling is what --tile asks for, and what the model allows.
type tiling struct {
	side  int // 0 without the flag, and -1 without a number
	reach *tile.Reach
	// obstacle says why there is no reach.
	obstacle error
}

// autoTile is the value of a bare --tile.
const autoTile = "auto"

func parseTile(text string) (int, error) {
	if text == autoTile {
		return -1, nil
	}
	return atLeast(1)(text)
}

// planTiles finds out whether the model can run in tiles, and tells the feeder which pictures will.
func (r *run) planTiles() error {
	t := &r.tiling
	switch {
	case len(r.keep) > 0:
		t.obstacle = errors.New("--keep needs the whole picture at once")
	case r.inputs.Pixels == input.Compare:
		t.obstacle = errors.New("--pixels compare needs the whole picture at once")
	case r.comparesOutputs || r.family != "":
		t.obstacle = errors.New("--task and --similarity need the whole picture at once")
	case r.inputs.Fit != "":
		t.obstacle = errors.New("--fit makes the whole picture one input")
	default:
		t.reach, t.obstacle = tile.Analyze(r.session.model.Subgraphs[r.session.Subgraph])
	}
	if t.obstacle != nil && t.side != 0 {
		return fmt.Errorf("--tile would not give the result of the whole: %w", t.obstacle)
	}
	if t.obstacle == nil && (t.side != 0 || !t.reach.IsFixed()) {
		r.inputs.KeepsPictures = true
		r.inputs.TakesTiles = r.takesTiles
	}
	return nil
}

// takesTiles reports whether a picture goes in tiles from the start. They need far less memory, and give the same.
func (r *run) takesTiles(size image.Point) bool {
	const leastTiles, inputBytes = 6, 16 // in a pixel, at most
	side, pixels := int64(r.tiling.reach.Side(tile.UsualSide)), int64(size.X)*int64(size.Y)
	return r.tiling.side != 0 || pixels >= leastTiles*side*side || pixels*inputBytes > r.memoryLimit()
}

func isMemoryLimit(err error) bool {
	limit, ok := errors.AsType[*interpreter.LimitError](err)
	return ok && limit.Limit == "memory"
}

// inTiles runs a picture in tiles, which shrink until they are within the memory limit.
func (r *run) inTiles(ctx context.Context, path string, picture *input.Picture, targets []target) error {
	// The heap is mostly two pictures. By default, each tile's garbage would pile up until it was as large.
	const spareHeapPercent = 10
	resumeCollector()
	defer debug.SetGCPercent(debug.SetGCPercent(spareHeapPercent))
	img, err := picture.Image()
	if err != nil {
		return err
	}
	job := tile.Job{Reach: r.tiling.reach, Point: r.session.Point, Image: img, Normalization: picture.Normalization}
	job.Side = r.tiling.reach.Side(tile.UsualSide)
	if r.tiling.side > 0 {
		job.Side = r.tiling.side
	}
	tiles := answer.Tiles{
		Parts: job.Parts(ctx), NeedsWhole: wantsArrays(targets), NeedsPicture: r.saving.wantsPictures(),
		MaxBytes: r.memoryLimit(),
	}
	const leastSide = 32
	cue := input.Cue{Picture: picture}
	found, outputs, err := r.reader.ReadTiles(tiles, cue)
	for isMemoryLimit(err) && job.Side >= 2*leastSide && !r.tiling.reach.IsFixed() {
		job.Side /= 2
		found, outputs, err = r.reader.ReadTiles(tiles, cue)
	}
	result := output.Result{Stack: output.Stack{MaxBytes: r.memoryLimit()}, Draw: found.Draw}
	if err == nil && wantsArrays(targets) {
		err = result.Add(outputs, false)
	}
	if err == nil {
		err = r.print(found, path, true)
	}
	if err != nil {
		return err
	}
	return r.save(&result, targets)
}

// wholeOrInTiles runs a file's invocations. A picture that is too much for that goes in tiles, if it can.
func (r *run) wholeOrInTiles(ctx context.Context, path string, decoded *input.Decoded, targets []target) error {
	defer decoded.Close()
	picture := decoded.Picture()
	switch {
	case picture != nil && picture.IsTiled:
		return r.inTiles(ctx, path, picture, targets)
	case r.tiling.side != 0:
		return errors.New("--tile applies only to a picture, and no input is one")
	}
	err := r.one(ctx, path, decoded, targets)
	switch {
	case picture == nil || !isMemoryLimit(err) || picture.Size != image.Pt(picture.Layout.Width, picture.Layout.Height):
		return err
	case r.inputs.TakesTiles != nil:
		return r.inTiles(ctx, path, picture, targets)
	case r.tiling.obstacle != nil:
		return fmt.Errorf("the picture cannot go in tiles, since %w; and whole, %w", r.tiling.obstacle, err)
	}
	return err
}
