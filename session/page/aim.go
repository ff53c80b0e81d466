package page

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/snapshot"
)

// glance is a look for a point, sent ahead of the read that checks its element to
// save a round trip. It moves nothing, and counts only if that read finds no change.
type glance struct {
	tree *snapshot.Node
	at   element
	call *browser.Call
}

func (e element) sendAim(input reach, attempt int, stay bool) *browser.Call {
	return e.doc.send("aim", params{"id": e.id, "reach": input, "attempt": attempt, "stay": stay})
}

// glanceAt returns nil where no glance is of use.
func (s *step) glanceAt(ref snapshot.Ref, input reach) *glance {
	// No guard checks a hover, so its point must be the latest.
	if e, ok := s.elementAt(ref); ok && e.doc.lively() && input != anywhere {
		return &glance{s.tree(), e, e.sendAim(input, 0, true)}
	}
	return nil
}

// findPoint asks the probe where the element is, unless a glance has found it.
func (s *step) findPoint(ctx context.Context, e element, input reach, attempt int, early *glance) (gjson.Result, error) {
	if early != nil && early.tree == s.tree() && early.at.doc == e.doc && early.at.id == e.id {
		if aimed, err := s.answer(ctx, e.doc, early.call); err != nil || aimed.Get("x").Exists() {
			return aimed, err
		}
	}
	return s.answer(ctx, e.doc, e.sendAim(input, attempt, false))
}

// aim returns a point of the top viewport at which input reaches the element.
func (s *step) aim(ctx context.Context, e element, input reach, hiddenByFrames *int, early *glance) (point, error) {
	aimed, err := s.findPoint(ctx, e, input, *hiddenByFrames, early)
	if err != nil {
		return point{}, err
	}
	switch aimed.Get("problem").Str {
	case "gone":
		return point{}, errNavigating
	case "moving":
		return point{}, notYet{Fail(pb.Reason_REASON_TIMEOUT, "%s is still moving", e.label())}
	case "unreachable":
		return point{}, s.covered(e, e.doc, 0)
	case "covered":
		return point{}, s.covered(e, e.doc, int(aimed.Get("cover").Int()))
	}
	if aimed.Get("scrolled").Bool() {
		if err := s.letFramesCatchUp(ctx); err != nil {
			return point{}, err
		}
	}
	at, err := s.throughFrames(ctx, e, point{aimed.Get("x").Num, aimed.Get("y").Num})
	if errors.As(err, new(notYet)) {
		*hiddenByFrames++
	}
	return at, err
}

// letFramesCatchUp waits until the browser knows where out-of-process frames are
// after a scroll: it routes input by what was last drawn.
func (s *step) letFramesCatchUp(ctx context.Context) error {
	docs := s.shownDocuments()
	for _, d := range docs {
		if d.target != s.target {
			_, err := s.ask(ctx, docs[0], "frames", 2)
			return err
		}
	}
	return nil
}

// covered names what is in the way: the dialog or control that the element hit belongs to.
func (s *step) covered(e element, d *document, coverID int) error {
	cover, ok := s.elementAt(s.refOf(d, coverID))
	if !ok {
		cover, ok = s.modalOver(e)
	}
	if !ok {
		return notYet{Fail(pb.Reason_REASON_COVERED, "%s has no part on screen that takes input", e.label()).
			Advise("it may be clipped, off the page or switched off by its style: take a screenshot")}
	}
	named := cover.node()
	for _, n := range cover.path {
		if n.IsDialog() {
			named = n
			break
		}
	}
	f := Fail(pb.Reason_REASON_COVERED, "%s is covered by %s", e.label(), snapshot.Label(named)).Advise("close or dismiss that first")
	return notYet{s.withCandidates(f, []snapshot.Ref{named.Ref})}
}

// modalOver returns the first modal dialog that does not hold the element.
func (p *Page) modalOver(e element) (modal element, found bool) {
	p.tree().Walk(func(n *snapshot.Node) bool {
		if !found && n.States.Has(snapshot.Modal) && n.Lookup(e.node().Ref) == nil {
			modal, found = p.elementAt(n.Ref)
		}
		return !found
	})
	return modal, found
}
