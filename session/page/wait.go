package page

import (
	"context"
	"regexp"
	"strings"
	"time"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// quietNetwork is how long no request must have been open.
const quietNetwork = 500 * time.Millisecond

func (s *step) wait(ctx context.Context, wait *pb.Wait) error {
	what, holds, err := s.condition(wait)
	if err != nil {
		return err
	}
	if wait.GetGone() {
		what += " to go"
	}
	if s.describe("wait for", what); s.batch.DryRun {
		return errDryRun
	}
	if script := wait.GetScript(); script != "" {
		if err := s.permitted(ctx, func() Intent { return s.scriptIntent(script) }); err != nil {
			return err
		}
	}
	limit, before := s.timeout(defaultLongTimeout), s.tree()
	err = s.retry(ctx, limit, func(ctx context.Context, _ bool) error {
		if err := s.read(ctx, Exact, element{}); err != nil {
			return err
		}
		if met, err := holds(ctx); err != nil || met != wait.GetGone() {
			return err
		}
		return notYet{Fail(pb.Reason_REASON_TIMEOUT, "waited %s for %s", limit, what).Advise("see what the page shows now")}
	})
	s.result.Changed = !snapshot.SameContent(before, s.tree())
	return err
}

func (s *step) condition(wait *pb.Wait) (what string, holds func(context.Context) (bool, error), err error) {
	switch condition := wait.GetCondition().(type) {
	case *pb.Wait_Target:
		target, err := parseTarget(condition.Target)
		return snapshot.Clip(condition.Target, 200), func(ctx context.Context) (bool, error) {
			refs, _, err := s.match(ctx, target)
			for _, ref := range refs {
				if e, ok := s.elementAt(ref); ok && !e.node().States.Has(snapshot.Hidden) {
					return true, err
				}
			}
			return false, err
		}, err
	case *pb.Wait_Text:
		plain := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
		return "the text " + excerpt(condition.Text), func(context.Context) (bool, error) {
			return strings.Contains(plain(snapshot.Text(s.tree())), plain(condition.Text)), nil
		}, nil
	case *pb.Wait_Url:
		pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(condition.Url), `\*`, ".*"))
		return "the address " + excerpt(condition.Url), func(context.Context) (bool, error) { return pattern.MatchString(s.tree().URL), nil }, err
	case *pb.Wait_NetworkQuiet:
		return "a quiet network", func(context.Context) (bool, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			return len(s.traffic.open) == 0 && time.Since(s.traffic.lastEnded) >= quietNetwork, nil
		}, nil
	case *pb.Wait_Script:
		return "a script's condition", func(ctx context.Context) (bool, error) {
			value, err := s.runScript(ctx, condition.Script, element{}, "!!")
			return value == "true", err
		}, s.mayRunScript()
	}
	return "", nil, invalid("wait", "it has no condition")
}
