package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const cleanupTimeout = 5 * time.Second

type monitorCommand struct {
	URL    string `arg:"" help:"An address, or the path of a file."`
	Region string `arg:"" optional:"" help:"A target, as --target takes. Default: the page."`
	As     string `placeholder:"KIND" help:"What to compare: ${readKinds}. Default: text."`
	readFlags
	Every    milliseconds `placeholder:"TIME" help:"Also load the page again this often, such as 5m."`
	Interval milliseconds `default:"100ms" placeholder:"TIME" help:"The least time between reports. Default: 100ms."`
	Count    uint         `placeholder:"N" help:"End after this many changes. Default: never."`
	accessFlags
	pageFlags
	serverFlags
}

func (*monitorCommand) Help() string {
	return "It prints the content, then the lines that come (+) and go (-), until you interrupt it. It has a session of its own."
}

// monitor compares reads rather than print deltas: a reload renews every ref,
// and a region may be replaced or vanish.
type monitor struct {
	in      *invocation
	session *tabwire.Session
	url     string
	options *pb.ReadOptions
	lines   []string
	changes uint
	down    bool // The last load failed, so the page is not the one to compare.
}

func (c *monitorCommand) Run(in *invocation) (err error) {
	m := &monitor{in: in, url: completeURL(c.URL)}
	if c.Target = cmp.Or(c.Region, c.Target); strings.EqualFold(c.As, "table") {
		c.Format = cmp.Or(c.Format, "markdown")
	}
	if m.options, err = c.readFlags.options(c.As); err != nil {
		return err
	}
	join := tabwire.Options{
		Session: "monitor-" + strings.ToLower(rand.Text()[:8]), Agent: "monitor",
		View: &pb.View{LinkUrls: true, MaxTokens: 100}, Push: &pb.Push{MinIntervalMs: uint32(c.Interval)},
	}
	if join.Page, err = c.pageFlags.options(); err != nil {
		return err
	}
	if join.Page.Origins, err = c.access(m.url); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // A reader that leaves must not leave the session behind.
	err = c.with(func(client *tabwire.Client) (err error) {
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(in.ctx), cleanupTimeout)
			defer cancel()
			_, _ = client.API.CloseSession(ctx, &pb.CloseSessionRequest{Session: join.Session}) // If not, it ends when idle.
		}()
		if m.session, err = client.Attach(in.ctx, join); err != nil {
			return err
		}
		defer m.session.Close()
		return m.run(time.Duration(c.Every)*time.Millisecond, c.Count)
	})
	if in.ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

func (m *monitor) run(every time.Duration, count uint) error {
	if err := m.start(); err != nil {
		return err
	}
	for due := time.Now().Add(every); count == 0 || m.changes < count; {
		var err error
		if every > 0 && !time.Now().Before(due) {
			err, due = m.reload(), time.Now().Add(every)
		} else {
			err = m.awaitChange(every > 0, due)
		}
		if err == nil && !m.down {
			err = m.compare()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// do runs a command, and dismisses any dialog, since nobody else would.
func (m *monitor) do(command func() (*pb.Result, error)) (*pb.Result, error) {
	for {
		result, err := command()
		for open := result.GetDialog(); open != nil; {
			answered, _ := m.session.Answer(m.in.ctx, &pb.AnswerRequest{Accept: open.GetKind() == "beforeunload"}) // The next command tells.
			open = answered.GetDialog()
		}
		if result.GetFailure().GetReason() != pb.Reason_REASON_DIALOG_OPEN {
			return result, err
		}
	}
}

func (m *monitor) act(step *pb.Step) error {
	_, err := m.do(func() (*pb.Result, error) { return m.session.Act(m.in.ctx, step) })
	return err
}

// refs matches them as the reads write them: in JSON, in HTML and after a name.
var refs = lazy.Regexp(`,"ref":"@\d+"|"ref":"@\d+",?| data-ref="@?\d+"| @\d+\b|([\])])@\d+\b`)

func (m *monitor) read() (lines []string, err error) {
	result, err := m.do(func() (*pb.Result, error) { return m.session.Read(m.in.ctx, m.options) })
	reading := result.GetReading()
	text := reading.GetText()
	if reading.GetForm() != nil && reading.GetTable() == nil && reading.GetArticle() == nil && reading.GetMetadata() == nil {
		text = refs().ReplaceAllString(text, "$1")
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), err
}

func (m *monitor) start() (err error) {
	if err = m.act(tabwire.Navigate(m.url)); err == nil && m.options.GetTarget() != "" {
		err = m.act(tabwire.WaitFor(m.options.GetTarget()))
	}
	if err == nil {
		m.lines, err = m.read()
	}
	if err != nil {
		return err
	}
	text := strings.Join(m.lines, "\n")
	return m.in.emit(map[string]any{"time": time.Now(), "text": text}, text)
}

func (m *monitor) awaitChange(bounded bool, due time.Time) error {
	ctx := m.in.ctx
	if bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, due)
		defer cancel()
	}
	if _, err := m.session.Next(ctx); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	for _, more := m.session.Poll(); more; _, more = m.session.Poll() { // One read covers them all.
	}
	return nil
}

// reload reports a failed load and goes on, since the site may come back.
func (m *monitor) reload() error {
	step := tabwire.Reload()
	if m.down {
		step = tabwire.Navigate(m.url)
	}
	err := m.act(step)
	if _, m.down = errors.AsType[*tabwire.Failure](err); !m.down {
		return err
	}
	if m.in.json {
		return m.in.printJSON(map[string]any{"time": time.Now(), "error": err.Error()})
	}
	return printLine(m.in.stderr, time.Now().Format(time.DateTime)+" "+err.Error())
}

func (m *monitor) compare() error {
	lines, err := m.read()
	if failure, ok := errors.AsType[*tabwire.Failure](err); err != nil && (!ok || failure.GetReason() != pb.Reason_REASON_NOT_FOUND) {
		return err
	}
	removed, added := changedLines(m.lines, lines)
	if m.lines = lines; len(removed)+len(added) == 0 {
		return nil
	}
	m.changes++
	var text strings.Builder
	text.WriteString(time.Now().Format(time.DateTime))
	for _, line := range removed {
		fmt.Fprint(&text, "\n- ", line)
	}
	for _, line := range added {
		fmt.Fprint(&text, "\n+ ", line)
	}
	return m.in.emit(map[string]any{"time": time.Now(), "removed": removed, "added": added}, text.String())
}

// changedLines takes linear time. If lines have moved, all from the first change
// to the last count as removed and added.
func changedLines(before, after []string) (removed, added []string) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	keptBefore, removed := partition(before, after)
	keptAfter, added := partition(after, before)
	if !slices.Equal(keptBefore, keptAfter) {
		return before, after
	}
	return removed, added
}

func partition(lines, others []string) (shared, own []string) {
	left, own := map[string]int{}, []string{}
	for _, line := range others {
		left[line]++
	}
	for _, line := range lines {
		if left[line]--; left[line] >= 0 {
			shared = append(shared, line)
		} else {
			own = append(own, line)
		}
	}
	return shared, own
}
