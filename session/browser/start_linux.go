package browser

import (
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// startAsBatch starts a command under the batch scheduling policy, which its
// children inherit. They keep their share of the processor, but a thread that
// wakes does not interrupt one that is running. Chromium wakes hundreds of times
// in a load, and each would otherwise stall the page's one main thread.
func startAsBatch(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// A policy that the operator chose stays, and a refusal costs only speed.
	if usual, err := unix.SchedGetAttr(0, 0); err == nil && usual.Policy == unix.SCHED_NORMAL {
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: usual.Nice}, 0)
		defer func() { _ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_NORMAL, Nice: usual.Nice}, 0) }()
	}
	return cmd.Start()
}
