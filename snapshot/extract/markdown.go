package extract

import (
	"strconv"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// Lists and quotes that nest deeper than this are indented no further.
const mostIndentBytes = 40

var (
	markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, "|", `\|`, "~", `\~`)
	addressEscaper  = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C", "`", "%60")
	entity          = lazy.Regexp(`&#?\w+;`)
	blockStart      = lazy.Regexp(`^(\d+)([.)](?: |$))|^([#>+=-])`)
	backticks       = lazy.Regexp("`+")
)

// escapeMarkdown keeps page text from being read as inline Markdown or HTML.
func escapeMarkdown(text string) string {
	if text = markdownEscaper.Replace(text); strings.Contains(text, "&") {
		return entity().ReplaceAllString(text, `\$0`)
	}
	return text
}

// escapeLine also keeps it from starting a heading, a list or a quote.
func escapeLine(line string) string { return blockStart().ReplaceAllString(line, `$1\$2$3`) }

func markdownHeading(level int, inline string) string {
	if strings.HasSuffix(inline, "#") {
		inline = inline[:len(inline)-1] + `\#`
	}
	return strings.Repeat("#", min(max(level, 1), 6)) + " " + inline
}

// fence returns more backticks than the code has in a row.
func fence(code string, least int) string {
	for _, run := range backticks().FindAllString(code, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// markdown writes an article's body, and gathers its images and links.
type markdown struct {
	*reader
	article *pb.Article
	skips   func(*node) bool
	out     strings.Builder
	line    []byte
	indent  string // What starts each line in the present lists and quotes.
	opening string // What starts the next line instead, if that begins an item.
	last    string // The indent of the last block.
	inline  int    // Above 0 inside a heading or link, where blocks do not break the line.
	marks   map[string]bool
}

func (m *markdown) add(n *node) {
	if isText(n) {
		m.addText(n)
		return
	}
	if m.skips(n) {
		return
	}
	if isBlock(n) {
		m.endParagraph()
		defer m.endParagraph()
	}
	if m.inline > 0 || !m.addBlock(n) {
		m.addInline(n)
	}
}

func (m *markdown) addChildren(n *node) {
	for _, child := range n.Children {
		m.add(child)
	}
}

func (m *markdown) addText(n *node) {
	text := escapeMarkdown(cleanKeepingEdges(n.Name))
	if n.States.Has(snapshot.Struck) {
		text = wrapped(text, "~~", "~~")
	}
	if !n.States.Has(snapshot.Preformatted) {
		m.line = append(m.line, text...)
		return
	}
	for part := range strings.Lines(n.Name) {
		m.line = append(m.line, escapeMarkdown(cleanKeepingEdges(part))...)
		if strings.HasSuffix(part, "\n") {
			m.endParagraph()
		}
	}
}

// cleanKeepingEdges cleans a run of text, which must come before escaping it.
func cleanKeepingEdges(text string) string {
	clean := snapshot.OneLine("." + text + ".")
	return clean[1 : len(clean)-1]
}

// addBlock reports whether the node is one of Markdown's blocks, and so was written.
func (m *markdown) addBlock(n *node) bool {
	switch {
	case n.Role == "heading":
		m.endParagraph()
		if text := snapshot.OneLine(m.capture(n)); text != "" {
			m.writeBlock(markdownHeading(n.Level, text))
		}
	case n.Tag == "pre":
		m.endParagraph()
		if code := strings.Join(linesOf(n), "\n"); code != "" {
			marks := fence(code, 3)
			m.writeBlock(marks + "\n" + code + "\n" + marks)
		}
	case n.Role == "list":
		m.addList(n)
	case n.Role == "blockquote":
		m.addNested(n, "> ", "> ")
	case n.Tag == "hr":
		m.endParagraph()
		m.writeBlock("***")
	case isTable(n):
		return m.addTable(n)
	default:
		return false
	}
	return true
}

func (m *markdown) addList(list *node) {
	number := 0
	for _, item := range list.Children {
		if item.Role != "listitem" {
			m.add(item)
			continue
		}
		marker := "- "
		if number++; list.Tag == "ol" {
			marker = strconv.Itoa(number) + ". "
		}
		if !m.skips(item) {
			m.addNested(item, marker, strings.Repeat(" ", len(marker)))
		}
	}
}

func (m *markdown) addNested(n *node, marker, indent string) {
	m.endParagraph()
	outerIndent, outerOpening, written := m.indent, m.opening, m.out.Len()
	if len(m.indent) < mostIndentBytes {
		m.opening, m.indent = m.lineStart()+marker, m.indent+indent
	}
	m.addChildren(n)
	m.endParagraph()
	if m.indent = outerIndent; m.out.Len() == written {
		m.opening = outerOpening
	}
}

func (m *markdown) addTable(n *node) bool {
	const longestCell = 1000 // On average. Longer ones hold paragraphs, not data.
	t := m.newSheet(n)
	if t.layout || t.headers == 0 && m.measured(n).text > longestCell*len(t.rows)*t.width/4 {
		return false
	}
	table := m.layOut(t)
	if len(table.Rows) == 0 {
		return false
	}
	m.line = append(m.line, escapeMarkdown(table.Caption)...)
	m.endParagraph()
	var rows []string
	for _, row := range table.Rows {
		rows = append(rows, markdownRow(row.Cells))
	}
	m.writeBlock(markdownHeader(table) + strings.Join(rows, "\n"))
	n.Walk(func(part *node) bool {
		m.gather(part)
		return true
	})
	return true
}

// isPicture leaves out icons that are drawn inline, and images with nothing to say.
func isPicture(n *node) bool {
	return n.Role == "img" && (n.Name != "" || n.URL != "") && (n.Tag != "svg" || n.Attr("role") != "")
}

func (m *markdown) gather(n *node) {
	switch {
	case n.Role == "link" && address(n.URL) != "":
		m.article.Links = append(m.article.Links, m.link(n))
	case isPicture(n):
		m.article.Images = append(m.article.Images, &pb.Image{Ref: uint64(n.Ref), Alt: snapshot.OneLine(n.Name), Url: address(n.URL)})
	}
}

func (m *markdown) addInline(n *node) {
	m.gather(n)
	destination := "](" + addressEscaper.Replace(address(n.URL)) + ")"
	switch {
	case n.Role == "img":
		if isPicture(n) {
			m.line = append(m.line, "!["+escapeMarkdown(snapshot.OneLine(n.Name))+destination...)
		}
	case n.Role == "link" && address(n.URL) != "" && !m.marks["["]:
		if end := len(m.line) - 1; end >= 0 && m.line[end] == '!' {
			m.line = append(m.line[:end], `\!`...) // Or the link would be an image.
		}
		m.addMarked(n, "[", destination)
	case n.Tag == "code" && m.measured(n).links == 0:
		m.addCode(snapshot.Text(n))
	case (n.Tag == "b" || n.Tag == "strong") && m.canMark(n, "**"):
		m.addMarked(n, "**", "**")
	case (n.Tag == "i" || n.Tag == "em") && m.canMark(n, "*"):
		m.addMarked(n, "*", "*")
	default:
		m.addChildren(n)
	}
}

func (m *markdown) addCode(code string) {
	if code == "" {
		return
	}
	marks := fence(code, 1)
	if len(marks) > 1 {
		code = " " + code + " "
	}
	// Backticks that touch would join, and let the code out of its span.
	if end := len(m.line) - 1; end >= 0 && m.line[end] == '`' {
		m.line = append(m.line, ' ')
	}
	m.line = append(m.line, marks+code+marks...)
}

// canMark reports whether emphasis would be new, and stay in one paragraph.
func (m *markdown) canMark(n *node, mark string) bool {
	return !m.marks[mark] && n.Count() < 50 && first(n, isBlock) == nil
}

func (m *markdown) addMarked(n *node, opening, closing string) {
	m.marks[opening] = true
	text := m.capture(n)
	m.line = append(m.line, wrapped(text, opening, closing)...)
	m.marks[opening] = false
}

// capture returns a node's content as inline Markdown.
func (m *markdown) capture(n *node) string {
	start := len(m.line)
	m.line = append(m.line, ' ') // So that nothing before it is taken for part of it.
	m.inline++
	m.addChildren(n)
	m.inline--
	text := string(m.line[start+1:])
	m.line = m.line[:start]
	return text
}

func (m *markdown) endParagraph() {
	if m.inline > 0 {
		m.line = append(m.line, ' ')
		return
	}
	if text := snapshot.OneLine(string(m.line)); text != "" {
		m.writeBlock(escapeLine(text))
	}
	m.line = m.line[:0]
}

func (m *markdown) lineStart() string {
	if m.opening != "" {
		return m.opening
	}
	return m.indent
}

func (m *markdown) writeBlock(block string) {
	nextItem := m.opening != m.indent && m.opening != "" && strings.HasSuffix(m.last, "  ")
	if m.out.Len() > 0 && !nextItem {
		shared := m.indent
		for !strings.HasPrefix(m.last, shared) {
			shared = shared[:len(shared)-1]
		}
		m.out.WriteString(strings.TrimRight(shared, " ") + "\n")
	}
	for line := range strings.SplitSeq(block, "\n") {
		m.out.WriteString(m.lineStart() + line + "\n")
		m.opening = ""
	}
	m.last = m.indent
}
