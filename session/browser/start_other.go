//go:build !linux

package browser

import "os/exec"

// startAsBatch starts a command. Only Linux has a batch scheduling policy.
func startAsBatch(cmd *exec.Cmd) error { return cmd.Start() }
