package page

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const (
	maxLogEntries   = 200
	maxLogText      = 1000
	maxOpenRequests = 2000
	maxProblems     = 5
)

// traffic is a page's requests and console messages. Page.mu guards it.
type traffic struct {
	open          map[string]*request
	recent        []*request
	console       []*pb.ConsoleEntry
	dropped       uint64
	lastEnded     time.Time
	authenticated string // The request that credentials were last given for.
}

type request struct {
	entry         *pb.RequestEntry
	frame, loader string
	during        *activity
	cancelled     bool
	sheet         string // A style sheet's address, before any redirect.
}

func (r *request) failed() bool {
	return r.entry.Status >= http.StatusBadRequest || r.entry.Error != "" && !r.cancelled
}

func (r *request) blocksPage() bool { return r.entry.Kind == "Script" || r.entry.Kind == "Stylesheet" }

func (t *traffic) abandon(gone func(*request) bool) {
	maps.DeleteFunc(t.open, func(_ string, r *request) bool { return gone(r) })
}

// posted reports whether a document came from anything but a GET.
func (t *traffic) posted(loader string) bool {
	for _, r := range slices.Backward(t.recent) {
		if r.loader == loader && r.entry.Kind == "Document" {
			return r.entry.Method != http.MethodGet
		}
	}
	return false
}

func keepRecent[Entry any](t *traffic, log []Entry, entry Entry) []Entry {
	if len(log) == maxLogEntries {
		log = log[1:]
		t.dropped++
	}
	return append(log, entry)
}

var privateParts = lazy.Regexp(`([?&#;][^=&#\s]*=)[^&#\s]+|(://)[^/?#\s]*@`)

// withoutQueryValues drops the parts of addresses that carry tokens and passwords.
func withoutQueryValues(text string) string { return privateParts().ReplaceAllString(text, "$1$2") }

func (p *Page) requestEvent(method string, event gjson.Result) {
	t, id := &p.traffic, event.Get("requestId").Str
	r := t.open[id]
	if method == "Network.requestWillBeSent" {
		p.requestBegan(id, event)
		return
	} else if r == nil {
		return
	}
	switch method {
	case "Network.responseReceived":
		r.entry.Status = uint32(event.Get("response.status").Int())
		if r.entry.Kind != "EventSource" {
			p.noteIfFailed(r)
			return
		}
	case "Network.loadingFailed":
		// A response whose body nobody reads is reported as cancelled.
		if r.entry.Status == 0 || !event.Get("canceled").Bool() {
			r.entry.Error = cmp.Or(event.Get("errorText").Str, "blocked by "+event.Get("blockedReason").Str)
		}
		// What the page's own policy or the session's options forbid has not gone wrong.
		r.cancelled = event.Get("canceled").Bool() || event.Get("blockedReason").Str == "csp"
		if r.entry.Status < http.StatusBadRequest {
			p.noteIfFailed(r)
		}
	}
	delete(t.open, id)
	p.noteSheet(r)
	t.lastEnded = time.Now()
	if r.blocksPage() && r.during == p.activity {
		p.stirs++
	}
}

func (p *Page) requestBegan(id string, event gjson.Result) {
	t, sent := &p.traffic, event.Get("request")
	url := sent.Get("url").Str
	if strings.HasPrefix(url, "data:") || len(t.open) >= maxOpenRequests {
		return
	}
	r := &request{
		entry: &pb.RequestEntry{Method: sent.Get("method").Str, Url: snapshot.Clip(withoutQueryValues(url), maxLogText), Kind: event.Get("type").Str},
		frame: event.Get("frameId").Str, loader: event.Get("loaderId").Str, during: p.activity,
	}
	if redirected := t.open[id]; redirected != nil {
		redirected.entry.Status, r.sheet = uint32(event.Get("redirectResponse.status").Int()), redirected.sheet
	} else if r.entry.Kind == "Stylesheet" && len(url) <= maxLogText {
		r.sheet = strings.Clone(url)
	}
	t.recent = keepRecent(t, t.recent, r)
	// A worker's script has no loader, and its end is reported to the worker.
	if r.loader == "" {
		return
	}
	if t.open == nil {
		t.open = map[string]*request{}
	}
	t.open[id] = r
	if r.entry.Kind == "Document" && r.frame == p.main.id {
		p.activity.load = r
	}
}

// noteIfFailed tells the action that made a request of its failure, unless the
// request is decoration, or was failing before the action too.
func (p *Page) noteIfFailed(r *request) {
	matters := r.blocksPage() || slices.Contains([]string{"Document", "XHR", "Fetch"}, r.entry.Kind)
	if !r.failed() || !matters || r.during != p.activity || slices.ContainsFunc(p.traffic.recent, func(old *request) bool {
		return old.during != r.during && old.during.began.IsZero() && old.failed() && old.entry.Url == r.entry.Url
	}) {
		return
	}
	if len(r.during.failures) < maxProblems {
		r.during.failures = append(r.during.failures, r)
	}
}

func (a *activity) addProblem(text string) {
	if len(a.problems) < maxProblems && !slices.Contains(a.problems, text) {
		a.problems = append(a.problems, text)
	}
}

func (p *Page) problem(format string, args ...any) {
	p.update(func() { p.activity.addProblem(fmt.Sprintf(format, args...)) })
}

func exceptionText(details gjson.Result) string {
	thrown := details.Get("exception")
	text, _, _ := strings.Cut(cmp.Or(thrown.Get("description").Str, thrown.Get("value").String(), details.Get("text").Str), "\n    at ")
	return text
}

func (p *Page) logged(method string, event gjson.Result) {
	entry := &pb.ConsoleEntry{Level: event.Get("type").Str}
	if method == "Runtime.exceptionThrown" {
		entry.Level, entry.Text = "exception", exceptionText(event.Get("exceptionDetails"))
	}
	for _, arg := range event.Get("args").Array() {
		entry.Text = strings.TrimPrefix(entry.Text+" "+cmp.Or(arg.Get("value").String(), arg.Get("description").Str, arg.Get("type").Str), " ")
	}
	entry.Text = snapshot.Clip(p.secrets.text(entry.Text), maxLogText)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traffic.console = keepRecent(&p.traffic, p.traffic.console, entry)
	if entry.Level == "exception" {
		p.activity.addProblem("page error: " + excerpt(entry.Text))
	}
}

// report copies what happened in the browser into the step's result, and returns
// the failure of a navigation that the step began.
func (s *step) report() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.during.failures {
		why := fmt.Sprint("HTTP ", r.entry.Status)
		if r.entry.Status < http.StatusBadRequest {
			why = s.explain(r).Error()
		}
		s.result.Problems = append(s.result.Problems, s.secrets.text(fmt.Sprintf("%s %s failed: %s", r.entry.Method, snapshot.Quote(snapshot.Clip(r.entry.Url, 200)), why)))
	}
	s.result.Problems = append(slices.Compact(s.result.Problems), s.during.problems...)
	s.result.Popups = s.during.popups
	for _, file := range s.during.downloads {
		s.result.Downloads = append(s.result.Downloads, proto.CloneOf(file))
	}
	s.result.Changed = s.result.Changed || len(s.result.Popups)+len(s.result.Downloads) > 0
	return s.loadFailure()
}

// Logs returns the most recent console messages and requests.
func (p *Page) Logs(problemsOnly bool) *pb.Logs {
	p.mu.Lock()
	defer p.mu.Unlock()
	logs := &pb.Logs{Dropped: p.traffic.dropped}
	for _, entry := range p.traffic.console {
		if !problemsOnly || entry.Level == "error" || entry.Level == "exception" || entry.Level == "assert" {
			logs.Console = append(logs.Console, &pb.ConsoleEntry{Level: entry.Level, Text: p.secrets.text(entry.Text)})
		}
	}
	for _, r := range p.traffic.recent {
		if problemsOnly && !r.failed() {
			continue
		}
		entry := proto.CloneOf(r.entry)
		if entry.Url = p.secrets.text(entry.Url); entry.Error != "" {
			entry.Error = p.explain(r).Error()
		}
		logs.Requests = append(logs.Requests, entry)
	}
	return logs
}
