// Package browser runs an installed Chromium and talks to it over a pipe.
//
// No debugging port is opened. Chromium exits when the pipe closes, so it dies
// with this process however that ends.
package browser

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

// Config says how to run the browser.
type Config struct {
	Path      string // Default: what Find finds.
	Headed    bool
	NoSandbox bool
	Proxy     string // The SOCKS5 address that all traffic goes through.
	HeapMB    int    // The most JavaScript heap that a renderer may use before it is ended. Default: 2,048.
	Log       *slog.Logger
}

// Browser is a running Chromium.
type Browser struct {
	conn    *conn
	process *os.Process
	folder  *folder
	version string
	headed  bool
	owners  sync.Map // Context id to Owner.
	done    chan struct{}
}

// Start runs a browser. ctx bounds the start only.
func Start(ctx context.Context, cfg Config) (*Browser, error) {
	path, err := Find(cfg.Path, cfg.Headed)
	if err != nil {
		return nil, err
	}
	if cfg.NoSandbox = cfg.NoSandbox || os.Geteuid() == 0; cfg.NoSandbox && cfg.Log != nil {
		cfg.Log.Warn("Chromium's sandbox is off, because of --no-sandbox or because this is root")
	}
	b := &Browser{headed: cfg.Headed, done: make(chan struct{})}
	if b.folder, err = newFolder(); err != nil {
		return nil, err
	}
	output := &tail{}
	if err := b.launch(path, cfg, output); err != nil {
		b.folder.remove()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	b.Send("Target.setAutoAttach", Params{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []Params{{"type": "page"}},
	})
	about, err := b.Send("Browser.getVersion", nil).Wait(ctx)
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("start %s: %w: %s", path, err, strings.TrimSpace(string(output.bytes)))
	}
	b.version = about.Get("product").Str
	return b, nil
}

func (b *Browser) launch(path string, cfg Config, output *tail) error {
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirIn.Close()
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		_ = ourOut.Close()
		return err
	}
	defer theirOut.Close()

	cmd := exec.Command(path, flags(cfg, b.folder.path)...)
	cmd.Env = environment(b.folder.path)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	cmd.Stderr = output
	cmd.WaitDelay = outputGrace
	// A group of its own, so that one signal reaches wrappers and children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	start := startAsBatch
	if cfg.Headed {
		start = (*exec.Cmd).Start
	}
	if err := start(cmd); err != nil {
		_, _ = ourIn.Close(), ourOut.Close()
		return err
	}
	b.process = cmd.Process
	b.conn = newConn(ourOut)
	b.conn.handle("", b.handle)
	go func() {
		defer close(b.done)
		b.conn.serve(ourIn)
		b.kill()
		_ = cmd.Wait()
		_, _ = ourIn.Close(), ourOut.Close()
		b.folder.remove()
	}()
	return nil
}

func (b *Browser) kill() { _ = syscall.Kill(-b.process.Pid, syscall.SIGKILL) }

// Send sends a command to the browser itself, without waiting.
func (b *Browser) Send(method string, params any) *Call { return b.conn.send("", method, params) }

// Close ends the browser and removes its files.
func (b *Browser) Close() {
	select {
	case <-b.done:
	default:
		b.kill()
		<-b.done
	}
}

// Done is closed once the browser has ended, for whatever reason.
func (b *Browser) Done() <-chan struct{} { return b.done }

// Version is the browser's product name and version.
func (b *Browser) Version() string { return b.version }

// Headed reports whether the browser shows its windows.
func (b *Browser) Headed() bool { return b.headed }

// Pid is the id of the browser's process group.
func (b *Browser) Pid() int { return b.process.Pid }

// tail keeps the end of the browser's output, to explain a failed start.
type tail struct{ bytes []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.bytes = append(t.bytes, p...)
	t.bytes = t.bytes[max(0, len(t.bytes)-1000):]
	return len(p), nil
}
