package snapshot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

// Limits on a view's budget, in o200k tokens.
const (
	DefaultTokens = 4000
	LeastTokens   = 100
)

// View is a pb.View with its defaults applied and its scope resolved. Equal
// views give equal text.
type View struct {
	Detail      pb.Detail
	Format      pb.Format
	Scope, From Ref
	Skip        int // Bytes of From's text that were already shown.
	Depth       int // 0 means all.
	MaxTokens   int // 0 means no limit.

	ViewportOnly, LinkURLs, Hidden, Figures bool
}

// Viewport returns the raw elements that touch the screen, or nil if that is
// unknown. It costs a browser call, so it is called only when needed.
type Viewport func() map[Ref]bool

func (v Viewport) read() map[Ref]bool {
	if v == nil {
		return nil
	}
	return v()
}

// NewView checks a view and applies its defaults. The caller resolves its scope.
func NewView(v *pb.View, scope Ref) (View, error) {
	view := View{
		Detail: v.GetDetail(), Format: v.GetFormat(), Scope: scope, Depth: int(v.GetDepth()), MaxTokens: int(v.GetMaxTokens()),
		ViewportOnly: v.GetViewportOnly(), LinkURLs: v.GetLinkUrls(), Hidden: v.GetHidden(), Figures: v.GetFigures(),
	}
	switch {
	case pb.Detail_name[int32(view.Detail)] == "":
		return View{}, fmt.Errorf("detail: %d is not a known value", view.Detail)
	case pb.Format_name[int32(view.Format)] == "":
		return View{}, fmt.Errorf("format: %d is not a known value", view.Format)
	case view.MaxTokens != 0 && view.MaxTokens < LeastTokens:
		return View{}, fmt.Errorf("max_tokens: %d is below the least budget, %d", view.MaxTokens, LeastTokens)
	}
	if view.Detail == pb.Detail_DETAIL_UNSPECIFIED {
		view.Detail = pb.Detail_DETAIL_DEFAULT
	}
	if view.Format == pb.Format_FORMAT_UNSPECIFIED {
		view.Format = pb.Format_FORMAT_TEXT
	}
	if view.MaxTokens == 0 && view.Detail != pb.Detail_DETAIL_FULL && view.Detail != pb.Detail_DETAIL_RAW {
		view.MaxTokens = DefaultTokens
	}
	if v.GetFrom() != "" {
		return view.startingAt(v.GetFrom())
	}
	return view, nil
}

func (v View) startingAt(from string) (View, error) {
	ref, skip, cut := strings.Cut(strings.TrimSpace(from), "+")
	target, err := ParseTarget(ref)
	if err == nil && cut {
		v.Skip, err = strconv.Atoi(skip)
	}
	if err != nil || target.Kind != TargetRef || v.Skip < 0 {
		return View{}, fmt.Errorf("from: %s is not a place from a fold line, such as @57 or @57+1200", Quote(Clip(from, 40)))
	}
	v.From = target.Ref
	return v, nil
}

// tree returns the nodes that the view shows of a raw root, before any folding.
func (v View) tree(root *Node) (*Node, error) {
	if v.Scope != 0 {
		if root = root.Lookup(v.Scope); root == nil || root.States.Has(Hidden) && !v.Hidden {
			return nil, fmt.Errorf("scope: %v is not on the page", v.Scope)
		}
	}
	switch {
	case v.Detail == pb.Detail_DETAIL_RAW && v.Hidden:
		return root, nil
	case v.Detail == pb.Detail_DETAIL_RAW:
		return visible(root), nil
	case v.Detail == pb.Detail_DETAIL_INTERACTIVE:
		root = pruneScope(root, v.Hidden)
		return root.withChildren(controlsIn(root.Children)), nil
	}
	return pruneScope(root, v.Hidden), nil
}

// visible returns a raw subtree without its hidden descendants.
func visible(raw *Node) *Node {
	if !raw.within.Has(Hidden) {
		return raw
	}
	return raw.derive(stageVisible, func(raw *Node) *Node {
		var children []*Node
		for _, child := range raw.Children {
			if !child.States.Has(Hidden) {
				children = append(children, visible(child))
			}
		}
		return raw.withChildren(children)
	})
}

// controlsIn reduces pruned nodes to their controls, and the dialogs, frames and
// landmarks that hold them.
func controlsIn(nodes []*Node) []*Node {
	var kept []*Node
	for _, n := range nodes {
		if n.controls > 0 {
			kept = append(kept, n.derive(stageInteractive, onlyControls))
		}
	}
	return kept
}

func onlyControls(n *Node) *Node {
	facts, children := n.Facts, controlsIn(n.Children)
	facts.States |= Block
	switch {
	case n.IsControl():
		if facts.Name == "" && !n.isWidget() {
			facts.Name = Clip(wordsOf(n), mostNameBytes)
		}
		if !n.isWidget() && !n.isMedia() {
			facts.Role = RoleGeneric
		}
	case n.IsDialog() || n.isLandmark() || n.Role == RoleFrame:
	case len(children) == 1:
		return children[0]
	default:
		facts = Facts{Ref: n.Ref, Role: RoleGeneric, Tag: "div", States: Block | n.States&Hidden}
	}
	return NewNode(facts, children)
}

// narrow cuts a typed view's tree to its depth and viewport.
func (v View) narrow(n *Node, screen map[Ref]bool) *Node {
	if v.Depth > 0 {
		n = toDepth(n, v.Depth)
	}
	if v.ViewportOnly && screen != nil {
		n = onScreen(n, screen)
	}
	return n
}

func toDepth(n *Node, depth int) *Node {
	if depth == 0 {
		return n.withChildren(nil)
	}
	children := slices.Clone(n.Children)
	for i, child := range children {
		children[i] = toDepth(child, depth-1)
	}
	return n.withChildren(children)
}

func onScreen(n *Node, screen map[Ref]bool) *Node {
	var children []*Node
	for _, child := range n.Children {
		if child = onScreen(child, screen); screen[child.Ref] || len(child.Children) > 0 || child.isText() && screen[n.Ref] {
			children = append(children, child)
		}
	}
	return n.withChildren(children)
}
