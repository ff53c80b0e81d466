package extract

import (
	"fmt"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

func (r *reader) audit() (*pb.Reading, error) {
	a := auditor{reader: r, controls: r.controls()}
	if r.wholePage() {
		head, err := r.head()
		if err != nil {
			return nil, err
		}
		if snapshot.OneLine(r.root.Name) == "" {
			a.report("no-title", r.root, "the page has no title")
		}
		if snapshot.OneLine(head.Lang+r.root.Attr("lang")) == "" {
			a.report("no-language", r.root, "the html element has no lang")
		}
	}
	a.visit(r.scope)
	var lines []string
	for _, finding := range a.findings {
		lines = append(lines, "\n"+finding.Rule+": "+finding.Message)
	}
	text := r.fitItems("finding", snapshot.Counted(len(lines), "finding"), lines, "", "")
	return &pb.Reading{Text: text, Form: &pb.Reading_Audit{Audit: &pb.Audit{Findings: a.findings}}}, nil
}

type auditor struct {
	*reader
	controls map[snapshot.Ref]bool
	level    int // Of the last heading in this document. 0 before the first.
	findings []*pb.Finding
}

func (a *auditor) report(rule string, n *node, message string) {
	a.findings = append(a.findings, &pb.Finding{Rule: rule, Ref: uint64(n.Ref), Message: message})
}

func (a *auditor) visit(n *node) {
	if isText(n) {
		return
	}
	if n.Role == snapshot.RoleDocument {
		outer := a.level
		a.level = 0
		defer func() { a.level = outer }()
	}
	// Assistive technology skips these nodes, but a modal dialog can be inside an inert one.
	if !n.States.Has(snapshot.AriaHidden | snapshot.Inert) {
		a.check(n)
	}
	for _, child := range n.Children {
		a.visit(child)
	}
}

func (a *auditor) check(n *node) {
	unnamed := snapshot.OneLine(n.Name) == ""
	switch {
	case n.Role == "heading":
		if unnamed {
			a.report("empty-heading", n, snapshot.Label(n)+" has no words")
		}
		if a.level > 0 && n.Level > a.level+1 {
			a.report("skipped-heading", n, fmt.Sprintf("%s is level %d, after level %d", snapshot.Label(n), n.Level, a.level))
		}
		a.level = n.Level
	case !unnamed:
	case n.Role == "img" && (n.Tag != "svg" || n.Attr("role") != ""):
		a.report("image-without-alt", n, snapshot.Label(n)+" has no alt text"+clue(n))
	case n.Role == snapshot.RoleFrame:
		a.report("unnamed-frame", n, labelled(n.Role, "", uint64(n.Ref))+" has no title"+clue(n))
	case a.controls[n.Ref] && (!n.States.Has(snapshot.Clickable) || snapshot.Text(n) == ""):
		a.report("unnamed-control", n, snapshot.Label(n)+" has no name"+clue(n))
	}
}

// clue helps to find a nameless element in the page's source.
func clue(n *node) string {
	const mostBytes = 100
	for _, attr := range []Pair{{"id", n.Attr("id")}, {"name", n.Attr("name")}, {"address", n.URL}} {
		if attr.Value != "" {
			return " (" + attr.Name + " " + snapshot.Quote(snapshot.Clip(attr.Value, mostBytes)) + ")"
		}
	}
	return ""
}
