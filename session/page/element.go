package page

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const (
	lookAgain     = "look at the page again, and use a ref from what it shows now"
	maxCandidates = 10
)

// partialMatch finds the operators that could spell out a field's value letter by letter.
var partialMatch = lazy.Regexp(`[*^$|~](/\*.*\*/)?=`)

// element is a node of the present tree, and where to reach it.
type element struct {
	doc  *document
	id   int
	path []*snapshot.Node // From its document's root down to the node.
}

func (e element) node() *snapshot.Node { return e.path[len(e.path)-1] }

func (e element) label() string { return snapshot.Label(e.node()) }

// elementAt returns the element with a ref. For text, that is what holds it.
func (p *Page) elementAt(ref snapshot.Ref) (element, bool) {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	for _, d := range p.shown {
		if id := d.mirror.idOf(ref); id != 0 {
			if e := d.mirror.entries[id]; e.facts.Role == snapshot.RoleText {
				id = e.parent
			}
			path := d.mirror.path(id)
			return element{d, id, path}, len(path) > 0
		}
	}
	return element{}, false
}

func (p *Page) refOf(d *document, id int) snapshot.Ref {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	return d.mirror.refOf(id)
}

func (p *Page) refsOf(d *document, ids []gjson.Result) []snapshot.Ref {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	refs := make([]snapshot.Ref, len(ids))
	for i, id := range ids {
		refs[i] = d.mirror.refOf(int(id.Int()))
	}
	return refs
}

// shownDocuments lists the documents in the tree that have content and are answering.
func (p *Page) shownDocuments() []*document {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.shown), func(d *document) bool { return !d.lively() })
}

// Focus returns the ref of the focused element, or 0.
func (p *Page) Focus() (ref snapshot.Ref) {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	var holder *document
	for _, d := range p.shown {
		e := d.mirror.entries[d.mirror.focused]
		inFocus := d.parent == nil || d.parent == holder && holder.owners[d.frame].id == holder.mirror.focused
		if e != nil && e.facts.States.Has(snapshot.Focused) && inFocus {
			ref, holder = e.facts.Ref, d
		}
	}
	return ref
}

func parseTarget(text string) (snapshot.Target, error) {
	target, err := snapshot.ParseTarget(text)
	if err != nil {
		return target, invalid("target", "%s", err)
	}
	return target, nil
}

// Matching returns the refs of all that a target matches in the present tree.
func (p *Page) Matching(ctx context.Context, text string) ([]snapshot.Ref, error) {
	target, err := parseTarget(text)
	if err != nil {
		return nil, err
	}
	refs, _, err := p.match(ctx, target)
	return refs, failure(err)
}

func (p *Page) match(ctx context.Context, target snapshot.Target) (exact, near []snapshot.Ref, err error) {
	switch target.Kind {
	case snapshot.TargetRef:
		if e, ok := p.elementAt(target.Ref); ok {
			exact = []snapshot.Ref{e.node().Ref}
		}
	case snapshot.TargetCSS:
		if p.secrets.filled.Load() && partialMatch().MatchString(target.Text) {
			return nil, nil, Fail(pb.Reason_REASON_BLOCKED, "selectors that match part of an attribute are off once a named secret has been filled").Advise("use a ref")
		}
		for _, d := range p.shownDocuments() {
			ids, err := p.ask(ctx, d, "query", target.Text)
			if replaced(err) {
				continue
			} else if err != nil {
				return nil, nil, err
			} else if !ids.IsArray() {
				return nil, nil, invalid("target", `%s is not a ref such as @12, a role and name such as button "Pay", text "…", testid "…" or a CSS selector`, snapshot.Quote(snapshot.Clip(target.Text, 100)))
			}
			exact = append(exact, p.refsOf(d, ids.Array())...)
		}
	default:
		exact, near = target.Match(p.tree())
	}
	return exact, near, nil
}

// Resolve returns the ref of the one element that a target matches now.
func (p *Page) Resolve(ctx context.Context, text string) (snapshot.Ref, error) {
	e, err := p.resolve(ctx, text)
	if err != nil {
		return 0, failure(err)
	}
	return e.node().Ref, nil
}

func (p *Page) resolve(ctx context.Context, text string) (element, error) {
	target, err := parseTarget(text)
	if err != nil {
		return element{}, err
	}
	exact, near, err := p.match(ctx, target)
	if err != nil {
		return element{}, err
	}
	if len(exact) > 1 {
		return element{}, p.withCandidates(Fail(pb.Reason_REASON_AMBIGUOUS, "%d elements match %s", len(exact), snapshot.Clip(text, 200)), exact).
			Advise("use the ref of the one that you mean")
	}
	if len(exact) == 1 {
		if e, ok := p.elementAt(exact[0]); ok {
			return e, nil
		}
	}
	if target.Kind == snapshot.TargetRef && target.Ref < p.NextRef() {
		return element{}, Fail(pb.Reason_REASON_STALE, "%s is no longer on the page", target.Ref).Advise(lookAgain)
	}
	return element{}, p.withCandidates(Fail(pb.Reason_REASON_NOT_FOUND, "nothing visible matches %s", snapshot.Clip(text, 200)), near).Advise(lookAgain)
}

func (p *Page) withCandidates(f *Failure, refs []snapshot.Ref) *Failure {
	root := p.tree()
	for _, ref := range refs[:min(len(refs), maxCandidates)] {
		if match := snapshot.Describe(root, ref); match != nil {
			f.Candidates = append(f.Candidates, match)
		}
	}
	return f
}

// Viewport returns the elements that touch the screen.
func (p *Page) Viewport(ctx context.Context) (map[snapshot.Ref]bool, error) {
	inView := map[snapshot.Ref]bool{}
	for _, d := range p.shownDocuments() {
		holder, held := p.ownerOf(d)
		if holder != nil && !inView[p.refOf(holder, held.id)] {
			continue
		}
		ids, err := p.ask(ctx, d, "inView")
		if err != nil && holder == nil {
			return nil, failure(err)
		}
		for _, ref := range p.refsOf(d, ids.Array()) {
			inView[ref] = true
		}
	}
	return inView, nil
}

// ownerOf returns the document and the element that hold a frame's document.
func (p *Page) ownerOf(d *document) (*document, owner) {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	if d.parent == nil {
		return nil, owner{}
	}
	return d.parent, d.parent.owners[d.frame]
}

func (p *Page) top() (*document, error) {
	if docs := p.documents(); len(docs) > 0 {
		return docs[0], nil
	}
	return nil, errNavigating
}

// HTMLBytes returns the size of the main document's HTML.
func (p *Page) HTMLBytes(ctx context.Context) (int, error) {
	top, err := p.top()
	if err != nil {
		return 0, failure(err)
	}
	size, err := p.ask(ctx, top, "htmlBytes")
	return int(size.Int()), failure(err)
}
