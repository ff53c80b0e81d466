package page

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/session/egress"
)

// Failure is a typed refusal or fault.
type Failure struct{ *pb.Failure }

func (f *Failure) Error() string { return f.Message }

// Fail makes a Failure.
func Fail(reason pb.Reason, format string, args ...any) *Failure {
	return &Failure{&pb.Failure{Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func invalid(field, format string, args ...any) *Failure {
	f := Fail(pb.Reason_REASON_INVALID, "%s: %s", field, fmt.Sprintf(format, args...))
	f.Field = field
	return f
}

// Advise sets what to try next.
func (f *Failure) Advise(advice string) *Failure {
	f.Next = advice
	return f
}

// AsFailure returns the typed form of any error of this package, as a copy.
func AsFailure(err error) *pb.Failure {
	var typed *Failure
	var blocked *egress.Blocked
	switch {
	case err == nil:
		return nil
	case errors.As(err, &typed):
		return proto.CloneOf(typed.Failure)
	case errors.As(err, &blocked):
		return Fail(pb.Reason_REASON_BLOCKED, "%s", blocked).Failure
	case errors.Is(err, browser.ErrGone):
		return Fail(pb.Reason_REASON_CRASHED, "%s", err).Failure
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, errNavigating):
		return Fail(pb.Reason_REASON_TIMEOUT, "the page did not answer in time").Advise("it may be busy or still loading: wait, or navigate elsewhere").Failure
	case errors.Is(err, context.Canceled):
		return Fail(pb.Reason_REASON_CANCELLED, "the command was cancelled").Failure
	case replaced(err):
		return Fail(pb.Reason_REASON_STALE, "the document was replaced meanwhile").Advise(lookAgain).Failure
	}
	return Fail(pb.Reason_REASON_INTERNAL, "%s", err).Failure
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	return &Failure{AsFailure(err)}
}

func hasReason(err error, reason pb.Reason) bool {
	var typed *Failure
	return errors.As(err, &typed) && typed.Reason == reason
}
