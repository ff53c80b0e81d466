package page

import (
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/snapshot"
)

var errBadReport = errors.New("the probe's report is malformed")

// mirror is Go's copy of what one probe has reported. report.ts has the format.
type mirror struct {
	identity      string // Tells a probe from its successor in the same context.
	applied       int64  // The number of the last report.
	root          int
	focused       int
	blank         bool // The document has no element in its body, and its probe will say when that changes.
	frameElements int  // Counts the records of frame elements.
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

// apply takes in a report, and returns whether the probe read the whole document for it.
func (m *mirror) apply(report string, takeRefs func(count int) snapshot.Ref) (whole bool, err error) {
	line, records, _ := strings.Cut(report, "\n")
	header := gjson.Parse(line)
	if identity := header.Get("identity").Str; identity != m.identity {
		*m = mirror{identity: identity}
	}
	if m.entries == nil || header.Get("resend").Bool() {
		m.entries = make(map[int]*entry, len(records)/64)
	}
	fresh := int(header.Get("ids").Int()) - m.ids
	if fresh < 0 || fresh > maxNewIDs {
		return false, errBadReport
	}
	m.grow(fresh, takeRefs(fresh))
	var elements []int
	for record := range strings.Lines(records) {
		id, err := m.applyRecord(strings.TrimSuffix(record, "\n"))
		if err != nil {
			m.applied = -1
			return false, err
		}
		elements = append(elements, id)
	}
	for _, id := range elements {
		if e := m.entries[id]; e != nil {
			for _, child := range e.children {
				if below := m.entries[child]; below != nil {
					below.parent = id
				}
			}
		}
	}
	m.applied, m.root = header.Get("number").Int(), int(header.Get("root").Int())
	m.blank = header.Get("blank").Bool()
	return header.Get("whole").Bool(), nil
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

// fields reads a record's fields in turn.
type fields struct {
	rest    string
	escaped bool // Some field holds a tab or a line break.
	bad     bool
}

var unescaper = strings.NewReplacer("\r", "\n", "\f", "\t")

func (f *fields) text() (field string) {
	field, f.rest, _ = strings.Cut(f.rest, "\t")
	if f.escaped {
		return unescaper.Replace(field)
	}
	return field
}

func (f *fields) parse(digits string) int {
	n, err := strconv.Atoi(digits)
	f.bad = f.bad || err != nil
	return n
}

func (f *fields) number() int { return f.parse(f.text()) }

func (f *fields) numbers() []int {
	list := f.text()
	if list == "" {
		return nil
	}
	numbers := make([]int, 0, strings.Count(list, ",")+1)
	for digits := range strings.SplitSeq(list, ",") {
		numbers = append(numbers, f.parse(digits))
	}
	return numbers
}

func (m *mirror) applyRecord(record string) (id int, err error) {
	f := fields{rest: record, escaped: strings.Contains(record, "\r") || strings.Contains(record, "\f")}
	kind := f.text()
	if kind == "x" {
		for _, gone := range f.numbers() {
			delete(m.entries, gone)
		}
		return 0, nil
	}
	id = f.number()
	next := entry{facts: snapshot.Facts{Ref: m.refOf(id), Role: snapshot.RoleText}}
	facts := &next.facts
	if kind == "t" {
		facts.States, facts.Name = snapshot.States(f.number()), f.text()
	} else {
		next.children = f.numbers()
		facts.Role, facts.Tag, facts.States, facts.Level = f.text(), f.text(), snapshot.States(f.number()), f.number()
		facts.Name, facts.Value, facts.URL = f.text(), f.text(), f.text()
		for f.rest != "" {
			facts.Attrs = append(facts.Attrs, snapshot.Attr{Name: f.text(), Value: f.text()})
		}
		slices.SortFunc(facts.Attrs, func(a, b snapshot.Attr) int { return strings.Compare(a.Name, b.Name) })
	}
	if f.bad || facts.Ref == 0 || kind != "t" && kind != "e" {
		return 0, errBadReport
	}
	if facts.States.Has(snapshot.Focused) {
		m.focused = id
	}
	if facts.Role == snapshot.RoleFrame {
		next.extra = snapshot.Busy
		m.frameElements++
	}
	if old := m.entries[id]; old != nil {
		m.invalidate(old)
		next.parent = old.parent
	}
	m.entries[id] = &next
	return id, nil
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
