package snapshot

import (
	"slices"
	"strings"
)

// pruner keeps the nodes of a raw tree that carry meaning.
type pruner struct{ hidden bool }

// pruneScope prunes a raw subtree and keeps its root, whatever that is.
func pruneScope(raw *Node, hidden bool) *Node {
	pruned := pruner{hidden}.prune(raw)
	if pruned != nil && pruned.Ref == raw.Ref {
		return pruned
	}
	facts := keptFacts(raw)
	facts.States &^= Clickable
	if pruned == nil || pruned.isBreak() {
		return NewNode(facts, nil)
	}
	return NewNode(facts, []*Node{pruned})
}

// prune returns the one node that stands for a raw subtree, or nil. That may be
// an inline wrapper or a line break, which the parent then resolves.
func (p pruner) prune(raw *Node) *Node {
	switch {
	case raw.States.Has(Hidden) && !p.hidden:
		return nil
	case raw.isText():
		return pruneText(raw)
	}
	return raw.derive(p.stage(raw, stagePruned, stagePrunedWithHidden), func(raw *Node) *Node {
		return p.element(raw, keptFacts(raw))
	})
}

// stage lets views with and without hidden nodes share the subtrees that have none.
func (p pruner) stage(raw *Node, without, with stage) stage {
	if p.hidden && raw.within.Has(Hidden) {
		return with
	}
	return without
}

func pruneText(raw *Node) *Node {
	name := clean(raw.Name)
	if name == "" {
		return nil
	}
	if name == raw.Name {
		return raw
	}
	for !raw.States.Has(Preformatted) && strings.Contains(name, "  ") {
		name = strings.ReplaceAll(name, "  ", " ")
	}
	return raw.renamed(name)
}

func (n *Node) renamed(name string) *Node {
	facts := n.Facts
	facts.Name = name
	return NewNode(facts, n.Children)
}

func keptFacts(raw *Node) Facts {
	facts := raw.Facts
	if facts.Name != "" {
		facts.Name = OneLine(facts.Name)
	}
	if facts.States.Has(Focused) && !facts.takesText() {
		facts.States &^= Focused // Or every click would change its target.
	}
	return facts
}

func (p pruner) element(raw *Node, facts Facts) *Node {
	delegates := facts.States.Has(Clickable) && !facts.isWidget() && delegatesClicks(raw)
	if delegates {
		facts.States &^= Clickable
	}
	children := p.children(raw, delegates)
	if facts.isCell() || facts.Role == RoleDocument || !facts.isWidget() && slices.ContainsFunc(children, (*Node).isBlockNode) {
		facts.States |= Block
	}
	children = tidy(children, facts.isBlock() || facts.isWidget())

	if facts.isWidget() {
		return pruneControl(facts, children)
	}
	if facts.States.Has(Clickable) {
		if clickable := pruneClickable(facts, children); clickable != nil {
			return clickable
		}
		facts.States &^= Clickable
	}
	switch {
	case facts.isTable():
		if isLayoutTable(&facts, children) {
			facts.Role, children = RoleGeneric, flattenRows(children)
		}
	case facts.Role == "heading":
		return pruneHeading(facts, children)
	case facts.isImage() && facts.Name != "":
		return NewNode(facts, unsaid(children, facts.Name))
	case facts.isImage():
		facts.Role = RoleGeneric
	}
	return pruneContainer(facts, children)
}

func (n *Node) isBlockNode() bool { return n.isBlock() }

// isBreak reports whether the node does nothing but end a line.
func (n *Node) isBreak() bool {
	return len(n.Children) == 0 && n.isBlock() && n.Name == "" && n.isPlain()
}

// isPlain reports whether the node is a wrapper with nothing to report.
func (f *Facts) isPlain() bool {
	return f.isWrapper() && !f.States.Has(Clickable|Editable|Scrollable|TopLayer)
}

func (n *Node) isBlank() bool { return n.isText() && n.size == 0 }

// children prunes a node's children and splices in their inline wrappers.
func (p pruner) children(raw *Node, asTiles bool) []*Node {
	// Larger wrappers stay, or deep nesting would copy their content at every level.
	const mostSplicedNodes, mostSplicedBytes = 64, 2048
	if len(raw.Children) == 0 {
		return nil
	}
	children := make([]*Node, 0, len(raw.Children))
	for i, child := range raw.Children {
		var pruned *Node
		switch {
		case child.States.Has(AriaHidden) && !raw.States.Has(AriaHidden) && hasSpokenTwin(raw.Children, i):
		case asTiles && !child.isText():
			pruned = p.tile(child)
		default:
			pruned = p.prune(child)
		}
		switch {
		case pruned == nil:
		case !pruned.isBlock() && len(pruned.Children) > 0 && pruned.isPlain() &&
			len(pruned.Children) <= mostSplicedNodes && pruned.size <= mostSplicedBytes:
			children = append(children, pruned.Children...)
		default:
			children = append(children, pruned)
		}
	}
	return children
}

func pruneHeading(facts Facts, children []*Node) *Node {
	if len(children) == 0 && facts.Name == "" {
		return lineBreak(facts)
	}
	facts.States |= Block
	if len(children) == 1 && children[0].isText() && children[0].Name == facts.Name {
		children = nil
	}
	return NewNode(facts, children)
}

// pruneContainer drops a container that is empty, or that only wraps one node.
// Wrappers of several blocks stay: they keep the tree shallow to rebuild, and
// give folds something to open.
func pruneContainer(facts Facts, children []*Node) *Node {
	// An empty element with a short name is an icon. A long one is data for scripts.
	const mostIconNameBytes = 80
	if len(children) == 0 {
		switch {
		case facts.isMedia(), facts.isGauge(), facts.isCell(), facts.Role == RoleDocument, facts.States.Has(Modal):
		case facts.Name == "", facts.isWrapper() && len(facts.Name) > mostIconNameBytes:
			return lineBreak(facts)
		}
		return NewNode(facts, nil)
	}
	if facts.Role == "row" && !slices.ContainsFunc(children, (*Node).hasContent) {
		return lineBreak(facts)
	}
	if only := children[0]; len(children) == 1 && facts.isPlain() && (only.isBlock() || !facts.isBlock()) {
		return only
	}
	return NewNode(facts, children)
}

func (n *Node) hasContent() bool {
	return !n.isCell() || len(n.Children) > 0 || n.Name != "" || n.controls > 0
}

// lineBreak is what is left of an empty element.
func lineBreak(facts Facts) *Node {
	if !facts.isBlock() {
		return nil
	}
	return NewNode(Facts{Ref: facts.Ref, Role: RoleGeneric, Tag: "br", States: Block}, nil)
}

// tidy merges adjacent text, and drops repeats and the spaces and breaks that
// separate nothing. If closed, the list's own ends are ends of lines.
func tidy(nodes []*Node, closed bool) []*Node {
	nodes = mergeText(nodes)
	if len(nodes) > 1 && dropRepeats(nodes) {
		nodes = mergeText(slices.DeleteFunc(nodes, func(n *Node) bool { return n == nil }))
	}
	kept := nodes[:0]
	var pending *Node // A break, kept only if inline content follows.
	for i, n := range nodes {
		starts := len(kept) == 0 && closed || len(kept) > 0 && kept[len(kept)-1].isBlock()
		if n.isBreak() {
			if !starts {
				pending = n
			}
			continue
		}
		if n.isText() {
			ends := i+1 == len(nodes) && closed || i+1 < len(nodes) && nodes[i+1].isBlock()
			if n = trimText(n, starts || pending != nil, ends); n == nil {
				continue
			}
		}
		if pending != nil && !n.isBlock() {
			kept = append(kept, pending)
		}
		kept, pending = append(kept, n), nil
	}
	return kept
}

func trimText(n *Node, starts, ends bool) *Node {
	if n.isBlank() && (starts || ends) {
		return nil
	}
	name := n.Name
	if starts && !n.States.Has(Preformatted) {
		name = strings.TrimLeft(name, " ")
	}
	if ends {
		name = strings.TrimRight(name, " \n\t")
	}
	if len(name) == len(n.Name) {
		return n
	}
	return n.renamed(name)
}

// mergeText joins runs of text nodes in place. A run takes its first ref.
func mergeText(nodes []*Node) []*Node {
	const apart = Struck | Hidden
	merged := nodes[:0]
	for i := 0; i < len(nodes); {
		first, end := nodes[i], i+1
		for first.isText() && end < len(nodes) && nodes[end].isText() && nodes[end].States&apart == first.States&apart {
			end++
		}
		if end > i+1 {
			first = joinText(nodes[i:end])
		}
		merged, i = append(merged, first), end
	}
	return merged
}

func joinText(run []*Node) *Node {
	facts := run[0].Facts
	var text strings.Builder
	for _, n := range run {
		name := n.Name
		if !n.States.Has(Preformatted) && strings.HasSuffix(text.String(), " ") {
			name = strings.TrimLeft(name, " ")
		}
		text.WriteString(name)
		facts.States = facts.States&n.States | (facts.States|n.States)&Preformatted
	}
	facts.Name = text.String()
	return NewNode(facts, nil)
}
