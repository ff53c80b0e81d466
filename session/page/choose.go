package page

import (
	"context"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const listedOptions = 20

func (s *step) choose(ctx context.Context, choice *pb.Select) error {
	var custom bool
	// A native select is often transparent, under a copy that the page has drawn.
	err := s.withTarget(ctx, "select in", choice.GetTarget(), need{enabled: true, aimed: true, input: asField}, func(ctx context.Context, at point) error {
		f, err := s.inspect(ctx)
		if err != nil {
			return err
		} else if f.kind == "select" {
			return s.chooseNative(ctx, f, choice.GetOptions())
		}
		n := s.element.node()
		if n.Role != "combobox" && n.Role != "listbox" && !n.States.Has(snapshot.Collapsed|snapshot.Expanded) || len(choice.GetOptions()) == 0 {
			return Fail(pb.Reason_REASON_NO_EFFECT, "%s has no options to choose from", s.element.label()).Advise("click it, then click the option")
		}
		if custom = true; n.Role == "listbox" || n.States.Has(snapshot.Expanded) {
			s.begin()
			return nil
		}
		return s.leftClick(ctx, at)
	})
	if err == nil {
		err = s.conclude(ctx)
	}
	if err != nil || !custom {
		return err
	}
	owner, summary := s.element, s.result.Summary
	defer func() {
		s.element = owner
		s.describe(summary)
	}()
	for _, name := range choice.GetOptions() {
		if err := s.clickOption(ctx, owner.node(), name); err != nil {
			return err
		}
	}
	return nil
}

// clickOption clicks an option of a list that the page draws itself.
func (s *step) clickOption(ctx context.Context, owner *snapshot.Node, name string) error {
	wanted := snapshot.Target{Kind: snapshot.TargetRole, Role: "option", Text: name}
	var option element
	err := s.retry(ctx, s.timeout(defaultTargetTimeout), func(ctx context.Context, _ bool) error {
		if err := s.read(ctx, Exact, element{}); err != nil {
			return err
		}
		exact, near := wanted.Match(s.tree())
		exact = slices.DeleteFunc(exact, func(ref snapshot.Ref) bool {
			e, ok := s.elementAt(ref)
			return !ok || e.node().Tag == "option" ||
				owner.Role == "listbox" && !slices.ContainsFunc(e.path, func(n *snapshot.Node) bool { return n.Ref == owner.Ref })
		})
		if len(exact) == 0 {
			return notYet{s.withCandidates(Fail(pb.Reason_REASON_NOT_FOUND, "%s shows no option %s", snapshot.Label(owner), excerpt(name)), near)}
		} else if len(exact) > 1 {
			return s.withCandidates(Fail(pb.Reason_REASON_AMBIGUOUS, "%d options are called %s", len(exact), excerpt(name)), exact).Advise("click the one that you mean")
		}
		option, _ = s.elementAt(exact[0])
		if err := usable(option, need{enabled: true, aimed: true}); err != nil || owner.Role == "listbox" && option.node().States.Has(snapshot.Selected) {
			return err
		}
		at, err := s.aim(ctx, option, itself, new(int), nil)
		if err != nil {
			return err
		}
		s.element = option
		return s.leftClick(ctx, at)
	})
	if err != nil {
		return err
	}
	return s.conclude(ctx)
}

// surfaceOf returns what is drawn for an element: itself, or the native select of an option.
func (p *Page) surfaceOf(e element) element {
	for _, n := range e.path {
		if n.Tag == "select" {
			if holder, ok := p.elementAt(n.Ref); ok {
				return holder
			}
		}
	}
	return e
}

func (s *step) chooseNative(ctx context.Context, f field, wanted []string) error {
	e := s.element
	if len(wanted) != 1 && !f.multiple {
		return Fail(pb.Reason_REASON_NO_EFFECT, "%s takes one option, not %d", e.label(), len(wanted))
	}
	s.begin()
	choice, err := s.ask(ctx, e.doc, "choose", e.id, append([]string{}, wanted...))
	if replaced(err) {
		// Choosing has begun a navigation.
		return nil
	} else if err != nil {
		return err
	}
	var labels []string
	all := choice.Get("labels").Array()
	for _, label := range all[:min(len(all), listedOptions)] {
		labels = append(labels, excerpt(label.Str))
	}
	if len(all) > listedOptions {
		labels = append(labels, "…")
	}
	name, list := excerpt(choice.Get("wanted").Str), strings.Join(labels, ", ")
	switch choice.Get("problem").Str {
	case "missing":
		return notYet{Fail(pb.Reason_REASON_NOT_FOUND, "%s has no option %s", e.label(), name).Advise("choose from " + list)}
	case "ambiguous":
		return Fail(pb.Reason_REASON_AMBIGUOUS, "%s has several options called %s", e.label(), name).Advise("give one of their values: " + list)
	case "disabled":
		return notYet{Fail(pb.Reason_REASON_DISABLED, "the option %s of %s is disabled", name, e.label())}
	}
	return nil
}

// toggleOf returns the control whose state a click on the element sets.
func toggleOf(n *snapshot.Node) (toggle *snapshot.Node) {
	count := 0
	n.Walk(func(below *snapshot.Node) bool {
		switch below.Role {
		case "checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio":
			toggle = below
			count++
			return false
		}
		return count < 2
	})
	if count == 1 {
		return toggle
	} else if n.Tag == "label" {
		// It stands in for a hidden control, and has that control's states.
		return n
	}
	return nil
}

func (s *step) check(ctx context.Context, check *pb.Check) error {
	verb, want := "check", snapshot.Checked
	if check.Checked != nil && !check.GetChecked() {
		verb, want = "uncheck", 0
	}
	state := func(n *snapshot.Node) snapshot.States { return n.States & (snapshot.Checked | snapshot.Mixed) }
	// From the mixed state, it can take a second click to get there.
	for mixed := true; mixed; {
		var toggle *snapshot.Node
		first := s.before == nil
		err := s.withTarget(ctx, verb, check.GetTarget(), need{enabled: true, aimed: true}, func(ctx context.Context, at point) error {
			switch toggle = toggleOf(s.element.node()); {
			case toggle == nil || toggle.Tag == "label" && !toggle.States.Has(snapshot.Clickable):
				return Fail(pb.Reason_REASON_NO_EFFECT, "%s is not a checkbox, radio button or switch", s.element.label()).Advise("click it instead")
			case state(toggle) == want:
				return nil
			case want == 0 && strings.HasSuffix(toggle.Role, "radio"):
				return Fail(pb.Reason_REASON_NO_EFFECT, "%s cannot be unchecked", s.element.label()).Advise("check another one of its group")
			}
			return s.leftClick(ctx, at)
		})
		if err != nil || state(toggle) == want {
			return err
		}
		if err := s.conclude(ctx); err != nil {
			return err
		}
		if e, present := s.elementAt(toggle.Ref); !present || state(e.node()) == want {
			return nil
		}
		mixed = first && state(toggle) == snapshot.Mixed
	}
	return Fail(pb.Reason_REASON_NO_EFFECT, "%s was clicked but is not %sed", s.element.label(), verb).Advise("see what the page says")
}
