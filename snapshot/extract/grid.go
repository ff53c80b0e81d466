package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	mostColumns     = 1000
	mostColumnBytes = 200 // A column's name is in every row of JSON.
	// Spans and short rows make more of a grid than the page has cells. One read
	// may add this much to what the page holds.
	mostAddedCells  = 100_000
	mostCopiedBytes = 4 << 20
)

// placed is a cell with the rows and columns that it covers. The ends are exclusive.
type placed struct {
	cell                     *node
	top, bottom, left, right int
}

// spanOf reads colspan or rowspan, or its ARIA form, as HTML does: by its leading digits, and 1 if it has none.
func spanOf(cell *node, attribute string) int {
	value := strings.TrimPrefix(strings.TrimSpace(cmp.Or(cell.Attr(attribute), cell.Attr("aria-"+attribute))), "+")
	digits := value[:len(value)-len(strings.TrimLeft(value, "0123456789"))]
	if digits == "" {
		return 1
	}
	span, _ := strconv.ParseUint(digits, 10, 16) // Too large a number gives the largest.
	return int(span)
}

// place gives each cell its columns, and drops the columns in which no cell starts.
func (t *sheet) place() (cells []placed, width int, tooWide bool) {
	var busyUntil []int
	groupEnd := 0
	for y, row := range t.rows {
		for groupEnd < len(t.rows) && (groupEnd <= y || t.rows[groupEnd].group == row.group) {
			groupEnd++
		}
		x := 0
		for _, cell := range row.cells {
			for x < len(busyUntil) && busyUntil[x] > y {
				x++
			}
			if x >= mostColumns {
				tooWide = true
				break
			}
			p := placed{cell, y, groupEnd, x, min(x+max(spanOf(cell, "colspan"), 1), mostColumns)}
			if down := spanOf(cell, "rowspan"); down > 0 {
				p.bottom = min(y+down, groupEnd)
			}
			busyUntil = append(busyUntil, make([]int, max(p.right-len(busyUntil), 0))...)
			for ; x < p.right; x++ {
				busyUntil[x] = max(busyUntil[x], p.bottom)
			}
			cells = append(cells, p)
		}
	}
	startsBefore := make([]int, len(busyUntil)+1)
	for _, p := range cells {
		startsBefore[p.left+1] = 1
	}
	for x := range busyUntil {
		startsBefore[x+1] += startsBefore[x]
	}
	for i, p := range cells {
		cells[i].left, cells[i].right = startsBefore[p.left], startsBefore[p.right]
	}
	return cells, startsBefore[len(busyUntil)], tooWide
}

// fill writes each cell's text in the places that it covers, within the limits.
func (r *reader) fill(t *sheet) [][]string {
	cells, width, tooWide := t.place()
	if tooWide {
		r.note("Columns of %s past %d are left out.", t.node.Ref, mostColumns)
	}
	height := min(len(t.rows), (2*len(cells)+mostAddedCells-r.addedCells)/max(width, 1))
	if height < len(t.rows) {
		r.note("The last %s of %s are left out: spans and short rows would add over %d cells.",
			snapshot.Counted(len(t.rows)-height, "row"), t.node.Ref, mostAddedCells)
	}
	r.addedCells += max(height*width-2*len(cells), 0)
	grid := make([][]string, height)
	for y := range grid {
		grid[y] = make([]string, width)
	}
	uncopied := false
	for _, p := range cells {
		if p.top >= height {
			break
		}
		text := wordsOf(p.cell)
		if text == "" {
			continue
		}
		p.bottom = min(p.bottom, height)
		if copied := ((p.bottom-p.top)*(p.right-p.left) - 1) * len(text); r.copiedBytes+copied <= mostCopiedBytes {
			r.copiedBytes += copied
		} else {
			p.bottom, p.right, uncopied = p.top+1, p.left+1, true
		}
		for _, line := range grid[p.top:p.bottom] {
			for x := p.left; x < p.right; x++ {
				line[x] = text
			}
		}
	}
	if uncopied {
		r.note("Some spanning cells of %s are given only once: their copies would pass %d MiB.", t.node.Ref, mostCopiedBytes>>20)
	}
	return grid
}

// layOut makes the typed table. It leaves out empty rows, and repeats of the header.
func (r *reader) layOut(t *sheet) *pb.Table {
	grid := r.fill(t)
	table := &pb.Table{Ref: uint64(t.node.Ref), Caption: snapshot.OneLine(t.node.Name)}
	start, end := 0, min(t.headers, len(grid))
	// One cell across the top is a title, and names no column.
	for ; start < end && t.width > 1 && len(t.rows[start].cells) == 1 && grid[start][0] == grid[start][len(grid[start])-1]; start++ {
		table.Caption = cmp.Or(table.Caption, grid[start][0])
	}
	header := grid[start:end]
	table.Columns = columnNames(header)
	for y := end; y < len(grid); y++ {
		repeat := len(header) > 0 && slices.Equal(grid[y], header[len(header)-1]) && (r.isHeaderRow(t.rows[y]) || t.rows[y].group.Tag == "tfoot")
		if !repeat && slices.ContainsFunc(grid[y], func(text string) bool { return text != "" }) {
			table.Rows = append(table.Rows, &pb.TableRow{Ref: uint64(t.rows[y].node.Ref), Cells: grid[y]})
		}
	}
	return table
}

// columnNames joins stacked headers, and makes each name unique.
func columnNames(header [][]string) (names []string) {
	if len(header) == 0 {
		return nil
	}
	uses := map[string]int{}
	for x := range header[0] {
		var parts []string
		for _, line := range header {
			if line[x] != "" {
				parts = append(parts, line[x])
			}
		}
		base := cmp.Or(snapshot.Clip(strings.Join(slices.Compact(parts), " / "), mostColumnBytes), "column "+strconv.Itoa(x+1))
		name := base
		for uses[name] > 0 {
			uses[base]++
			name = base + " " + strconv.Itoa(uses[base])
		}
		uses[name]++
		names = append(names, name)
	}
	return names
}
