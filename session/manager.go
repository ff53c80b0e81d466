package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/approval"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/session/egress"
	"github.com/tabwire/tabwire/session/metrics"
	"github.com/tabwire/tabwire/session/ocr"
	"github.com/tabwire/tabwire/session/profile"
	"github.com/tabwire/tabwire/session/secret"
	"github.com/tabwire/tabwire/snapshot"
)

// Config sets up a Manager. Profiles, Secrets and Metrics are required.
type Config struct {
	Browser      browser.Config // The manager sets Proxy and Log.
	Egress       egress.Config
	AllowScript  bool
	IdleTimeout  time.Duration
	HistoryBytes int64
	MaxSessions  int
	Log          *slog.Logger

	Browsers        int           // The most browsers that take sessions.
	BrowserSessions int           // A browser retires once it has been given this many contexts,
	BrowserAge      time.Duration // or at this age.
	WarmPages       int           // Blank pages kept for new sessions. 0 keeps none.
	HangLimit       time.Duration // How long a page or a browser may stay silent.
	Directory       Directory     // Nil on one machine.

	Quota           *pb.Quota // Of each session.
	Rules           approval.Rules
	ApprovalTimeout time.Duration

	Profiles *profile.Store
	Secrets  *secret.Store
	Metrics  *metrics.Registry
}

// Manager holds the sessions, and the browsers and history that they share.
type Manager struct {
	cfg      Config
	gateway  *egress.Gateway
	browsers *browsers
	warm     *warmPool
	history  *snapshot.History

	actionsBegun, actionsEnded atomic.Uint64

	ctx     context.Context // Ends with ErrShutdown.
	stop    context.CancelCauseFunc
	running sync.WaitGroup // One for each slot, and the warm pool.

	mu       sync.Mutex // Guards the rest, and orders running.Go before Close.
	slots    map[key]*slot
	draining bool
	revivals map[key]*revival                  // By Checkpoint.Context.
	keepers  map[key]*keeper                   // By profile.
	meters   map[string]*meter                 // By token.
	retired  *simplelru.LRU[key, snapshot.Ref] // The first free ref of each closed session.
	refFloor snapshot.Ref                      // Above the refs of those that have left retired.
}

// slot holds a name from before its page opens until after it has closed.
type slot struct {
	ready   chan struct{} // Closed once session or err is set.
	session *Session
	err     error

	reviving bool // It fails if there is no checkpoint, which need not stop a caller who would create it.
}

// NewManager returns at once, and starts the browser in the background.
func NewManager(cfg Config) (*Manager, error) {
	cfg.IdleTimeout = cmp.Or(cfg.IdleTimeout, DefaultIdleTimeout)
	cfg.MaxSessions = cmp.Or(cfg.MaxSessions, DefaultMaxSessions)
	cfg.ApprovalTimeout = cmp.Or(cfg.ApprovalTimeout, DefaultApprovalTimeout)
	cfg.Browsers = cmp.Or(cfg.Browsers, DefaultBrowsers)
	cfg.BrowserSessions = cmp.Or(cfg.BrowserSessions, DefaultBrowserSessions)
	cfg.BrowserAge = cmp.Or(cfg.BrowserAge, DefaultBrowserAge)
	cfg.HangLimit = cmp.Or(cfg.HangLimit, DefaultHangLimit)
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	var err error
	if cfg.Browser.Path, err = browser.Find(cfg.Browser.Path, cfg.Browser.Headed); err != nil {
		return nil, err
	}
	gateway, err := egress.Start(cfg.Egress)
	if err != nil {
		return nil, err
	}
	cfg.Browser.Proxy, cfg.Browser.Log = gateway.Addr(), cfg.Log

	m := &Manager{
		cfg:      cfg,
		gateway:  gateway,
		revivals: map[key]*revival{},
		history:  snapshot.NewHistory(cmp.Or(cfg.HistoryBytes, DefaultHistoryBytes)),
		slots:    map[key]*slot{},
		keepers:  map[key]*keeper{},
		meters:   map[string]*meter{},
		refFloor: 1,
	}
	m.retired = newLRU(maxRetiredNames, func(_ key, next snapshot.Ref) { m.refFloor = max(m.refFloor, next) })
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	m.warm = &warmPool{manager: m, wake: newSignal()}
	m.browsers = newBrowsers(cfg, m.warm.wake.raise)
	m.running.Go(func() { m.warm.keep(m.ctx) })
	m.running.Go(snapshot.WarmTokenizer)
	return m, nil
}

func newLRU[K comparable, V any](size int, evicted func(K, V)) *simplelru.LRU[K, V] {
	cache, _ := simplelru.NewLRU(size, evicted) // Fails only for a size below 1.
	return cache
}

// Forbid keeps pages away from a port that the server listens on.
func (m *Manager) Forbid(port int) { m.gateway.Forbid(port) }

// ForbidHost keeps pages away from a port of another machine of the cluster.
func (m *Manager) ForbidHost(host string, port int) { m.gateway.ForbidHost(host, port) }

// Close ends every session, and returns once the browsers have gone.
func (m *Manager) Close() {
	m.mu.Lock()
	m.stop(ErrShutdown)
	m.mu.Unlock()
	m.running.Wait()
	m.browsers.close()
	m.gateway.Close()
	ocr.Rest()
}

// opening says what to do when a name has no session.
type opening struct {
	create  bool
	revive  bool // Make it only if the directory has a checkpoint.
	options *pb.PageOptions
}

// find returns the named session, which may close at any moment.
func (m *Manager) find(ctx context.Context, name key, how opening) (*Session, error) {
	for {
		slot, err := m.slotFor(name, how)
		if err != nil {
			return nil, err
		}
		if err := await(ctx, slot.ready); err != nil {
			return nil, err
		}
		if slot.reviving && how.create && errors.Is(slot.err, ErrNotFound) {
			continue
		}
		if slot.err != nil || slot.session.ctx.Err() == nil {
			return slot.session, slot.err
		}
		if err := await(ctx, slot.session.gone); err != nil {
			return nil, err
		}
	}
}

// with calls use on the named session, and again on its successor if it had closed.
func (m *Manager) with(ctx context.Context, name key, how opening, use func(*Session) error) error {
	for {
		s, err := m.find(ctx, name, how)
		if err == nil {
			err = use(s)
		}
		if !errors.Is(err, errClosed) {
			return err
		}
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m *Manager) slotFor(name key, how opening) (*slot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch found := m.slots[name]; {
	case m.ctx.Err() != nil:
		return nil, ErrShutdown
	case found != nil:
		return found, nil
	case m.draining:
		return nil, ErrShutdown
	case !how.create && !how.revive:
		return nil, notFound(name)
	}
	next, _ := m.retired.Peek(name)
	n := newcomer{key: name, options: how.options, firstRef: max(next, m.refFloor)}
	taken, err := m.occupy(name, func() (*Session, error) { return m.open(n, how.revive) })
	if err == nil {
		taken.reviving = how.revive
	}
	return taken, err
}

func notFound(name key) error {
	return fmt.Errorf("%w: %q; navigate or attach makes one", ErrNotFound, name.name)
}

// lowestRef is where the refs of a session with a new name start.
func (m *Manager) lowestRef() snapshot.Ref {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.refFloor
}

// occupy takes a free name, and starts the goroutine that owns its session.
// The caller holds m.mu.
func (m *Manager) occupy(name key, open func() (*Session, error)) (*slot, error) {
	if m.draining {
		return nil, ErrShutdown
	}
	if len(m.slots) >= m.cfg.MaxSessions {
		return nil, fmt.Errorf("%w: the server has %d sessions; close one, or raise --max-sessions", ErrLimit, len(m.slots))
	}
	taken := &slot{ready: make(chan struct{})}
	m.slots[name] = taken
	m.running.Go(func() {
		if taken.session, taken.err = open(); taken.err != nil {
			m.free(name, 0)
			close(taken.ready)
			return
		}
		close(taken.ready)
		m.free(name, taken.session.live())
		close(taken.session.gone)
	})
	return taken, nil
}

func (m *Manager) free(name key, nextRef snapshot.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.slots, name)
	if nextRef != 0 {
		m.retired.Add(name, nextRef)
	}
}
