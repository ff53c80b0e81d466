package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

func (r *reader) records() (*pb.Reading, error) {
	decks := r.findDecks()
	if len(decks) == 0 {
		return nil, r.nothing("repeated cards", "give the element around them as the target, or read it as table, links or text")
	}
	best := decks[0]
	holder := best.holder(r.scope)
	records := &pb.Records{Ref: uint64(holder.Ref)}
	var lines []string
	for i := range best.cards {
		record := r.newRecord(best.parts(i))
		records.Records = append(records.Records, record)
		lines = append(lines, recordJSON(record))
	}
	r.noteOtherDecks(holder, decks[1:])
	return &pb.Reading{Text: r.fitItems("record", "[", lines, ",\n", "]"), Form: &pb.Reading_Records{Records: records}}, nil
}

// noteOtherDecks names the next best groups that are elsewhere on the page.
func (r *reader) noteOtherDecks(chosen *node, decks []*deck) {
	const mostTried, mostNamed = 20, 3
	named := []*node{chosen}
	var names []string
	for _, d := range decks[:min(len(decks), mostTried)] {
		holder := d.holder(r.scope)
		overlaps := slices.ContainsFunc(named, func(n *node) bool { return n.Lookup(holder.Ref) != nil || holder.Lookup(n.Ref) != nil })
		if !overlaps && len(d.cards) >= 3 && len(names) < mostNamed {
			named, names = append(named, holder), append(names, fmt.Sprintf("%s (%d)", snapshot.Label(holder), len(d.cards)))
		}
	}
	if names != nil {
		r.note("Other groups, to read by target: %s.", strings.Join(names, "; "))
	}
}

func (r *reader) newRecord(parts []*node) *pb.Record {
	whole := &node{Children: parts}
	record := &pb.Record{Ref: uint64(parts[0].Ref)}
	f := flow{cellsApart: true}
	f.add(whole)
	f.endLine()
	lines := slices.DeleteFunc(f.lines, func(line string) bool { return strings.Trim(line, "|·• ") == "" })
	heading := r.mainCardHeading(whole)
	link := r.mainLink(parts[0], heading)
	switch {
	case heading != nil:
		record.Title = wordsOf(heading)
	case link != nil && len(linesOf(link)) == 1:
		record.Title = wordsOf(link)
	case len(lines) > 0:
		record.Title = lines[0]
	}
	if link != nil {
		record.Url, record.Controls = address(link.URL), []string{snapshot.Label(link)}
	}
	for _, line := range lines {
		record.Price = cmp.Or(record.Price, priceIn(withoutStruck(line)))
		if line != record.Title && line != record.Price {
			record.Lines = append(record.Lines, line)
		}
	}
	whole.Walk(func(n *node) bool {
		if n.Tag == "img" && record.Image == "" {
			record.Image = address(n.URL)
		}
		if n.Role == "button" || isField(n) {
			record.Controls = append(record.Controls, snapshot.Label(n))
		}
		name := snapshot.OneLine(n.Attr("itemprop"))
		if name == "" || n.Attr("itemtype") != "" || record.Properties[name] != "" {
			return true
		}
		if value := propertyValue(n); value != "" {
			if record.Properties == nil {
				record.Properties = map[string]string{}
			}
			record.Properties[name] = value
		}
		return true
	})
	return record
}

// mainCardHeading returns the longest heading, since an author or a section may have one too.
func (r *reader) mainCardHeading(card *node) (best *node) {
	longest := 0
	for _, heading := range outermost(card, hasRole("heading")) {
		if size := r.measured(heading).text; size > longest && (best == nil || heading.Level <= best.Level || heading.Level <= 3) {
			best, longest = heading, size
		}
	}
	return best
}

func propertyValue(n *node) string {
	return snapshot.Clip(cmp.Or(address(n.URL), snapshot.OneLine(n.Attr("datetime")), wordsOf(n)), mostCardBytes)
}

func withoutStruck(line string) string {
	var kept strings.Builder
	for i, part := range strings.Split(line, "~~") {
		if i%2 == 0 {
			kept.WriteString(part + " ")
		}
	}
	return kept.String()
}

// mainLink returns the link in or around the heading, or else the longest one.
func (r *reader) mainLink(card, heading *node) (best *node) {
	for _, link := range outermost(card, hasRole("link")) {
		if heading != nil && (heading.Lookup(link.Ref) != nil || link.Lookup(heading.Ref) != nil) {
			return link
		}
		if best == nil || r.measured(link).text > r.measured(best).text {
			best = link
		}
	}
	return best
}

func recordJSON(record *pb.Record) string {
	return toJSON(struct {
		Title      string            `json:"title,omitempty"`
		Ref        string            `json:"ref"`
		URL        string            `json:"url,omitempty"`
		Image      string            `json:"image,omitempty"`
		Price      string            `json:"price,omitempty"`
		Lines      []string          `json:"lines,omitempty"`
		Properties map[string]string `json:"properties,omitempty"`
		Controls   []string          `json:"controls,omitempty"`
	}{record.Title, snapshot.Ref(record.Ref).String(), record.Url, record.Image, record.Price, record.Lines, record.Properties, record.Controls})
}
