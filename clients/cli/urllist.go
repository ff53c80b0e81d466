package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

const (
	maxListBytes   = 16 << 20
	maxHeadingRows = 10
)

// listFlags settle what a list's content leaves open.
type listFlags struct {
	Column    string `placeholder:"NAME|N" help:"The list's column of addresses: its heading, or its number from 1."`
	Separator string `enum:"auto,comma,semicolon,tab,pipe,none" default:"auto" help:"What separates the list's columns: comma, semicolon, tab, pipe, or none for an address a line."`
}

// urlList is what was read from a list, and what was left out of it.
type urlList struct {
	urls    []string
	skipped []string
}

// row is a line of a list, or a record of a table.
type row struct {
	line      int
	cells     []string
	addresses []string // For each cell, its URL or "".
}

func newRow(line int, cells ...string) row {
	r := row{line, cells, make([]string, len(cells))}
	for i, cell := range cells {
		r.cells[i], r.addresses[i] = trimBlank(cell), listedAddress(cell)
	}
	return r
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func (r row) address(i int) string {
	if i < len(r.addresses) {
		return r.addresses[i]
	}
	return ""
}

func (r row) hasAddress() bool { return slices.Max(r.addresses) != "" }
func (r row) isEmpty() bool    { return strings.Trim(strings.Join(r.cells, ""), `,;|" `) == "" }

func isComment(line string) bool {
	return slices.ContainsFunc([]string{"#", "// ", "//http", "```"}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// readURLList reads one address a line, or a column of a spreadsheet's export.
// Where the content allows two readings, it stops and says how to choose.
func readURLList(content []byte, flags listFlags) (urlList, error) {
	var err error
	lines := strings.Split(unixLines(content), "\n")
	separator := separatorNames[flags.Separator]
	if declared := declaresSeparator().FindStringSubmatch(lines[0]); declared != nil {
		if lines[0] = ""; flags.Separator == "auto" {
			separator = rune(declared[1][0])
		}
	}
	plain := plainRows(lines)
	if separator == 0 && flags.Separator != "none" {
		if separator, err = findSeparator(lines, plain, flags.Column != ""); err != nil {
			return urlList{}, err
		}
	}
	rows := plain
	if separator != 0 {
		if rows, err = tableRows(lines, separator); err != nil {
			return urlList{}, err
		}
	}
	column, err := findColumn(rows, flags.Column)
	if err == nil && separator != 0 {
		err = checkTable(lines, rows, separator, column)
	}
	if err != nil {
		return urlList{}, err
	}
	return takeColumn(rows, column)
}

func plainRows(lines []string) (rows []row) {
	for i, line := range lines {
		if r := newRow(i+1, line); !r.isEmpty() && !isComment(r.cells[0]) && !isComment(unwrap(line)) {
			rows = append(rows, r)
		}
	}
	return rows
}

// meantAsAddress matches what must not be skipped as a heading.
var meantAsAddress = lazy.Regexp(`(?i):/|//|\bwww\.|^https?\b|\w\.[a-z]{2,}\b`)

func takeColumn(rows []row, column int) (list urlList, err error) {
	var headings []string
	for _, r := range rows {
		cell := r.cell(column)
		switch address := r.address(column); {
		case address != "":
			list.urls = append(list.urls, address)
		case slices.Contains(headings, cell) && cell != "": // Joined files repeat their heading.
		case len(list.urls) == 0 && len(list.skipped) < maxHeadingRows && !meantAsAddress().MatchString(cell):
			headings = append(headings, cell)
			list.skipped = append(list.skipped, fmt.Sprintf("line %d is taken as a heading: %.80q", r.line, strings.Join(r.cells, " ")))
		case cell == "":
			list.skipped = append(list.skipped, fmt.Sprintf("line %d has nothing in column %d, and is skipped", r.line, column+1))
		default:
			return urlList{}, fmt.Errorf("line %d: %.120q is not one http, https or file address; "+
				"correct it (a space in an address is %%20), or start the line with # to skip it", r.line, cell)
		}
	}
	if len(list.urls) == 0 {
		return urlList{}, errors.New("it holds no address; write one a line, such as https://example.com/")
	}
	return list, nil
}
