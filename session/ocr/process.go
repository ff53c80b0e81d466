package ocr

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"
)

const spareLife = 30 * time.Second

// process is a Tesseract that reads one picture. Loading its model takes longer
// than most pictures do, and needs no picture.
type process struct {
	language         string
	cmd              *exec.Cmd
	kill             context.CancelFunc
	input            io.WriteCloser
	text, complaints strings.Builder
	failure          error // Why it did not start.
}

// spare waits for the next picture. If the server ends first, so does its input.
var spare atomic.Pointer[process]

// Expect starts Tesseract for a picture that is likely to come.
func Expect(language string) {
	if waiting := spare.Load(); waiting != nil && waiting.language == language || CheckLanguage(language) != nil {
		return
	}
	p := start(language)
	if p.failure != nil {
		return // Recognize will meet it.
	}
	spare.Swap(p).discard()
	time.AfterFunc(spareLife, func() {
		if spare.CompareAndSwap(p, nil) {
			p.discard()
		}
	})
}

// Rest ends the Tesseract that is waiting, if one is.
func Rest() { spare.Swap(nil).discard() }

func take(language string) *process {
	if p := spare.Load(); p != nil && p.language == language && spare.CompareAndSwap(p, nil) {
		return p
	}
	return start(language)
}

func start(language string) *process {
	life, kill := context.WithCancel(context.Background())
	p := &process{language: language, kill: kill, cmd: exec.CommandContext(life, "tesseract", "stdin", "stdout", "-l", cmp.Or(language, "eng"))}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.text, &p.complaints, time.Second
	p.cmd.Env = []string{"OMP_THREAD_LIMIT=1"}
	for _, name := range []string{"PATH", "TESSDATA_PREFIX"} {
		if value, set := os.LookupEnv(name); set {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	if p.input, p.failure = p.cmd.StdinPipe(); p.failure == nil {
		p.failure = p.cmd.Start()
	}
	return p
}

func (p *process) read(ctx context.Context, png []byte) (text, complaints string, err error) {
	defer p.kill()
	if p.failure != nil {
		return "", "", p.failure
	}
	defer context.AfterFunc(ctx, p.kill)()
	_, _ = p.input.Write(png) // If it has ended, its exit says why.
	_ = p.input.Close()
	err = p.cmd.Wait()
	return p.text.String(), p.complaints.String(), err
}

func (p *process) discard() {
	if p != nil {
		p.kill()
		_ = p.cmd.Wait() // It reports the kill.
	}
}
