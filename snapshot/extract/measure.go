package extract

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// measure sums up a subtree. Text is in bytes, which weigh a Chinese character
// about as the letters that say as much.
type measure struct {
	text, linked, longestLink                             int
	runs, links, images, headings, titles, prices, tables int
	shape                                                 uint64 // A bit for each tag that it holds.
}

func (m measure) linkShare() float64 { return float64(m.linked) / float64(max(m.text, 1)) }

const (
	amount   = `\d+(?:[.,'\x{A0}\x{202F} ]\d{3})*(?:[.,]\d{1,2})?`
	currency = `(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|RMB|SEK|NOK|DKK|PLN|CZK|BRL|AED|SAR)`
)

var money = lazy.Regexp(`(?:(?:\b[A-Z]{1,2})?\p{Sc}|\b` + currency + `|\bRs\.?|\bRp)[ \x{A0}]?` + amount + `|` +
	amount + `[ \x{A0}]?(?:\p{Sc}|円|元|원|zł|Kč|руб|ر\.س|(?:kr|TL|` + currency + `)\b)`)

// priceIn returns the first amount of money in a line of text, or "".
func priceIn(text string) string {
	const longestLine = 200
	if len(text) > longestLine || !strings.ContainsAny(text, "0123456789") {
		return ""
	}
	return money().FindString(text)
}

// measured returns an element's measure. The first call measures the whole scope.
func (r *reader) measured(n *node) measure {
	if r.measures == nil {
		r.measures = make(map[*node]measure, r.scope.Count()/2)
		r.takeMeasure(r.scope)
	}
	if m, known := r.measures[n]; known {
		return m
	}
	return r.takeMeasure(n)
}

func (r *reader) takeMeasure(n *node) (m measure) {
	if isText(n) {
		if m.text = len(strings.TrimSpace(n.Name)); m.text > 0 {
			m.runs = 1
		}
		if priceIn(n.Name) != "" {
			m.prices = 1
		}
		return m
	}
	if n.Tag != "select" {
		for _, child := range n.Children {
			m.add(r.takeMeasure(child))
		}
	}
	m.shape |= 1 << (xxhash.Sum64String(n.Tag) % 64)
	switch {
	case n.Role == "link":
		m.links, m.linked, m.longestLink = m.links+1, m.text, m.text
	case n.Role == "heading":
		m.headings++
		if isTitle(n) {
			m.titles++
		}
	case n.Tag == "img":
		m.images++
	case isTable(n):
		m.tables++
	}
	// A sign and its number are often in elements of their own.
	if m.prices == 0 && m.runs > 1 && m.text < 20 && n.Count() < 20 && priceIn(snapshot.Text(n)) != "" {
		m.prices = 1
	}
	r.measures[n] = m
	return m
}

func (m *measure) add(part measure) {
	m.text += part.text
	m.linked += part.linked
	m.longestLink = max(m.longestLink, part.longestLink)
	m.runs += part.runs
	m.links += part.links
	m.images += part.images
	m.headings += part.headings
	m.titles += part.titles
	m.prices += part.prices
	m.tables += part.tables
	m.shape |= part.shape
}
