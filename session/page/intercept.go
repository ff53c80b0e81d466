package page

import (
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"
	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
)

var resourceTypes = map[pb.Resource]proto.NetworkResourceType{
	pb.Resource_RESOURCE_IMAGE: proto.NetworkResourceTypeImage,
	pb.Resource_RESOURCE_FONT:  proto.NetworkResourceTypeFont,
	pb.Resource_RESOURCE_MEDIA: proto.NetworkResourceTypeMedia,
}

// interceptions lists the requests that must be looked at. With none, requests
// take no detour through this process.
func (p *Page) interceptions() []proto.FetchRequestPattern {
	var patterns []proto.FetchRequestPattern
	if p.cfg.Gateway.AllowsFiles() {
		// Files do not go through the gateway, and one file can load another.
		patterns = append(patterns, proto.FetchRequestPattern{URLPattern: "file:*"})
	}
	for _, kind := range p.cfg.Options.GetBlock() {
		patterns = append(patterns, proto.FetchRequestPattern{URLPattern: "*", ResourceType: resourceTypes[kind]})
	}
	for _, access := range p.cfg.Options.GetOrigins() {
		patterns = append(patterns, proto.FetchRequestPattern{URLPattern: OriginOf(access.GetOrigin()) + "/*"})
	}
	return patterns
}

func (p *Page) accessFor(url string) *pb.OriginAccess {
	for _, access := range p.cfg.Options.GetOrigins() {
		if OriginOf(access.GetOrigin()) == OriginOf(url) {
			return access
		}
	}
	return nil
}

func (p *Page) requestPaused(target *browser.Target, event gjson.Result) {
	id, url := proto.FetchRequestID(event.Get("requestId").Str), event.Get("request.url").Str
	unwanted := slices.ContainsFunc(p.cfg.Options.GetBlock(), func(kind pb.Resource) bool {
		return string(resourceTypes[kind]) == event.Get("resourceType").Str
	})
	if unwanted || strings.HasPrefix(url, "file:") && p.cfg.Gateway.CheckURL(url) != nil {
		target.Send("Fetch.failRequest", proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonBlockedByClient})
		return
	}
	// These headers apply to this hop alone: a redirect is paused and judged anew.
	var headers []*proto.FetchHeaderEntry
	for name, value := range p.accessFor(url).GetHeaders() {
		headers = append(headers, &proto.FetchHeaderEntry{Name: name, Value: value})
	}
	if added := headers; len(added) > 0 {
		for name, value := range event.Get("request.headers").Map() {
			if !slices.ContainsFunc(added, func(h *proto.FetchHeaderEntry) bool { return strings.EqualFold(h.Name, name) }) {
				headers = append(headers, &proto.FetchHeaderEntry{Name: name, Value: value.Str})
			}
		}
	}
	target.Send("Fetch.continueRequest", proto.FetchContinueRequest{RequestID: id, Headers: headers})
}

func (p *Page) authRequired(target *browser.Target, event gjson.Result) {
	id := event.Get("requestId").Str
	answer := params{"response": "CancelAuth"}
	var refused bool
	p.update(func() { refused, p.traffic.authenticated = p.traffic.authenticated == id, id })
	if access := p.accessFor(event.Get("authChallenge.origin").Str); access.GetUsername() != "" && !refused {
		answer = params{"response": "ProvideCredentials", "username": access.GetUsername(), "password": access.GetPassword()}
	}
	target.Send("Fetch.continueWithAuth", params{"requestId": id, "authChallengeResponse": answer})
}
