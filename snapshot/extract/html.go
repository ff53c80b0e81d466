package extract

import (
	"cmp"
	"html"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

var (
	voidTags = strings.Fields("br hr img input")
	// Any other element is written as a div or a span, so nothing can run or load a document.
	keptTags = append(strings.Fields("a abbr address article aside b blockquote button caption cite code dd del details dfn dialog dl dt em "+
		"fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header i ins kbd label legend li main mark menu meter nav ol optgroup option "+
		"output p pre progress q rt ruby s samp search section select small strong sub summary sup table tbody td textarea tfoot th thead time "+
		"tr u ul var"), voidTags...)
	stateAttributes = []struct {
		state        snapshot.States
		native, aria string
	}{
		{snapshot.Checked, "checked", `aria-checked="true"`}, {snapshot.Selected, "selected", `aria-selected="true"`},
		{snapshot.Disabled, "disabled", `aria-disabled="true"`}, {snapshot.Required, "required", `aria-required="true"`},
		{snapshot.Readonly, "readonly", `aria-readonly="true"`}, {snapshot.Pressed, `aria-pressed="true"`, `aria-pressed="true"`},
		{snapshot.Expanded, `aria-expanded="true"`, `aria-expanded="true"`}, {snapshot.Collapsed, `aria-expanded="false"`, `aria-expanded="false"`},
	}
	commentEscaper = strings.NewReplacer("-->", `--\>`, "--!>", `--!\>`)
)

func (r *reader) html() (*pb.Reading, error) {
	w := htmlWriter{reader: r, controls: r.controls()}
	w.add(r.scope, r.around(hasRole(snapshot.RoleDocument)).URL)
	tree, err := r.tree(0)
	if err != nil {
		return nil, err
	}
	region := &pb.Region{Html: strings.TrimSpace(w.out.String()), Tree: tree}
	// The tree is a comment, so that the text is still HTML.
	text := func(tree string) string {
		return "<!-- tree\n" + commentEscaper.Replace(tree) + "\n-->\n" + region.Html
	}
	shown := text(tree)
	if half := int(r.options.GetMaxTokens()) / 2; !r.fits(shown) && half < leastTokens {
		r.note("max_tokens left out the tree.")
		shown = region.Html
	} else if !r.fits(shown) {
		if tree, err = r.tree(half); err != nil {
			return nil, err
		}
		shown = text(tree)
	}
	return &pb.Reading{Text: r.fitText(shown), Form: &pb.Reading_Region{Region: region}}, nil
}

// tree returns the scope in the snapshot's text format, without the line that names the revision.
func (r *reader) tree(maxTokens int) (string, error) {
	view, err := snapshot.NewView(&pb.View{Detail: pb.Detail_DETAIL_FULL, MaxTokens: uint32(maxTokens)}, r.scope.Ref)
	if err != nil {
		return "", err
	}
	rendered, err := snapshot.Render(&snapshot.Tree{Root: r.root}, view, nil)
	_, text, _ := strings.Cut(rendered.GetText(), "\n")
	return text, err
}

// controls returns the refs that a snapshot offers as controls.
func (r *reader) controls() map[snapshot.Ref]bool {
	controls := map[snapshot.Ref]bool{}
	for _, ref := range snapshot.Controls(r.root) {
		controls[ref] = true
	}
	return controls
}

type htmlWriter struct {
	*reader
	controls map[snapshot.Ref]bool
	out      strings.Builder
}

func (w *htmlWriter) add(n *node, document string) {
	if isText(n) {
		w.out.WriteString(html.EscapeString(cleanSpaced(n.Name)))
		return
	}
	if n.Role == snapshot.RoleDocument {
		document = n.URL
	}
	tag, attributes := n.Tag, w.attributes(n, document)
	wrapper := !slices.Contains(keptTags, tag)
	if wrapper {
		if tag = "span"; isBlock(n) {
			tag = "div"
		}
	}
	bare := wrapper && attributes == "" && (tag == "span" || !slices.ContainsFunc(n.Children, func(child *node) bool { return !isBlock(child) }))
	if !bare {
		w.out.WriteString("<" + tag + attributes + ">")
	}
	switch {
	case slices.Contains(voidTags, tag):
		return
	case tag == "textarea":
		w.out.WriteString(html.EscapeString(cleanSpaced(n.Value)))
	case tag == "option":
		w.out.WriteString(html.EscapeString(snapshot.OneLine(n.Name)))
	default:
		for _, child := range n.Children {
			w.add(child, document)
		}
	}
	if !bare {
		w.out.WriteString("</" + tag + ">")
	}
}

func (w *htmlWriter) attributes(n *node, document string) string {
	var list strings.Builder
	add := func(name, value string) {
		if value != "" || name == "alt" {
			list.WriteString(" " + name + `="` + html.EscapeString(snapshot.OneLine(value)) + `"`)
		}
	}
	for _, attr := range n.Attrs {
		switch attr.Name {
		case "href":
			add("href", address(n.URL))
		case "action":
			add("action", resolve(document, attr.Value))
		case "contenteditable":
			add(attr.Name, cmp.Or(attr.Value, "true"))
		case "multiple", "download":
			list.WriteString(" " + attr.Name)
		default:
			add(attr.Name, attr.Value)
		}
	}
	switch {
	case n.Tag == "img":
		add("src", address(n.URL))
	case n.Role == snapshot.RoleFrame:
		add("data-frame", address(n.URL))
	case n.Tag == "input" && n.Role == "button":
		add("value", n.Name)
	case n.Tag == "input" && !strings.EqualFold(n.Attr("type"), "password"), n.Tag == "meter", n.Tag == "progress":
		add("value", n.Value)
	}
	if n.Tag != "img" && n.Tag != "option" && n.Role != snapshot.RoleDocument && w.measured(n).text == 0 && (n.Tag != "input" || n.Role != "button") {
		add("aria-label", n.Name)
	}
	native := slices.Contains([]string{"input", "select", "textarea", "option", "button"}, n.Tag) && n.Attr("role") == ""
	for _, s := range stateAttributes {
		if n.States.Has(s.state) && native {
			list.WriteString(" " + s.native)
		} else if n.States.Has(s.state) {
			list.WriteString(" " + s.aria)
		}
	}
	if w.controls[n.Ref] {
		add("data-ref", n.Ref.String())
	}
	return list.String()
}
