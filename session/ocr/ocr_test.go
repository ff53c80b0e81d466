package ocr_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/tabwire/tabwire/session/ocr"
)

func picture(t *testing.T, text string) []byte {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 36, DPI: 72})
	if err != nil {
		t.Fatal(err)
	}
	canvas := image.NewGray(image.Rect(0, 0, 500, 100))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	(&font.Drawer{Dst: canvas, Src: image.Black, Face: face, Dot: fixed.P(20, 60)}).DrawString(text)
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, canvas); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

func TestRecognize(t *testing.T) {
	if _, err := exec.LookPath("tesseract"); err != nil {
		t.Skip("install tesseract to test OCR")
	}
	var callers sync.WaitGroup
	for _, place := range []string{"Harbour", "Channel", "River"} {
		callers.Go(func() {
			for depth := range 2 { // The second meets a spare.
				want := fmt.Sprint(place, " depth ", 42+depth)
				if text, err := ocr.Recognize(t.Context(), picture(t, want), ""); err != nil || text != want {
					t.Errorf("got %q, %v; want %q", text, err, want)
				}
			}
		})
	}
	callers.Wait()
	for _, language := range []string{"eng+no_such", "no_such"} {
		ocr.Expect(language)
		_, err := ocr.Recognize(t.Context(), picture(t, "x"), language)
		if !errors.Is(err, ocr.ErrMissing) || !strings.Contains(err.Error(), "tesseract-ocr-no-such") {
			t.Errorf("a missing language: %v", err)
		}
	}
}

func TestDeadlineEndsARun(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "tesseract"), []byte("#!/bin/sh\nexec /bin/sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	larger := append(picture(t, "x"), make([]byte, 1<<20)...) // Than a pipe holds.
	if _, err := ocr.Recognize(ctx, larger, "fra"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := ocr.Recognize(t.Context(), picture(t, "x"), "deu"); !errors.Is(err, ocr.ErrMissing) || !strings.Contains(err.Error(), "apt install") {
		t.Errorf("without tesseract: %v", err)
	}
	for _, language := range []string{"-v", "../eng", "eng+", strings.Repeat("a", 129)} {
		if _, err := ocr.Recognize(t.Context(), nil, language); !errors.Is(err, ocr.ErrLanguage) {
			t.Errorf("%q: %v", language, err)
		}
	}
	if _, err := ocr.Recognize(t.Context(), []byte("list.txt"), ""); err == nil || !strings.Contains(err.Error(), "PNG") {
		t.Errorf("not a PNG: %v", err)
	}
}
