package snapshot

import (
	"strconv"
	"strings"
	"unicode/utf8"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

// sheet lays out a view of which only some lines are shown. The others are folded.
type sheet struct {
	view   View
	header string
	boxes  []box
	lines  []sheetLine
	start  int // The first line that may be shown.
	skip   int // Bytes of that line to leave out.
	isDiff bool
}

// box is a block with children, and the lines [first, end) that it covers.
type box struct {
	*block
	parent, first, end int32
}

type sheetLine struct {
	*block
	box    int32 // The innermost box that holds it, or -1.
	head   int32 // The line that it stands under, or -1.
	indent int32
	depth  int32
	zone   zone
	shown  int // How many of its bytes.
	barred bool
}

// zone says where on the page a line is.
type zone uint8

const (
	inDialog zone = 1 << iota
	inMain
	inMargin
	pastSample // In a long list or table, after its first items.
)

const sampleItems, longListItems = 10, 20

func newSheet(v View, header string, body *block) *sheet {
	s := &sheet{view: v, header: header, lines: make([]sheetLine, 0, body.lines)}
	top := sheetLine{box: -1, head: -1, depth: 1}
	if v.Scope != 0 && body.line != "" && body.ref == v.Scope {
		top.depth = 0
	}
	s.add(body, top)
	return s
}

func (s *sheet) add(b *block, at sheetLine) {
	switch b.kind {
	case kindDialog:
		at.zone = inDialog
	case kindMain:
		at.zone |= inMain
	case kindMargin:
		at.zone |= inMargin
	}
	first := int32(len(s.lines))
	if b.line != "" {
		at.block = b
		s.lines = append(s.lines, at)
		at.head = first
		at.depth++
	}
	if len(b.children) == 0 {
		return
	}
	s.boxes = append(s.boxes, box{b, at.box, first, first + int32(b.lines)})
	at.box = int32(len(s.boxes) - 1)
	at.indent += int32(b.indent)
	for i, child := range b.children {
		if i == sampleItems && b.isLongList() {
			at.zone |= pastSample
		}
		s.add(child, at)
	}
}

func (b *block) isLongList() bool {
	return len(b.children) > longListItems && (b.kind == kindList || b.children[sampleItems].kind == kindRow)
}

// startAt moves the start to the view's From: the line with that ref, or else
// the line that shows that raw node or the closest thing to it.
func (s *sheet) startAt(raw *Node) bool {
	from, found := s.view.From, false
	for i := range s.lines {
		if l := &s.lines[i]; l.ref == from && l.offset <= s.view.Skip {
			s.start, s.skip, found = i, min(s.view.Skip-l.offset, len(l.line)-1), true
		}
	}
	if found {
		for line := s.lines[s.start].line; s.skip > 0 && !utf8.RuneStart(line[s.skip]); {
			s.skip--
		}
		return true
	}
	path := raw.Path(from)
	if path == nil {
		return false
	}
	near := map[Ref]bool{}
	path[len(path)-1].Walk(func(n *Node) bool {
		near[n.Ref] = true
		return true
	})
	for above := len(path) - 1; above >= 0; above-- {
		near[path[above].Ref] = true
		for i, l := range s.lines {
			if near[l.ref] || l.isOnScreen(near) {
				s.start = i
				return true
			}
		}
	}
	return false
}

// part returns what is printed of a line when its first end bytes are shown.
// Part of a line of a structured format would not parse, so it is a note.
func (s *sheet) part(i, end int) string {
	line, start := s.lines[i].line, s.skipped(i)
	switch {
	case start == 0 && end == len(line):
		return line
	case s.isDiff:
		return line[:end]
	case s.view.Format == pb.Format_FORMAT_TEXT && start > 0:
		return escapeStart(line[start:end])
	}
	return s.note("part", line[start:end])
}

func (s *sheet) skipped(i int) int {
	if i == s.start {
		return s.skip
	}
	return 0
}

func (s *sheet) note(kind, text string) string {
	if s.isDiff {
		return text
	}
	return s.view.note(kind, text)
}

func (s *sheet) String() string {
	var out strings.Builder
	out.WriteString(s.header)
	// A view that starts deep in the tree is shifted left, so that it still parses.
	outermost := int32(1 << 30)
	write := func(i int, text string) {
		outermost = min(outermost, s.lines[i].indent)
		out.WriteByte('\n')
		out.WriteString(margin(int(s.lines[i].indent - outermost)))
		out.WriteString(text)
	}
	for i := s.start; i < len(s.lines); {
		l := &s.lines[i]
		if l.shown == 0 {
			end := s.foldEnd(i)
			write(i, s.note("fold", s.fold(i, end)))
			for i++; i < end; i++ {
				outermost = min(outermost, s.lines[i].indent)
			}
			continue
		}
		write(i, s.part(i, l.shown))
		if l.shown < len(l.line) {
			write(i, s.note("fold", s.rest(l)))
		}
		if s.skipped(i) > 0 {
			outermost = 1 << 30
		}
		i++
	}
	return out.String()
}

// rest is the fold for the end of a line that was cut.
func (s *sheet) rest(l *sheetLine) string {
	fold := ellipsis + " " + Counted(utf8.RuneCountInString(l.line[l.shown:]), "more character")
	if l.ref == 0 {
		return fold
	}
	return fold + s.inScope() + " from " + l.ref.String() + "+" + strconv.Itoa(max(l.offset+l.shown, 0))
}

// inScope repeats the view's scope, outside which its lines may be folded or differ.
func (s *sheet) inScope() string {
	if s.view.Scope == 0 {
		return ""
	}
	return " in " + s.view.Scope.String()
}

// foldEnd returns the end of the fold that starts at a line. The rest of a
// sampled list has a fold to itself.
func (s *sheet) foldEnd(first int) int {
	limit := len(s.lines)
	if at := s.lines[first].box; at >= 0 && s.view.From == 0 && s.boxes[at].isLongList() && int(s.boxes[at].first) < first {
		limit = int(s.boxes[at].end)
	}
	end := first + 1
	for end < limit && s.lines[end].shown == 0 {
		end++
	}
	return end
}

// fold describes the lines [first, end), and says where to find them.
func (s *sheet) fold(first, end int) string {
	var from *block
	kind := s.lines[first].kind
	for _, l := range s.lines[first:end] {
		if from == nil && l.ref != 0 {
			from = l.block
		}
		if l.kind != kind {
			kind = kindText
		}
	}
	fold := ellipsis + " " + Counted(end-first, "more "+kind.noun())
	at := s.lines[first].box
	for at >= 0 && int(s.boxes[at].end) < end {
		at = s.boxes[at].parent
	}
	if at > 0 {
		fold += " in " + s.boxes[at].ref.String()
		if box := s.boxes[at]; box.line != "" && int(box.first) == first-1 && int(box.end) == end && s.view.From == 0 {
			return fold // It is all that the region holds, so the scope alone opens it.
		}
	} else {
		fold += s.inScope()
	}
	if from != nil {
		if fold += " from " + from.ref.String(); from.offset > 0 {
			fold += "+" + strconv.Itoa(from.offset)
		}
	}
	return fold
}

func (k blockKind) noun() string {
	switch k {
	case kindRow:
		return "row"
	case kindItem:
		return "item"
	}
	return "line"
}
