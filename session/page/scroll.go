package page

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	defaultScrollRounds = 50
	// farthest is past the end of any page.
	farthest = 1 << 25
)

func (s *step) scroll(ctx context.Context, scroll *pb.Scroll) error {
	// Scroll events fire in the next frame, and intersection observers just after it.
	s.frames = 2
	way := cmp.Or(scroll.GetDirection(), pb.Direction_DIRECTION_DOWN)
	verb := "scroll " + strings.ToLower(strings.TrimPrefix(way.String(), "DIRECTION_"))
	if scroll.GetTarget() == "" {
		if err := s.read(ctx, Quick, element{}); err != nil {
			return err
		}
		s.element, _ = s.elementAt(s.tree().Ref)
		if s.element.doc == nil {
			return errNavigating
		}
		if s.result.Summary = verb; s.batch.DryRun {
			return errDryRun
		}
		return s.scrollBox(ctx, scroll, way)
	}
	reveal := scroll.GetDirection() == pb.Direction_DIRECTION_UNSPECIFIED && scroll.GetPixels() == 0 && !scroll.GetToEnd()
	if verb += " in"; reveal {
		verb = "scroll to"
	}
	if err := s.withTarget(ctx, verb, scroll.GetTarget(), need{}, func(context.Context, point) error { return nil }); err != nil {
		return err
	}
	if !reveal {
		if inner := s.element.node().Children; s.element.node().Tag == "iframe" && len(inner) == 1 {
			s.element, _ = s.elementAt(inner[0].Ref)
		}
		return s.scrollBox(ctx, scroll, way)
	}
	s.begin()
	moved, err := s.ask(ctx, s.element.doc, "reveal", s.element.id)
	if err != nil {
		return err
	}
	s.moved = moved.Bool() || s.element.doc.target != s.target
	return s.conclude(ctx)
}

func (s *step) scrollBox(ctx context.Context, scroll *pb.Scroll, way pb.Direction) error {
	vertical, sign := way == pb.Direction_DIRECTION_DOWN || way == pb.Direction_DIRECTION_UP, 1
	if way == pb.Direction_DIRECTION_UP || way == pb.Direction_DIRECTION_LEFT {
		sign = -1
	}
	pixels, rounds := scroll.GetPixels(), uint32(1)
	if scroll.GetToEnd() {
		pixels, rounds = cmp.Or(pixels, farthest), cmp.Or(scroll.GetMaxRounds(), defaultScrollRounds)
	}
	var position gjson.Result
	going := true
	for round := uint32(0); going && round < rounds; round++ {
		// An observer that has not yet seen its sentinel leave the screen would not see it come back.
		_, _ = s.ask(ctx, s.element.doc, "frames", 1)
		s.begin()
		before := s.tree()
		var err error
		if position, err = s.ask(ctx, s.element.doc, "scroll", s.element.id, vertical, sign, pixels); err == nil && position.Get("wheel").Exists() {
			err = s.turnWheel(ctx, int(position.Get("wheel").Int()), vertical, position.Get("distance").Num)
		}
		if err == nil {
			err = s.conclude(ctx)
		}
		if err != nil {
			return err
		}
		going = position.Get("moved").Bool() || position.Get("wheel").Exists() && !snapshot.SameContent(before, s.tree())
		s.moved = s.moved || going
	}
	if position.Get("at").Exists() {
		s.note(fmt.Sprintf("at %d of %d pixels", position.Get("at").Int(), position.Get("most").Int()))
	}
	if !going {
		s.note("this is the end")
	} else if scroll.GetToEnd() {
		s.note(fmt.Sprintf("stopped after %d rounds, and there may be more", rounds))
	}
	return nil
}

// turnWheel serves maps and lists that scroll by script.
func (s *step) turnWheel(ctx context.Context, id int, vertical bool, pixels float64) error {
	box, ok := s.elementAt(s.refOf(s.element.doc, id))
	if !ok {
		return errNavigating
	}
	at, err := s.aim(ctx, box, anywhere, new(int), nil)
	if err != nil {
		return err
	}
	by := point{x: pixels}
	if vertical {
		by = point{y: pixels}
	}
	return s.wheel(ctx, at, by)
}
