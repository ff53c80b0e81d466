package snapshot

import (
	"slices"
	"strings"
)

const (
	mostNameBytes    = 160  // Text up to this long can name a clickable.
	mostTileBytes    = 80   // Siblings up to this long can be tiles.
	mostCardBytes    = 1000 // A clickable with more text than this is a mere container,
	mostCardControls = 10   // and so is one with more controls.
)

func pruneControl(facts Facts, children []*Node) *Node {
	facts.States &^= Clickable
	content := total(children)
	switch {
	case facts.Tag == "select" || facts.Role == "listbox":
	case facts.States.Has(Editable):
		if len(children) > 0 && content.controls == 0 && content.size <= mostNameBytes {
			facts.Value, children = wordsOf(children...), nil
		}
	case facts.Name == "" && content.holds&holdsWidget == 0 && !facts.isField():
		facts.Name, children = wordsOf(children...), nil
	default:
		children = unsaid(children, facts.Name+facts.Value)
	}
	return NewNode(facts, children)
}

// total adds up the summaries of siblings.
func total(nodes []*Node) (sum summary) {
	for _, n := range nodes {
		sum.size += n.size
		sum.prose += n.prose
		sum.controls += n.controls
		sum.holds |= n.holds
	}
	return sum
}

// unsaid returns the parts of a control's content that its name leaves out:
// nested controls, and visible words that a label hides.
func unsaid(content []*Node, name string) []*Node {
	const mostSearchedBytes = 4096
	if len(content) == 0 || total(content).holds&holdsWidget == 0 && says(name, wordsOf(content...)) {
		return nil
	}
	if len(name) > mostSearchedBytes {
		return content
	}
	return withoutWords(content, letters(name))
}

func withoutWords(nodes []*Node, said string) []*Node {
	var kept []*Node
	for _, n := range nodes {
		switch {
		case n.isWidget() || n.Role == RoleFrame:
			kept = append(kept, n)
		case len(n.Children) == 0:
			if !strings.Contains(said, letters(n.Name)) {
				kept = append(kept, n)
			}
		default:
			if children := withoutWords(n.Children, said); len(children) > 0 {
				kept = append(kept, n.withChildren(children))
			}
		}
	}
	return kept
}

// delegatesClicks reports whether a clickable is a container of like siblings,
// which are then the real targets.
func delegatesClicks(raw *Node) bool {
	switch raw.Tag {
	case "body", "li", "tr", "td", "th", "label", "a", "p", "summary", "svg":
		return false
	case "table", "tbody", "ul", "ol":
		return true
	}
	if raw.Role == "heading" || raw.Role == RoleDocument || raw.Role == "row" || raw.isMedia() {
		return false
	}
	var first *Node
	tiles := 0
	for _, child := range raw.Children {
		if child.isBlank() || child.States.Has(Hidden) {
			continue
		}
		if first == nil {
			first = child
		}
		if tiles++; child.isText() || child.Tag != first.Tag || tiles > 1 && (!isTile(child) || !isTile(first)) {
			return false
		}
	}
	return tiles > 1 || tiles == 1 && (first.Tag == "ul" || first.Tag == "ol" || first.Tag == "table")
}

func isTile(raw *Node) bool {
	if raw.Role == "listitem" || raw.Role == "row" {
		return true
	}
	return raw.size > 0 && raw.size <= mostTileBytes && raw.holds == 0 && raw.Tag != "p"
}

// tile prunes a raw element whose parent listens for its clicks.
func (p pruner) tile(raw *Node) *Node {
	if raw.States.Has(Hidden|Clickable) || raw.Tag == "thead" || raw.Tag == "tfoot" || raw.Tag == "caption" || raw.size == 0 {
		return p.prune(raw)
	}
	return raw.derive(p.stage(raw, stageTile, stageTileWithHidden), func(raw *Node) *Node {
		facts := keptFacts(raw)
		facts.States |= Clickable
		return p.element(raw, facts)
	})
}

// pruneClickable makes a control of a node with a clickable hint. It returns
// nil if the node is not a target of its own.
func pruneClickable(facts Facts, children []*Node) *Node {
	content := total(children)
	switch {
	case facts.Role == RoleCanvas || facts.Role == "video":
		return NewNode(facts, children)
	case facts.Tag == "body", facts.Role == RoleDocument, facts.isMedia(), facts.isLandmark(), facts.IsDialog(), facts.isTable(),
		isWidgetGroup(facts.Role), facts.Role == "form", facts.Role == "tabpanel", facts.States.Has(Scrollable), facts.Tag == "pre",
		content.size > mostCardBytes, content.controls > mostCardControls, content.holds&holdsTable != 0,
		content.controls > 0 && (content.prose == 0 || facts.Tag == "label"):
		return nil
	case facts.Role == "row":
	case facts.Name != "":
		children = unsaid(children, facts.Name)
	case content.controls == 0 && content.size <= mostNameBytes && !slices.ContainsFunc(children, holdsMedia):
		facts.Name, children = wordsOf(children...), nil
	default:
		// A card goes by its first words, so that its ref follows them.
		if lead := edgeLeaf(children[0], false); lead.isText() && lead.size <= mostNameBytes && letters(lead.Name) != "" {
			facts.Name = OneLine(lead.Name)
			children[0] = withoutEdge(children[0], false)
			children = tidy(slices.DeleteFunc(children, func(n *Node) bool { return n == nil }), true)
		}
	}
	return NewNode(facts, children)
}

func holdsMedia(n *Node) bool { return n.isMedia() || slices.ContainsFunc(n.Children, holdsMedia) }

func isWidgetGroup(role string) bool {
	switch role {
	case "menu", "menubar", "tablist", "tree", "radiogroup":
		return true
	}
	return false
}
