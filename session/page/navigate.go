package page

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/go-rod/rod/lib/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/egress"
	"github.com/tabwire/tabwire/snapshot"
)

func (s *step) goTo(ctx context.Context, address string) error {
	if address != blank {
		if err := s.cfg.Gateway.CheckURL(address); errors.As(err, new(*egress.Blocked)) {
			return err
		} else if err != nil {
			return invalid("url", "%s", err)
		}
	}
	s.describe("navigate to", snapshot.Clip(withoutQueryValues(address), 200))
	return s.load(ctx, address, "Page.navigate", proto.PageNavigate{URL: address})
}

func (s *step) reload(ctx context.Context) error {
	s.describe("reload")
	return s.load(ctx, s.tree().URL, "Page.reload", nil)
}

func (s *step) traverse(ctx context.Context, verb string, by int) error {
	bounded, cancel := context.WithTimeout(ctx, defaultTargetTimeout)
	defer cancel()
	history, err := s.rod.Context(bounded).GetNavigationHistory()
	if err != nil {
		return err
	}
	to := history.CurrentIndex + by
	// The blank page that a session starts on is no place to go back to.
	if to < 0 || to >= len(history.Entries) || to == 0 && history.Entries[0].URL == blank {
		return Fail(pb.Reason_REASON_NO_EFFECT, "there is no page to go %s to", verb)
	}
	s.describe("go", verb)
	return s.load(ctx, history.Entries[to].URL, "Page.navigateToHistoryEntry", proto.PageNavigateToHistoryEntry{EntryID: history.Entries[to].ID})
}

// load sends a command that navigates, and waits for the new document.
func (s *step) load(ctx context.Context, address, method string, args any) error {
	intent := Intent{Action: "navigate", URL: address, Summary: s.result.Summary}
	if err := s.approving(ctx, func() error { return s.consent(ctx, intent) }); err != nil {
		return err
	}
	limit := s.timeout(defaultLongTimeout)
	arriving, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	s.navigate, s.moved = true, true
	s.begin()
	s.update(s.main.request)
	reply, err := s.await(arriving, nil, s.target.Send(method, args))
	for err == nil {
		var signal <-chan struct{}
		if signal, err = s.signal(); err != nil || !s.isNavigating() {
			break
		}
		err = pause(arriving, signal, recheck)
	}
	switch {
	case arriving.Err() != nil:
		s.stopLoading(ctx)
		if ctx.Err() == nil {
			return Fail(pb.Reason_REASON_TIMEOUT, "no page arrived within %s", limit).Advise("try again, or allow more time")
		}
		return context.Cause(ctx)
	case replaced(err) && s.alive():
		return Fail(pb.Reason_REASON_NAVIGATION_FAILED, "%s", err)
	case err != nil:
		return err
	}
	if reply.Get("isDownload").Bool() {
		s.update(func() { s.during.expectsDownload = time.Now() })
	} else if text := reply.Get("errorText").Str; text != "" {
		s.update(func() { s.during.refusal = text })
	}
	return s.conclude(ctx)
}

func (p *Page) isNavigating() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.main.leaving() || p.main.doc == nil
}

func (p *Page) stopLoading(ctx context.Context) {
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = p.target.Do(brief, "Page.stopLoading", nil)
	p.update(p.main.arrive)
}

// loadFailure says why the page's navigation during a step failed, or returns
// nil. It needs Page.mu. An HTTP error fails only a step that is a navigation:
// after a click it is often a form that is shown again.
func (s *step) loadFailure() error {
	r, networkError := s.during.load, s.during.refusal
	if r == nil && networkError == "" {
		return nil
	} else if r == nil {
		f := Fail(pb.Reason_REASON_NAVIGATION_FAILED, "the page could not be loaded: %s", networkError)
		f.NetworkError = networkError
		return f
	}
	address, status := r.entry.Url, r.entry.Status
	if status >= http.StatusBadRequest && s.navigate {
		f := Fail(pb.Reason_REASON_NAVIGATION_FAILED, "%s answered %d %s", address, status, http.StatusText(int(status)))
		f.HttpStatus = status
		return f
	}
	if status != 0 || r.entry.Error == "" || r.cancelled && (!s.navigate || networkError == "") {
		return nil
	}
	cause := s.explain(r)
	if errors.As(cause, new(*egress.Blocked)) {
		return cause
	}
	f := Fail(pb.Reason_REASON_NAVIGATION_FAILED, "%s could not be loaded: %s", address, cause)
	f.NetworkError = cause.Error()
	return f
}

// explain returns why a request failed. For one that the gateway refused or
// could not connect, Chromium knows only that its proxy said no.
func (p *Page) explain(r *request) error {
	if u, err := url.Parse(r.entry.Url); err == nil && r.entry.Error == "net::ERR_SOCKS_CONNECTION_FAILED" {
		port := u.Port()
		if port == "" {
			port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
		}
		if cause := p.cfg.Gateway.LastFailure(net.JoinHostPort(u.Hostname(), port)); cause != nil {
			return cause
		}
	} else if err == nil && u.Scheme == "file" && r.entry.Error != "net::ERR_FILE_NOT_FOUND" {
		if cause := p.cfg.Gateway.CheckURL(r.entry.Url); cause != nil {
			return cause
		}
	}
	return errors.New(r.entry.Error)
}
