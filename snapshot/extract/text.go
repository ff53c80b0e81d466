package extract

import (
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// A tree with less text than this is nearly empty.
const leastTreeBytes = 40

func (r *reader) text() (*pb.Reading, error) {
	text := strings.Join(linesOf(r.scope), "\n")
	if text == "" {
		text = snapshot.Text(r.scope)
	}
	if fallback, err := r.fallback(text); fallback != nil || err != nil {
		return fallback, err
	}
	if text == "" {
		r.note("There is no text here. If it is still loading, wait; if it is drawn, as on a canvas, read it as ocr.")
	}
	return &pb.Reading{Text: r.fitText(text)}, nil
}

// fallback returns the browser's rendered text, if the page's tree has nearly
// none and that has more.
func (r *reader) fallback(treeText string) (*pb.Reading, error) {
	if !r.wholePage() || len(treeText) >= leastTreeBytes {
		return nil, nil
	}
	head, err := r.head()
	if err != nil || len(snapshot.OneLine(head.Text)) < len(treeText)+leastTreeBytes {
		return nil, err
	}
	r.note("The tree is nearly empty, so this is the browser's rendered text. It may include text that nobody can see.")
	return &pb.Reading{Text: r.fitText(strings.TrimSpace(cleanSpaced(head.Text))), Fallback: true}, nil
}

var word = lazy.Regexp(`[^ \t\n\x{A0}]+|\x{A0}`)

// cleanSpaced cleans page text and keeps its white space.
func cleanSpaced(text string) string {
	return word().ReplaceAllStringFunc(text, func(w string) string {
		if w == "\u00a0" {
			return " "
		}
		return snapshot.OneLine(w)
	})
}

// linesOf returns a subtree's visible words, a line for each block.
func linesOf(n *node) []string {
	var f flow
	f.add(n)
	f.endLine()
	for len(f.lines) > 0 && f.lines[len(f.lines)-1] == "" {
		f.lines = f.lines[:len(f.lines)-1]
	}
	return f.lines
}

// wordsOf returns a subtree's visible words on one line, or else its names.
func wordsOf(n *node) string {
	separator := " "
	if inner := first(n, isTable); inner != nil {
		separator = "; "
	}
	if words := snapshot.OneLine(strings.Join(linesOf(n), separator)); words != "" {
		return words
	}
	return snapshot.Text(n)
}

// flow lays text out in lines.
type flow struct {
	lines      []string
	line       []byte
	spaced     bool // The line is preformatted.
	cellsApart bool // Each cell has its own line.
}

func (f *flow) add(n *node) {
	if isText(n) {
		f.addText(n)
		return
	}
	if isBlock(n) {
		f.endLine()
		defer f.endLine()
	}
	switch {
	case n.Role == "row" && !f.cellsApart:
		f.addRow(n)
	case n.Tag == "select" || len(n.Children) == 0:
		if shown := shownBy(n); shown != "" {
			f.line = append(f.line, " "+shown+" "...)
		}
	default:
		for _, child := range n.Children {
			f.add(child)
		}
	}
}

// shownBy returns what an element with no text of its own displays.
func shownBy(n *node) string {
	switch {
	case n.Role == "checkbox" || n.Role == "radio" || n.Role == "switch":
		if n.States.Has(snapshot.Checked) {
			return "[x]"
		}
		return "[ ]"
	case n.Value == "" && (n.Tag == "input" && n.Role == "button" || n.Tag == "option"):
		return n.Name
	}
	return n.Value
}

func (f *flow) addText(n *node) {
	switch {
	case n.States.Has(snapshot.Preformatted):
		for part := range strings.Lines(n.Name) {
			f.line, f.spaced = append(f.line, part...), true
			if strings.HasSuffix(part, "\n") {
				f.endLine()
			}
		}
	case n.States.Has(snapshot.Struck):
		f.line = append(f.line, wrapped(n.Name, "~~", "~~")...)
	default:
		f.line = append(f.line, n.Name...)
	}
}

// wrapped puts marks around text, inside its outer spaces.
func wrapped(text, opening, closing string) string {
	core := strings.TrimSpace(text)
	if core == "" {
		return text
	}
	before, after, _ := strings.Cut(text, core)
	return before + opening + core + closing + after
}

// addRow puts cells on one line, if each is at most a line.
func (f *flow) addRow(row *node) {
	f.endLine()
	start, simple := len(f.lines), true
	var cells []string
	for _, cell := range row.Children {
		before := len(f.lines)
		f.add(cell)
		f.endLine()
		simple = simple && len(f.lines) <= before+1
		if len(f.lines) > before {
			cells = append(cells, f.lines[before])
		} else if isCell(cell) {
			cells = append(cells, "")
		}
	}
	if simple && len(f.lines) > start+1 {
		for len(cells) > 1 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		f.lines = append(slices.Delete(f.lines, start, len(f.lines)), strings.TrimSpace(strings.Join(cells, " | ")))
	}
}

func (f *flow) endLine() {
	if f.spaced {
		if line := strings.TrimRight(cleanSpaced(string(f.line)), " \t\n"); line != "" || len(f.lines) > 0 && f.lines[len(f.lines)-1] != "" {
			f.lines = append(f.lines, line)
		}
	} else if line := snapshot.OneLine(string(f.line)); line != "" {
		f.lines = append(f.lines, line)
	}
	f.line, f.spaced = f.line[:0], false
}
