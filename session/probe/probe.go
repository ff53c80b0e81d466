// Package probe holds the two scripts that run in every frame. `make generate`
// bundles them from src.
//
// The probe runs in an isolated world, where the page cannot reach it. It
// reports facts about elements and keeps their ids; policy stays in Go. The
// shim runs in the page's own world, ahead of the page's scripts, and passes on
// what only that world sees: timers, requests, listeners and closed shadow
// roots. Its reports are hints and are never trusted to choose a target.
package probe

import (
	"crypto/rand"
	_ "embed"
	"strings"
	"sync"
)

const (
	// World is the name of the probe's isolated world.
	World = "tabwire"
	// Binding is the function that the probe calls to reach Go unasked.
	Binding = "tabwireTell"
)

var (
	//go:embed bundle/probe.js
	probeSource string
	//go:embed bundle/shim.js
	shimSource string
)

// Scripts returns the probe and the shim, with a name for their channel that
// pages cannot guess.
var Scripts = sync.OnceValues(func() (probe, shim string) {
	channel := strings.NewReplacer("CHANNEL_NAME", rand.Text())
	return channel.Replace(probeSource), channel.Replace(shimSource)
})
