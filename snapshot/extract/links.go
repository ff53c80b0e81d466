package extract

import (
	"cmp"
	"net/url"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

func (r *reader) links() (*pb.Reading, error) {
	links := &pb.Links{}
	var lines []string
	seen := map[Pair]bool{}
	r.scope.Walk(func(n *node) bool {
		if n.Role != "link" {
			return true
		}
		link := r.link(n)
		if key := (Pair{link.Text, link.Url}); !seen[key] || link.Url == "" {
			seen[key] = true
			links.Links = append(links.Links, link)
			lines = append(lines, strings.TrimSpace(snapshot.Quote(link.Text)+" "+n.Ref.String()+" "+link.Url))
		}
		return true
	})
	if lines == nil {
		return nil, r.nothing("link", "a snapshot shows buttons and other controls")
	}
	return &pb.Reading{Text: r.fitItems("link", "", lines, "\n", ""), Form: &pb.Reading_Links{Links: links}}, nil
}

func (r *reader) link(n *node) *pb.Link {
	link := &pb.Link{Ref: uint64(n.Ref), Text: snapshot.OneLine(n.Name), Url: address(n.URL)}
	if link.Text == "" {
		link.Text = wordsOf(n)
	}
	page := hostOf(r.root.URL)
	link.External = cmp.Or(hostOf(link.Url), page) != page
	return link
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}
