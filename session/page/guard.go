package page

import (
	"context"
	"time"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
)

// guarded sends input while every frame checks where it lands. If it would have
// missed, the page has seen none of it, and the step starts over.
func (s *step) guarded(ctx context.Context, keys bool, input func() error) error {
	e := s.element
	s.begin()
	docs := []*document{e.doc}
	for _, d := range s.shownDocuments() {
		if d != e.doc {
			d.send("arm", params{"id": 0, "row": 0, "keys": keys})
			docs = append(docs, d)
		}
	}
	row := 0
	if n := rowOf(e.path); n != nil && !keys {
		holder, _ := s.elementAt(n.Ref)
		row = holder.id
	}
	_, err := s.ask(ctx, e.doc, "arm", params{"id": e.id, "row": row, "keys": keys})
	sent := err == nil
	if sent {
		err = input()
	}
	verdicts := make([]*browser.Call, len(docs))
	for i, d := range docs {
		verdicts[i] = d.send("disarm")
	}
	if s.oneInput && err == nil {
		s.round = s.sendRound(s.settling(), time.Now())
	}
	missed := s.missed(ctx, docs, verdicts)
	if sent && replaced(err) {
		// The input has closed or replaced the page. Trying again would act twice.
		return nil
	} else if err != nil || !missed {
		return err
	}
	s.round = nil
	return notYet{Fail(pb.Reason_REASON_COVERED, "%s moved, changed or was covered each time the input came", e.label()).Advise(lookAgain)}
}

// missed waits for the guards' verdicts. The first document is the target's.
func (s *step) missed(ctx context.Context, docs []*document, calls []*browser.Call) bool {
	if verdict, _ := s.answer(ctx, docs[0], calls[0]); verdict.Str != "unseen" {
		return verdict.Str == "missed" || verdict.Str == "slipped"
	}
	patient, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	for i := 1; i < len(docs); i++ {
		if verdict, _ := s.answer(patient, docs[i], calls[i]); verdict.Str == "missed" {
			return true
		}
	}
	return false
}
