package page

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const (
	mask = "••••••"
	// A shorter secret, such as a card's three digits, would blot out ordinary text.
	shortestSecret = 6
	maxSecrets     = 64
)

// redactor keeps secrets out of what a page echoes: card numbers, named secrets
// and whatever was typed into a password field. The probe masks the fields themselves.
type redactor struct {
	changing sync.Mutex
	known    atomic.Pointer[secretSet]
	filled   atomic.Bool // A named secret has been given to a page.
}

type secretSet struct {
	version      int
	named, typed []string
	replacer     *strings.Replacer
}

// Redact masks the values from now on, wherever a page of this context echoes them.
func (p *Page) Redact(values ...string) {
	p.secrets.change(func(set *secretSet) { set.named = slices.Concat(set.named, without(values, set.named)) })
}

// InheritSecrets makes the page as careful as the one that it replaces: it masks
// what was typed there, and refuses scripts if that did.
func (p *Page) InheritSecrets(old *Page) {
	for _, typed := range cmp.Or(old.secrets.known.Load(), &secretSet{}).typed {
		p.secrets.add(typed)
	}
	if old.secrets.filled.Load() {
		p.secrets.filled.Store(true)
	}
}

// Mask returns text without the secrets that the page knows of.
func (p *Page) Mask(text string) string { return p.secrets.text(text) }

func (r *redactor) add(typed string) {
	if len(typed) >= shortestSecret {
		r.change(func(set *secretSet) {
			set.typed = slices.Concat(set.typed, without([]string{typed}, set.typed))
			set.typed = set.typed[max(0, len(set.typed)-maxSecrets):]
		})
	}
}

func without(values, known []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" || slices.Contains(known, value) })
}

func (r *redactor) change(edit func(*secretSet)) {
	r.changing.Lock()
	defer r.changing.Unlock()
	old := cmp.Or(r.known.Load(), &secretSet{})
	next := *old
	if edit(&next); slices.Equal(next.named, old.named) && slices.Equal(next.typed, old.typed) {
		return
	}
	values := slices.Concat(next.named, next.typed)
	// Longest first, so that a secret that holds another is masked whole.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		query, quoted := url.QueryEscape(value), strconv.Quote(value)
		for _, form := range []string{
			value, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), quoted[1 : len(quoted)-1],
			cmp.Or(strings.Join(strings.Fields(value), " "), value),
		} {
			pairs = append(pairs, form, mask)
		}
	}
	next.version, next.replacer = old.version+1, strings.NewReplacer(pairs...)
	r.known.Store(&next)
}

// checkNoEcho refuses a picture of a page that shows a named secret.
func (p *Page) checkNoEcho(ctx context.Context) error {
	set := p.secrets.known.Load()
	if set == nil || len(set.named) == 0 {
		return nil
	}
	if err := p.read(ctx, Exact, element{}); err != nil {
		return err
	}
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	for _, d := range p.shown {
		for _, e := range d.mirror.entries {
			if slices.ContainsFunc(set.named, func(value string) bool {
				return e.facts.Role == snapshot.RoleText && strings.Contains(e.facts.Name, value) || strings.Contains(e.facts.Value, value)
			}) {
				return Fail(pb.Reason_REASON_BLOCKED, "the page shows a named secret, which a picture would reveal").Advise("take a snapshot instead")
			}
		}
	}
	return nil
}

func (r *redactor) version() int {
	if set := r.known.Load(); set != nil {
		return set.version
	}
	return 0
}

func (r *redactor) plain(text string) string {
	if set := r.known.Load(); set != nil && text != "" {
		return set.replacer.Replace(text)
	}
	return text
}

func (r *redactor) text(text string) string { return maskCards(r.plain(text), groupedCard()) }

func (r *redactor) facts(facts snapshot.Facts) snapshot.Facts {
	facts.Name, facts.URL = r.text(facts.Name), r.plain(facts.URL)
	facts.Value = maskCards(r.plain(facts.Value), anyCard())
	if r.version() > 0 {
		facts.Attrs = slices.Clone(facts.Attrs)
		for i := range facts.Attrs {
			facts.Attrs[i].Value = r.plain(facts.Attrs[i].Value)
		}
	}
	return facts
}

// One in ten long numbers passes a card's check digit by chance. So in running
// text, where order numbers and barcodes live, only a card's grouping counts.
var (
	groupedCard = lazy.Regexp(`\b(?:2[2-7]|[3-6]\d)\d\d(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})\b`)
	anyCard     = lazy.Regexp(`\b(?:2[2-7]|[3-6]\d)(?:[ -]?\d){12,17}\b`)
)

const shortestCard = 14

func maskCards(text string, shape *regexp.Regexp) string {
	if !hasDigitRun(text) {
		return text
	}
	return shape.ReplaceAllStringFunc(text, func(number string) string {
		if !passesLuhn(number) {
			return number
		}
		return "•••• " + number[len(number)-4:]
	})
}

// hasDigitRun spares nearly all text the regular expression.
func hasDigitRun(text string) bool {
	digits := 0
	for i := 0; i < len(text) && digits < shortestCard; i++ {
		if c := text[i]; c >= '0' && c <= '9' {
			digits++
		} else if c != ' ' && c != '-' {
			digits = 0
		}
	}
	return digits == shortestCard
}

func passesLuhn(number string) bool {
	sum, doubled := 0, false
	for _, c := range slices.Backward([]byte(number)) {
		if c < '0' {
			continue
		}
		digit := int(c - '0')
		if doubled {
			digit = digit*2%10 + digit/5
		}
		sum, doubled = sum+digit, !doubled
	}
	return sum%10 == 0
}
