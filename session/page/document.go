package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/snapshot"
)

// callLimit bounds a call to the page where the caller has set no sooner deadline.
const callLimit = 30 * time.Second

var errNavigating = errors.New("the page is loading another document")

// document is one frame's content, from its commit until it is replaced.
type document struct {
	frame   *frame
	target  *browser.Target
	world   string // The unique id of the probe's context.
	worldID int64
	born    time.Time

	// lagging is a call that the document has failed to answer in time. It is
	// not called again until that has ended.
	lagging atomic.Pointer[browser.Call]

	// Pages hold many frames that are hidden or empty, and each call to one costs
	// a round trip. They are left alone until they are shown or say that they have changed.
	unseen, blank, told atomic.Bool
	// A frame that settling finds as the browser made it is not even read until it tells of a change.
	foundBare, everRead atomic.Bool

	prelude prelude // Guarded by Page.mu.

	// Guarded by Page.reading.
	unapplied  *browser.Call // A read whose answer has not been waited for.
	passes     passes        // The browser's counts when styles were last known to be as read.
	rootsFound bool          // Closed roots that the parser made have been looked for.

	// Guarded by Page.treeMu.
	mirror mirror
	owners map[*frame]owner // Where the child frames are.
	parent *document
}

// owner is the element that holds a frame.
type owner struct {
	id         int   // The probe's id; 0 until the element has been in the tree.
	backend    int64 // The browser's id.
	framesThen int   // The mirror's frameElements when the probe was last asked.
}

func newDocument(f *frame, target *browser.Target, world gjson.Result) *document {
	return &document{
		frame: f, target: target, world: world.Get("uniqueId").Str, worldID: world.Get("id").Int(),
		born: time.Now(), owners: map[*frame]owner{}, prelude: newPrelude(),
	}
}

// isRoot reports whether the document is the top one of its process.
func (d *document) isRoot() bool { return d.target.ID == d.frame.id }

// heldBack needs Page.mu.
func (d *document) heldBack() bool { return d.isRoot() && d.frame.navigating }

// untouched reports whether the document is still as the browser made it.
func (d *document) untouched() bool {
	return d.foundBare.Load() && !d.everRead.Load() && !d.told.Load()
}

// lively reports whether a read or an action has to include the document.
func (d *document) lively() bool {
	return d.frame.parent == nil || !d.unseen.Load() && !d.untouched() && (!d.blank.Load() || d.told.Load()) && d.responsive()
}

func (d *document) responsive() bool {
	call := d.lagging.Load()
	return call == nil || call.Ended()
}

func invocation(function string, args []any) string {
	// Arguments are numbers, strings and flat structs, and JSON keeps text as text.
	list, _ := json.Marshal(append([]any{}, args...))
	return fmt.Sprintf("tabwire.%s(%s)", function, list[1:len(list)-1])
}

// send calls a function of the probe without waiting.
func (d *document) send(function string, args ...any) *browser.Call {
	return d.target.Send("Runtime.evaluate", proto.RuntimeEvaluate{
		Expression: invocation(function, args), UniqueContextID: d.world, ReturnByValue: true, AwaitPromise: true, Silent: true,
	})
}

// ask calls a function of the probe and returns its value.
func (p *Page) ask(ctx context.Context, d *document, function string, args ...any) (gjson.Result, error) {
	return p.answer(ctx, d, d.send(function, args...))
}

func (p *Page) answer(ctx context.Context, d *document, call *browser.Call) (gjson.Result, error) {
	reply, err := p.await(ctx, d, call)
	if err != nil {
		return reply, err
	}
	// A report is huge, and each look-up scans it.
	value := reply.Get("result.value")
	if value.Type != gjson.String && reply.Get("result.subtype").Str == "error" {
		return reply, fmt.Errorf("the probe failed: %s", snapshot.Clip(reply.Get("result.description").Str, 300))
	}
	return value, nil
}

// await waits for a call, unless a dialog, a crash or the navigation of d, which
// may be nil, means that no answer is coming.
func (p *Page) await(ctx context.Context, d *document, call *browser.Call) (gjson.Result, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callLimit)
		defer cancel()
	}
	for {
		if call.Ended() {
			return call.Result()
		}
		signal, err := p.signal()
		if err != nil {
			return gjson.Result{}, err
		}
		if d != nil && p.isLeaving(d) {
			return gjson.Result{}, errNavigating
		}
		select {
		case <-call.Done():
		case <-signal:
		case <-ctx.Done():
			if d == nil || d.target == p.target {
				p.watchForHang()
			}
			return gjson.Result{}, context.Cause(ctx)
		}
	}
}

func (p *Page) isLeaving(d *document) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	root := p.frames[d.target.ID]
	return d.frame.doc != d || root == nil || root.navigating
}

// do sends a command to a document's target and waits for it.
func (p *Page) do(ctx context.Context, d *document, method string, args any) (gjson.Result, error) {
	return p.await(ctx, d, d.target.Send(method, args))
}

// replaced reports whether a call failed because its document or element has gone.
func replaced(err error) bool {
	var refused *cdp.Error
	return errors.Is(err, errNavigating) || errors.Is(err, browser.ErrGone) || errors.As(err, &refused) &&
		(refused.Code == serverError || refused.Message == "uniqueContextId not found")
}

// serverError is the code of a well-formed command that the browser cannot carry out.
const serverError = -32000

func (d *document) release(object string) {
	d.target.Send("Runtime.releaseObject", params{"objectId": object})
}

// object returns a handle, in the probe's world, to what a function of the probe returns.
func (p *Page) object(ctx context.Context, d *document, function string, args ...any) (string, error) {
	reply, err := p.do(ctx, d, "Runtime.evaluate", proto.RuntimeEvaluate{Expression: invocation(function, args), UniqueContextID: d.world, Silent: true})
	if err == nil && reply.Get("result.subtype").Str != "node" {
		err = errNavigating
	}
	return reply.Get("result.objectId").Str, err
}

// askAbout calls a function of the probe with a node that the browser has named.
func (p *Page) askAbout(ctx context.Context, d *document, function string, backendNode int64) (gjson.Result, error) {
	node, err := p.do(ctx, d, "DOM.resolveNode", params{"backendNodeId": backendNode, "executionContextId": d.worldID})
	if err != nil {
		return node, err
	}
	object := node.Get("object.objectId").Str
	defer d.release(object)
	return p.answer(ctx, d, d.target.Send("Runtime.callFunctionOn", params{
		"objectId": object, "functionDeclaration": "function() { return tabwire." + function + "(this) }", "returnByValue": true,
	}))
}
