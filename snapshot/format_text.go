package snapshot

import (
	"cmp"
	"strings"
)

// textStyle renders a pruned tree in the default, Markdown-like format.
type textStyle struct {
	origin string // If set, links print their addresses.
}

// scope renders the root of a view. Unlike other nodes, it is never folded.
func (s textStyle) scope(n *Node) *block {
	if n.isAd() || n.isClosedSelect() {
		return s.headed(n, string(s.appendLabel(nil, n)), s.flow(n))
	}
	return s.block(n)
}

// block renders a node that has lines of its own. It may have none.
func (s textStyle) block(n *Node) *block {
	if m := n.recall(stageText, s.origin); m != nil {
		return m.block
	}
	b := s.render(n)
	n.remember(&memo{stage: stageText, origin: s.origin, block: b})
	return b
}

func (s textStyle) render(n *Node) *block {
	switch {
	case n.Role == "heading" && !n.States.Has(Scrollable):
		return s.heading(n)
	case n.isAd():
		return blockFor(n, "ad "+n.Ref.String()+" (folded)").seal()
	case isPhrase(n):
		return group(n, s.appendRun(nil, []*Node{n}, n.Ref, true))
	case n.Role == "row" && !n.isWidget(), n.Tag == "tr" && n.isPlain():
		if row := s.row(n); row != nil {
			return row
		}
	}
	children := s.flow(n)
	if !hasHead(n) {
		return group(n, children)
	}
	return s.headed(n, string(s.appendLabel(nil, withoutRepeatedName(n, children))), children)
}

// hasHead reports whether a container gets a line of its own, with a ref.
func hasHead(n *Node) bool {
	switch n.Role {
	case RoleDocument:
		return false
	case "form", "alert", "tabpanel":
		return true
	case "group", "toolbar", "application":
		if n.Name != "" && n.Tag != "details" {
			return true
		}
	}
	return n.IsControl() || n.isLandmark() || n.IsDialog() || n.isTable() || n.isMedia() || n.isImage() || n.isGauge() ||
		isWidgetGroup(n.Role) || n.States.Has(Scrollable)
}

// withoutRepeatedName drops a container's name if its first line says it.
func withoutRepeatedName(n *Node, children []*block) *Node {
	if n.Name == "" || n.IsControl() || n.IsDialog() || len(children) == 0 {
		return n
	}
	if first := children[0].firstLine(); len(first.line) <= len(n.Name)+16 && sameWords(first.line, n.Name) {
		facts := n.Facts
		facts.Name = ""
		return &Node{Facts: facts, Children: n.Children}
	}
	return n
}

// group returns a container with no line of its own.
func group(n *Node, children []*block) *block {
	if kind := kindOf(n); len(children) == 1 && (kind != kindList || children[0].lines == 1) {
		only := children[0]
		if kind == kindItem && only.kind == kindText && only.lines == 1 {
			only = only.reworded(only.line).seal()
			only.kind = kindItem
		}
		return only
	}
	b := blockFor(n, "")
	b.children = children
	return b.seal()
}

// headed returns a container under its head line. Content of one line joins it.
func (s textStyle) headed(n *Node, head string, children []*block) *block {
	b := blockFor(n, head)
	if len(children) == 1 && children[0].line == "" {
		children = children[0].children
	}
	if n.IsDialog() || n.Role == RoleFrame || n.IsControl() || n.States.Has(Scrollable) {
		b.indent = 1
	}
	if len(children) > 0 {
		first := children[0]
		switch {
		case n.Role == "form" && n.Name == "" && !n.IsControl() && !n.States.Has(Scrollable) && len(children) == 1 && first.lines == 1:
			return first
		case n.States.Has(Clickable) && n.Name == "" && first.kind == kindHeading && first.mark == 0 && first.lines == 1:
			b.line, b.kind, b.level, children = first.line+" "+head, kindHeading, first.level, children[1:]
		case len(children) == 1 && first.lines == 1 && first.kind != kindHeading && first.kind != kindDialog &&
			b.kind != kindList && b.kind != kindMain && b.kind != kindDialog:
			b.line, children = head+": "+first.line, nil
		}
	}
	b.children = children
	return b.seal()
}

func (s textStyle) heading(n *Node) *block {
	text, mark := escape(n.Name), Ref(0)
	switch {
	case n.IsControl():
		text, mark = string(s.appendLabel(nil, n)), n.Ref
		if content, _ := group(n, s.flow(n)).joined(); content != "" {
			text += " " + content
		}
	case len(n.Children) > 0:
		text, mark = group(n, s.flow(n)).joined()
	}
	b := blockFor(n, strings.Repeat("#", min(cmp.Or(n.Level, 2), 6))+" "+text)
	b.mark = mark
	return b.seal()
}

// row puts a table's row on one line. It returns nil if a cell holds too much.
func (s textStyle) row(n *Node) *block {
	mostCellLines, separator := 12, " | "
	if n.Role != "row" {
		mostCellLines, separator = 1, " "
	}
	b := blockFor(n, "")
	cells := make([]string, len(n.Children))
	ownRef := n.States.Has(Clickable)
	for i, child := range n.Children {
		cell := s.render(child)
		if cell.lines > mostCellLines || child.holds&holdsTable != 0 || child.within.Has(TopLayer|Modal) || n.Role != "row" && cell.kind == kindHeading {
			return nil
		}
		text, mark := cell.joined()
		if ownRef && (mark == 0 && text != "" || i == len(cells)-1) {
			text, mark, ownRef = strings.TrimLeft(text+" "+roleClickable+" "+n.Ref.String(), " "), cmp.Or(mark, n.Ref), false
		}
		if n.Role == "row" {
			text = strings.ReplaceAll(text, "|", `\|`)
		}
		cells[i], b.mark = text, cmp.Or(b.mark, mark)
	}
	for len(cells) > 2 && cells[len(cells)-1] == "" && cells[len(cells)-2] == "" {
		cells = cells[:len(cells)-1]
	}
	line := strings.TrimSpace(strings.Join(cells, separator))
	if n.Role == "row" {
		line = strings.ReplaceAll(line, "|  |", "| |")
		line = strings.ReplaceAll(line, "|  |", "| |") // The first pass skips every other empty cell.
	}
	if states := n.States & (Selected | Expanded | Collapsed | Disabled); states != 0 {
		line += " (" + string(appendStates(nil, states)[1:]) + ")"
	}
	if line == "" {
		return nil
	}
	b.line, b.kind = escapeStart(line), kindRow
	return b.seal()
}

// flow renders a node's children: runs of inline nodes as lines, between blocks.
func (s textStyle) flow(n *Node) []*block {
	blocks := make([]*block, 0, len(n.Children))
	start := 0
	for i, child := range n.Children {
		if !child.isBlock() && (child.isText() || isPhrase(child) || isInlineWrapper(child)) {
			continue
		}
		blocks = s.appendRun(blocks, n.Children[start:i], n.Ref, false)
		if b := s.block(child); b.lines > 0 {
			blocks = append(blocks, b)
		}
		start = i + 1
	}
	blocks = s.appendRun(blocks, n.Children[start:], n.Ref, start == 0 && !hasHead(n) && n.Role != RoleDocument)
	return shareLines(bridgeSeparators(blocks))
}
