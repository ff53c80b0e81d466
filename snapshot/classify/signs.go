package classify

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const mostLabelBytes = 160

// signs is what one walk of the tree finds. But for navigation and the search
// box, it leaves out the page's margins.
type signs struct {
	Page
	types   map[string]int // schema.org types, from JSON-LD and microdata.
	uses    map[string]int // autocomplete tokens.
	choices map[string]int // Radio buttons, by group.

	titles, headings, buttons, links, navigation, labels []string

	fields, passwords, checkboxes, uploads, textAreas, quantities int
	cardFields, paymentFrames, searchBoxes                        int
	charts, gauges, figures, questions, dates, headlines          int

	query         string // What a search box holds.
	modalPassword bool
	paged         bool
}

// place is what a node stands in.
type place struct {
	margin, search, modal bool
	radioGroup            string
}

var (
	searchName   = lazy.Regexp(`(?i)^(q|s|k|wd|kw|query|keywords?|search.*|.*[_-](query|search))$`)
	cardName     = lazy.Regexp(`(?i)card.?(num|no\b|holder)|\bcc.?(num|exp)|cv[vc]|\biban\b`)
	quantityName = lazy.Regexp(`(?i)qty|quantity`)
	paymentHost  = lazy.Regexp(`^https://([^/]+\.)?(stripe\.com|braintreegateway\.com|adyen\.com|checkout\.com|squareup\.com|klarna\.com)/`)
	figure       = lazy.Regexp(`^[+-]?\p{Sc}? ?\d[\d.,  ]*([%kKM万]| ?\p{Sc})?$`)
)

func gather(page Page) *signs {
	s := &signs{Page: page, types: map[string]int{}, uses: map[string]int{}, choices: map[string]int{}}
	for _, name := range page.SchemaTypes {
		s.types[name]++
	}
	keep(&s.titles, page.Title)
	s.visit(page.Root, place{})
	return s
}

func keep(list *[]string, label string) {
	if label = strings.TrimSpace(label); label != "" && len(label) <= mostLabelBytes {
		*list = append(*list, label)
	}
}

func (s *signs) visit(n *snapshot.Node, in place) {
	switch n.Role {
	case "navigation", "banner", "contentinfo", "complementary":
		in.margin = true
	case "search":
		in.search = true
	case "radiogroup":
		in.radioGroup = n.Ref.String()
	case "link":
		s.paged = s.paged || n.Attr("rel") == "next" || n.Name == "2" && n.URL != "" && !strings.Contains(n.URL, "#")
	}
	in.modal = in.modal || n.States.Has(snapshot.Modal)
	if itemType := n.Attr("itemtype"); itemType != "" && n.Attr("itemprop") == "" {
		s.types[path.Base(itemType)]++
	}
	switch {
	case isSearchBox(n, in):
		s.searchBoxes++
		s.query = cmp.Or(s.query, strings.TrimSpace(n.Value))
	case !in.margin:
		s.content(n, in)
	case n.Role == "link" || n.Role == "button":
		keep(&s.navigation, n.Name)
	}
	if n.Tag != "select" {
		for _, child := range n.Children {
			s.visit(child, in)
		}
	}
}

func isSearchBox(n *snapshot.Node, in place) bool {
	typed := n.Role == "textbox" || n.Role == "combobox" && n.Tag != "select"
	return n.Role == "searchbox" || typed && (in.search || searchName().MatchString(n.Attr("name")))
}

func (s *signs) content(n *snapshot.Node, in place) {
	switch n.Role {
	case snapshot.RoleText:
		keep(&s.labels, n.Name)
		if text := strings.TrimSpace(n.Name); strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？") || strings.HasSuffix(text, "؟") {
			s.questions++
		}
	case "heading":
		if n.Level == 1 || len(s.headings) == 0 {
			keep(&s.titles, n.Name)
		}
		keep(&s.headings, n.Name)
	case "button":
		keep(&s.buttons, n.Name)
		if n.Attr("type") == "file" {
			s.uploads++
		}
	case "link":
		keep(&s.links, n.Name)
		if len(n.Name) >= 30 {
			s.headlines++
		}
	case "radio":
		s.choices[cmp.Or(in.radioGroup, n.Attr("name"))]++
	case "checkbox":
		s.checkboxes++
	case "textbox", "combobox", "listbox", "spinbutton":
		s.field(n, in)
	case snapshot.RoleCanvas:
		s.charts++
	case "progressbar", "meter":
		s.gauges++
	case "time":
		s.dates++
	case snapshot.RoleFrame:
		if paymentHost().MatchString(n.URL) || cardWords.in([]string{n.Name}) != "" {
			s.paymentFrames++
		}
	}
	// An svg has children only if it holds text or links, as a chart's axes do.
	if n.Tag == "svg" && n.Count() > 10 {
		s.charts++
	}
	if isFigure(n) {
		s.figures++
	}
}

// isFigure reports whether the node shows one number on a line of its own, outside a table.
func isFigure(n *snapshot.Node) bool {
	return n.States.Has(snapshot.Block) && n.Tag != "td" && n.Tag != "li" && n.Role != "gridcell" && !n.IsControl() &&
		len(n.Children) > 0 && n.Count() <= 4 && len(n.Children[0].Name) < 20 && figure().MatchString(strings.TrimSpace(n.Children[0].Name))
}

func (s *signs) field(n *snapshot.Node, in place) {
	s.fields++
	use := strings.ToLower(n.Attr("autocomplete"))
	for token := range strings.FieldsSeq(use) {
		s.uses[token]++
	}
	names := n.Attr("name") + " " + n.Attr("id")
	switch {
	case strings.Contains(use, "cc-"), cardName().MatchString(names), cardWords.in([]string{n.Name, n.Attr("placeholder")}) != "":
		s.cardFields++
	case strings.EqualFold(n.Attr("type"), "password"), strings.HasSuffix(use, "-password"):
		s.passwords++
		s.modalPassword = s.modalPassword || in.modal
	case n.Tag == "textarea":
		s.textAreas++
	case quantityName().MatchString(names):
		s.quantities++
	}
}

// declared returns the first of the schema.org types that the page gives itself, or "".
func (s *signs) declared(types ...string) string {
	if at := slices.IndexFunc(types, func(name string) bool { return s.types[name] > 0 }); at >= 0 {
		return types[at]
	}
	return ""
}

// titleRepeatsQuery tells a real query from a prompt that the box starts with.
func (s *signs) titleRepeatsQuery() bool {
	return s.query != "" && strings.Contains(strings.ToLower(s.Title), strings.ToLower(s.query))
}

func (s *signs) addressHasQuery() bool {
	address, err := url.Parse(s.URL)
	if err != nil {
		return false
	}
	for name, values := range address.Query() {
		if searchName().MatchString(name) && values[0] != "" {
			return true
		}
	}
	return false
}

func (s *signs) longestChoice() (most int) {
	for _, count := range s.choices {
		most = max(most, count)
	}
	return most
}

// share is a part of the page's text, from 0 to 1.
func (s *signs) share(bytes int) float64 { return float64(bytes) / float64(max(s.TextBytes, 1)) }

func (s *signs) isLongRead() bool { return s.ProseBytes >= 2500 && s.share(s.ProseBytes) >= 0.3 }
