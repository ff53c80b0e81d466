package snapshot

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// blockKind is what budgets and folds need to know of a block.
type blockKind uint8

const (
	kindText blockKind = iota
	kindLinks
	kindHeading
	kindRow
	kindItem
	kindControl
	kindGroup
	kindList // A list or a table, which may be sampled.
	kindMain
	kindMargin
	kindDialog
)

// block is a line of output, the blocks below it, or both. Every text format
// renders to blocks, which never change once sealed.
type block struct {
	line     string // Empty for a container with no line of its own.
	children []*block
	shows    []*Node // Inline nodes on the line.
	ref      Ref     // Where the block starts; unique together with offset.
	offset   int     // Bytes in earlier lines with the same ref.
	owner    Ref     // The element whose box holds the line, if shows does not tell.
	mark     Ref     // The first ref printed on the line.
	kind     blockKind
	level    uint8 // Of a heading.
	indent   uint8 // Of the children.

	lines, bytes int
	id           uint64 // Equal for blocks with the same refs and lines.
	flat         atomic.Pointer[block]
}

func (b *block) seal() *block {
	buf := slices.Grow(make([]byte, 0, 160), 16+8*len(b.children))
	buf = binary.LittleEndian.AppendUint64(buf, uint64(b.ref))
	buf = binary.LittleEndian.AppendUint64(buf, xxhash.Sum64String(b.line))
	if b.line != "" {
		b.lines, b.bytes = 1, len(b.line)+1
	}
	for _, child := range b.children {
		b.lines += child.lines
		b.bytes += child.bytes + child.lines*int(b.indent)
		buf = binary.LittleEndian.AppendUint64(buf, child.id)
	}
	b.id = xxhash.Sum64(buf)
	return b
}

// reworded returns an unsealed copy of b with another line and no children.
func (b *block) reworded(line string) *block {
	return &block{line: line, shows: b.shows, ref: b.ref, offset: b.offset, owner: b.owner, mark: b.mark, kind: b.kind, level: b.level}
}

func kindOf(n *Node) blockKind {
	switch {
	case n.isText():
		return kindText
	case n.IsDialog():
		return kindDialog
	case n.Role == "main":
		return kindMain
	case n.isMargin():
		return kindMargin
	case n.Role == "heading":
		return kindHeading
	case n.Role == "row":
		return kindRow
	case n.Role == "listitem", n.Role == "option", n.Role == "treeitem":
		return kindItem
	case n.isTable(), n.Role == "rowgroup", n.Role == "list", n.Role == "listbox", n.Role == "feed", n.Tag == "select", n.Tag == "tbody":
		return kindList
	case n.IsControl():
		return kindControl
	}
	return kindGroup
}

// blockFor returns an unsealed block that stands for n.
func blockFor(n *Node, line string) *block {
	b := &block{line: line, ref: n.Ref, owner: n.Ref, kind: kindOf(n), level: uint8(min(n.Level, 6))}
	if line != "" {
		b.mark = n.Ref
	}
	return b
}

// margins bounds indentation, so that output stays linear in a deep tree.
var margins = strings.Repeat(" ", 120)

func margin(indent int) string { return margins[:min(indent, len(margins))] }

// writeTo adds the lines to out, each after a line break.
func (b *block) writeTo(out *strings.Builder, indent int) {
	if b.line != "" {
		out.WriteByte('\n')
		out.WriteString(margin(indent))
		out.WriteString(b.line)
	}
	for _, child := range b.children {
		child.writeTo(out, indent+int(b.indent))
	}
}

// text returns the header and every line.
func (b *block) text(header string) string {
	var out strings.Builder
	out.Grow(len(header) + min(b.bytes, 64<<20))
	out.WriteString(header)
	b.writeTo(&out, 0)
	return out.String()
}

// eachLine visits the blocks that have a line until visit returns false.
func (b *block) eachLine(visit func(*block) bool) bool {
	if b.line != "" && !visit(b) {
		return false
	}
	for _, child := range b.children {
		if !child.eachLine(visit) {
			return false
		}
	}
	return true
}

// joined returns the block's lines as one, and the first ref printed on them.
func (b *block) joined() (line string, mark Ref) {
	if len(b.children) == 0 {
		return b.line, b.mark
	}
	var parts []string
	b.eachLine(func(l *block) bool {
		if parts = append(parts, l.line); mark == 0 {
			mark = l.mark
		}
		return true
	})
	return strings.Join(parts, " "), mark
}

func (b *block) firstLine() (first *block) {
	b.eachLine(func(l *block) bool {
		first = l
		return false
	})
	return first
}

func (b *block) lastLine() *block {
	for len(b.children) > 0 {
		b = b.children[len(b.children)-1]
	}
	return b
}

// isOnScreen reports whether the line touches the screen. Lines that stand for
// no element, such as a delta's removals, always do.
func (b *block) isOnScreen(screen map[Ref]bool) bool {
	return screen[b.owner] || b.owner == 0 && len(b.shows) == 0 ||
		slices.ContainsFunc(b.shows, func(n *Node) bool { return screen[n.Ref] })
}
