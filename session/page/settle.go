package page

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	// sideGrace is how long frames other than the target's and the top one can
	// hold up an action: they are often advertising, and some never load.
	sideGrace = time.Second
	// announceGrace is how long the browser may take to report a tab or a
	// download that the page has asked for.
	announceGrace = 2 * time.Second
	// recheck bounds a wait for an event, since graces end without one.
	recheck    = 50 * time.Millisecond
	maxPending = 10
)

// activity is what has happened in the browser during one step. Page.mu guards it.
type activity struct {
	began           time.Time
	problems        []string
	failures        []*request
	popups          []string
	opening         int // Popups that have no session yet.
	downloads       []*pb.File
	expectsPopup    time.Time
	expectsDownload time.Time
	chooser         *chooser
	dragged         json.RawMessage // What an HTML5 drag carries.
	load            *request        // The page's own latest navigation.
	refusal         string          // Why the browser did not navigate when told to.
}

type settling struct {
	most   time.Duration
	frames int
	own    *document // The target's document, if there is one.
	sent   *round    // The first round, if it is already on its way.
}

// round is one slice of waiting in each lively document.
type round struct {
	stirs int // As they were before it.
	docs  []*document
	calls []*browser.Call // nil for a frame whose grace is over.
}

// settle waits for what the open action has caused. At the cap, it returns what
// is still pending.
func (p *Page) settle(parent context.Context, how settling) ([]string, error) {
	ctx, cancel := context.WithTimeout(parent, how.most)
	defer cancel()
	began := time.Now()
	pending := []string{"the page's script"}
	for quiet := 0; ; {
		signal, err := p.signal()
		if err != nil {
			return nil, err
		}
		r := how.sent
		if how.sent = nil; r == nil {
			r = p.sendRound(how, began)
		}
		inPage, err := p.pagePending(ctx, r, how.own)
		if err == nil {
			stirsAfter, inBrowser := p.browserPending(how.own, began)
			if left := append(inPage, inBrowser...); len(left) > 0 {
				pending, quiet = left, 0
			} else if stirsAfter != r.stirs {
				quiet = 0
			} else if quiet++; quiet >= min(len(p.livelyDocuments()), 2) {
				// With frames, a second quiet round lets a message between them arrive.
				return nil, nil
			}
			how.frames = 0
			if len(inPage) == 0 && len(inBrowser) > 0 {
				err = pause(ctx, signal, recheck)
			}
		}
		if ctx.Err() != nil && parent.Err() == nil {
			return p.tidy(pending), nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (p *Page) tidy(pending []string) []string {
	for i, label := range pending {
		pending[i] = snapshot.Clip(p.secrets.text(withoutQueryValues(label)), 200)
	}
	slices.Sort(pending)
	pending = slices.Compact(pending)
	return pending[:min(len(pending), maxPending)]
}

func (p *Page) sendRound(how settling, began time.Time) *round {
	stirs, _ := p.browserPending(how.own, began)
	docs := p.livelyDocuments()
	calls := make([]*browser.Call, len(docs))
	for i, d := range docs {
		if i == 0 || d == how.own {
			calls[i] = d.send("settle", how.frames)
		} else if withinGrace(docs[0], began) {
			calls[i] = d.send("settle", 0)
		}
	}
	return &round{stirs, docs, calls}
}

// pagePending waits for a round, and lists the work that is left.
func (p *Page) pagePending(ctx context.Context, r *round, own *document) (pending []string, err error) {
	docs := r.docs
	patient, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	for i, call := range r.calls {
		if call == nil {
			continue
		}
		within := patient
		if i == 0 || docs[i] == own {
			within = ctx
		}
		left, err := p.answer(within, docs[i], call)
		switch {
		case replaced(err):
			// The event that says what replaced it is on its way, or has come.
			p.update(func() { p.stirs++ })
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			docs[i].lagging.Store(call)
		case err != nil:
			return nil, err
		case left.Str == "untouched":
			docs[i].foundBare.Store(true)
			continue
		}
		for _, label := range left.Array() {
			if label.Str == "download" {
				p.update(func() { p.activity.expectsDownload = time.Now() })
			}
			pending = append(pending, label.Str)
		}
	}
	return pending, nil
}

// withinGrace counts from the action, or from the top document if that is newer.
func withinGrace(top *document, began time.Time) bool {
	return time.Since(began) < sideGrace || top != nil && time.Since(top.born) < sideGrace
}

// browserPending lists the caused work that only the browser sees.
func (p *Page) browserPending(own *document, began time.Time) (stirs int, pending []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	during := p.activity
	counts := func(f *frame) bool {
		return f == p.main || own != nil && f == own.frame || f != nil && withinGrace(p.main.doc, began)
	}
	p.main.walk(func(f *frame) {
		if f == p.main && (f.doc == nil || f.navigating) || f.leaving() && !f.since.Before(during.began) && counts(f) {
			pending = append(pending, "navigation")
		}
	})
	// The shim sees fetches, but not the code and styles that a page loads on demand.
	for _, r := range p.traffic.open {
		if r.during == during && r.blocksPage() && counts(p.frames[r.frame]) {
			pending = append(pending, "request to "+r.entry.Url)
		}
	}
	if during.opening > 0 || time.Since(during.expectsPopup) < announceGrace && len(during.popups) == 0 {
		pending = append(pending, "popup")
	}
	if time.Since(during.expectsDownload) < announceGrace && len(during.downloads) == 0 {
		pending = append(pending, "download")
	}
	return p.stirs, pending
}
