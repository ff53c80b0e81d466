// Package page drives one browser page: it reads the page into a tree, acts on
// it with real input, and waits for what each action caused.
//
// Events arrive on the browser's reading goroutine and only record state.
// Whoever waits for that state is woken through Page.signal.
package page

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/session/egress"
	"github.com/tabwire/tabwire/snapshot"
)

// Config says where a page runs and what it may do.
type Config struct {
	Browser     *browser.Browser
	Gateway     *egress.Gateway
	AllowScript bool
	Options     *pb.PageOptions
	FirstRef    snapshot.Ref
	// HangLimit is how much longer a page may stay silent, once a call to it has
	// run out of time, before it counts as crashed. Default: 20 seconds.
	HangLimit time.Duration
}

// Listener hears of a page's changes. Its functions must not block or call the
// page. Any may be nil.
type Listener struct {
	// Changed is called, in order, when a read finds a different tree. cause is
	// nil if the page made the change by itself.
	Changed func(root *snapshot.Node, cause *pb.Cause)
	// Dirty is called when the page says that it has changed, once until the next read.
	Dirty func()
	// Event reports dialogs, downloads and a crash.
	Event func(*pb.Event)
	// Popup offers a page that this one has opened. It is closed unless ok.
	Popup func(*Page) (session string, ok bool)
	// Closed is called if the page closes itself.
	Closed func()
}

// Page is one tab. Its methods are safe for concurrent use.
type Page struct {
	cfg    Config
	family *family
	target *browser.Target
	rod    *rod.Page

	life     context.Context
	end      context.CancelFunc
	workers  sync.WaitGroup
	closing  sync.Once
	drawing  sync.Once
	listener atomic.Pointer[Listener]
	cause    atomic.Pointer[pb.Cause] // The action whose input has been sent.
	hidden   atomic.Pointer[document] // The main document whose hidden controls are wanted.
	secrets  *redactor                // The family's.

	// reading is held from asking the probes to publishing their answers.
	reading chan struct{}

	treeMu  sync.Mutex // Guards the fields below and every mirror. Taken before mu.
	root    *snapshot.Node
	shown   []*document // The documents in root, parents first.
	nextRef snapshot.Ref

	mu       sync.Mutex // Guards the fields below and every frame.
	changed  chan struct{}
	main     *frame
	frames   map[string]*frame
	stirs    int // Counts the events after which settling must look again.
	dialog   *pb.Dialog
	dialogs  int  // How many have opened since the page last answered a read.
	suspect  bool // A watchdog is waiting for a call that ran out of time.
	address  string
	posted   bool // The document answers a request that must not be repeated.
	dead     *Failure
	activity *activity
	traffic  traffic
	files    files
	cast     screencast
}

// Open makes a blank page in a context of its own.
func Open(ctx context.Context, cfg Config) (*Page, error) {
	if err := CheckOptions(cfg.Options); err != nil {
		return nil, err
	}
	f, err := newFamily(ctx, cfg)
	if err != nil {
		return nil, failure(err)
	}
	p, err := f.open(ctx, cfg.FirstRef)
	if err != nil {
		f.context.Close()
		return nil, failure(err)
	}
	return p, nil
}

// Sibling makes a blank page in the same context, and so with the same login and options.
func (p *Page) Sibling(ctx context.Context, firstRef snapshot.Ref) (*Page, error) {
	sibling, err := p.family.open(ctx, firstRef)
	return sibling, failure(err)
}

func newPage(f *family, target *browser.Target, firstRef snapshot.Ref) *Page {
	p := &Page{
		cfg: f.cfg, family: f, target: target, secrets: &f.secrets,
		reading: make(chan struct{}, 1), changed: make(chan struct{}),
		nextRef: max(firstRef, 1), activity: &activity{},
	}
	p.life, p.end = context.WithCancel(context.Background())
	p.listener.Store(&Listener{})
	p.main = &frame{id: target.ID}
	p.frames = map[string]*frame{target.ID: p.main}
	p.root = snapshot.NewNode(snapshot.Facts{Ref: p.takeRefs(1), Role: snapshot.RoleDocument, URL: blank}, nil)
	return p
}

// start waits for the commands that prepared the page, and watches its browser.
func (p *Page) start(ctx context.Context, setup []*browser.Call) (err error) {
	p.workers.Go(func() {
		select {
		case <-p.cfg.Browser.Done():
			p.crash("the browser has ended")
		case <-p.life.Done():
		}
	})
	if p.rod, err = p.target.RodPage(p.life); err != nil {
		return err
	}
	for _, call := range setup {
		if _, err := call.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Listen sets the listener, and calls its Changed with the present tree.
func (p *Page) Listen(listener Listener) {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	p.listener.Store(&listener)
	if listener.Changed != nil {
		listener.Changed(p.root, nil)
	}
}

// Close ends the page, and its context if no other page is in it.
func (p *Page) Close() {
	p.closing.Do(func() {
		p.listener.Store(&Listener{})
		p.update(func() {
			p.dead = Fail(pb.Reason_REASON_CANCELLED, "the page has closed")
			p.end()
		})
		p.workers.Wait()
		p.family.leave(p)
	})
}

func (p *Page) emit(event *pb.Event) {
	if tell := p.listener.Load().Event; tell != nil {
		tell(event)
	}
}

func (p *Page) dirty() {
	if tell := p.listener.Load().Dirty; tell != nil {
		tell()
	}
}

// update changes state under mu, and wakes whoever waits for a change.
func (p *Page) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

// signal returns a channel that closes at the next change of state, or the
// reason why the page cannot answer now.
func (p *Page) signal() (<-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.dead != nil:
		return nil, p.dead
	case p.dialog != nil:
		return nil, dialogOpen(p.dialog)
	}
	return p.changed, nil
}

// pause waits for a signal, and no longer than most.
func pause(ctx context.Context, signal <-chan struct{}, most time.Duration) error {
	timer := time.NewTimer(most)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-signal:
	case <-timer.C:
	}
	return nil
}

func (p *Page) tree() *snapshot.Node {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	return p.root
}

func (p *Page) takeRefs(count int) snapshot.Ref {
	first := p.nextRef
	p.nextRef += snapshot.Ref(count)
	return first
}

// NextRef is the lowest ref that the page has not used.
func (p *Page) NextRef() snapshot.Ref {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	return p.nextRef
}
