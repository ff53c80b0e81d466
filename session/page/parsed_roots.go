package page

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/session/browser"
)

// census compares the browser's count of the nodes in one process with the
// probes'. If the browser has more, markup has made closed shadow roots. No script
// makes them, so the shim never sees them, and listing the DOM to find them is slow.
type census struct {
	docs   []*document
	search *browser.Call
	counts []*browser.Call
}

// beginCensuses counts in each process where a document is being read for the first time.
func beginCensuses(read, all []*document) (begun []*census) {
	for _, d := range read {
		if d.rootsFound || slices.ContainsFunc(begun, func(c *census) bool { return c.docs[0].target == d.target }) {
			continue
		}
		local := slices.DeleteFunc(slices.Clone(all), func(other *document) bool { return other.target != d.target || other.untouched() })
		begun = append(begun, beginCensus(local, false))
	}
	return begun
}

func beginCensus(docs []*document, thorough bool) *census {
	target := docs[0].target
	target.Send("DOM.enable", nil)
	// The empty query matches every node.
	c := &census{docs: docs, search: target.Send("DOM.performSearch", params{"query": ""})}
	target.Send("DOM.disable", nil)
	for _, d := range docs {
		c.counts = append(c.counts, d.send("countNodes", thorough))
	}
	return c
}

// findParsedRoots hands the probes the closed roots that a census points to.
func (p *Page) findParsedRoots(ctx context.Context, c *census, hidden bool) {
	lags := func(d *document) bool { return !d.responsive() }
	if slices.ContainsFunc(c.docs, lags) || !p.findsUnseenNodes(ctx, c) || !p.findsUnseenNodes(ctx, beginCensus(c.docs, true)) {
		return
	}
	for _, d := range c.docs {
		if d.lively() && p.adoptClosedRoots(ctx, d) {
			_ = p.finishRead(ctx, p.sendRead(d, Quick, hidden, element{}), hidden)
		}
	}
}

// emptyDocument is the number of nodes in a frame that has loaded nothing.
const emptyDocument = 3

func (p *Page) findsUnseenNodes(ctx context.Context, c *census) bool {
	var seen int64
	for i, d := range c.docs {
		count, err := p.answer(ctx, d, c.counts[i])
		if err != nil {
			return false
		}
		seen += count.Get("nodes").Int()
		d.rootsFound = count.Get("parsed").Bool()
		p.mu.Lock()
		for _, child := range d.frame.children {
			if child.doc == nil || child.doc.untouched() {
				seen += emptyDocument
			}
		}
		p.mu.Unlock()
	}
	found, err := p.await(ctx, c.docs[0], c.search)
	return err == nil && found.Get("resultCount").Int() > seen
}

func (p *Page) adoptClosedRoots(ctx context.Context, d *document) (adopted bool) {
	object, err := p.object(ctx, d, "self")
	if err != nil {
		return false
	}
	defer d.release(object)
	listing, err := p.do(ctx, d, "DOM.describeNode", params{"objectId": object, "depth": -1, "pierce": true})
	if err != nil {
		return false
	}
	var search func(_, node gjson.Result) bool
	search = func(_, node gjson.Result) bool {
		node.Get("shadowRoots").ForEach(func(key, root gjson.Result) bool {
			if root.Get("shadowRootType").Str == "closed" {
				_, err = p.askAbout(ctx, d, "adoptRoot", root.Get("backendNodeId").Int())
				adopted = true
			}
			return search(key, root)
		})
		node.Get("children").ForEach(search)
		return err == nil
	}
	search(listing, listing.Get("node"))
	return adopted
}
