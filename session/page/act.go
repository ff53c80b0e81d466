package page

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	defaultTargetTimeout = 5 * time.Second
	defaultLongTimeout   = 30 * time.Second
	defaultSettle        = 5 * time.Second
)

// Plan says who acts, and on what knowledge.
type Plan struct {
	// Cause is handed to Listener.Changed, with its summary filled in.
	Cause *pb.Cause
	// Seen returns the tree that the agent chose a ref from, or nil to refuse it.
	Seen func(snapshot.Ref) *snapshot.Node
	// FocusMovedBy names another agent that has moved the focus since this one's last reply.
	FocusMovedBy string
	// DryRun stops each step where it would send input.
	DryRun bool
	// Secret returns a named secret for a field of the given origin.
	Secret func(name, origin string) (string, error)
	// Rule returns the name of the rule that holds an intent, or "". It may be nil.
	Rule func(Intent) string
	// Approve blocks until a held intent is decided, and returns nil if it is allowed.
	Approve func(ctx context.Context, intent Intent, rule string) error
}

// batch is the state that the steps of one Act share.
type batch struct {
	Plan
	// Between these two trees, the page has changed through the batch's own
	// steps. Both are nil until one has acted.
	beforeOwn, afterOwn *snapshot.Node
	summaries           []string
}

// step is one step as it runs.
type step struct {
	*Page
	batch  *batch
	spec   *pb.Step
	result *pb.StepResult

	element  element        // The target, once it is found.
	before   *snapshot.Node // The tree just ahead of the first input; nil until then.
	during   *activity
	frames   int  // How many frames the input needs before its events have fired.
	moved    bool // The step has changed something that the tree does not show.
	begun    bool // The action is open in the frames, and has not yet settled.
	navigate bool
	approved []approval

	oneInput bool   // The step concludes as soon as its guarded input has landed.
	round    *round // So settling has begun beside the guards' verdict.
}

// Act runs steps in order and stops at the first failure. The caller runs one
// Act at a time, except for batches of waits alone.
func (p *Page) Act(ctx context.Context, steps []*pb.Step, plan Plan) ([]*pb.StepResult, error) {
	b := &batch{Plan: plan}
	var results []*pb.StepResult
	for i, spec := range steps {
		s := &step{Page: p, batch: b, spec: spec, result: &pb.StepResult{}}
		if err := s.run(ctx, s.perform); err != nil {
			f := AsFailure(err)
			f.Step, f.Message = uint32(i), p.secrets.text(f.Message)
			return results, &Failure{f}
		}
		results = append(results, s.result)
	}
	return results, nil
}

func (s *step) perform(ctx context.Context) error {
	if s.spec.GetNavigate() != nil && !s.batch.DryRun {
		if err := s.escapeDialogs(ctx); err != nil {
			return err
		}
	}
	if _, err := s.signal(); err != nil {
		return err
	}
	switch action := s.spec.GetAction().(type) {
	case *pb.Step_Navigate:
		return s.goTo(ctx, action.Navigate.GetUrl())
	case *pb.Step_Back:
		return s.traverse(ctx, "back", -1)
	case *pb.Step_Forward:
		return s.traverse(ctx, "forward", 1)
	case *pb.Step_Reload:
		return s.reload(ctx)
	case *pb.Step_Click:
		return s.click(ctx, action.Click)
	case *pb.Step_Hover:
		return s.hover(ctx, action.Hover.GetTarget())
	case *pb.Step_Drag:
		return s.drag(ctx, action.Drag)
	case *pb.Step_Fill:
		return s.fill(ctx, action.Fill)
	case *pb.Step_Type:
		return s.typeText(ctx, action.Type)
	case *pb.Step_Press:
		return s.press(ctx, action.Press)
	case *pb.Step_Select:
		return s.choose(ctx, action.Select)
	case *pb.Step_Check:
		return s.check(ctx, action.Check)
	case *pb.Step_Scroll:
		return s.scroll(ctx, action.Scroll)
	case *pb.Step_Wait:
		return s.wait(ctx, action.Wait)
	case *pb.Step_SetFiles:
		return s.setFiles(ctx, action.SetFiles)
	case *pb.Step_Pointer:
		return s.pointer(ctx, action.Pointer)
	case *pb.Step_Evaluate:
		return s.evaluate(ctx, action.Evaluate)
	}
	return invalid("steps", "a step has no action")
}

// run performs a step and fills in its result. A dialog ends a step that has
// sent input, with success: the rest waits for the agent's answer.
func (s *step) run(ctx context.Context, perform func(context.Context) error) error {
	err := perform(ctx)
	if errors.Is(err, errDryRun) {
		s.result.Summary = "would " + s.result.Summary
		return nil
	}
	if s.before == nil {
		return err
	}
	closed := hasReason(err, pb.Reason_REASON_CANCELLED) && ctx.Err() == nil
	if closed {
		s.note("the page closed")
	}
	if closed || hasReason(err, pb.Reason_REASON_DIALOG_OPEN) {
		err, s.moved = nil, true
	} else if err != nil {
		// The input may have changed the page all the same.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.read(brief, swept, s.element)
	}
	s.finish()
	after := s.tree()
	s.batch.beforeOwn, s.batch.afterOwn = cmp.Or(s.batch.beforeOwn, s.before), after
	s.result.Changed = s.moved || !snapshot.SameContent(s.before, after)
	return cmp.Or(err, s.report())
}

// describe sets the step's summary.
func (s *step) describe(words ...string) {
	s.result.Summary = s.secrets.text(strings.Join(words, " "))
	if s.element.doc != nil {
		s.result.Ref = uint64(s.element.node().Ref)
	}
}

func (s *step) note(text string) {
	s.result.Note = strings.TrimPrefix(s.result.Note+"; "+s.secrets.text(text), "; ")
}

// claim marks the moment from which changes are this step's doing. It comes after describe.
func (s *step) claim() {
	if s.before != nil {
		return
	}
	s.before, s.during = s.tree(), &activity{began: time.Now()}
	s.update(func() { s.activity = s.during })
	s.family.acting(s.Page)
	s.batch.summaries = append(s.batch.summaries, s.result.Summary)
	cause := proto.CloneOf(cmp.Or(s.batch.Cause, &pb.Cause{}))
	cause.Summary = snapshot.Clip(strings.Join(s.batch.summaries, "; "), 500)
	s.cause.Store(cause)
}

// begin opens the action in every frame, ahead of its input.
func (s *step) begin() {
	s.claim()
	if s.begun {
		return
	}
	s.begun = true
	for _, d := range s.livelyDocuments() {
		id := 0
		if d == s.element.doc {
			id = s.element.id
		}
		d.send("begin", id)
	}
}

// finish ends the action. If a dialog has cut it short, it stays open in the
// frames, so that the answer can wait for the rest.
func (p *Page) finish() {
	p.cause.Store(nil)
	p.update(func() { p.activity = &activity{} })
	if p.Dialog() != nil {
		return
	}
	for _, d := range p.livelyDocuments() {
		d.send("end")
	}
}

// conclude waits for what the input caused, and reads the page.
func (s *step) conclude(ctx context.Context) (err error) {
	how := s.settling()
	s.begun, s.round = false, nil
	for end := time.Now().Add(how.most); ; how = (settling{most: time.Until(end)}) {
		if s.result.Pending, err = s.settle(ctx, how); err != nil {
			return err
		}
		top, between := s.top()
		if err := s.read(ctx, swept, s.element); err != nil {
			return err
		}
		// A page that has left under the read would be shown as it was before the action.
		if len(s.result.Pending) > 0 || time.Now().After(end) || between == nil && !s.isLeaving(top) {
			return nil
		}
	}
}

func (s *step) settling() settling {
	return settling{most: millis(s.spec.GetSettleMs(), defaultSettle), frames: s.frames, own: s.element.doc, sent: s.round}
}

func (s *step) timeout(usual time.Duration) time.Duration {
	return millis(s.spec.GetTimeoutMs(), usual)
}

func millis(given uint32, usual time.Duration) time.Duration {
	return cmp.Or(time.Duration(given)*time.Millisecond, usual)
}
