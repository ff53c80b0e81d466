package page

import (
	"context"
	"errors"
	"time"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/snapshot"
)

// Effort says how hard a read looks for changes.
type Effort string

const (
	// Quick reads what mutations, events and field values say has changed.
	Quick Effort = "reported"
	// Exact also finds any change that styles alone have made. It costs a round
	// trip if the browser has computed no style or layout since the last one.
	Exact Effort = "exact"
	// Fresh reads and sends everything anew.
	Fresh Effort = "fresh"

	// swept is Quick with a sweep of every element's visibility: what follows an action.
	swept Effort = "swept"
	// repainted and whole are what an exact read goes on to, after new styles alone or after a layout.
	repainted Effort = "repainted"
	whole     Effort = "whole"
)

// framePatience is how long a frame may keep a read waiting before it is marked
// unresponsive. It then holds up nothing more until it answers.
const framePatience = 750 * time.Millisecond

// Refresh reads the page and publishes its tree if it has changed. While a
// dialog is open or a navigation is under way, the last tree stands.
func (p *Page) Refresh(ctx context.Context, effort Effort) error {
	return failure(p.read(ctx, effort, element{}))
}

// ShowHidden makes reads include hidden controls, until the next document.
func (p *Page) ShowHidden() {
	if top, err := p.top(); err == nil {
		p.hidden.Store(top)
	}
}

func (p *Page) lockReading(ctx context.Context) (unlock func(), err error) {
	select {
	case p.reading <- struct{}{}:
		return func() { <-p.reading }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *Page) read(ctx context.Context, effort Effort, near element) error {
	unlock, err := p.lockReading(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	err = p.readLocked(ctx, effort, near)
	if hasReason(err, pb.Reason_REASON_DIALOG_OPEN) || replaced(err) && p.alive() {
		return nil
	}
	return err
}

// reading is a read that has been sent to one document.
type reading struct {
	doc    *document
	effort Effort
	report *browser.Call
}

func (p *Page) readLocked(ctx context.Context, effort Effort, near element) error {
	if _, err := p.signal(); err != nil {
		return err
	}
	docs := p.documents()
	if len(docs) == 0 {
		return errNavigating
	}
	top, hidden := docs[0], p.hidden.Load() == docs[0]
	// Level by level, since only a frame whose element is in the tree is read.
	for level := docs[:1]; len(level) > 0; level = p.framesToRead(ctx, level, docs) {
		sent, err := p.sendReads(ctx, level, effort, hidden, near)
		if err != nil {
			return err
		}
		// The browser counts while Go takes in the reports.
		var censuses []*census
		if effort != Quick {
			censuses = beginCensuses(level, docs)
		}
		if err := p.finishReads(ctx, sent, hidden, near); err != nil {
			return err
		}
		if len(censuses) > 0 {
			p.buildAhead(level)
		}
		for _, c := range censuses {
			p.findParsedRoots(ctx, c, hidden)
		}
	}
	p.publish(top)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dialogs = 0
	return nil
}

// buildAhead makes the nodes that publish will need, while the browser has other work.
func (p *Page) buildAhead(docs []*document) {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	for _, d := range docs {
		d.mirror.tree(p.secrets)
	}
}

// sendReads starts to read documents side by side. Only the top one can fail a read.
func (p *Page) sendReads(ctx context.Context, docs []*document, effort Effort, hidden bool, near element) (sent []reading, err error) {
	for _, d := range docs {
		if d.unapplied != nil {
			if _, _, err := p.applyReport(ctx, d, d.unapplied); err != nil && d.frame == p.main {
				return nil, err
			}
		}
		sent = append(sent, p.sendRead(d, effort, hidden, near))
	}
	return sent, nil
}

func (p *Page) finishReads(ctx context.Context, sent []reading, hidden bool, near element) error {
	patient, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	for _, r := range sent {
		if r.doc.frame == p.main {
			return p.finishRead(ctx, r, hidden)
		}
		within := patient
		if r.doc == near.doc {
			within = ctx
		}
		if err := p.finishRead(within, r, hidden); errors.Is(err, context.DeadlineExceeded) && r.doc.unapplied != nil {
			r.doc.lagging.Store(r.doc.unapplied)
		}
	}
	return nil
}

func (p *Page) sendRead(d *document, effort Effort, hidden bool, near element) reading {
	d.everRead.Store(true)
	d.told.Store(false)
	p.treeMu.Lock()
	applied := d.mirror.applied
	p.treeMu.Unlock()
	if near.doc != d {
		near.id = 0
	}
	d.unapplied = d.send("read", params{
		"applied": applied, "effort": effort, "hidden": hidden, "near": near.id, "failedSheets": p.failedSheets(d), "stamp": d.world,
	})
	return reading{d, effort, d.unapplied}
}

func (p *Page) finishRead(ctx context.Context, r reading, hidden bool) error {
	d := r.doc
	now, wasWhole, err := p.applyReport(ctx, d, r.report)
	switch {
	case err != nil || wasWhole || r.effort != Exact && r.effort != repainted:
		return err
	case now.layouts != d.passes.layouts:
		return p.finishRead(ctx, p.sendRead(d, whole, hidden, element{}), hidden)
	case now.styles != d.passes.styles && r.effort == Exact:
		return p.finishRead(ctx, p.sendRead(d, repainted, hidden, element{}), hidden)
	}
	d.passes = now
	return nil
}

// applyReport waits for a report. One that does not come in time stays in
// d.unapplied, since the probe will not send its changes twice.
func (p *Page) applyReport(ctx context.Context, d *document, call *browser.Call) (now passes, wasWhole bool, err error) {
	report, err := p.answer(ctx, d, call)
	if err != nil {
		if call.Ended() {
			d.unapplied = nil
		}
		return now, false, err
	}
	d.unapplied = nil
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	p.mu.Lock()
	ahead := d.prelude
	d.prelude = newPrelude()
	if len(p.frames) > maxFrames {
		d.mirror.unreadFrames = snapshot.Busy
	}
	p.mu.Unlock()
	wasWhole, err = d.mirror.apply(report.Str, ahead.facts, p.takeRefs)
	d.blank.Store(d.mirror.blank)
	if wasWhole {
		d.passes = ahead.passes
	}
	return ahead.passes, wasWhole, err
}
