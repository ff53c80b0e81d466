package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

// endpoint is a host in canonical form, and a port. In a rule, port 0 is any.
type endpoint struct {
	host string
	port uint16
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

func newEndpoint(host string, port uint16) endpoint {
	host = strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
	if addr, err := netip.ParseAddr(host); err == nil {
		return endpoint{addr.Unmap().String(), port}
	}
	// Names that IDNA dislikes, such as those with "_", still work in browsers.
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return endpoint{strings.TrimSuffix(strings.ToLower(host), "."), port}
}

// parseEndpoint reads HOST[:PORT].
func parseEndpoint(s string, defaultPort uint16) (endpoint, error) {
	host, digits, err := net.SplitHostPort(s)
	if err != nil {
		return newEndpoint(s, defaultPort), nil
	}
	if digits == "" {
		return newEndpoint(host, defaultPort), nil
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return endpoint{}, errors.New("the port must be from 1 to 65535")
	}
	return newEndpoint(host, uint16(port)), nil
}

var hostName = lazy.Regexp(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func parseRule(s string) (endpoint, error) {
	const form = "give HOST or HOST:PORT, such as localhost:3000, with no scheme, path or wildcard"
	if strings.Contains(s, "/") {
		return endpoint{}, fmt.Errorf("--allow-host %q: %s", s, form)
	}
	rule, err := parseEndpoint(strings.TrimSpace(s), 0)
	if err != nil {
		return endpoint{}, fmt.Errorf("--allow-host %q: %w", s, err)
	}
	if _, err := netip.ParseAddr(rule.host); err != nil && !hostName().MatchString(rule.host) {
		return endpoint{}, fmt.Errorf("--allow-host %q: %s", s, form)
	}
	return rule, nil
}

// knownAddrs returns the addresses that a host has without asking DNS, or nil.
func (e endpoint) knownAddrs() []netip.Addr {
	if addr, err := netip.ParseAddr(e.host); err == nil {
		return []netip.Addr{addr}
	}
	if e.host == "localhost" || strings.HasSuffix(e.host, ".localhost") { // RFC 6761, as Chromium does.
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}
