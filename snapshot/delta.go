package snapshot

import (
	"slices"
	"strconv"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

// RenderDelta returns how a view differs between two revisions of one document,
// or nil if it does not. Both trees must hold the view's scope.
func RenderDelta(base, next *Tree, v View, causes []*pb.Cause, byPage bool, inView Viewport) *pb.Delta {
	before, errBefore := v.tree(base.Root)
	after, errAfter := v.tree(next.Root)
	if errBefore != nil || errAfter != nil {
		return nil
	}
	d := &pb.Delta{Base: base.Revision, Revision: next.Revision, Causes: causes, ByPage: byPage, Hash: after.hash}
	if v.Format == pb.Format_FORMAT_NODES {
		return v.typedDelta(d, before, after, inView)
	}
	lines := v.pageChanges(base.Root, next.Root)
	if !before.Equal(after) {
		lines = append(lines, describeEdits(compareBlocks(v.blocks(before, base.Root.URL), v.blocks(after, next.Root.URL), v), v.Depth)...)
	}
	if len(lines) == 0 {
		return nil
	}
	v.From, v.Skip, v.Depth = 0, 0, 0
	header, body := v.deltaHeader(d), (&block{children: lines}).seal()
	var whole bool
	if d.Text, whole = v.whole(header, body); !whole {
		s := newSheet(v, header, body)
		s.isDiff = true
		d.Text = s.fit(inView)
	}
	return d
}

func (v View) typedDelta(d *pb.Delta, before, after *Node, inView Viewport) *pb.Delta {
	switch {
	case before.Equal(after):
		return nil
	case v.ViewportOnly:
		// What was on screen at the base is not known, so the tree is replaced.
		after = v.narrow(after, inView.read())
		d.Operations = replacement(after)
	default:
		after = v.narrow(after, nil)
		d.Operations = Diff(v.narrow(before, nil), after)
	}
	if d.Hash = after.hash; len(d.Operations) == 0 {
		return nil
	}
	return d
}

func (v View) deltaHeader(d *pb.Delta) string {
	var authors []string
	for _, cause := range d.Causes {
		if agent := escape(cause.GetAgent()); !slices.Contains(authors, agent) {
			authors = append(authors, agent)
		}
	}
	if d.ByPage || len(authors) == 0 {
		authors = append(authors, "page")
	}
	return "rev " + strconv.FormatUint(d.Revision, 10) + ", by " + v.share(strings.Join(authors, ", "))
}

func (v View) pageChanges(before, after *Node) (lines []*block) {
	if before.Name != after.Name {
		lines = append(lines, (&block{line: "~ title " + Quote(after.Name)}).seal())
	}
	if before.URL != after.URL {
		lines = append(lines, (&block{line: "~ url " + escape(Clip(after.URL, mostAddressBytes))}).seal())
	}
	return lines
}

// describeEdits writes edits as the lines of a delta. Those deeper than the
// view's depth are only counted.
func describeEdits(edits []edit, depth int) (lines []*block) {
	deeper := 0
	if depth > 0 {
		all := len(edits)
		edits = slices.DeleteFunc(edits, func(e edit) bool { return e.depth > depth })
		deeper = all - len(edits)
	}
	for len(edits) > 0 {
		count := 1
		for count < len(edits) && edits[count].continues(&edits[count-1]) {
			count++
		}
		switch run := edits[:count]; run[0].kind {
		case editChange:
			lines = append(lines, describeChange(run[0]))
		case editAdd:
			lines = append(lines, describeAdditions(run)...)
		case editRemove:
			lines = append(lines, describeRemovals(run)...)
		case editMove:
			lines = append(lines, describeMove(run))
		}
		edits = edits[count:]
	}
	if deeper > 0 {
		lines = append(lines, (&block{line: ellipsis + " " + Counted(deeper, "deeper change")}).seal())
	}
	return lines
}

// prefixed returns an edit's line as a line of the delta. A fold of it leads
// to the same line in a snapshot.
func (e *edit) prefixed(prefix string) *block {
	b := e.line.reworded(prefix + e.line.line)
	if b.offset -= len(prefix); e.inDialog {
		b.kind = kindDialog
	}
	return b.seal()
}

func describeChange(e edit) *block {
	if e.line.mark != 0 {
		return e.prefixed("~ ")
	}
	return e.prefixed("~ " + e.line.ref.String() + " ")
}

func describeAdditions(run []edit) []*block {
	lines := []*block{run[0].prefixed("+ " + run[0].where() + ": ")}
	for _, e := range run[1:] {
		lines = append(lines, e.prefixed("+ "+margin(max(e.indent-run[0].indent, 0))))
	}
	return lines
}

// where names the place of a line by something that the agent has been shown.
func (e *edit) where() string {
	switch e.after {
	case nil:
		return "at top"
	case e.head:
		return "in " + e.after.handle()
	}
	return "after " + e.after.handle()
}

// handle is the line's first ref, or else its first words.
func (b *block) handle() string {
	const mostBytes = 32
	if b.mark != 0 {
		return b.mark.String()
	}
	return `"` + Clip(strings.TrimLeft(b.line, " "), mostBytes) + `"`
}

const mostQuotedBytes = 100

func describeRemovals(run []edit) (lines []*block) {
	const mostListed = 3
	first := run[0]
	if len(run) <= mostListed {
		for _, e := range run {
			lines = append(lines, (&block{line: "- " + Clip(e.line.line, mostQuotedBytes)}).seal())
		}
		return lines
	}
	line := "- " + countLines(run)
	if first.head != nil && first.head.mark != 0 {
		line += " in " + first.head.mark.String()
	}
	return []*block{(&block{line: line + ", starting: " + Clip(first.line.line, mostQuotedBytes)}).seal()}
}

func describeMove(run []edit) *block {
	line := "> moved " + run[0].where() + ": "
	if len(run) > 1 {
		line = "> moved " + countLines(run) + " " + run[0].where() + ", starting: "
	}
	return run[0].line.reworded(line + Clip(run[0].line.line, mostQuotedBytes)).seal()
}

func countLines(run []edit) string {
	kind := run[0].line.kind
	if slices.ContainsFunc(run, func(e edit) bool { return e.line.kind != kind }) {
		kind = kindText
	}
	return Counted(len(run), kind.noun())
}
