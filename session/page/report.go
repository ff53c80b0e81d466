package page

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/snapshot"
)

// prelude is what reaches Go as events, ahead of a report. report.ts has the format.
type prelude struct {
	facts  []*entry
	passes passes // At the end of the read.
}

// passes is how often the browser has computed styles and layout.
type passes struct{ styles, layouts float64 }

// newPrelude has counts that equal no others, so that an exact read without them goes over everything.
func newPrelude() prelude { return prelude{passes: passes{math.NaN(), math.NaN()}} }

// addPart takes a line number and the facts from that line on.
func (p *prelude) addPart(part string) {
	first, facts, _ := strings.Cut(part, "\n")
	if first == "0" {
		p.facts = nil
	}
	p.facts = appendFacts(p.facts, facts)
}

func (p *prelude) addMetrics(metrics gjson.Result) {
	metrics.ForEach(func(_, metric gjson.Result) bool {
		switch metric.Get("name").Str {
		case "RecalcStyleCount":
			p.passes.styles = metric.Get("value").Num
		case "LayoutCount":
			p.passes.layouts = metric.Get("value").Num
		}
		return true
	})
}

// appendFacts stops at a malformed line, which leaves the report short of its shape.
func appendFacts(entries []*entry, lines string) []*entry {
	for line := range strings.Lines(lines) {
		facts, ok := parseFacts(strings.TrimSuffix(line, "\n"))
		if !ok {
			break
		}
		entries = append(entries, &entry{facts: facts})
	}
	return entries
}

func parseFacts(line string) (facts snapshot.Facts, ok bool) {
	f := fields{rest: line, escaped: strings.Contains(line, "\r") || strings.Contains(line, "\f")}
	switch f.text() {
	case "t":
		facts.Role, facts.States, facts.Name = snapshot.RoleText, snapshot.States(f.number()), f.text()
	case "e":
		facts.Role, facts.Tag, facts.States, facts.Level = f.text(), f.text(), snapshot.States(f.number()), f.number()
		facts.Name, facts.Value, facts.URL = f.text(), f.text(), f.text()
		for f.rest != "" {
			facts.Attrs = append(facts.Attrs, snapshot.Attr{Name: f.text(), Value: f.text()})
		}
		slices.SortFunc(facts.Attrs, func(a, b snapshot.Attr) int { return strings.Compare(a.Name, b.Name) })
	default:
		return facts, false
	}
	return facts, !f.bad
}

// fields reads a line's fields in turn.
type fields struct {
	rest    string
	escaped bool // Some field holds a tab or a line break.
	bad     bool
}

var unescaper = strings.NewReplacer("\r", "\n", "\f", "\t")

func (f *fields) text() (field string) {
	field, f.rest, _ = strings.Cut(f.rest, "\t")
	if f.escaped {
		return unescaper.Replace(field)
	}
	return field
}

func (f *fields) number() int {
	n, err := strconv.Atoi(f.text())
	f.bad = f.bad || err != nil
	return n
}

func parseIDs(list string) ([]int, error) {
	ids := make([]int, 0, strings.Count(list, ",")+1)
	for digits := range strings.SplitSeq(list, ",") {
		id, err := strconv.Atoi(digits)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}
