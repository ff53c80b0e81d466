package page

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/session/probe"
)

// requestGrace is how long a navigation that was asked for may take to start.
// One that is dropped, such as a lazy frame's, is never reported again.
const requestGrace = 250 * time.Millisecond

// frame is a place for documents: the page itself or an iframe.
type frame struct {
	id       string
	parent   *frame
	children []*frame
	doc      *document // nil between documents.

	requested   time.Time // When a navigation was asked for that has not started.
	navigating  bool      // A navigation has started and has not committed.
	since       time.Time // When the latest navigation was asked for or started.
	origin      string    // Kept for the page's own frame.
	unreachable string    // The address that the document is an error page for.

	failedSheets []string // The document's style sheets that did not load.
}

func (f *frame) request() { f.requested, f.since = time.Now(), time.Now() }

func (f *frame) arrive() { f.requested, f.navigating = time.Time{}, false }

func (f *frame) leaving() bool { return f.navigating || time.Since(f.requested) < requestGrace }

// isUntouched needs Page.mu.
func (f *frame) isUntouched() bool { return f.doc != nil && f.doc.untouched() && !f.navigating }

func (f *frame) walk(visit func(*frame)) {
	visit(f)
	for _, child := range f.children {
		child.walk(visit)
	}
}

func (p *Page) hasFrame(id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.frames[id] != nil
}

func (p *Page) frameIsNavigating(id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.frames[id] != nil && p.frames[id].navigating
}

func (p *Page) frameEvent(target *browser.Target, method string, event gjson.Result) {
	id := event.Get("frameId").Str
	var change func()
	onFrame := func(apply func(*frame)) {
		change = func() {
			if f := p.frames[id]; f != nil {
				apply(f)
			}
		}
	}
	switch method {
	case "Page.frameAttached":
		change = func() { p.frameAttached(id, event.Get("parentFrameId").Str) }
	case "Page.frameDetached":
		// A swap moves the frame to another process.
		if event.Get("reason").Str != "swap" {
			onFrame(p.frameDetached)
		}
	case "Page.frameRequestedNavigation":
		if event.Get("disposition").Str == "currentTab" {
			onFrame((*frame).request)
		} else {
			change = func() { p.activity.expectsPopup = time.Now() }
		}
	case "Page.frameScheduledNavigation":
		// A refresh is asked for only in a later task, which settling could miss.
		if strings.HasSuffix(event.Get("reason").Str, "Refresh") && event.Get("delay").Num == 0 {
			onFrame((*frame).request)
		}
	case "Page.frameStartedNavigating":
		onFrame(func(f *frame) { f.requested, f.navigating, f.since = time.Time{}, true, time.Now() })
	case "Page.frameStoppedLoading":
		// It follows every load, and is news only if that came to nothing.
		if p.frameIsNavigating(id) {
			onFrame(func(f *frame) { f.navigating = false })
		}
	case "Page.navigatedWithinDocument":
		// pushState can come while another navigation is under way.
		onFrame(func(f *frame) {
			if event.Get("navigationType").Str != "historyApi" {
				f.arrive()
			}
			if f == p.main {
				p.arrivedAt(event.Get("url").Str)
			}
		})
	case "Page.frameNavigated":
		id = event.Get("frame.id").Str
		onFrame(func(f *frame) { p.frameNavigated(f, event.Get("frame")) })
	case "Runtime.executionContextCreated":
		if world := event.Get("context"); world.Get("name").Str == probe.World {
			id = world.Get("auxData.frameId").Str
			onFrame(func(f *frame) { f.doc = newDocument(f, target, world) })
		}
	case "Runtime.executionContextDestroyed":
		gone := event.Get("executionContextUniqueId").Str
		change = func() { p.dropDocuments(func(d *document) bool { return d.world == gone }) }
	case "Runtime.executionContextsCleared":
		change = func() { p.dropDocuments(func(d *document) bool { return d.target == target }) }
	}
	if change != nil {
		p.update(func() {
			change()
			p.stirs++
		})
		p.dirty()
	}
}

func (p *Page) frameAttached(id, parentID string) {
	if parent := p.frames[parentID]; parent != nil && p.frames[id] == nil {
		p.frames[id] = &frame{id: id, parent: parent}
		parent.children = append(parent.children, p.frames[id])
	}
}

func (p *Page) frameDetached(f *frame) {
	if f.parent == nil {
		return
	}
	f.parent.children = slices.DeleteFunc(f.parent.children, func(child *frame) bool { return child == f })
	f.walk(func(gone *frame) { delete(p.frames, gone.id) })
	p.traffic.abandon(func(r *request) bool { return p.frames[r.frame] == nil })
}

func (p *Page) frameNavigated(f *frame, about gjson.Result) {
	f.arrive()
	if f == p.main {
		f.origin = OriginOf(about.Get("url").Str)
		p.family.storage.visit(f.origin)
		p.posted = p.traffic.posted(about.Get("loaderId").Str)
		p.arrivedAt(cmp.Or(about.Get("unreachableUrl").Str, about.Get("url").Str+about.Get("urlFragment").Str))
	}
	f.unreachable, f.failedSheets = about.Get("unreachableUrl").Str, nil
	for _, child := range slices.Clone(f.children) {
		p.frameDetached(child)
	}
	loader := about.Get("loaderId").Str
	p.traffic.abandon(func(r *request) bool { return r.frame == f.id && r.loader != loader })
}

func (p *Page) arrivedAt(address string) {
	if !p.posted {
		p.address = address
	}
}

// Address returns the last address that is safe to load again: the page's own,
// unless that answered a POST.
func (p *Page) Address() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.address, blank)
}

func (p *Page) dropDocuments(gone func(*document) bool) {
	for _, f := range p.frames {
		if f.doc != nil && gone(f.doc) {
			f.doc = nil
		}
	}
}

// documents lists the documents that can be called now, parents first. It is
// empty while the page itself is between documents: Chromium holds back a
// target's commands until its navigation commits.
func (p *Page) documents() []*document {
	p.mu.Lock()
	defer p.mu.Unlock()
	var docs []*document
	var collect func(*frame)
	collect = func(f *frame) {
		if f.doc == nil || f.doc.heldBack() {
			return
		}
		docs = append(docs, f.doc)
		for _, child := range f.children {
			collect(child)
		}
	}
	collect(p.main)
	return docs[:min(len(docs), maxFrames)]
}

// livelyDocuments lists the documents that take part in an action, the top one first.
func (p *Page) livelyDocuments() []*document {
	return slices.DeleteFunc(p.documents(), func(d *document) bool { return !d.lively() })
}

// probeSpoke takes a part of a report or, with no payload, a probe's word that its document has changed.
func (p *Page) probeSpoke(target *browser.Target, worldID int64, payload string) {
	is := func(d *document) bool { return d.target == target && d.worldID == worldID }
	if payload != "" {
		p.withDocument(is, func(d *document) { d.prelude.addPart(payload) })
		return
	}
	p.withDocument(is, func(d *document) {
		if d.untouched() {
			p.stirs++ // Settling has left it out.
		}
		d.told.Store(true)
	})
	p.update(func() {})
	p.dirty()
}

// metricsArrived takes the counts that a probe has asked for. A page's own stamps cannot name a world.
func (p *Page) metricsArrived(event gjson.Result) {
	stamp := event.Get("title").Str
	p.withDocument(func(d *document) bool { return d.world == stamp }, func(d *document) { d.prelude.addMetrics(event.Get("metrics")) })
}

func (p *Page) withDocument(is func(*document) bool, do func(*document)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.frames {
		if f.doc != nil && is(f.doc) {
			do(f.doc)
		}
	}
}

// maxFrames is the most documents that are read. The rest show as still loading.
const maxFrames = 200
