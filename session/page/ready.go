package page

import (
	"context"
	"errors"
	"time"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// notYet is a refusal that time may lift.
type notYet struct{ why *Failure }

func (n notYet) Error() string { return n.why.Error() }
func (n notYet) Unwrap() error { return n.why }

const (
	shortestPoll = 8 * time.Millisecond
	longestPoll  = 100 * time.Millisecond
)

// retry calls try until it returns something other than notYet, or the time is
// up. It tries again when the page reports a change, and also polls, since
// styles and positions change without a report.
func (p *Page) retry(parent context.Context, limit time.Duration, try func(ctx context.Context, again bool) error) error {
	deadline := time.Now().Add(limit)
	// A try that has begun may finish: the limit is on waiting, not on input.
	ctx, cancel := context.WithDeadline(parent, deadline.Add(defaultTargetTimeout))
	defer cancel()
	for poll := time.Duration(0); ; {
		signal, err := p.signal()
		if err != nil {
			return err
		}
		began := time.Now()
		err = try(ctx, poll > 0)
		var waiting notYet
		if replaced(err) {
			waiting.why = &Failure{AsFailure(err)}
		} else if !errors.As(err, &waiting) {
			return err
		}
		left := time.Until(deadline)
		if left <= 0 {
			return waiting.why
		}
		poll = min(max(2*poll, shortestPoll), longestPoll)
		// A page that never rests is left at least half of the time.
		if err := pause(ctx, nil, min(time.Since(began), left)); err != nil {
			return err
		}
		if err := pause(ctx, signal, min(poll, time.Until(deadline))); err != nil {
			return err
		}
	}
}

// need says what a target must be before input goes to it.
type need struct {
	enabled bool
	aimed   bool // Still, on screen and on top.
	input   reach
}

// reach says which parts of a target the input may land on. aim.ts has the same names.
type reach string

const (
	// itself is any part that is not another control, as a click needs.
	itself reach = ""
	// asField also allows a placeholder that is drawn over a field, since keys go to the focus.
	asField reach = "field"
	// anywhere is any part at all, as hovering, dropping and the wheel need.
	anywhere reach = "anywhere"
)

// withTarget calls act once the target is ready. act may return notYet to start over.
func (s *step) withTarget(ctx context.Context, verb, text string, wants need, act func(ctx context.Context, at point) error) error {
	target, err := parseTarget(text)
	if err != nil {
		return err
	}
	var first *snapshot.Node // The tree in which the target was first pressed.
	var hiddenByFrames int
	var asked snapshot.Ref // The element that approval was asked for.
	try := func(ctx context.Context, again bool) error {
		effort := Quick
		if again {
			effort = Exact
		} else if target.Kind != snapshot.TargetRef {
			effort = swept
		}
		at, err := func() (point, error) {
			// No other read may take the changes that come between this check and the guard.
			unlock, err := s.lockReading(ctx)
			if err != nil {
				return point{}, err
			}
			defer unlock()
			var early *glance
			if effort == Quick && wants.aimed {
				early = s.glanceAt(target.Ref, wants.input)
			}
			if err := s.readLocked(ctx, effort, element{}); err != nil {
				return point{}, err
			}
			if err := s.find(ctx, text, target, first); err != nil {
				return point{}, err
			}
			s.describe(verb, s.element.label())
			if err := usable(s.element, wants); err != nil || !wants.aimed || s.batch.DryRun {
				return point{}, err
			}
			return s.aim(ctx, s.surfaceOf(s.element), wants.input, &hiddenByFrames, early)
		}()
		if err != nil {
			return err
		}
		if asked != 0 && asked != s.element.node().Ref {
			return notAsApproved()
		}
		if err := s.consent(ctx, s.intent(actionOf(s.spec), s.element)); err != nil {
			asked = s.element.node().Ref
			return err
		}
		if first == nil {
			first = s.tree()
		}
		return act(ctx, at)
	}
	return s.approving(ctx, func() error { return s.retry(ctx, s.timeout(defaultTargetTimeout), try) })
}

// find sets s.element, and refuses a ref that is not what the agent saw.
func (s *step) find(ctx context.Context, text string, target snapshot.Target, pressedIn *snapshot.Node) (err error) {
	s.element, err = s.resolve(ctx, text)
	if hasReason(err, pb.Reason_REASON_NOT_FOUND) && target.Kind != snapshot.TargetRef {
		return notYet{&Failure{AsFailure(err)}}
	} else if err != nil || target.Kind != snapshot.TargetRef {
		return err
	}
	ref, now := s.element.node().Ref, s.tree()
	if pressedIn != nil {
		// The mouse has been over the target, which may have made its row show more.
		return s.checkUnchanged(ctx, ref, pressedIn, now, true)
	}
	seen := s.batch.Seen(target.Ref)
	if seen == nil {
		return notSeen(target.Ref)
	}
	if s.batch.beforeOwn != nil {
		if err := s.checkUnchanged(ctx, ref, seen, s.batch.beforeOwn, false); err != nil {
			return err
		}
		seen = s.batch.afterOwn
		if seen.Lookup(ref) == nil {
			seen = s.batch.beforeOwn
		}
	}
	return s.checkUnchanged(ctx, ref, seen, now, false)
}

func usable(e element, wants need) error {
	states := e.node().States
	for _, above := range e.path {
		if above.IsControl() {
			states |= above.States & snapshot.Disabled
		}
	}
	switch {
	case states.Has(snapshot.Hidden) && wants.aimed:
		return notYet{Fail(pb.Reason_REASON_NOT_FOUND, "%s is hidden", e.label()).Advise("open the menu or panel that holds it")}
	case states.Has(snapshot.Inert) && wants.enabled:
		return notYet{Fail(pb.Reason_REASON_DISABLED, "%s is inert", e.label()).Advise("close the dialog or panel that is open")}
	case states.Has(snapshot.Disabled) && wants.enabled:
		return notYet{Fail(pb.Reason_REASON_DISABLED, "%s is disabled", e.label()).Advise("do what enables it first")}
	}
	return nil
}
