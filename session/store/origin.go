package store

import (
	"net/url"

	"github.com/tabwire/tabwire/session/page"
)

// Origin returns an http or https origin as a browser writes it.
func Origin(field, raw string) (string, error) {
	origin := page.OriginOf(raw)
	if u, err := url.Parse(raw); err != nil || origin == "" || u.User != nil || u.RequestURI() != "/" || u.Fragment != "" {
		return "", Invalid(field, "must be http or https, a host and an optional port, such as https://shop.test")
	}
	return origin, nil
}
