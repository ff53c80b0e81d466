package page

import (
	"context"
	"strings"
	"unicode/utf16"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// field is what the probe knows of an element as a field.
type field struct {
	origin    string
	kind      string // "text", "editor", "native", "select", "file" or "other".
	secret    bool
	multiple  bool
	maxLength int
}

// inspect looks at the target as a field. If it is a label or a wrapper, its
// field becomes the target.
func (s *step) inspect(ctx context.Context) (field, error) {
	found, err := s.ask(ctx, s.element.doc, "inspect", s.element.id)
	if err != nil {
		return field{}, err
	}
	if inner, ok := s.elementAt(s.refOf(s.element.doc, int(found.Get("id").Int()))); ok {
		s.element = inner
	}
	return field{
		origin: found.Get("origin").Str,
		kind:   found.Get("kind").Str, secret: found.Get("secret").Bool(), multiple: found.Get("multiple").Bool(), maxLength: int(found.Get("maxLength").Int()),
	}, usable(s.element, need{enabled: true})
}

func readOnly(e element) *Failure {
	return Fail(pb.Reason_REASON_DISABLED, "%s is read-only", e.label()).Advise("click it: it may open a picker")
}

func (s *step) fill(ctx context.Context, fill *pb.Fill) error {
	value := fill.GetValue()
	var f field
	var old string
	err := s.withTarget(ctx, "fill", fill.GetTarget(), need{enabled: true, aimed: true, input: asField}, func(ctx context.Context, _ point) (err error) {
		reading := s.element.doc.send("contentOf", s.element.id)
		if f, err = s.inspect(ctx); err != nil {
			return err
		}
		held, err := s.answer(ctx, s.element.doc, reading)
		if old = held.Str; err != nil {
			return err
		}
		if name := fill.GetSecret(); name != "" {
			if value, err = s.secretFor(ctx, name, &f); err != nil {
				return err
			}
		}
		return s.replaceValue(ctx, f, value, old)
	})
	if err == nil {
		err = s.conclude(ctx)
	}
	if err != nil || f.kind == "select" {
		return err
	}
	return s.confirmValue(ctx, f, value, old)
}

// secretFor returns a named secret, and has the field masked from now on.
func (s *step) secretFor(ctx context.Context, name string, f *field) (string, error) {
	if f.kind != "text" {
		return "", Fail(pb.Reason_REASON_NO_EFFECT, "%s is not a text field, so a secret would not stay masked in it", s.element.label())
	} else if s.batch.Secret == nil {
		return "", Fail(pb.Reason_REASON_NOT_FOUND, "there is no secret %s", excerpt(name))
	}
	value, err := s.batch.Secret(name, f.origin)
	if err != nil {
		return "", err
	}
	s.Redact(value)
	s.secrets.filled.Store(true)
	f.secret = true
	_, err = s.ask(ctx, s.element.doc, "conceal", s.element.id)
	return value, err
}

func (s *step) replaceValue(ctx context.Context, f field, value, old string) error {
	e := s.element
	switch {
	case f.kind == "select":
		return s.chooseNative(ctx, f, []string{value})
	case f.kind == "file":
		return Fail(pb.Reason_REASON_NO_EFFECT, "%s takes files, not text", e.label()).Advise("upload the file, then use set_files")
	case f.kind == "other":
		return Fail(pb.Reason_REASON_NO_EFFECT, "%s takes no text", e.label()).Advise("click it, or use check, select or press")
	case e.node().States.Has(snapshot.Readonly):
		// Some fields are read-only until they have the focus, to keep autofill out.
		s.begin()
		e.doc.send("focus", e.id, "keep")
		return notYet{readOnly(e)}
	case f.kind == "text" && f.maxLength >= 0 && len(utf16.Encode([]rune(value))) > f.maxLength:
		return Fail(pb.Reason_REASON_NO_EFFECT, "%s takes at most %d characters", e.label(), f.maxLength)
	case f.kind == "native":
		s.begin()
		taken, err := s.ask(ctx, e.doc, "setValue", e.id, value)
		if replaced(err) {
			// The change has begun a navigation. Trying again would act twice.
			return nil
		}
		if kind := strings.ToLower(e.node().Attr("type")); err == nil && !taken.Bool() {
			return Fail(pb.Reason_REASON_NO_EFFECT, "%s does not take that value", e.label()).Advise("give " + nativeForms[kind])
		}
		return err
	}
	if f.secret {
		s.secrets.add(value)
	}
	return s.focusAndSend(ctx, "all", func() error {
		if f.kind == "editor" {
			// Editors keep a selection of their own, which follows keys and not the DOM's.
			if err := s.pressChord(ctx, "ControlOrMeta+a"); err != nil {
				return err
			}
		}
		if value != "" {
			return s.insertText(ctx, value)
		} else if old != "" {
			return s.pressChord(ctx, "Backspace")
		}
		return nil
	})
}

var nativeForms = map[string]string{
	"date": "a date such as 2031-03-09", "time": "a time such as 14:30", "datetime-local": "a date and time such as 2031-03-09T14:30",
	"month": "a month such as 2031-03", "week": "a week such as 2031-W10", "color": "a colour such as #ff8800",
	"range": "a number between its min and max that fits its step",
}

// confirmValue checks what the field holds once the page has had its say.
func (s *step) confirmValue(ctx context.Context, f field, value, old string) error {
	e, present := s.elementAt(s.element.node().Ref)
	if !present {
		return nil
	}
	held, err := s.ask(ctx, e.doc, "contentOf", e.id)
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	s.moved = held.Str != old
	switch {
	case replaced(err) || err == nil && words(held.Str) == words(value):
		return nil
	case err != nil:
		return err
	case held.Str == old && f.kind != "native":
		return Fail(pb.Reason_REASON_NO_EFFECT, "%s did not keep the value", e.label()).Advise("see what the page says, or use type to send it key by key")
	case f.secret:
		s.note("the page altered the value")
	default:
		s.note("the page altered the value to " + excerpt(maskCards(held.Str, anyCard())))
	}
	return nil
}
