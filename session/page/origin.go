package page

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

var (
	usualPorts  = map[string]uint64{"http": 80, "https": 443}
	upToPath    = lazy.Regexp(`^[^/]*//[^/?#]*`)
	hostPattern = lazy.Regexp(`^[a-z0-9._-]{1,253}$`)
	// Browsers allow underscores and doubled hyphens, which idna.Lookup refuses.
	hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

// OriginOf returns a URL's origin as the browser writes it, or "" if it has no http or https one.
func OriginOf(raw string) string {
	// Browsers allow a bare % in a path, and url.Parse does not.
	u, err := url.Parse(upToPath().FindString(raw))
	if err != nil || usualPorts[u.Scheme] == 0 {
		return ""
	}
	host, err := hostNames.ToASCII(u.Hostname())
	if address, notAddress := netip.ParseAddr(u.Hostname()); notAddress == nil && address.Is6() && address.Zone() == "" {
		host = "[" + address.String() + "]"
	} else if err != nil || !hostPattern().MatchString(host) || strings.HasPrefix(host, ".") {
		return ""
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || port == 0 {
			return ""
		}
		if port != usualPorts[u.Scheme] {
			host += ":" + strconv.FormatUint(port, 10)
		}
	}
	return u.Scheme + "://" + host
}
