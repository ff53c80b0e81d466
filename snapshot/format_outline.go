package snapshot

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

// outlineStyle renders one line a node, with children indented below it: ARIA
// YAML, Pug, or the text of a raw view.
type outlineStyle struct {
	stage  stage
	origin string // If set, links are marked internal or external.
}

func (s outlineStyle) scope(n *Node) *block {
	if n.Role == RoleDocument {
		b := blockFor(n, "")
		b.children = s.children(n)
		return b.seal()
	}
	return s.render(n)
}

func (s outlineStyle) children(n *Node) []*block {
	var blocks []*block
	for _, child := range n.Children {
		if b := s.block(child, n.Ref); b.lines > 0 {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (s outlineStyle) block(n *Node, parent Ref) *block {
	if n.isText() {
		// Not kept, since it goes by its parent's place on the screen.
		b := s.render(n)
		b.owner = parent
		return b
	}
	if m := n.recall(s.stage, s.origin); m != nil {
		return m.block
	}
	var b *block
	switch {
	case n.isAd() && s.stage == stageAria:
		b = blockFor(n, "- "+yamlKey(ariaKey(n))+" # ad, folded").seal()
	case n.isAd() && s.stage == stagePug:
		b = blockFor(n, s.pugTag(n)+" ad, folded").seal()
	case n.Role == RoleDocument && s.stage != stageOutline:
		b = s.scope(n)
	default:
		b = s.render(n)
	}
	n.remember(&memo{stage: s.stage, origin: s.origin, block: b})
	return b
}

func (s outlineStyle) render(n *Node) *block {
	var b *block
	switch {
	case s.stage == stageOutline:
		b = s.raw(n)
	case n.isBlank() || n.isBreak():
		b = blockFor(n, "")
	case s.stage == stageAria:
		b = s.aria(n)
	default:
		b = s.pug(n)
	}
	return b.seal()
}

func (s outlineStyle) raw(n *Node) *block {
	line := textStyle{s.origin}.appendLabel(nil, n)
	if n.Tag != "" {
		line = append(line, " <"+escape(n.Tag)+">"...)
	}
	b := blockFor(n, string(line))
	b.children, b.indent = s.children(n), 1
	return b
}

func soleText(n *Node) (text string, ok bool) {
	if len(n.Children) == 1 && n.Children[0].isText() {
		return OneLine(n.Children[0].Name), true
	}
	return "", false
}

func (s outlineStyle) aria(n *Node) *block {
	if n.isText() {
		b := blockFor(n, "- text: "+yamlValue(OneLine(n.Name)))
		b.mark = 0
		return b
	}
	b := blockFor(n, "- "+yamlKey(ariaKey(n)))
	b.indent = 2
	var properties []string
	if n.Role == "link" && n.URL != "" {
		address := n.Attr("href")
		if address == "" || s.origin != "" {
			address = n.URL
		}
		property := "- /url: " + yamlValue(OneLine(address))
		if s.origin != "" {
			reach, _ := linkReach(n.URL, s.origin)
			property += " # " + reach
		}
		properties = append(properties, property)
	}
	if placeholder := OneLine(n.Attr("placeholder")); placeholder != "" && placeholder != n.Name {
		properties = append(properties, "- /placeholder: "+yamlValue(placeholder))
	}
	text, sole := soleText(n)
	if len(n.Children) == 0 {
		text, sole = clean(n.Value), true
	}
	switch {
	case text == "":
	case len(properties) == 0:
		b.line += ": " + yamlValue(text)
	default:
		properties = append(properties, "- text: "+yamlValue(text))
	}
	if !sole {
		b.children = s.children(n)
	}
	if len(properties)+len(b.children) > 0 {
		b.line += ":"
	}
	lines, offset := make([]*block, len(properties)), len(b.line)+1
	for i, property := range properties {
		lines[i] = (&block{line: property, ref: n.Ref, owner: n.Ref, offset: offset}).seal()
		offset += lines[i].bytes
	}
	b.children = append(lines, b.children...)
	return b
}

// ariaKey returns a node's role, name, states and ref.
func ariaKey(n *Node) string {
	const mostNameBytes = 800 // YAML allows a key 1,024 characters.
	key := n.Role
	if n.isWrapper() && (key == "" || key == "none" || key == "presentation") {
		key = RoleGeneric
	}
	if n.Name != "" {
		name := jsonString(n.Name)
		for most := mostNameBytes; len(name)+strings.Count(name, "'") > mostNameBytes; most = most * 3 / 4 {
			name = jsonString(Clip(n.Name, most))
		}
		key += " " + name
	}
	flag := func(holds bool, word string) {
		if holds {
			key += " [" + word + "]"
		}
	}
	mixed := n.States.Has(Mixed)
	flag(mixed && n.Role != "button", "checked=mixed")
	flag(n.States.Has(Checked) && !mixed, "checked")
	flag(n.States.Has(Disabled), "disabled")
	flag(n.States.Has(Expanded), "expanded")
	flag(n.States.Has(Focused), "active")
	flag(n.States.Has(Invalid), "invalid")
	flag(n.Level > 0, "level="+strconv.Itoa(n.Level))
	flag(mixed && n.Role == "button", "pressed=mixed")
	flag(n.States.Has(Pressed) && !mixed, "pressed")
	flag(n.States.Has(Required), "required")
	flag(n.States.Has(Selected), "selected")
	flag(n.States.Has(Busy), "busy")
	flag(n.States.Has(Unresponsive), "unresponsive")
	flag(n.States.Has(Hidden), "hidden")
	flag(true, "ref=e"+n.Ref.String()[1:])
	flag(n.States.Has(Clickable), "cursor=pointer")
	return key
}

// jsonString quotes text for JSON, YAML and Pug alike. Text that looks like a
// ref of those formats keeps its value but not its look.
func jsonString(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // A string always encodes.
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "ref=", `ref\u003d`)
}

func yamlKey(key string) string {
	if strings.Contains(key, ": ") || strings.Contains(key, " #") || strings.ContainsAny(key, "{}`") {
		return "'" + strings.ReplaceAll(key, "'", "''") + "'"
	}
	return key
}

// yamlValue quotes text that YAML would not read back as that string.
func yamlValue(s string) string {
	switch strings.ToLower(s[:min(len(s), len("false")+1)]) {
	case "", "y", "n", "yes", "no", "true", "false", "on", "off", "null":
		return jsonString(s)
	}
	if strings.ContainsAny(s[:1], `-+.0123456789?:,[]&*!|>'"%@#~=< `) || strings.ContainsAny(s[len(s)-1:], ": ") ||
		strings.ContainsAny(s, "{}`\n\t") || strings.Contains(s, ": ") || strings.Contains(s, " #") || strings.Contains(s, "ref=") {
		return jsonString(s)
	}
	return s
}

var pugName = lazy.Regexp(`^[a-zA-Z][\w-]*$`)

// pugText keeps page text from being read as interpolation or as a ref.
var pugText = strings.NewReplacer("#{", `\#{`, "!{", `\!{`, "#[", `\#[`, "ref=", `ref\=`)

func (s outlineStyle) pug(n *Node) *block {
	if n.isText() {
		b := blockFor(n, "| "+pugText.Replace(OneLine(n.Name)))
		b.mark = 0
		return b
	}
	b := blockFor(n, s.pugTag(n))
	text, sole := soleText(n)
	if len(n.Children) == 0 && !nameIsAttribute(n) {
		text = OneLine(n.Name)
	}
	if text != "" {
		b.line += " " + pugText.Replace(text)
	}
	if !sole {
		b.children, b.indent = s.children(n), 2
	}
	return b
}

func nameIsAttribute(n *Node) bool {
	return len(n.Children) > 0 && n.Role != "heading" || n.isField() || n.isImage() || n.isMedia()
}

// pugTag returns a node's tag, id, ref, key attributes and states.
func (s outlineStyle) pugTag(n *Node) string {
	tag := n.Tag
	if !pugName().MatchString(tag) {
		tag = "div"
	}
	parts := []string{`ref="n` + n.Ref.String()[1:] + `"`}
	add := func(name, value string) { parts = append(parts, name+"="+jsonString(clean(value))) }
	for _, attr := range n.Attrs {
		if attr.Name == "id" && pugName().MatchString(attr.Value) {
			tag += "#" + attr.Value
		} else if pugName().MatchString(attr.Name) {
			add(attr.Name, attr.Value)
		}
	}
	if n.Name != "" && nameIsAttribute(n) && n.Name != n.Attr("alt") && n.Name != n.Attr("placeholder") && n.Name != n.Attr("title") {
		add("label", n.Name)
	}
	if n.Value != "" {
		add("value", n.Value)
	}
	if n.States.Has(Clickable) {
		parts = append(parts, roleClickable)
	}
	if s.origin != "" && n.Role == "link" && n.URL != "" {
		reach, _ := linkReach(n.URL, s.origin)
		parts = append(parts, reach)
	}
	return tag + "(" + strings.Join(parts, " ") + string(appendStates(nil, n.States)) + ")"
}

// markOnScreen returns Pug with the flag inviewport on the tags that are. The
// flag is added last because scrolling changes no revision.
func markOnScreen(b *block, screen map[Ref]bool) *block {
	line := b.line
	if b.mark != 0 && screen[b.mark] {
		end := strings.IndexByte(line, '(')
		for ; line[end] != ')'; end++ {
			if line[end] == '"' {
				_, rest, _ := unquote(line[end:])
				end = len(line) - len(rest) - 1
			}
		}
		line = line[:end] + " inviewport" + line[end:]
	}
	marked := b.reworded(line)
	marked.indent, marked.children = b.indent, make([]*block, len(b.children))
	for i, child := range b.children {
		marked.children[i] = markOnScreen(child, screen)
	}
	return marked.seal()
}
