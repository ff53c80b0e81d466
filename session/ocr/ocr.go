// Package ocr reads the words in a picture with an installed Tesseract.
package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

const (
	timeLimit         = time.Minute
	mostLanguageBytes = 128
)

var (
	// ErrMissing means that Tesseract, or its data for a language, is not installed.
	ErrMissing = errors.New("OCR needs Tesseract on the server")
	// ErrLanguage means that a language is not written as Tesseract names them.
	ErrLanguage = errors.New(`want Tesseract's names for languages, such as "deu" or "eng+chi_tra"`)

	languages      = lazy.Regexp(`^[A-Za-z]\w*(\+[A-Za-z]\w*)*$`)
	failedLanguage = lazy.Regexp(`Failed loading language '(\w+)'`)

	// Each run fills a core, so further callers wait their turn.
	running = make(chan struct{}, runtime.NumCPU())
)

// CheckLanguage refuses a malformed language. The empty one means English.
func CheckLanguage(language string) error {
	if len(language) > mostLanguageBytes || language != "" && !languages().MatchString(language) {
		return ErrLanguage
	}
	return nil
}

// Recognize returns the text in a PNG image. It gives up after a minute.
func Recognize(ctx context.Context, png []byte, language string) (string, error) {
	if err := CheckLanguage(language); err != nil {
		return "", err
	}
	// Tesseract takes any other input for a list of files and addresses to read.
	if !bytes.HasPrefix(png, []byte("\x89PNG\r\n\x1a\n")) {
		return "", errors.New("OCR needs a PNG image")
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	case <-ctx.Done():
		return "", fmt.Errorf("waiting for tesseract: %w", ctx.Err())
	}

	text, complaints, err := take(language).read(ctx, png)
	// With one of several languages missing, Tesseract complains and yet succeeds.
	absent := failedLanguage().FindStringSubmatch(complaints)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%w: run `apt install tesseract-ocr` or `brew install tesseract` there", ErrMissing)
	case ctx.Err() != nil:
		return "", fmt.Errorf("tesseract: %w", ctx.Err())
	case absent != nil:
		return "", fmt.Errorf("%w, with data for %q: run `apt install tesseract-ocr-%s` or `brew install tesseract-lang` there",
			ErrMissing, absent[1], strings.ReplaceAll(strings.ToLower(absent[1]), "_", "-"))
	case err != nil:
		return "", fmt.Errorf("tesseract: %w: %.300s", err, strings.Join(strings.Fields(complaints), " "))
	}
	Expect(language)
	return strings.TrimSpace(strings.ToValidUTF8(text, "")), nil
}
