package session

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/tabwire/tabwire/session/page"
)

// A checkpoint is taken soon after an action or a new address, but not more often
// than checkpointRest, and again once the action's requests have had time to
// finish. Only a profile is also saved now and then, for what a page renews by itself.
const (
	checkpointSoon  = 200 * time.Millisecond
	checkpointRest  = time.Second
	checkpointAgain = 3 * time.Second
	profileAnyway   = time.Minute

	// A checkpoint slows an action down, and in mid-navigation needs a tab of its own.
	checkpointPatience = 500 * time.Millisecond
)

// stirCheckpoint says that the login or the address may have changed.
func (s *Session) stirCheckpoint() {
	if s.home.login != nil {
		s.home.login.acted.Store(true)
	}
	s.stirred.raise()
}

// keepCheckpoints runs until the session has ended.
func (s *Session) keepCheckpoints() {
	var last time.Time
	for again := false; ; {
		var due <-chan time.Time
		if again {
			due = time.After(checkpointAgain)
		} else if s.home.login != nil {
			due = time.After(profileAnyway)
		}
		select {
		case <-s.ctx.Done():
		case <-due:
			again = false
		case <-s.stirred:
			again = true
			pause(s.ctx, max(checkpointSoon, checkpointRest-time.Since(last)))
		}
		s.awaitNoAction(s.ctx, checkpointPatience)
		if s.awaitRecovery(s.ctx); s.ctx.Err() != nil {
			return
		}
		select {
		case <-s.stirred: // This checkpoint covers it.
			again = true
		default:
		}
		again = !s.checkpoint() || again
		last = time.Now()
	}
}

// checkpoint renews what a new page would start from, and reports whether the
// directory, if there is one, has it.
func (s *Session) checkpoint() (stored bool) {
	if l := s.home.login; l != nil {
		l.keeper.mu.Lock()
		s.saveLogin()
		l.keeper.mu.Unlock()
	} else if _, err := s.home.checkpoint(s.tab.Load()); err != nil {
		s.log.Debug("the login was not read; the last checkpoint stands", "error", err)
	}
	return s.owned == nil || s.owned.save(s)
}

// lastCheckpoint follows the end of a session, if anything outlives it.
func (s *Session) lastCheckpoint() {
	l := s.home.login
	if cause := context.Cause(s.ctx); !errors.Is(cause, errLost) && (l != nil || s.owned != nil && errors.Is(cause, ErrShutdown)) {
		s.checkpoint()
	}
	if l != nil {
		l.keeper.mu.Lock()
		defer l.keeper.mu.Unlock()
		delete(l.sessions, s)
	}
}

// checkpoint reads the login through one of the home's tabs, and returns it.
func (h *home) checkpoint(t *tab) (*page.Storage, error) {
	h.reading.Lock()
	defer h.reading.Unlock()
	// Not a session's context: the last checkpoint comes after that has ended.
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	known := h.storage.Load()
	if !t.place.host.lives() || !h.isIn(t.place) {
		return known, nil
	}
	storage, err := t.Storage(ctx)
	if err != nil || reflect.DeepEqual(storage, known) {
		return known, err
	}
	h.storage.Store(storage)
	for _, member := range h.members() {
		if member.owned != nil && member.tab.Load() != t {
			member.stirred.raise() // Its own entry in the directory holds the login too.
		}
	}
	return storage, nil
}
