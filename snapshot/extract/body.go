package extract

import (
	"strings"

	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const leastParagraphBytes = 60

var noiseID = lazy.Regexp(`(?i)(^|[^a-z])(comments?|disqus|sidebar|footer|related|share|social|cookies?|consent|newsletter|promo|breadcrumbs?|ads?)($|[^a-z])`)

// isNoise reports whether an element is around an article, and no part of one.
func (r *reader) isNoise(n *node) bool {
	switch {
	case isMargin(n), isField(n), n.Tag == "aside", n.Tag == "footer", n.Attr("itemprop") == "comment",
		n.Role == "dialog", n.Role == "alertdialog", n.Role == "search", n.Role == "toolbar", n.Role == "comment":
		return true
	}
	// The id of a heading or a section is often made of its words, and a wrapper's may name its neighbour.
	id := n.Attr("id")
	return id != "" && isBlock(n) && n.Role != "heading" && noiseID().MatchString(id) && !r.opensWithID(n) && !r.holdsTitle(n)
}

func (r *reader) opensWithID(n *node) bool {
	return n.Tag == "section" && len(n.Children) > 0 && n.Children[0].Role == "heading" &&
		!strings.HasPrefix(strings.ToLower(n.Attr("id")), "comment") &&
		strings.EqualFold(strings.ReplaceAll(n.Attr("id"), "-", " "), snapshot.OneLine(n.Children[0].Name))
}

func (r *reader) holdsTitle(n *node) bool {
	m := r.measured(n)
	return m.titles > 0 && 2*m.text > r.measured(r.scope).text
}

// body is the element that holds the main text.
type body struct {
	node  *node
	prose int // Bytes of paragraphs.
	score float64
}

// findBody returns the element with the most paragraphs close below it and the
// fewest links. Its node is nil if the scope has no paragraph.
func (r *reader) findBody() (best body) {
	var visit func(n *node) (prose int, near float64)
	visit = func(n *node) (prose int, near float64) {
		if isText(n) || n != r.scope && r.isNoise(n) || n.Role == "link" || n.Role == "heading" || n.Role == "button" {
			return 0, 0
		}
		prose = r.ownProse(n) + r.verse(n)
		near = float64(prose)
		for _, child := range n.Children {
			childProse, childNear := visit(child)
			// Paragraphs count for less with each wrapper that has others beside it.
			if childProse > 0 && !isPassage(child) && r.measured(child).text < r.measured(n).text && r.ownProse(child) < childProse {
				childNear *= 0.6
			}
			prose, near = prose+childProse, near+childNear
		}
		score := near * (1 - r.measured(n).linkShare())
		switch {
		case n.Attr("itemprop") == "articleBody":
			score *= 2
		case n.Role == "article":
			score *= 1.5
		}
		if score > best.score && n.Role != "paragraph" {
			best = body{n, prose, score}
		}
		return prose, near
	}
	visit(r.scope)
	return best
}

// verse counts text that is written a short line to a block, as poems and many Japanese blogs are.
func (r *reader) verse(n *node) (size int) {
	const leastLines = 8
	lines := 0
	for _, child := range n.Children {
		if child.Tag != "p" && child.Tag != "div" {
			continue
		}
		if m := r.measured(child); m.text > 0 && m.text < leastParagraphBytes && m.links == 0 && m.runs <= 3 {
			lines, size = lines+1, size+m.text
		}
	}
	if lines < leastLines {
		return 0
	}
	return size
}

// isPassage reports whether an element is a part of one text by its nature.
func isPassage(n *node) bool {
	return n.Tag == "section" || n.Role == "blockquote" || n.Tag == "dl" || n.Tag == "dd"
}

// ownProse counts the unlinked text that is directly in a block, if it is a paragraph's worth.
func (r *reader) ownProse(n *node) int {
	if !isBlock(n) {
		return 0
	}
	text, linked := r.inlineText(n)
	if text < leastParagraphBytes || 2*linked > text {
		return 0
	}
	return text - linked
}

func (r *reader) inlineText(n *node) (text, linked int) {
	for _, child := range n.Children {
		switch {
		case isText(child):
			text += len(strings.TrimSpace(child.Name))
		case isBlock(child), child.Tag == "select", child.Role == snapshot.RoleFrame:
		case child.Role == "link":
			size := r.measured(child).text
			text, linked = text+size, linked+size
		default:
			innerText, innerLinked := r.inlineText(child)
			text, linked = text+innerText, linked+innerLinked
		}
	}
	return text, linked
}

// isClutter reports whether an element inside the body is left out of it.
func (r *reader) isClutter(n *node) bool {
	if r.isNoise(n) || n.Role == "button" && n.Tag != "summary" && r.measured(n).images == 0 {
		return true
	}
	m := r.measured(n)
	if n.Role == "form" {
		return m.text < 500
	}
	return n.Tag == "div" && m.links >= 3 && m.linkShare() > 0.8 && m.tables == 0
}
