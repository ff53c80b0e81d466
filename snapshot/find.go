package snapshot

import (
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

const mostMatchBytes = 1000

// Label names a raw element briefly, as in `button "Pay" @7`. One with no name
// goes by its first words.
func Label(n *Node) string {
	const mostBytes = 80
	word, name := n.roleWord(), OneLine(Clip(n.Name, 4*mostBytes))
	if word == RoleGeneric && n.Tag != "" {
		word = n.Tag
	}
	if name == "" && !n.isField() {
		name = firstWords(n, mostBytes)
	}
	label := escape(Clip(word, mostBytes)) + " "
	if name != "" {
		label += Quote(Clip(name, mostBytes)) + " "
	}
	return label + n.Ref.String()
}

// firstWords returns a raw subtree's text, or a start of it longer than most.
func firstWords(n *Node, most int) string {
	if n.size <= 8*most || len(n.Children) == 0 {
		return Text(n)
	}
	text := ""
	for _, child := range n.Children {
		if child.size > 0 && !child.States.Has(Hidden) {
			if text += " " + firstWords(child, most); len(text) > most {
				break
			}
		}
	}
	return OneLine(text)
}

// Controls returns the refs that the text format offers as controls, in document order.
func Controls(root *Node) []Ref {
	var refs []Ref
	pruneScope(root, false).Walk(func(n *Node) bool {
		if n.IsControl() {
			refs = append(refs, n.Ref)
		}
		return n.controls > 0 && !n.isClosedSelect() && !n.isAd()
	})
	return refs
}

// Describe returns a raw element with its line and context, or nil if the tree lacks it.
func Describe(root *Node, ref Ref) *pb.Match {
	if path := root.Path(ref); path != nil {
		return describe(path, "")
	}
	return nil
}

func describe(path []*Node, sought string) *pb.Match {
	n, parent := path[len(path)-1], Ref(0)
	if len(path) > 1 {
		parent = path[len(path)-2].Ref
	}
	return &pb.Match{Node: n.message(parent), Line: lineAround(path, sought), Context: contextOf(path)}
}

// lineAround returns the row, item or paragraph that shows the last node of a path.
func lineAround(path []*Node, sought string) string {
	const mostShownBytes = 400
	n := path[len(path)-1]
	shown, settled := n, n.isBlock() && !n.IsControl()
	for _, above := range slices.Backward(path[:len(path)-1]) {
		if above.size > mostShownBytes || above.count > mostShownBytes || above.Role == RoleDocument || above.Tag == "body" {
			break
		}
		isItem := above.Role == "row" || above.Role == "listitem"
		if isItem || !settled && above.isBlock() {
			shown, settled = above, true
		}
		if isItem {
			break
		}
	}
	var parts []string
	size := 0
	textStyle{}.block(pruneScope(shown, n.States.Has(Hidden))).eachLine(func(b *block) bool {
		if size > 0 || shown.size <= mostMatchBytes || containsFold(b.line, sought) {
			parts, size = append(parts, b.line), size+len(b.line)
		}
		return size < mostMatchBytes
	})
	line := excerpt(strings.Join(parts, " "), sought)
	if line == "" {
		return Label(n)
	}
	if !printsRef(line, n.Ref) {
		line = n.Ref.String() + " " + line
	}
	return line
}

func printsRef(line string, ref Ref) bool {
	for {
		before, after, found := strings.Cut(line, ref.String())
		if !found || !strings.HasSuffix(before, `\`) && (after == "" || !isDigit(after[0])) {
			return found
		}
		line = after
	}
}

// excerpt shortens a line around the lower-case text that was sought.
func excerpt(line, sought string) string {
	const room, lead = mostMatchBytes - 32, 200
	if len(line) > room {
		if at := strings.Index(strings.ToLower(line), sought); at > 2*lead && at < len(line) {
			line = ellipsis + line[cutPoint(line, at-lead):]
		}
	}
	return Clip(line, room)
}

// contextOf lists the landmarks and the heading that a path's last node stands under.
func contextOf(path []*Node) (context []string) {
	const mostLandmarks = 8
	var heading *Node
	for i, above := range path[:len(path)-1] {
		if above.isLandmark() || above.IsDialog() || above.isTable() || above.Role == RoleFrame {
			context = append(context, landmarkLabel(above))
			if above.IsDialog() || above.isMargin() || above.Role == RoleFrame {
				heading = nil
			}
		}
		if above.holds&holdsHeading != 0 {
			if last := lastHeading(above.Children[:slices.Index(above.Children, path[i+1])]); last != nil {
				heading = last
			}
		}
	}
	context = context[max(len(context)-mostLandmarks, 0):]
	if heading != nil {
		context = append(context, Label(heading))
	}
	return context
}

func landmarkLabel(n *Node) string {
	if n.Name == "" {
		return n.roleWord() + " " + n.Ref.String()
	}
	return Label(n)
}

func lastHeading(nodes []*Node) *Node {
	for _, n := range slices.Backward(nodes) {
		if n.holds&holdsHeading == 0 || n.States.Has(Hidden) || n.isMargin() || n.IsDialog() || n.Role == RoleFrame {
			continue
		}
		if n.Role == "heading" {
			return n
		}
		if heading := lastHeading(n.Children); heading != nil {
			return heading
		}
	}
	return nil
}

func containsFold(text, lower string) bool {
	return len(text) >= len(lower)/2 && strings.Contains(strings.ToLower(text), lower)
}

// Find searches a raw tree for the visible elements that hold the text, in any
// case, have the role and are among the refs. An empty text or role, or nil refs,
// sets no condition. With text alone, only the innermost elements match. It
// returns the first limit matches, typed and as text.
func Find(root *Node, text, role string, among []Ref, limit int) (*pb.Matches, string) {
	f := finder{text: strings.ToLower(OneLine(text)), role: strings.ToLower(role), limit: limit, matches: &pb.Matches{}}
	if f.role == RoleText {
		f.role = ""
	}
	if f.role == roleClickable {
		f.clickables = refSet(Controls(root))
	}
	if among != nil {
		f.among = refSet(among)
	}
	if f.role == "" && among == nil && f.text != "" {
		f.innermost(root, nil)
	} else {
		f.all(root, nil)
	}
	return f.matches, f.String()
}

func refSet(refs []Ref) map[Ref]bool {
	set := make(map[Ref]bool, len(refs))
	for _, ref := range refs {
		set[ref] = true
	}
	return set
}

type finder struct {
	text, role        string
	among, clickables map[Ref]bool
	limit             int
	matches           *pb.Matches
}

func (f *finder) add(path []*Node) {
	if f.matches.Total++; len(f.matches.Matches) < f.limit {
		f.matches.Matches = append(f.matches.Matches, describe(path, f.text))
	}
}

func (f *finder) holds(text string) bool { return text != "" && containsFold(OneLine(text), f.text) }

func (f *finder) all(n *Node, path []*Node) {
	if n.States.Has(Hidden) || n.isText() {
		return
	}
	path = append(path, n)
	hasRole := f.role == "" || f.clickables == nil && n.hasRole(f.role) || f.clickables[n.Ref] && !n.isWidget()
	if hasRole && (f.among == nil || f.among[n.Ref]) && (f.text == "" || f.holds(n.Name) || f.holds(Text(n))) {
		f.add(path)
	}
	for _, child := range n.Children {
		f.all(child, path)
	}
}

// innermost reports whether the subtree holds a match. A phrase may run across
// inline elements, and a match inside a control is the control.
func (f *finder) innermost(n *Node, path []*Node) bool {
	if n.States.Has(Hidden) || n.isText() {
		return false
	}
	path = append(path, n)
	own := n.Role != RoleDocument && (f.holds(n.Name) || f.holds(n.Value))
	if n.isWidget() && n.controls == 1 && !n.States.Has(Editable) {
		if own = own || f.holds(Text(n)); own {
			f.add(path)
		}
		return own
	}
	inText := slices.ContainsFunc(n.Children, func(child *Node) bool {
		return child.isText() && !child.States.Has(Hidden) && f.holds(child.Name)
	})
	if inText {
		f.add(path)
	}
	found := inText
	for _, child := range n.Children {
		found = f.innermost(child, path) || found
	}
	if !found && (own || n.isBlock() && f.inRuns(n)) {
		f.add(path)
		return true
	}
	return found
}

// inRuns reports whether a run of the node's inline children holds the text.
func (f *finder) inRuns(n *Node) bool {
	if len(n.Children) == 1 && len(n.Children[0].Children) == 0 {
		return false
	}
	var run []byte
	for _, child := range n.Children {
		if !child.isBlock() {
			run = appendWords(run, child, Hidden)
		} else {
			run = append(run, ' ')
		}
	}
	return f.holds(string(run))
}

// String lists the matches, each group under its context.
func (f *finder) String() string {
	total := int(f.matches.Total)
	if total == 0 {
		return "no matches"
	}
	lines := []string{strings.Replace(Counted(total, "match"), "matchs", "matches", 1)}
	var context []string
	for _, m := range f.matches.Matches {
		if !slices.Equal(context, m.Context) {
			if context = m.Context; len(context) == 0 {
				lines = append(lines, "on the page:")
			} else {
				lines = append(lines, "in "+strings.Join(context, " > ")+":")
			}
		}
		lines = append(lines, margin(min(len(context), 1))+m.Line)
	}
	if rest := total - len(f.matches.Matches); rest > 0 {
		lines = append(lines, ellipsis+" "+Counted(rest, "other")+"; narrow the search or raise the limit")
	}
	return strings.Join(lines, "\n")
}
