package page

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tabwire/tabwire/snapshot"
)

// framesToRead returns the documents, among all, that are shown in those just read.
func (p *Page) framesToRead(ctx context.Context, read, all []*document) (next []*document) {
	for _, d := range read {
		p.mu.Lock()
		children := slices.DeleteFunc(slices.Clone(d.frame.children), (*frame).isUntouched)
		p.mu.Unlock()
		var linking sync.WaitGroup
		for _, child := range children[:min(len(children), maxFrames)] {
			if p.needsLink(d, child) && d.responsive() {
				linking.Go(func() { p.link(ctx, d, child) })
			}
		}
		linking.Wait()
		for _, inner := range all {
			if inner.frame.parent != d.frame || inner.untouched() {
				continue
			}
			p.treeMu.Lock()
			inner.unseen.Store(d.mirror.entries[d.owners[inner.frame].id] == nil)
			p.treeMu.Unlock()
			if inner.lively() {
				next = append(next, inner)
			}
		}
	}
	return next
}

func (p *Page) needsLink(d *document, child *frame) bool {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	// A hidden element has no id, and can only have got one if another frame element has come.
	held := d.owners[child]
	return held.id == 0 && held.framesThen != d.mirror.frameElements
}

// link finds the element that holds a frame.
func (p *Page) link(ctx context.Context, d *document, child *frame) {
	var held owner
	if node, err := p.do(ctx, d, "DOM.getFrameOwner", params{"frameId": child.id}); err == nil {
		held.backend = node.Get("backendNodeId").Int()
		id, _ := p.askAbout(ctx, d, "idOf", held.backend)
		held.id = int(id.Int())
	}
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	held.framesThen = d.mirror.frameElements
	d.owners[child] = held
}

func (p *Page) publish(top *document) {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	before := p.shown
	p.shown = nil
	root := p.assemble(top)
	if root == nil {
		p.shown = before
		return
	}
	if root.Equal(p.root) {
		return
	}
	p.root = root
	if tell := p.listener.Load().Changed; tell != nil {
		tell(root, p.cause.Load())
	}
}

// assemble builds a document's tree with its frames' trees in it. It needs treeMu.
func (p *Page) assemble(d *document) *snapshot.Node {
	p.shown = append(p.shown, d)
	for child, held := range d.owners {
		p.mu.Lock()
		inner, gone, loading, untouched := child.doc, p.frames[child.id] != child, child.navigating, child.isUntouched()
		p.mu.Unlock()
		if gone {
			delete(d.owners, child)
			continue
		}
		holder := d.mirror.entries[held.id]
		if holder == nil {
			continue
		}
		// Such an address loads nothing, and if its script may not run, no probe is ever started.
		untouched = untouched || inner == nil && strings.HasPrefix(holder.facts.URL, "javascript:")
		var content *snapshot.Node
		var states snapshot.States
		if inner != nil {
			inner.parent = d
			content = p.assemble(inner)
		}
		if inner != nil && !inner.responsive() {
			states = snapshot.Unresponsive
		} else if content == nil && !untouched || loading {
			states = snapshot.Busy
		}
		d.mirror.setFrame(held.id, content, states)
	}
	p.mu.Lock()
	unreachable := d.frame.unreachable
	p.mu.Unlock()
	if e := d.mirror.entries[d.mirror.root]; e != nil && unreachable != "" && e.facts.URL != unreachable {
		e.facts.URL, e.built = unreachable, nil
	}
	return d.mirror.tree(p.secrets)
}
