package page_test

import (
	"context"
	"crypto/rand"
	"net/url"
	"regexp"
	"strings"
	"testing"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/server"
	"github.com/tabwire/tabwire/server/servertest"
)

// lab is a server with its browser, a client and a loopback site.
type lab struct {
	server *servertest.Server
	client *tabwire.Client
	site   string
}

func newLab(t *testing.T, cfg server.Config, pages map[string]string) *lab {
	t.Helper()
	l := &lab{server: servertest.Start(t, cfg), site: servertest.Site(t, pages)}
	var err error
	if l.client, err = tabwire.Dial(tabwire.Config{Address: l.server.Addr, Token: l.server.Token}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.client.Close() })
	return l
}

func scriptedLab(t *testing.T) *lab { return newLab(t, server.Config{AllowScript: true}, nil) }

// url serves html from the lab's site.
func (l *lab) url(html string) string {
	return l.site + "/echo?html=" + url.QueryEscape("<!doctype html>"+html)
}

// crossSite serves html from another site, and so in another process.
func (l *lab) crossSite(html string) string {
	return strings.Replace(l.url(html), "127.0.0.1", "localhost", 1)
}

// tab is one agent on a session.
type tab struct {
	*tabwire.Session
	t    *testing.T
	lab  *lab
	name string
}

func (l *lab) attach(t *testing.T, options tabwire.Options) *tab {
	t.Helper()
	if options.Session == "" {
		options.Session = rand.Text()
		t.Cleanup(func() {
			_, _ = l.server.API.CloseSession(context.Background(), &pb.CloseSessionRequest{Session: options.Session})
		})
	}
	if options.Push == nil {
		options.Push = &pb.Push{RepliesOnly: true}
	}
	session, err := l.client.Attach(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return &tab{session, t, l, options.Session}
}

func (l *lab) open(t *testing.T, html string) *tab {
	t.Helper()
	tab := l.attach(t, tabwire.Options{})
	tab.do(tabwire.Navigate(l.url(html)))
	return tab
}

// do runs steps that must succeed and settle, and returns what the agent reads.
func (b *tab) do(steps ...*pb.Step) string {
	b.t.Helper()
	return tabwire.Text(b.result(steps...), "")
}

func (b *tab) result(steps ...*pb.Step) *pb.Result {
	b.t.Helper()
	result, err := b.Act(b.t.Context(), steps...)
	if err != nil {
		b.t.Fatalf("%v: %v\n%s", steps, err, b.text())
	}
	for _, step := range result.Steps {
		if len(step.Pending) > 0 {
			b.t.Fatalf("%s did not settle: %q", step.Summary, step.Pending)
		}
	}
	return result
}

// refuse runs a step that must fail for a reason.
func (b *tab) refuse(reason pb.Reason, step *pb.Step) *pb.Failure {
	b.t.Helper()
	if step.TimeoutMs == 0 && step.GetNavigate() == nil {
		step.TimeoutMs = 300
	}
	result, err := b.Act(b.t.Context(), step)
	if result.GetFailure().GetReason() != reason {
		b.t.Fatalf("%v: got %v (%v), want %v\n%s", step, result.GetFailure(), err, reason, b.text())
	}
	return result.Failure
}

func (b *tab) view(view *pb.View) *pb.Snapshot {
	b.t.Helper()
	result, err := b.Snapshot(b.t.Context(), view)
	if err != nil {
		b.t.Fatal(err)
	}
	return result.GetSnapshot()
}

func (b *tab) text() string {
	b.t.Helper()
	return b.view(&pb.View{Detail: pb.Detail_DETAIL_FULL}).Text
}

// content is the full text without its header, whose address holds the page's source.
func (b *tab) content() string {
	b.t.Helper()
	return withoutHeader(b.text())
}

func withoutHeader(text string) string {
	_, content, _ := strings.Cut(text, "\n")
	return content
}

// ref takes a snapshot, and returns the ref of the first `name` that follows the texts in after.
func (b *tab) ref(name string, after ...string) string {
	b.t.Helper()
	return refIn(b.t, b.content(), name, after...)
}

func refIn(t *testing.T, text, name string, after ...string) string {
	t.Helper()
	rest := text
	for _, earlier := range after {
		_, rest, _ = strings.Cut(rest, earlier)
	}
	found := regexp.MustCompile(regexp.QuoteMeta(name) + `(?:" |\])?(@\d+)`).FindStringSubmatch(rest)
	if found == nil {
		t.Fatalf("no ref for %q in\n%s", name, text)
	}
	return found[1]
}

func (b *tab) eval(script string) string {
	b.t.Helper()
	return b.result(tabwire.Evaluate("", script)).Steps[0].ValueJson
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is missing from\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Fatalf("%q is in\n%s", word, text)
		}
	}
}

// out is an element that a page's handlers write to with say().
const out = `<p id=out></p><script>const say = (text) => out.textContent = text</script>`
