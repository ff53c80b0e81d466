package extract

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/snapshot"
)

type node = snapshot.Node

func isText(n *node) bool  { return n.Role == snapshot.RoleText }
func isBlock(n *node) bool { return n.States.Has(snapshot.Block) }
func isTable(n *node) bool { return n.Role == "table" || n.Role == "grid" || n.Role == "treegrid" }

func isCell(n *node) bool {
	return n.Role == "cell" || n.Role == "gridcell" || n.Role == "columnheader" || n.Role == "rowheader"
}

// isMargin reports whether the node is a landmark around the page's content.
func isMargin(n *node) bool {
	return slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary", "menu", "menubar"}, n.Role)
}

// isField reports whether the node holds a value that a form sends.
func isField(n *node) bool {
	switch n.Role {
	case "textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider", "spinbutton":
		return true
	}
	return n.States.Has(snapshot.Editable) || n.Tag == "input" && strings.EqualFold(n.Attr("type"), "file")
}

// first returns the first node of a subtree that passes the test, or nil.
func first(root *node, test func(*node) bool) (found *node) {
	root.Walk(func(n *node) bool {
		if found == nil && test(n) {
			found = n
		}
		return found == nil
	})
	return found
}

// outermost returns the nodes that pass the test, and does not look inside them.
func outermost(root *node, test func(*node) bool) (found []*node) {
	root.Walk(func(n *node) bool {
		passes := test(n)
		if passes {
			found = append(found, n)
		}
		return !passes
	})
	return found
}

func hasRole(role string) func(*node) bool { return func(n *node) bool { return n.Role == role } }

// around returns the nearest node that holds the scope, or is it, and passes the test.
func (r *reader) around(test func(*node) bool) *node {
	for _, n := range slices.Backward(r.path) {
		if test(n) {
			return n
		}
	}
	return nil
}

// address returns a URL that is fit to print and to follow, or "".
func address(raw string) string {
	scheme, _, _ := strings.Cut(raw, ":")
	switch scheme {
	case "", "javascript", "vbscript", "data":
		return ""
	}
	return strings.ReplaceAll(snapshot.OneLine(raw), " ", "%20")
}

// resolve returns the address that a reference in a document leads to, or "".
func resolve(document, reference string) string {
	base, err := url.Parse(document)
	if err != nil {
		return ""
	}
	resolved, err := base.Parse(strings.TrimSpace(reference))
	if err != nil {
		return ""
	}
	return address(resolved.String())
}

// toJSON encodes strings, and lists, maps and structs of them, on one line.
func toJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // These types always encode.
	return strings.TrimSuffix(text.String(), "\n")
}
