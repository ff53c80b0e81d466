package snapshot

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

// TargetKind says how a target picks its element.
type TargetKind int

// The kinds of target.
const (
	TargetRef    TargetKind = iota + 1 // @12
	TargetRole                         // button "Pay"
	TargetText                         // text "Pay"
	TargetTestID                       // testid "pay"
	TargetCSS                          // Anything else.
)

// Target names an element.
type Target struct {
	Kind TargetKind
	Ref  Ref
	Role string
	Text string // The name, text, test id or selector.
}

const maxTargetBytes = 4096

var (
	// A ref as the text, ARIA and Pug formats write it.
	bareRef = lazy.Regexp(`^(?:@e?|[en]|\[?ref="?[en]?)(\d+)"?\]?$`)
	// What follows a name in a line that was pasted from a snapshot.
	pastedRef   = lazy.Regexp(`^(?:@(\d+)|(?:\[[\w=]+\] )*\[ref=e(\d+)\]:?)(?: |$)`)
	pastedLink  = lazy.Regexp(`^\[.*?\]@(\d+)(?: [^@]*)?$|^[^"'@]*[^\s"'@\\]@(\d+)\]?$`)
	leadingRole = lazy.Regexp(`^([a-zA-Z][a-zA-Z-]*)?\s*(["'@]|\[ref=)`)
)

// ParseTarget reads a target. A control that is pasted from a snapshot with its
// ref, such as `[Home]@2`, means that ref.
func ParseTarget(s string) (Target, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == "":
		return Target{}, errors.New(`the target is empty; give a ref such as @12, a role and name such as button "Pay", or CSS`)
	case len(s) > maxTargetBytes:
		return Target{}, fmt.Errorf("the target is longer than %d bytes", maxTargetBytes)
	case !utf8.ValidString(s):
		return Target{}, errors.New("the target is not valid UTF-8")
	}
	for _, form := range [...]*regexp.Regexp{bareRef(), pastedLink()} {
		if m := form.FindStringSubmatch(s); m != nil {
			return refTarget(strings.Join(m[1:], ""))
		}
	}
	m := leadingRole().FindStringSubmatchIndex(s)
	if m == nil {
		return Target{Kind: TargetCSS, Text: s}, nil
	}
	role, rest := strings.ToLower(strings.TrimSpace(s[:m[4]])), s[m[4]:]
	name, quoted := "", rest[0] == '"' || rest[0] == '\''
	if quoted {
		var closed bool
		if name, rest, closed = unquote(rest); !closed {
			return Target{}, errors.New("the target's name has no closing quote")
		}
		rest = strings.TrimSpace(rest)
	}
	switch m := pastedRef().FindStringSubmatch(rest); {
	case m != nil:
		return refTarget(m[1] + m[2])
	case quoted && rest != "":
		return Target{}, fmt.Errorf(`the target has %s after its name; write a quote inside a name as \"`, Quote(Clip(rest, 40)))
	case quoted:
		return namedTarget(role, name)
	case rest[0] == '@':
		return Target{}, errors.New("a ref is @ and digits, such as @12")
	}
	return Target{Kind: TargetCSS, Text: s}, nil
}

func refTarget(digits string) (Target, error) {
	ref, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || ref == 0 {
		return Target{}, fmt.Errorf("@%s is not a ref", Clip(digits, 30))
	}
	return Target{Kind: TargetRef, Ref: Ref(ref)}, nil
}

func namedTarget(role, name string) (Target, error) {
	kind := TargetText
	switch role {
	case "", RoleText:
	case "testid":
		kind = TargetTestID
	default:
		return Target{Kind: TargetRole, Role: role, Text: name}, nil
	}
	if OneLine(name) == "" {
		return Target{}, errors.New("the target's quotes hold nothing to look for")
	}
	return Target{Kind: kind, Text: name}, nil
}
