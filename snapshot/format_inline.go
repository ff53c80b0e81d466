package snapshot

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// isPhrase reports whether a pruned node prints within a line.
func isPhrase(n *Node) bool {
	switch {
	case n.isText(), n.isClosedSelect():
		return true
	case n.IsDialog(), n.Role == RoleFrame, n.Role == "heading":
		return false
	case len(n.Children) == 0:
		return n.Name != "" && n.Role != RoleDocument || hasHead(n)
	}
	// A control's leftover words follow it on its line.
	return n.isWidget() && n.controls == 1 && !n.States.Has(Editable) && n.size <= mostCardBytes
}

// isInlineWrapper reports whether only the node's children print, within a line.
func isInlineWrapper(n *Node) bool {
	return n.isPlain() && !slices.ContainsFunc(n.Children, func(child *Node) bool {
		return child.isBlock() || !isPhrase(child) && !isInlineWrapper(child)
	})
}

// phrase collects inline nodes as text.
type phrase struct {
	textStyle
	text     []byte
	mark     Ref
	afterTag bool // The text ends in a ref or a state, which words must not touch.
	nonLinks bool
	elements bool
}

var phrases = sync.Pool{New: func() any { return new(phrase) }}

// appendRun renders inline nodes as a line, or several if they are preformatted.
// A run that is all of its parent goes by the parent's ref, which outlives text.
func (s textStyle) appendRun(blocks []*block, run []*Node, parent Ref, whole bool) []*block {
	if len(run) == 0 {
		return blocks
	}
	p := phrases.Get().(*phrase)
	defer phrases.Put(p)
	*p = phrase{textStyle: s, text: p.text[:0]}
	for _, n := range run {
		p.add(n)
	}
	first := block{ref: run[0].Ref, shows: run, mark: p.mark}
	if whole {
		first.ref = parent
	}
	if whole || !p.elements {
		first.owner = parent
	}
	text := string(p.text)
	several := strings.Contains(text, "\n")
	switch {
	case several:
		first.mark = 0
	case !p.nonLinks:
		first.kind = kindLinks
	case len(run) == 1 && run[0].IsControl():
		first.kind = kindControl
	}
	for line := range strings.SplitSeq(text, "\n") {
		if line = strings.TrimRight(line, " \t"); strings.TrimSpace(line) == "" {
			continue
		}
		if !several {
			line = strings.TrimLeft(line, " \t")
		}
		b := first.reworded(escapeStart(line)).seal()
		first.offset += b.bytes
		blocks = append(blocks, b)
	}
	return blocks
}

func (p *phrase) add(n *Node) {
	if n.isText() {
		p.addText(n)
		return
	}
	p.elements = true
	if !isPhrase(n) {
		for _, child := range n.Children {
			p.add(child)
		}
		return
	}
	if last, _ := utf8.DecodeLastRune(p.text); len(p.text) > 0 && last != ' ' && last != '\n' && last != '(' &&
		(p.afterTag || n.Role != "link" || isWordRune(last) || last == '!' || last == '\\') {
		p.text = append(p.text, ' ')
	}
	isIcon := n.Name == "" && n.IsControl() && !n.isField()
	p.nonLinks = p.nonLinks || n.Role != "link" && !isIcon || len(n.Children) > 0
	p.afterTag = true
	switch {
	case !n.IsControl() && n.isImage():
		p.text = append(appendEscaped(append(p.text, "!["...), n.Name, false), ']')
		p.addLeftover(n)
		return
	case !hasHead(n):
		p.text = appendEscaped(p.text, n.Name, false)
		return
	}
	if p.mark == 0 {
		p.mark = n.Ref
	}
	p.text = p.appendLabel(p.text, n)
	if n.isClosedSelect() {
		p.addOptions(n)
	} else {
		p.addLeftover(n)
	}
}

func (p *phrase) addText(n *Node) {
	name := n.Name
	if name == "" {
		return
	}
	if n.size == 0 {
		if n.States.Has(Preformatted) || len(p.text) > 0 && p.text[len(p.text)-1] != ' ' {
			p.text, p.afterTag = append(p.text, name...), false
		}
		return
	}
	first, _ := utf8.DecodeRuneInString(name)
	if p.afterTag && (isWordRune(first) || first == '+') || isDigit(name[0]) && len(p.text) > 0 && p.text[len(p.text)-1] == '@' {
		p.text = append(p.text, ' ')
	}
	p.afterTag, p.nonLinks = false, true
	if !n.States.Has(Struck | Hidden) {
		p.text = appendEscaped(p.text, name, false)
		return
	}
	before, after := "~~", "~~"
	if n.States.Has(Hidden) {
		before, after = "", " (hidden)"
	}
	words := strings.TrimSpace(name)
	start := strings.Index(name, words)
	p.text = append(append(p.text, name[:start]...), before...)
	p.text = append(append(appendEscaped(p.text, words, false), after...), name[start+len(words):]...)
}

// addLeftover adds the visible words that a name does not say.
func (p *phrase) addLeftover(n *Node) {
	words := make([]string, 0, len(n.Children))
	for _, child := range n.Children {
		if text := wordsOf(child); text != "" {
			words = append(words, text)
		}
	}
	if len(words) > 0 {
		p.text = append(appendEscaped(append(p.text, " ("...), strings.Join(words, " "), false), ')')
	}
}

// addOptions adds a closed select's first few options, and folds the rest.
func (p *phrase) addOptions(n *Node) {
	const few, mostUnfolded = 4, 6
	var options []string
	n.Walk(func(option *Node) bool {
		if option.Role == "option" && option.Name != "" {
			options = append(options, option.Name)
		}
		return true
	})
	if len(options) == 0 {
		return
	}
	shown := options
	if len(options) > mostUnfolded {
		shown = options[:few]
	}
	p.text = appendEscaped(append(p.text, " ("...), strings.Join(shown, "; "), false)
	if len(shown) < len(options) {
		p.text = appendRef(append(p.text, " "+ellipsis+" "+Counted(len(options)-few, "more option")+" in "...), n.Ref)
	}
	p.text = append(p.text, ')')
}

// appendLabel adds a node's role, name, ref, value and states.
func (s textStyle) appendLabel(line []byte, n *Node) []byte {
	if n.Role == "link" && n.Name != "" {
		line = append(appendEscaped(append(line, '['), n.Name, false), ']')
	} else {
		line = append(append(line, n.roleWord()...), ' ')
		if n.Name != "" {
			line = append(appendQuoted(line, n.Name), ' ')
		}
	}
	line = appendRef(line, n.Ref)
	if n.Name == "" && (n.IsControl() && len(n.Children) == 0 || n.isField() || n.isMedia()) {
		line = appendHint(line, n)
	}
	if n.Value != "" && (len(n.Children) == 0 || !n.States.Has(Editable)) {
		line = appendQuoted(append(line, " = "...), n.Value)
	}
	if kind := n.Attr("type"); n.Tag == "input" && isNotableInput(kind) {
		line = append(append(line, ' '), kind...)
	}
	states := n.States
	if n.isClosedSelect() {
		states &^= Collapsed
	}
	line = appendStates(line, states)
	if s.origin != "" && n.Role == "link" && n.URL != "" {
		reach, address := linkReach(n.URL, s.origin)
		line = append(appendEscaped(append(line, " ("+reach+" "...), OneLine(address), false), ')')
	}
	return line
}

// appendHint says that only a screenshot tells what a node shows, and gives a clue.
func appendHint(line []byte, n *Node) []byte {
	hint := escape(n.hint())
	switch {
	case n.Role == RoleCanvas:
		return append(line, " (see screenshot)"...)
	case hint != "":
		return append(line, " ("+hint+")"...)
	case n.Role == RoleFrame:
		return line
	}
	return append(line, " (unnamed)"...)
}

// isNotableInput reports whether an input's type changes what to give it.
func isNotableInput(kind string) bool {
	switch kind {
	case "password", "file", "date", "time", "datetime-local", "month", "week", "color":
		return true
	}
	return false
}

// linkReach says whether an address leaves the origin, and shortens it if not.
func linkReach(address, origin string) (reach, short string) {
	if originOf(address) != origin {
		return "external", address
	}
	if address == origin {
		return "internal", "/"
	}
	return "internal", address[len(origin):]
}
