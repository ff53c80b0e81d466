package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	// dragStart is past the distance at which browsers and libraries begin a drag.
	dragStart = 12
	dragMoves = 4
)

func (s *step) drag(ctx context.Context, drag *pb.Drag) error {
	// The destination is checked first, so that a bad one leaves nothing in mid-air.
	var to point
	var destination element
	var err error
	if drag.GetToPoint() != nil {
		to, err = s.pointOnScreen(ctx, "drag.to_point", drag.GetToPoint())
	} else {
		err = s.withTarget(ctx, "drag onto", drag.GetTo(), need{aimed: true, input: anywhere}, func(context.Context, point) error { return nil })
		destination = s.element
	}
	if err != nil && !errors.Is(err, errDryRun) {
		return err
	}
	s.target.Send("Input.setInterceptDrags", params{"enabled": true})
	defer s.target.Send("Input.setInterceptDrags", params{"enabled": false})

	var from point
	err = s.withTarget(ctx, "drag", drag.GetTarget(), need{enabled: true, aimed: true}, func(ctx context.Context, at point) error {
		where := fmt.Sprintf("(%g, %g)", to.x, to.y)
		if destination.doc != nil {
			where = snapshot.Label(destination.node())
		}
		s.describe("drag", s.element.label(), "to", where)
		from = at
		s.moveMouse(at, noButton)
		err := s.guarded(ctx, false, func() error {
			return s.deliver(ctx, s.mouse(proto.InputDispatchMouseEventTypeMousePressed, at, leftButton, 1, 0))
		})
		if err != nil {
			s.mouse(proto.InputDispatchMouseEventTypeMouseReleased, point{-1, -1}, leftButton, 1, 0)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := s.carry(ctx, from, to, destination); err != nil {
		s.target.Send("Input.cancelDragging", nil)
		s.mouse(proto.InputDispatchMouseEventTypeMouseReleased, from, leftButton, 1, 0)
		return err
	}
	s.frames = 1
	return s.conclude(ctx)
}

// carry moves the pressed mouse to the destination and lets go. If the page has
// begun an HTML5 drag, the browser hands over its data, and drag events go on from there.
func (s *step) carry(ctx context.Context, from, to point, destination element) error {
	if destination.doc != nil {
		// Aimed before the drag starts, since what is carried will then lie over it.
		var err error
		if to, err = s.aim(ctx, destination, anywhere, new(int), nil); err != nil {
			return err
		}
	}
	way := []point{{from.x + dragStart/2, from.y}, {from.x + dragStart, from.y}}
	for i := 1.0; i <= dragMoves; i++ {
		way = append(way, point{from.x + (to.x-from.x)*i/dragMoves, from.y + (to.y-from.y)*i/dragMoves})
	}
	for _, at := range append(way, to) {
		if s.dragged() != nil {
			break
		}
		if err := s.deliver(ctx, s.moveMouse(at, leftButton)); err != nil {
			return err
		}
	}
	if data := s.dragged(); data != nil {
		for _, kind := range []string{"dragEnter", "dragOver", "drop"} {
			if err := s.deliver(ctx, s.target.Send("Input.dispatchDragEvent", params{"type": kind, "x": to.x, "y": to.y, "data": data})); err != nil {
				return err
			}
		}
	}
	return s.deliver(ctx, s.mouse(proto.InputDispatchMouseEventTypeMouseReleased, to, leftButton, 1, 0))
}

func (s *step) dragged() json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.during.dragged
}
