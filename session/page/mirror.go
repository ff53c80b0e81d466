package page

import (
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/snapshot"
)

var errBadReport = errors.New("the probe's report is malformed")

// mirror is Go's copy of what one probe has reported.
type mirror struct {
	identity      string // Tells a probe from its successor in the same context.
	applied       int64  // The number of the last report.
	root          int
	focused       int
	blank         bool            // The document has no element in its body, and its probe will say when that changes.
	frameElements int             // Counts the records of frame elements.
	unreadFrames  snapshot.States // The states of a frame's element that has been given no document.
	entries       map[int]*entry
	spans         []span
	ids           int // How many of the probe's ids have a ref.
	redacted      int // The redactor's version that the built nodes reflect.
}

type entry struct {
	facts    snapshot.Facts
	children []int
	parent   int
	inner    *snapshot.Node  // A frame's document.
	extra    snapshot.States // A frame's states.
	built    *snapshot.Node  // nil if the entry or one below it has changed.
	building bool
}

// span gives refs to a run of the probe's ids. Frames take turns in drawing
// refs from their page, so a probe's are not all in one run.
type span struct {
	id    int
	ref   snapshot.Ref
	count int
}

// maxNewIDs is far above what the probe's own limits let one report use.
const maxNewIDs = 1 << 24

// apply takes in a report and the facts that went ahead of it, and returns
// whether the probe read the whole document for it.
func (m *mirror) apply(report string, ahead []*entry, takeRefs func(count int) snapshot.Ref) (whole bool, err error) {
	line, rest, _ := strings.Cut(report, "\n")
	shape, facts, _ := strings.Cut(rest, "\n")
	header := gjson.Parse(line)
	if identity := header.Get("identity").Str; identity != m.identity {
		*m = mirror{identity: identity, unreadFrames: m.unreadFrames}
	}
	m.applied = -1 // Until all is in, so that a bad report is sent anew.
	fresh, linesAhead := int(header.Get("ids").Int())-m.ids, header.Get("linesAhead").Int()
	if linesAhead == 0 {
		ahead = nil // They were for a report that was lost.
	}
	changed := appendFacts(ahead, facts)
	if fresh < 0 || fresh > maxNewIDs || int64(len(ahead)) != linesAhead || strings.Count(shape, " ") != len(changed) {
		return false, errBadReport
	}
	if m.entries == nil || header.Get("resend").Bool() {
		m.entries = make(map[int]*entry, len(changed))
	}
	m.grow(fresh, takeRefs(fresh))
	for _, gone := range header.Get("gone").Array() {
		delete(m.entries, int(gone.Int()))
	}
	if err := m.placeAll(changed, shape); err != nil {
		return false, err
	}
	m.applied, m.root = header.Get("number").Int(), int(header.Get("root").Int())
	m.blank = header.Get("blank").Bool()
	return header.Get("whole").Bool(), nil
}

func (m *mirror) placeAll(changed []*entry, shape string) error {
	ids := make([]int, len(changed))
	for i, e := range changed {
		var item string
		if item, shape, _ = strings.Cut(shape, " "); item == "" {
			continue
		}
		family, err := parseIDs(item)
		if err != nil || m.refOf(family[0]) == 0 {
			return errBadReport
		}
		ids[i], e.children = family[0], family[1:]
		m.place(ids[i], e)
	}
	for i, e := range changed {
		for _, child := range e.children {
			if below := m.entries[child]; below != nil {
				below.parent = ids[i]
			}
		}
	}
	return nil
}

func (m *mirror) place(id int, e *entry) {
	e.facts.Ref = m.refOf(id)
	if e.facts.States.Has(snapshot.Focused) {
		m.focused = id
	}
	if e.facts.Role == snapshot.RoleFrame {
		e.extra = m.unreadFrames
		m.frameElements++
	}
	if old := m.entries[id]; old != nil {
		m.invalidate(old)
		e.parent = old.parent
	}
	m.entries[id] = e
}

func (m *mirror) grow(count int, first snapshot.Ref) {
	if count == 0 {
		return
	}
	if last := len(m.spans) - 1; last >= 0 && m.spans[last].ref+snapshot.Ref(m.spans[last].count) == first {
		m.spans[last].count += count
	} else {
		m.spans = append(m.spans, span{m.ids + 1, first, count})
	}
	m.ids += count
}

func (m *mirror) refOf(id int) snapshot.Ref {
	i := sort.Search(len(m.spans), func(i int) bool { return m.spans[i].id+m.spans[i].count > id })
	if id < 1 || i == len(m.spans) {
		return 0
	}
	return m.spans[i].ref + snapshot.Ref(id-m.spans[i].id)
}

// idOf returns the probe's id of a node that is in this document now, or 0.
func (m *mirror) idOf(ref snapshot.Ref) int {
	i := sort.Search(len(m.spans), func(i int) bool { return m.spans[i].ref+snapshot.Ref(m.spans[i].count) > ref })
	if i == len(m.spans) || ref < m.spans[i].ref {
		return 0
	}
	if id := m.spans[i].id + int(ref-m.spans[i].ref); m.entries[id] != nil {
		return id
	}
	return 0
}

func (m *mirror) invalidate(e *entry) {
	for ; e != nil && e.built != nil; e = m.entries[e.parent] {
		e.built = nil
	}
}

// setFrame puts a document, which may be nil, into the element that holds it.
func (m *mirror) setFrame(id int, inner *snapshot.Node, states snapshot.States) {
	if e := m.entries[id]; e != nil && (e.inner != inner || e.extra != states) {
		e.inner, e.extra = inner, states
		m.invalidate(e)
	}
}

// tree returns the document's tree, building only the nodes that have changed.
func (m *mirror) tree(secrets *redactor) *snapshot.Node {
	if version := secrets.version(); version != m.redacted {
		m.redacted = version
		for _, e := range m.entries {
			e.built = nil
		}
	}
	return m.build(m.root, secrets)
}

func (m *mirror) build(id int, secrets *redactor) *snapshot.Node {
	e := m.entries[id]
	if e == nil || e.building {
		return nil
	}
	if e.built != nil {
		return e.built
	}
	e.building = true
	var children []*snapshot.Node
	if e.inner != nil {
		children = []*snapshot.Node{e.inner}
	} else if len(e.children) > 0 {
		children = make([]*snapshot.Node, 0, len(e.children))
		for _, child := range e.children {
			if node := m.build(child, secrets); node != nil {
				children = append(children, node)
			}
		}
	}
	facts := secrets.facts(e.facts)
	facts.States |= e.extra
	e.built, e.building = snapshot.NewNode(facts, children), false
	return e.built
}

// path returns the built nodes from the document's root down to an entry.
func (m *mirror) path(id int) []*snapshot.Node {
	var path []*snapshot.Node
	for e := m.entries[id]; e != nil && e.built != nil && len(path) <= len(m.entries); e = m.entries[e.parent] {
		path = append(path, e.built)
	}
	slices.Reverse(path)
	return path
}
