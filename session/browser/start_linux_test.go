package browser

import (
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyTheChildRunsAsBatchWork(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sleep", "10")
	if err := startAsBatch(cmd); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for pid, want := range map[int]uint32{cmd.Process.Pid: unix.SCHED_BATCH, 0: unix.SCHED_NORMAL} {
		if got, err := unix.SchedGetAttr(pid, 0); err != nil || got.Policy != want {
			t.Errorf("process %d: got %+v, %v; want policy %d", pid, got, err, want)
		}
	}
}
