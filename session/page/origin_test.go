package page_test

import (
	"testing"

	"github.com/tabwire/tabwire/session/page"
)

func TestOriginsAreWrittenAsTheBrowserWritesThem(t *testing.T) {
	for address, want := range map[string]string{
		"HTTPS://Shop.Test:443/cart?a=1": "https://shop.test",
		"http://shop.test:0080":          "http://shop.test",
		"http://shop.test:8080/100%":     "http://shop.test:8080",
		"https://bücher.test/":           "https://xn--bcher-kva.test",
		"http://[0:0:0:0:0:0:0:1]:81/":   "http://[::1]:81",
		"https://ann@shop.test#@a.test":  "https://shop.test",
		"file:///etc/hosts":              "",
		"https://*.shop.test":            "",
		"about:blank":                    "",
	} {
		if got := page.OriginOf(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
