package extract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	mostLeadBytes       = 500
	mostPrintedHeadings = 30
)

func (r *reader) summary() (*pb.Reading, error) {
	s := &pb.Summary{Title: snapshot.OneLine(r.root.Name), Url: address(r.root.URL), Lead: r.lead()}
	r.count(s)
	if len(s.Controls) == 0 {
		if fallback, err := r.fallback(snapshot.Text(r.scope)); fallback != nil || err != nil {
			return fallback, err
		}
	}
	lines := []string{snapshot.Quote(s.Title) + " " + s.Url, "controls: " + cmp.Or(countsLine(s.Controls), "none")}
	if len(s.Contents) > 0 {
		lines = append(lines, "contents: "+countsLine(s.Contents))
	}
	if s.Lead != "" {
		lines = append(lines, "lead: "+snapshot.Quote(s.Lead))
	}
	text := strings.Join(append(lines, outlineLines(s.Outline)...), "\n")
	return &pb.Reading{Text: r.fitText(text), Form: &pb.Reading_Summary{Summary: s}}, nil
}

func (r *reader) count(s *pb.Summary) {
	s.Controls, s.Contents = map[string]uint32{}, map[string]uint32{}
	controls := r.controls()
	r.scope.Walk(func(n *node) bool {
		switch {
		case controls[n.Ref] && n.States.Has(snapshot.Clickable):
			s.Controls["clickable"]++
		case controls[n.Ref] && n.Role == snapshot.RoleGeneric:
			s.Controls["textbox"]++
		case controls[n.Ref]:
			s.Controls[n.Role]++
		}
		switch {
		case n.Role == "heading" && snapshot.OneLine(n.Name) != "":
			s.Outline = append(s.Outline, &pb.Heading{Ref: uint64(n.Ref), Level: uint32(n.Level), Text: snapshot.OneLine(n.Name)})
		case isTable(n) && !r.newSheet(n).layout:
			s.Contents["table"]++
		case isForm(n):
			s.Contents["form"]++
		case n.Role == "img" && (n.Tag == "img" || n.Name != ""):
			s.Contents["image"]++
		case n.Role == snapshot.RoleFrame:
			s.Contents["frame"]++
		}
		return true
	})
}

// lead returns the first paragraphs of the main text, or else the first words.
func (r *reader) lead() string {
	var parts []string
	size := 0
	if content := r.findBody().node; content != nil {
		content.Walk(func(n *node) bool {
			if size >= mostLeadBytes/2 || isText(n) || n != content && (r.isClutter(n) || n.Role == "heading" || n.Role == "figure" || n.Role == "note" || isTable(n)) {
				return false
			}
			if r.ownProse(n) == 0 {
				return true
			}
			parts = append(parts, wordsOf(n))
			size += len(parts[len(parts)-1])
			return false
		})
	}
	if parts == nil {
		parts = linesOf(cmp.Or(first(r.scope, hasRole("main")), r.scope))
	}
	return snapshot.Clip(snapshot.OneLine(strings.Join(parts, " ")), mostLeadBytes)
}

func countsLine(counts map[string]uint32) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}

// outlineLines prints the headings. If they are many, it keeps the highest levels.
func outlineLines(outline []*pb.Heading) (lines []string) {
	var levels []uint32
	for _, heading := range outline {
		levels = append(levels, heading.Level)
	}
	slices.Sort(levels)
	deepest := ^uint32(0)
	if len(levels) > mostPrintedHeadings {
		deepest = max(levels[mostPrintedHeadings]-1, levels[2])
	}
	for _, heading := range outline {
		if heading.Level <= deepest && len(lines) < mostPrintedHeadings {
			lines = append(lines, labelled(strings.Repeat("#", int(min(heading.Level, 6))), snapshot.Clip(heading.Text, mostBylineBytes), heading.Ref))
		}
	}
	if rest := len(outline) - len(lines); rest > 0 {
		lines = append(lines, "… "+snapshot.Counted(rest, "more heading"))
	}
	return lines
}
