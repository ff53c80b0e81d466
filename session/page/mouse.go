package page

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/snapshot"
)

type button struct {
	name proto.InputMouseButton
	bit  int
}

var (
	noButton   = button{proto.InputMouseButtonNone, 0}
	leftButton = button{proto.InputMouseButtonLeft, 1}
	buttons    = map[pb.MouseButton]button{
		pb.MouseButton_MOUSE_BUTTON_UNSPECIFIED: leftButton,
		pb.MouseButton_MOUSE_BUTTON_LEFT:        leftButton,
		pb.MouseButton_MOUSE_BUTTON_RIGHT:       {proto.InputMouseButtonRight, 2},
		pb.MouseButton_MOUSE_BUTTON_MIDDLE:      {proto.InputMouseButtonMiddle, 4},
	}
)

func (p *Page) mouse(kind proto.InputDispatchMouseEventType, at point, b button, count, modifiers int) *browser.Call {
	held := b.bit
	if kind == proto.InputDispatchMouseEventTypeMouseReleased {
		held = 0
	}
	return p.target.Send("Input.dispatchMouseEvent", proto.InputDispatchMouseEvent{
		Type: kind, X: at.x, Y: at.y, Button: b.name, Buttons: &held, ClickCount: count, Modifiers: modifiers,
	})
}

func (p *Page) moveMouse(at point, b button) *browser.Call {
	return p.mouse(proto.InputDispatchMouseEventTypeMouseMoved, at, b, 0, 0)
}

func (p *Page) wheel(ctx context.Context, at, by point) error {
	p.awaitDrawn(ctx)
	// rod leaves out a delta of zero, and the browser wants both.
	return p.deliver(ctx, p.target.Send("Input.dispatchMouseEvent", params{"type": "mouseWheel", "x": at.x, "y": at.y, "deltaX": by.x, "deltaY": by.y}))
}

// deliver waits until the page has handled an input event.
func (p *Page) deliver(ctx context.Context, input *browser.Call) error {
	_, err := p.await(ctx, nil, input)
	return err
}

// clickAt does not wait for the move, which Chromium would hold until the next
// frame. The press that follows flushes it.
func (p *Page) clickAt(ctx context.Context, at point, b button, count, modifiers int) error {
	p.moveMouse(at, noButton)
	for n := 1; n <= count; n++ {
		p.mouse(proto.InputDispatchMouseEventTypeMousePressed, at, b, n, modifiers)
		if err := p.deliver(ctx, p.mouse(proto.InputDispatchMouseEventTypeMouseReleased, at, b, n, modifiers)); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) click(ctx context.Context, click *pb.Click) error {
	var modifiers int
	for _, name := range click.GetModifiers() {
		held, ok := keyNamed(name)
		if !ok || held.modifier == 0 {
			return invalid("click.modifiers", "%q is not Alt, Control, Meta or Shift", snapshot.Clip(name, 50))
		}
		modifiers |= held.modifier
	}
	count, b := int(max(click.GetCount(), 1)), buttons[click.GetButton()]
	verb := strings.TrimPrefix(string(b.name)+"-", "left-") + []string{"", "double-", "triple-"}[min(count, 3)-1] + "click"
	var err error
	if click.GetPoint() != nil {
		err = s.clickPoint(ctx, verb, click.GetPoint(), func(at point) error { return s.clickAt(ctx, at, b, count, modifiers) })
	} else {
		err = s.clickTarget(ctx, verb, click.GetTarget(), b, count, modifiers)
	}
	if err == nil {
		err = s.conclude(ctx)
	}
	if err == nil && s.openedChooser() != nil {
		s.note("it asks for a file: upload one, then use set_files on it")
	}
	return err
}

func (s *step) clickTarget(ctx context.Context, verb, target string, b button, count, modifiers int) error {
	return s.withTarget(ctx, verb, target, need{enabled: true, aimed: true}, func(ctx context.Context, at point) error {
		if e := s.element.node(); e.Tag == "option" {
			s.element = s.surfaceOf(s.element)
			return s.chooseNative(ctx, field{}, []string{e.Name})
		} else if e.Tag == "select" && e.Role == "combobox" {
			// Its list is drawn outside the page, where it would swallow the next input.
			s.note("choose one of its options with select")
			s.begin()
			_, err := s.ask(ctx, s.element.doc, "focus", s.element.id, "keep")
			return err
		}
		s.oneInput = true
		return s.guarded(ctx, false, func() error { return s.clickAt(ctx, at, b, count, modifiers) })
	})
}

func (s *step) leftClick(ctx context.Context, at point) error {
	return s.guarded(ctx, false, func() error { return s.clickAt(ctx, at, leftButton, 1, 0) })
}

func (s *step) clickPoint(ctx context.Context, verb string, given *pb.Point, click func(point) error) error {
	at, err := s.pointOnScreen(ctx, "click.point", given)
	if err == nil {
		err = s.permitted(ctx, func() Intent { return s.pointIntent(ctx, verb, at) })
	}
	if err != nil {
		return err
	}
	s.note(s.result.Summary)
	s.begin()
	return click(at)
}

// pointIntent makes what is under a point the step's target.
func (s *step) pointIntent(ctx context.Context, verb string, at point) Intent {
	where := fmt.Sprintf("at (%g, %g)", at.x, at.y)
	if s.element = s.elementUnder(ctx, at); s.element.doc != nil {
		where += " on " + snapshot.Label(controlOf(s.element.path))
	}
	s.describe(verb, where)
	return s.intent("click", s.element)
}

// elementUnder returns the element at a point of the top viewport, in whichever frame.
func (p *Page) elementUnder(ctx context.Context, at point) (under element) {
	for inner, ok := p.elementAt(p.tree().Ref); ok; inner, ok = p.elementAt(under.node().Children[0].Ref) {
		place, err := p.placementOf(ctx, inner.doc)
		if err != nil {
			break
		}
		local := place.undo(at)
		id, _ := p.ask(ctx, inner.doc, "idAt", local.x, local.y)
		found, ok := p.elementAt(p.refOf(inner.doc, int(id.Int())))
		if !ok {
			break
		}
		if under = found; under.node().Role != snapshot.RoleFrame || len(under.node().Children) == 0 {
			break
		}
	}
	return under
}

var pointerEvents = map[pb.PointerEvent]proto.InputDispatchMouseEventType{
	pb.PointerEvent_POINTER_EVENT_DOWN: proto.InputDispatchMouseEventTypeMousePressed,
	pb.PointerEvent_POINTER_EVENT_UP:   proto.InputDispatchMouseEventTypeMouseReleased,
}

// pointer passes on one event of a person's mouse.
func (s *step) pointer(ctx context.Context, event *pb.Pointer) (err error) {
	kind, at := pointerEvents[event.GetEvent()], point{event.GetPoint().GetX(), event.GetPoint().GetY()}
	verb := "pointer " + strings.ToLower(strings.TrimPrefix(event.GetEvent().String(), "POINTER_EVENT_"))
	b, count := buttons[event.GetButton()], int(max(event.GetCount(), 1))
	if event.GetEvent() == pb.PointerEvent_POINTER_EVENT_DOWN {
		err = s.permitted(ctx, func() Intent { return s.pointIntent(ctx, verb, at) })
	} else if s.describe(verb); s.batch.DryRun {
		err = errDryRun
	}
	if err != nil {
		return err
	}
	s.claim()
	s.moved = true
	switch event.GetEvent() {
	case pb.PointerEvent_POINTER_EVENT_WHEEL:
		err = s.wheel(ctx, at, point{event.GetWheel().GetX(), event.GetWheel().GetY()})
	case pb.PointerEvent_POINTER_EVENT_MOVE:
		if event.GetButton() == pb.MouseButton_MOUSE_BUTTON_UNSPECIFIED {
			b = noButton
		}
		err = s.deliver(ctx, s.moveMouse(at, b))
	default:
		err = s.deliver(ctx, s.mouse(kind, at, b, count, 0))
	}
	if err != nil {
		return err
	}
	return s.read(ctx, Quick, element{})
}

// controlOf returns the innermost control on a path, or else its end.
func controlOf(path []*snapshot.Node) *snapshot.Node {
	control := path[len(path)-1]
	for _, n := range path {
		if n.IsControl() {
			control = n
		}
	}
	return control
}

func (s *step) hover(ctx context.Context, target string) error {
	err := s.withTarget(ctx, "hover", target, need{aimed: true, input: anywhere}, func(ctx context.Context, at point) error {
		s.begin()
		return s.deliver(ctx, s.moveMouse(at, noButton))
	})
	if err != nil {
		return err
	}
	return s.conclude(ctx)
}
