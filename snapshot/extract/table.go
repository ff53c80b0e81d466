package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const mostNamedOthers = 10

func (r *reader) table() (*pb.Reading, error) {
	chosen, others := r.chooseTable()
	if chosen == nil {
		return nil, r.nothing("table", "read it as records for repeated cards, or as text")
	}
	table := r.layOut(chosen)
	if len(table.Rows) == 0 {
		r.note("%s has no rows.", describeTable(chosen))
	}
	if len(others) > 0 {
		var names []string
		for _, other := range others[:min(len(others), mostNamedOthers)] {
			names = append(names, describeTable(other))
		}
		r.note("This is %s. Others, to read by target: %s.", describeTable(chosen), listed(names, len(others)))
	}
	return &pb.Reading{Text: r.formatTable(table), Form: &pb.Reading_Table{Table: table}}, nil
}

func listed(names []string, total int) string {
	if total > len(names) {
		names = append(names, fmt.Sprintf("and %d more", total-len(names)))
	}
	return strings.Join(names, "; ")
}

func describeTable(t *sheet) string {
	return fmt.Sprintf("%s (%s)", snapshot.Label(t.node), snapshot.Counted(len(t.rows)-t.headers, "row"))
}

// chooseTable returns the scope if it is a table, or the main table in it, or
// else the table around it. The others are ranked.
func (r *reader) chooseTable() (chosen *sheet, others []*sheet) {
	sheets := r.sheets()
	if len(sheets) == 0 {
		if table := r.around(isTable); table != nil {
			return r.newSheet(table), nil
		}
		return nil, nil
	}
	skip := 0
	if sheets[0].node == r.scope {
		skip = 1
	}
	slices.SortStableFunc(sheets[skip:], func(a, b *sheet) int { return cmp.Compare(b.worth, a.worth) })
	return sheets[0], slices.DeleteFunc(sheets[1:], func(t *sheet) bool { return t.layout || t.headers == len(t.rows) })
}

// sheets lists the tables in the scope that have cells, in document order.
func (r *reader) sheets() (sheets []*sheet) {
	var visit func(n *node, margin bool)
	visit = func(n *node, margin bool) {
		margin = margin || isMargin(n)
		if isTable(n) {
			if t := r.newSheet(n); t.width > 0 {
				if margin {
					t.worth /= 10
				}
				if last := len(sheets) - 1; last >= 0 && t.takeHeader(sheets[last]) {
					sheets = sheets[:last]
				}
				sheets = append(sheets, t)
			}
		}
		for _, child := range n.Children {
			visit(child, margin)
		}
	}
	visit(r.scope, false)
	return sheets
}

// sheet is a table's rows and cells, before its spans are laid out.
type sheet struct {
	node    *node
	rows    []row // The header first and the footer last.
	headers int   // How many of the rows are the header.
	width   int   // The most cells in a row.
	layout  bool  // It seems only to arrange things.
	worth   float64
}

type row struct {
	node, group *node
	cells       []*node
}

func (r *reader) newSheet(table *node) *sheet {
	t := &sheet{node: table}
	t.collect(table, table)
	order := map[string]int{"thead": -1, "tfoot": 1}
	slices.SortStableFunc(t.rows, func(a, b row) int { return order[a.group.Tag] - order[b.group.Tag] })
	filled := 0
	for _, row := range t.rows {
		t.width = max(t.width, len(row.cells))
		for _, cell := range row.cells {
			if m := r.measured(cell); m.text > 0 && m.tables == 0 {
				filled++
			}
		}
	}
	t.headers = r.countHeaders(t)
	declared := t.headers > 0 || table.Attr("role") != "" || table.Name != ""
	t.layout = !declared && (len(t.rows) < 2 || t.width < 2 || 2*(r.measured(table).tables-1) > filled)
	t.worth = float64(filled)
	switch {
	case t.layout:
		t.worth /= 100
	case declared:
		t.worth *= 3
	}
	return t
}

func (t *sheet) collect(parent, group *node) {
	for _, n := range parent.Children {
		switch {
		case n.Role == "row":
			cells := outermost(n, func(part *node) bool { return isCell(part) || isTable(part) })
			t.rows = append(t.rows, row{n, group, slices.DeleteFunc(cells, isTable)})
		case n.Role == "rowgroup":
			t.collect(n, n)
		case !isTable(n):
			t.collect(n, group)
		}
	}
}

// takeHeader joins a header that stands still to the table that scrolls below it.
func (t *sheet) takeHeader(above *sheet) bool {
	if t.headers > 0 || above.headers != len(above.rows) || above.width != t.width {
		return false
	}
	t.rows, t.headers, t.layout, t.worth = slices.Concat(above.rows, t.rows), above.headers, false, 3*t.worth
	return true
}

func (r *reader) countHeaders(t *sheet) (count int) {
	for count < len(t.rows) && t.rows[count].group.Tag == "thead" {
		count++
	}
	if count > 0 || len(t.rows) == 0 {
		return count
	}
	for count < len(t.rows) && r.isHeaderRow(t.rows[count]) {
		// One cell across the table, below the columns' names, starts a section.
		if count > 0 && len(t.rows[count].cells) == 1 && len(t.rows[count-1].cells) > 1 && spanOf(t.rows[count].cells[0], "colspan") >= t.width {
			break
		}
		count++
	}
	switch {
	case count == len(t.rows):
		return 1
	case count == 0 && len(t.rows) > 1 && t.width > 1 && r.isBoldRow(t.rows[0]) && !r.isBoldRow(t.rows[1]):
		return 1
	}
	return count
}

// isHeaderRow allows for an empty corner, which makes browsers call the cells after it row headers.
func (r *reader) isHeaderRow(row row) (found bool) {
	for i, cell := range row.cells {
		switch {
		case cell.Role == "columnheader", cell.Tag == "th" && i > 0 && cell.Attr("scope") == "":
			found = true
		case r.measured(cell).text > 0:
			return false
		}
	}
	return found
}

// isBoldRow finds the header of a table that has no header cells.
func (r *reader) isBoldRow(row row) bool {
	filled := 0
	for _, cell := range row.cells {
		text := r.measured(cell).text
		if text == 0 {
			continue
		}
		if cell.Count() > 20 {
			return false
		}
		bold := first(cell, func(n *node) bool { return n.Tag == "b" || n.Tag == "strong" })
		if bold == nil || r.measured(bold).text < text {
			return false
		}
		filled++
	}
	return filled > 1
}
