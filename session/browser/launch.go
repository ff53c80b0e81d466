package browser

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

// outputGrace bounds the wait for a stray child that holds the browser's stderr.
const outputGrace = time.Second

const defaultHeapMB = 2048

var (
	// The shell makes a page in a sixth of the time that the full browser takes.
	headlessShells = []string{"chromium-headless-shell", "chrome-headless-shell"}
	fullBrowsers   = []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	}
)

// Find returns the browser to run: path if it is given, or else an installed one.
func Find(path string, headed bool) (string, error) {
	if path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("--browser: %w", err)
		}
		return found, nil
	}
	names := fullBrowsers
	if !headed {
		names = slices.Concat(headlessShells, fullBrowsers)
	}
	for _, name := range names {
		if found, err := exec.LookPath(name); err == nil {
			return found, nil
		}
	}
	return "", errors.New("no Chromium is on the PATH: install chromium-headless-shell, chromium or Google Chrome, or name one with --browser")
}

var disabledFeatures = []string{
	// A restored or prerendered page would start without the probe's knowledge.
	"BackForwardCache", "Prerender2",
	// These make requests of their own.
	"AutofillServerCommunication", "HttpsUpgrades", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "Translate",
	// These hold up input after a navigation, or slow the navigation down.
	"PaintHolding", "RenderDocument",
	// This keeps a page's tasks waiting for the next frame after each click.
	"DeferRendererTasksAfterInput",
	// The spare belongs to one context, so with many it is mostly made to be thrown away.
	"SpareRendererForSitePerProcess",
}

// scriptTuning suits code that runs once for each page, as a first read and most of
// a load do: little of it is worth optimising, and it soon outgrows a small nursery.
const scriptTuning = "--invocation-count-for-maglev=1000 --min-semi-space-size=4"

var headlessFeatures = []string{
	// Nobody scrolls smoothly, so painting 4,000 pixels past the screen is wasted.
	"ExpandCompositedCullRect:pixels/0",
	// A rule's declarations are parsed once it matches, as they are in a linked sheet.
	"LazyParseInlineStyleSheets",
}

func flags(cfg Config, folder string) []string {
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + filepath.Join(folder, "profile"),
		"--no-first-run", "--no-default-browser-check", "--no-startup-window", "--mute-audio",
		"--password-store=basic", "--use-mock-keychain", "--disable-dev-shm-usage", "--disable-breakpad",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-extensions", "--disable-default-apps", "--disable-component-extensions-with-background-pages",
		"--disable-features=" + strings.Join(disabledFeatures, ","),
		// The headless shell has site isolation off by default.
		"--site-per-process",
		// Pages that nobody looks at must still run their timers and frames.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		fmt.Sprintf("--js-flags=--max-old-space-size=%d %s", cmp.Or(cfg.HeapMB, defaultHeapMB), scriptTuning),
		// Or each console message of each page is printed.
		"--log-level=1",
		"--disable-smooth-scrolling", "--allow-pre-commit-input",
		// Loopback and link-local addresses skip a proxy unless told otherwise.
		"--proxy-server=socks5://" + cfg.Proxy, "--proxy-bypass-list=<-loopback>",
		// Nothing may go round the proxy: no name look-ups and no UDP.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	}
	if !cfg.Headed {
		// A headless browser has no mouse, and would tell pages that nothing can hover.
		args = append(args, "--headless", "--hide-scrollbars", "--font-render-hinting=none", "--disable-gpu",
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
			"--enable-features="+strings.Join(headlessFeatures, ","))
	}
	if cfg.NoSandbox {
		args = append(args, "--no-sandbox")
	}
	return args
}

var private = lazy.Regexp(`(?i)^(TABWIRE_|[^=]*(TOKEN|SECRET|PASSW|CREDENTIAL|KEY|PROXY)[^=]*=)`)

// environment withholds the server's secrets. The rest stays, since a wrapper
// script or a display may need any of it.
func environment(folder string) []string {
	return append(slices.DeleteFunc(os.Environ(), private().MatchString), "TMPDIR="+folder)
}
