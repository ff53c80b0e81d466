package cli

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	tabwire "github.com/tabwire/tabwire/clients/go"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// completeURL reads an address as a browser's address bar would.
func completeURL(typed string) string {
	if strings.Contains(typed, "://") {
		return typed
	}
	info, err := os.Stat(typed)
	if err == nil && !info.IsDir() || strings.HasPrefix(typed, "/") || strings.HasPrefix(typed, ".") {
		if path, err := filepath.Abs(typed); err == nil {
			return (&url.URL{Scheme: "file", Path: path}).String()
		}
	}
	return withScheme(typed)
}

func withScheme(typed string) string {
	parsed, err := url.Parse("//" + typed)
	switch {
	case err != nil || parsed.Host == "":
		return typed // Such as about:blank. The server judges it.
	case tabwire.IsLoopback(parsed.Hostname()):
		return "http://" + typed
	}
	return "https://" + typed
}

var (
	schemed    = lazy.Regexp(`(?i)^(https?://[^/?#,;|]+([/?#].*)?|file:///.+)$`)
	domainName = lazy.Regexp(`(?i)^([\pL\pM\pN_-]+\.)+([\pL\pM]{2,}|xn--[a-z0-9-]+)\.?$`)
	hostPort   = lazy.Regexp(`^[\pL][\pL\pN-]*:\d{2,5}$`)
	bullet     = lazy.Regexp(`^([-*•]|\d+[.)]) +`)
	remark     = lazy.Regexp(`[\s\pZ]+#.*$`)
	// secondAddress finds one after a separator. One after "=" or "/" is an argument.
	secondAddress = lazy.Regexp(`(?i)[,;|]https?://`)
)

// trimBlank also removes the invisible characters that copying leaves behind.
func trimBlank(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '\x1a' })
}

// unwrap removes what people put around an address in a list: a bullet, quotes,
// a separator with nothing after it, and a comment.
func unwrap(text string) string {
	text = bullet().ReplaceAllString(remark().ReplaceAllString(trimBlank(text), ""), "")
	text = strings.TrimRight(text, ",;| \t")
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"„", "“"}, {"‘", "’"}, {"<", ">"}, {"`", "`"}} {
		if inner, ok := strings.CutPrefix(text, pair[0]); ok && strings.HasSuffix(inner, pair[1]) {
			text = trimBlank(strings.TrimSuffix(inner, pair[1]))
		}
	}
	return text
}

// listedAddress returns the URL that a line or a cell stands for, or "". Unlike
// completeURL it never looks for a file: a list means the same in any folder.
func listedAddress(text string) string {
	text = unwrap(text)
	if strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`"“”<>`, r)
	}) {
		return ""
	}
	if schemed().MatchString(text) {
		return text
	}
	authority := text[:strings.IndexAny(text+"/", "/?#")]
	parsed, err := url.Parse("//" + authority)
	if err != nil || parsed.User != nil || strings.HasSuffix(authority, ":") {
		return ""
	}
	switch host := parsed.Hostname(); {
	case tabwire.IsLoopback(host):
		return "http://" + text
	case domainName().MatchString(host) || net.ParseIP(host) != nil || hostPort().MatchString(authority):
		return "https://" + text
	}
	return ""
}
