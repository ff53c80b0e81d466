package page

import (
	"context"

	"github.com/go-rod/rod/lib/proto"
	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const maxDialogText = 2000

func describeDialog(dialog *pb.Dialog) string {
	return dialog.GetKind() + " dialog " + snapshot.Quote(dialog.GetMessage())
}

func dialogOpen(dialog *pb.Dialog) *Failure {
	return Fail(pb.Reason_REASON_DIALOG_OPEN, "the %s is open", describeDialog(dialog)).Advise("accept or dismiss it first")
}

func (p *Page) dialogOpened(event gjson.Result) {
	text := func(field string) string { return snapshot.Clip(p.secrets.text(event.Get(field).Str), maxDialogText) }
	dialog := &pb.Dialog{Kind: event.Get("type").Str, Message: text("message"), DefaultText: text("defaultPrompt")}
	// The event goes out first, so that it is never behind the result of the action that the dialog ends.
	p.emit(&pb.Event{Text: describeDialog(dialog) + " opened", Kind: &pb.Event_DialogOpened{DialogOpened: dialog}})
	p.update(func() { p.dialog, p.dialogs = dialog, p.dialogs+1 })
}

func (p *Page) dialogClosed() {
	var dialog *pb.Dialog
	p.update(func() { dialog, p.dialog = p.dialog, nil })
	if dialog != nil {
		p.emit(&pb.Event{Text: describeDialog(dialog) + " closed", Kind: &pb.Event_DialogClosed{DialogClosed: dialog}})
	}
}

// Dialog returns the open dialog, or nil. The caller must not change it.
func (p *Page) Dialog() *pb.Dialog {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dialog
}

// Answer closes the open dialog, and waits for what the page does next.
func (p *Page) Answer(ctx context.Context, answer *pb.AnswerRequest, cause *pb.Cause) (*pb.StepResult, error) {
	dialog := p.Dialog()
	if dialog == nil {
		return nil, Fail(pb.Reason_REASON_NO_EFFECT, "no dialog is open")
	}
	s := &step{Page: p, batch: &batch{Plan: Plan{Cause: cause}}, result: &pb.StepResult{}, moved: true}
	err := s.run(ctx, func(ctx context.Context) error {
		verb, text := "dismiss", dialog.GetDefaultText()
		if answer.GetAccept() {
			verb = "accept"
		}
		if answer.Text != nil {
			text = answer.GetText()
		}
		s.describe(verb, "the", describeDialog(dialog))
		// The page is blocked, so its probe cannot be told. The action that opened the dialog is still open there.
		s.claim()
		if dialog.GetKind() == "beforeunload" && answer.GetAccept() {
			s.update(s.main.request)
		}
		if _, err := p.target.Do(ctx, "Page.handleJavaScriptDialog", proto.PageHandleJavaScriptDialog{Accept: answer.GetAccept(), PromptText: text}); err != nil {
			return err
		}
		if dialog.GetKind() == "beforeunload" && !answer.GetAccept() {
			s.update(s.main.arrive)
		}
		if err := p.awaitClosed(ctx, dialog); err != nil {
			return err
		}
		return s.conclude(ctx)
	})
	if err != nil {
		return nil, failure(err)
	}
	return s.result, nil
}

func (p *Page) awaitClosed(ctx context.Context, dialog *pb.Dialog) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	for {
		p.mu.Lock()
		open, signal := p.dialog == dialog, p.changed
		p.mu.Unlock()
		if !open {
			return nil
		}
		if err := pause(ctx, signal, callLimit); err != nil {
			return err
		}
	}
}

// endlessDialogs is how many dialogs in a row show that answering will not end them.
const endlessDialogs = 4

// escapeDialogs lets a navigation leave a page that opens dialogs without end,
// by stopping its script and dismissing the last one.
func (p *Page) escapeDialogs(ctx context.Context) error {
	p.mu.Lock()
	dialog, count := p.dialog, p.dialogs
	p.mu.Unlock()
	if dialog == nil || count < endlessDialogs {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, defaultTargetTimeout)
	defer cancel()
	// The script is stopped at its next check for interrupts, which can be many dialogs on.
	stopped := p.target.Send("Runtime.terminateExecution", nil)
	for ; dialog != nil; dialog = p.Dialog() {
		p.target.Send("Page.handleJavaScriptDialog", proto.PageHandleJavaScriptDialog{})
		if err := p.awaitClosed(ctx, dialog); err != nil {
			return err
		}
		_, _ = p.await(ctx, nil, stopped)
	}
	return nil
}
