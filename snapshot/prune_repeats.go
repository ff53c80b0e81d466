package snapshot

import (
	"slices"
	"strings"
)

// hasSpokenTwin reports whether an aria-hidden raw node only shows what a
// neighbour says for screen readers.
func hasSpokenTwin(siblings []*Node, index int) bool {
	const mostBytes = 200
	shown := siblings[index]
	if shown.size == 0 || shown.size > mostBytes || shown.controls > 0 {
		return false
	}
	text := Text(shown)
	for _, step := range [...]int{-1, 1} {
		at := index + step
		if at >= 0 && at < len(siblings) && siblings[at].isBlank() {
			at += step
		}
		if at < 0 || at >= len(siblings) || siblings[at].States.Has(AriaHidden) || siblings[at].size > 2*mostBytes {
			continue
		}
		if spoken := Text(siblings[at]); sameWords(text, spoken) || len(text) > 2 && strings.Contains(" "+spoken+" ", " "+text+" ") {
			return true
		}
	}
	return false
}

// dropRepeats removes what only repeats its neighbour, and reports whether it
// changed the list. A node with nothing left becomes nil.
func dropRepeats(nodes []*Node) (changed bool) {
	before := -1
	for i, n := range nodes {
		if n.isBlank() || n.isBreak() {
			continue
		}
		// Twice, for a field that is followed by its picture and then its label.
		for tries := 2; tries > 0 && before >= 0 && nodes[i] != nil; tries-- {
			last, first := edgeLeaf(nodes[before], true), edgeLeaf(nodes[i], false)
			if repeats(last, first) {
				nodes[before], changed = withoutEdge(nodes[before], true), true
				break
			}
			if !repeats(first, last) {
				break
			}
			nodes[i], changed = withoutEdge(nodes[i], false), true
		}
		if nodes[i] != nil {
			before = i
		}
	}
	return changed
}

// repeats reports whether n adds nothing to its neighbour: it is a field's label,
// a picture of what is beside it, or a nameless link to the same place.
func repeats(n, neighbour *Node) bool {
	switch {
	case len(n.Children) > 0 || n.States.Has(Hidden) != neighbour.States.Has(Hidden):
		return false
	case n.isText() || n.Tag == "label":
		return !neighbour.isText() && neighbour.isField() && sameWords(n.Name, neighbour.Name)
	case n.isImage():
		return n.controls == 0 && (sameWords(n.Name, neighbour.Name) || neighbour.isField() && sameWords(n.Name, neighbour.Role))
	case n.Role == "link":
		// A teaser's picture often leads where its headline does.
		if neighbour.Role == "heading" && len(neighbour.Children) == 1 {
			neighbour = neighbour.Children[0]
		}
		return n.Name == "" && neighbour.Role == "link" && neighbour.Name != "" && n.URL == neighbour.URL &&
			n.URL != "" && !strings.HasSuffix(n.URL, "#") && !strings.HasPrefix(n.URL, "javascript:")
	}
	return false
}

// mostEdgeDepth bounds the search for a neighbour.
const mostEdgeDepth = 4

// edgeLeaf returns the first or last node that plain wrappers in n hold.
func edgeLeaf(n *Node, last bool) *Node {
	for depth := 0; depth < mostEdgeDepth && len(n.Children) > 0 && (n.isPlain() || n.Role == "paragraph"); depth++ {
		n = n.Children[edgeIndex(n, last)]
	}
	return n
}

func edgeIndex(n *Node, last bool) int {
	step, at := 1, 0
	if last {
		step, at = -1, len(n.Children)-1
	}
	if len(n.Children) > 1 && n.Children[at].isBlank() {
		at += step
	}
	return at
}

// withoutEdge returns n without its edgeLeaf, which has no children, or nil if
// nothing is left.
func withoutEdge(n *Node, last bool) *Node {
	if len(n.Children) == 0 {
		return nil
	}
	at, children := edgeIndex(n, last), slices.Clone(n.Children)
	if children[at] = withoutEdge(children[at], last); children[at] == nil {
		children = slices.Delete(children, at, at+1)
	}
	if len(children) == 0 {
		return nil
	}
	return NewNode(n.Facts, children)
}
