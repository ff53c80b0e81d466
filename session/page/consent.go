package page

import (
	"context"
	"errors"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// Intent is input that is about to be sent, as an approval rule sees it.
type Intent struct {
	// Action is click, fill, type, select, check, drag, set_files, press, navigate
	// or evaluate. A key that would activate a control or submit a form is a click.
	Action string
	// URL is the address of the document, or where a navigation goes.
	URL string
	// Names holds the names of what would be acted on. For Enter in a field, that
	// is the buttons of its form.
	Names   []string
	Summary string
	// Context is the text of the target's row, form or dialog.
	Context string

	target snapshot.Ref
}

// approval is an intent that has been allowed, and the page as it was then.
type approval struct {
	Intent
	tree *snapshot.Node
}

// held says that a rule holds the step's input.
type held struct {
	approval
	rule string
}

func (h held) Error() string { return "held by " + h.rule }

var errDryRun = errors.New("a dry run ends here")

const maxContext = 1000

func actionOf(spec *pb.Step) string {
	message := spec.ProtoReflect()
	if name := string(message.WhichOneof(message.Descriptor().Oneofs().ByName("action")).Name()); name != "hover" && name != "scroll" {
		return name
	}
	return ""
}

// intent describes an action on an element, which may be none.
func (s *step) intent(action string, e element) Intent {
	intent := Intent{Action: action, URL: s.tree().URL, Summary: s.result.Summary}
	if s.batch.Rule == nil || e.doc == nil {
		return intent
	}
	if url := e.path[0].URL; strings.HasPrefix(url, "http") {
		intent.URL = url
	}
	intent.target = e.node().Ref
	around := rowOrSelf(e.path)
	for _, n := range e.path {
		if n.IsControl() || n == e.node() {
			intent.Names = append(intent.Names, nameOf(n))
		}
		if (n.Role == "form" || n.IsDialog()) && around.Role != "row" && around.Role != "listitem" {
			around = n
		}
	}
	intent.Context = snapshot.Clip(snapshot.Text(around), maxContext)
	return intent
}

func (s *step) scriptIntent(script string) Intent {
	intent := s.intent("evaluate", element{})
	intent.Context = snapshot.Clip(script, maxContext)
	return intent
}

func (s *step) focusIntent(action string) Intent {
	focused, _ := s.elementAt(s.Focus())
	return s.intent(action, focused)
}

// activation is the click that Enter or Space amounts to where the focus is.
func (s *step) activation(enter bool) Intent {
	focused, ok := s.elementAt(s.Focus())
	if !ok || !enter && focused.node().States.Has(snapshot.Editable) {
		return Intent{}
	}
	intent := s.intent("click", focused)
	if role := focused.node().Role; !enter || role == "button" || role == "link" {
		return intent
	}
	// Pages also submit on Enter with no form: then the nearest buttons stand for it.
	form := slices.IndexFunc(focused.path, func(n *snapshot.Node) bool { return n.Tag == "form" })
	for i, n := range slices.Backward(focused.path) {
		if form >= 0 && i > form {
			continue
		}
		var buttons []string
		n.Walk(func(below *snapshot.Node) bool {
			if below.Role == "button" {
				buttons = append(buttons, nameOf(below))
			}
			return true
		})
		if len(buttons) > 0 || n.Count() > rowNodes {
			intent.Names = append(intent.Names, buttons...)
			intent.Summary += ", which submits " + excerpt(strings.Join(buttons, ", "))
			break
		}
	}
	return intent
}

// consent returns nil if the input may be sent, and held if it must be asked for.
func (s *step) consent(ctx context.Context, intent Intent) error {
	var rule string
	if s.batch.Rule != nil && intent.Action != "" {
		rule = s.batch.Rule(intent)
	}
	if s.batch.DryRun {
		if rule != "" {
			s.note("the rule " + rule + " would hold it for approval")
		}
		return errDryRun
	}
	at := slices.IndexFunc(s.approved, func(a approval) bool { return a.Action == intent.Action && a.target == intent.target })
	switch {
	case at >= 0:
		return s.stillAsApproved(ctx, s.approved[at], intent)
	case rule != "":
		return held{approval{intent, s.tree()}, rule}
	}
	return nil
}

// stillAsApproved lets only clocks have changed since a person saw the intent.
func (s *step) stillAsApproved(ctx context.Context, was approval, now Intent) error {
	if was.URL != now.URL || !slices.Equal(was.Names, now.Names) || withoutClocks(was.Context) != withoutClocks(now.Context) {
		return Fail(pb.Reason_REASON_STALE, "the page changed while the action waited for approval: it read %s and now reads %s", excerpt(was.Context), excerpt(now.Context)).
			Advise("check it, then act again")
	} else if now.target == 0 {
		return nil
	}
	return s.checkUnchanged(ctx, now.target, was.tree, s.tree(), true)
}

// withoutClocks blanks the numbers that are no amounts of money.
func withoutClocks(text string) string {
	return numbers().ReplaceAllString(text, "#") + strings.Join(amounts().FindAllString(text, -1), " ")
}

// approving runs try, and again each time that what held it has been allowed.
func (s *step) approving(ctx context.Context, try func() error) error {
	for {
		err := try()
		waiting, isHeld := errors.AsType[held](err)
		if !isHeld {
			return err
		}
		if err := s.batch.Approve(ctx, waiting.Intent, waiting.rule); err != nil {
			return err
		}
		s.approved = append(s.approved, waiting.approval)
	}
}

// permitted reads the page, and returns once the intent that look finds there may go ahead.
func (s *step) permitted(ctx context.Context, look func() Intent) error {
	var asked *Intent
	return s.approving(ctx, func() error {
		if err := s.read(ctx, Quick, element{}); err != nil {
			return err
		}
		intent := look()
		if asked != nil && intent.target != asked.target {
			return notAsApproved()
		}
		asked = &intent
		return s.consent(ctx, intent)
	})
}

func notAsApproved() error {
	return Fail(pb.Reason_REASON_STALE, "another element would take the input that was approved").Advise(lookAgain)
}
