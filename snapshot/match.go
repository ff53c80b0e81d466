package snapshot

import (
	"slices"
	"strings"
)

const mostNearMisses = 5

// Match returns the elements of a raw tree that the target means, in document
// order. Names match whole and in any case, though the exact case is preferred.
// If nothing matches, near holds a few close misses. CSS needs the browser and
// matches nothing here.
func (t Target) Match(root *Node) (exact, near []Ref) {
	m := matcher{want: OneLine(t.Text)}
	m.lower = strings.ToLower(m.want)
	switch t.Kind {
	case TargetRef:
		path := root.Path(t.Ref)
		if len(path) > 1 && path[len(path)-1].isText() {
			path = path[:len(path)-1]
		}
		if len(path) > 0 && !path[len(path)-1].States.Has(Hidden) {
			return []Ref{path[len(path)-1].Ref}, nil
		}
	case TargetRole:
		m.byRole(root, t.Role)
	case TargetTestID:
		walkVisible(root, func(n *Node) { m.offer(n, n.Attr("data-testid")) })
	case TargetText:
		m.byText(root, root, nil)
		m.dropLabels(root)
	}
	if len(m.found) == 0 {
		return nil, m.near
	}
	anySameCase := slices.ContainsFunc(m.found, func(c candidate) bool { return c.sameCase })
	seen := map[Ref]bool{}
	for _, c := range m.found {
		if (c.sameCase || !anySameCase) && !seen[c.node.Ref] {
			seen[c.node.Ref] = true
			exact = append(exact, c.node.Ref)
		}
	}
	return exact, nil
}

type candidate struct {
	node     *Node
	sameCase bool
}

type matcher struct {
	want, lower string
	found       []candidate
	near        []Ref
}

func walkVisible(root *Node, visit func(*Node)) {
	root.Walk(func(n *Node) bool {
		if n.States.Has(Hidden) {
			return false
		}
		visit(n)
		return true
	})
}

// offer reports whether text is what is wanted, and records n if it is or is close.
func (m *matcher) offer(n *Node, text string) bool {
	text = OneLine(text)
	if strings.EqualFold(text, m.want) {
		m.found = append(m.found, candidate{n, text == m.want})
		return true
	}
	if len(m.found) == 0 && len(m.near) < mostNearMisses && text != "" && m.want != "" {
		lower := strings.ToLower(text)
		if strings.Contains(lower, m.lower) || 2*len(lower) >= len(m.lower) && strings.Contains(m.lower, lower) || sameWords(text, m.want) {
			m.miss(n)
		}
	}
	return false
}

func (m *matcher) miss(n *Node) {
	if len(m.near) < mostNearMisses && !slices.Contains(m.near, n.Ref) {
		m.near = append(m.near, n.Ref)
	}
}

func (f *Facts) hasRole(role string) bool {
	return f.Role == role || f.roleWord() == role || f.isImage() && (role == "img" || role == "image")
}

func (m *matcher) byRole(root *Node, role string) {
	if role == roleClickable {
		root = pruneScope(root, false) // Clickables get their names in pruning.
	}
	walkVisible(root, func(n *Node) {
		switch {
		case n.isText():
		case !n.hasRole(role):
			if n.Name != "" && strings.EqualFold(n.Name, m.want) {
				m.miss(n)
			}
		case n.Name == "" && !n.isWidget() && m.couldBe(n):
			m.offer(n, Text(n)) // Rows, cells and items go by their content.
		default:
			m.offer(n, n.Name)
		}
	})
}

// couldBe rules out subtrees whose text is far too long, without reading it.
func (m *matcher) couldBe(n *Node) bool {
	return n.size > 0 && (n.size <= 3*len(m.want)+16 || n.within.Has(Hidden) && n.count < 200)
}

// byText reports whether the subtree holds a match. Text inside a control
// stands for the control.
func (m *matcher) byText(n, parent, control *Node) bool {
	if n.States.Has(Hidden) {
		return false
	}
	if n.isWidget() && !n.States.Has(Editable) {
		control = n
	}
	meant := n
	if control != nil {
		meant = control
	} else if n.isText() {
		meant = parent
	}
	if n.isText() {
		return n.size > 0 && m.offer(meant, n.Name)
	}
	inside := false
	if !n.isClosedSelect() {
		for _, child := range n.Children {
			inside = m.byText(child, n, control) || inside
		}
	}
	return inside || n.IsControl() && n.Name != "" && m.offer(n, n.Name) ||
		len(n.Children) > 1 && m.couldBe(n) && m.offer(meant, Text(n))
}

// dropLabels leaves out the labels of fields that matched too.
func (m *matcher) dropLabels(root *Node) {
	if !slices.ContainsFunc(m.found, func(c candidate) bool { return c.node.isField() }) {
		return
	}
	labels := map[Ref]bool{}
	walkVisible(root, func(n *Node) {
		if n.Tag == "label" {
			walkVisible(n, func(part *Node) { labels[part.Ref] = !part.isWidget() })
		}
	})
	m.found = slices.DeleteFunc(m.found, func(c candidate) bool { return labels[c.node.Ref] })
}
