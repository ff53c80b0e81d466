package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// The kinds of journal entry.
const (
	entryAction   = "action"
	entryNote     = "note"
	entryLease    = "lease"
	entryApproval = "approval"
	entryPresence = "presence"
	entryPage     = "page"
)

// tail keeps the latest items of a list that is numbered from 1.
type tail[T any] struct {
	items   []T
	dropped uint64
}

func (t *tail[T]) add(item T, limit int) {
	if len(t.items) == limit {
		t.items, t.dropped = t.items[1:], t.dropped+1
	}
	t.items = append(t.items, item)
}

func (t *tail[T]) total() uint64 { return t.dropped + uint64(len(t.items)) }

func (t *tail[T]) after(number uint64) []T {
	return t.items[min(max(number, t.dropped), t.total())-t.dropped:]
}

// Journal returns who did what in a session.
func (m *Manager) Journal(ctx context.Context, actor Actor, r *pb.JournalRequest) (*pb.JournalResponse, error) {
	s, err := m.existing(ctx, actor, r.Session)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return &pb.JournalResponse{Entries: slices.Clone(s.journal.after(r.After)), Dropped: s.journal.dropped}, nil
}

// write is called with s.mu held.
func (s *Session) write(kind, agent, summary, outcome string) {
	entry := &pb.JournalEntry{
		Index: s.journal.total() + 1, Time: timestamppb.Now(),
		Agent: agent, Kind: kind, Summary: snapshot.Clip(summary, maxNoteBytes), Outcome: snapshot.Clip(outcome, maxNoteBytes),
	}
	if tree := s.timeline.newest; tree != nil {
		entry.Revision = tree.Revision
	}
	s.journal.add(entry, maxEntries)
}

// writeAction journals a command that could change the page, refused or not.
func (s *Session) writeAction(c *command, result *pb.Result) {
	steps := stepsOf(c.request)
	if len(steps) > 0 && !slices.ContainsFunc(steps, leavesTrace) {
		return
	}
	var done []string
	for _, step := range result.Steps {
		done = append(done, step.Summary)
	}
	outcome := "ok"
	if failure := result.Failure; failure != nil {
		outcome = reasonText(failure.Reason) + ": " + failure.Message
		if len(done) < len(steps) {
			done = append(done, attempt(steps[len(done)]))
		}
	}
	summary := s.page().Mask(cmp.Or(strings.Join(done, "; "), chosen(c.request, "command")))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(entryAction, c.agent.name, summary, outcome)
}

// leavesTrace keeps a person's mouse from flooding the journal.
func leavesTrace(step *pb.Step) bool {
	return step.GetPointer() == nil || step.GetPointer().Event == pb.PointerEvent_POINTER_EVENT_DOWN
}

// attempt describes a step that has no result, with none of its text.
func attempt(step *pb.Step) string {
	name := chosen(step, "action")
	var object string
	switch action := chosenMessage(step, "action").(type) {
	case interface{ GetTarget() string }:
		object = action.GetTarget()
	case *pb.Navigate:
		object, _, _ = strings.Cut(action.Url, "?")
	}
	return strings.TrimSpace(name + " " + object)
}
