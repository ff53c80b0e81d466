package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

var (
	separatorNames    = map[string]rune{"tab": '\t', "comma": ',', "semicolon": ';', "pipe": '|'}
	declaresSeparator = lazy.Regexp(`(?i)^"?sep=([,;|\t])"?[ ,;]*$`)
	addressHeading    = lazy.Regexp(`(?i)^(page[ _-]?|web[ _-]?)?(urls?|uris?|links?|href|site|address|domain)$`)
)

// tableRows reads the lines as CSV, without comments and empty rows.
func tableRows(lines []string, separator rune) ([]row, error) {
	var text strings.Builder
	for _, line := range lines {
		if isComment(strings.TrimLeft(line, " \ufeff")) {
			line = ""
		}
		text.WriteString(strings.Trim(line, " \ufeff") + "\n")
	}
	rows, err := readRecords(text.String(), separator, true)
	// Leniency suits a stray quote in a cell, but would let an unclosed one swallow rows.
	if slices.ContainsFunc(rows, func(r row) bool { return strings.Contains(strings.Join(r.cells, ""), "\n") }) {
		rows, err = readRecords(text.String(), separator, false)
	}
	return rows, err
}

func readRecords(text string, separator rune, lenient bool) (rows []row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, lenient, separator != '\t'
	for {
		cells, err := reader.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: a quote is not closed, or not doubled inside a cell; correct it", broken.StartLine)
		} else if errors.Is(err, io.EOF) {
			return rows, nil
		}
		line, _ := reader.FieldPos(0)
		if r := newRow(line, cells...); !r.isEmpty() && !strings.HasPrefix(strings.Join(r.cells, ""), "# ") {
			rows = append(rows, r)
		}
	}
}

// findSeparator returns 0 for a list of one address a line. An address may hold
// any separator but the tab, so only lines that are no address prove a table.
func findSeparator(lines []string, plain []row, wantsColumn bool) (best rune, err error) {
	whole := map[int]bool{}
	for _, r := range plain {
		whole[r.line] = r.hasAddress()
	}
	most := 0
	for _, separator := range "\t,;|" {
		if !slices.ContainsFunc(plain, func(r row) bool { return strings.ContainsRune(r.cells[0], separator) }) {
			continue
		}
		rows, broken := tableRows(lines, separator)
		if broken != nil {
			err = broken
		} else if score := tableScore(rows, whole); score > most {
			best, most = separator, score
		}
	}
	if best != 0 {
		return best, nil
	} else if err != nil {
		return 0, err
	}
	return doubtfulSeparator(plain, wantsColumn)
}

// tableScore counts the rows that split, or is 0 if nothing shows a table.
func tableScore(rows []row, whole map[int]bool) int {
	heading, data := splitHeading(rows)
	split, proven := 0, false
	for _, r := range data {
		if len(r.cells) > 1 && r.hasAddress() {
			split, proven = split+1, proven || !whole[r.line]
		}
	}
	sameWidth := !slices.ContainsFunc(data, func(r row) bool { return len(r.cells) != len(heading.cells) })
	if len(heading.cells) > 1 && (sameWidth || proven) {
		return split + 1
	} else if proven {
		return split
	}
	return 0
}

// doubtfulSeparator deals with lines that each read as one address, and as cells too.
func doubtfulSeparator(plain []row, wantsColumn bool) (rune, error) {
	_, data := splitHeading(plain)
	if !slices.ContainsFunc(data, row.hasAddress) {
		return 0, nil
	}
	above := plain[:len(plain)-len(data)]
	for _, name := range []string{"comma", "semicolon", "pipe"} {
		splits := func(r row) bool {
			return strings.ContainsRune(unwrap(r.cells[0]), separatorNames[name]) && !strings.HasPrefix(r.cells[0], `"`)
		}
		headed := slices.ContainsFunc(above, splits)
		doubtful := slices.IndexFunc(data, func(r row) bool { return splits(r) && (headed || secondAddress().MatchString(r.cells[0])) })
		if !slices.ContainsFunc(data, func(r row) bool { return !splits(r) }) {
			doubtful = 0
		}
		if doubtful >= 0 && wantsColumn {
			return separatorNames[name], nil
		} else if doubtful >= 0 {
			return 0, fmt.Errorf("line %d: %.120q may be one address or several cells; pass --separator none or --separator %s",
				data[doubtful].line, data[doubtful].cells[0], name)
		}
	}
	return 0, nil
}

// splitHeading returns the rows from the first with an address on, and the
// widest row above them, which names the columns.
func splitHeading(rows []row) (heading row, data []row) {
	first := slices.IndexFunc(rows, row.hasAddress)
	for _, r := range rows[:max(first, 0)] {
		if len(r.cells) >= len(heading.cells) && !slices.ContainsFunc(heading.cells, addressHeading().MatchString) || slices.ContainsFunc(r.cells, addressHeading().MatchString) {
			heading = r
		}
	}
	return heading, rows[max(first, 0):]
}

// findColumn returns the index of the column of addresses.
func findColumn(rows []row, chosen string) (int, error) {
	if chosen != "" {
		return chosenColumn(rows, chosen)
	}
	heading, data := splitHeading(rows)
	counts := map[int]int{}
	var some []int
	for _, r := range data {
		for i, address := range r.addresses {
			if address != "" {
				if counts[i]++; counts[i] == 1 {
					some = append(some, i)
				}
			}
		}
	}
	named := slices.DeleteFunc(slices.Clone(some), func(i int) bool { return !addressHeading().MatchString(heading.cell(i)) })
	full := slices.DeleteFunc(slices.Clone(some), func(i int) bool { return counts[i]*2 < len(data) })
	for _, candidates := range [][]int{some, named, full} {
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	if len(some) == 0 {
		return 0, nil
	}
	return 0, fmt.Errorf("line %d: columns %d and %d both hold addresses; choose one with --column, by its heading or number",
		data[0].line, min(some[0], some[1])+1, max(some[0], some[1])+1)
}

func chosenColumn(rows []row, chosen string) (int, error) {
	if number, err := strconv.Atoi(chosen); err == nil && number > 0 {
		return number - 1, nil
	}
	matches := func(cell string) bool { return strings.EqualFold(cell, trimBlank(chosen)) }
	for _, r := range rows[:min(len(rows), maxHeadingRows)] {
		if i := slices.IndexFunc(r.cells, matches); i >= 0 && slices.ContainsFunc(r.cells[i+1:], matches) {
			return 0, fmt.Errorf("line %d: several columns are headed %q; give --column a number", r.line, chosen)
		} else if i >= 0 {
			return i, nil
		}
	}
	return 0, fmt.Errorf("no column is headed %q; give --column a heading from the top of the file, or a number from 1", chosen)
}

// checkTable refuses a row whose address may have been cut at a separator, or
// lies in another column, and a comment that may be a row.
func checkTable(lines []string, rows []row, separator rune, column int) error {
	heading, data := splitHeading(rows)
	width := len(heading.cells)
	if width < 2 && len(data) > 0 {
		width = len(slices.MinFunc(data, func(a, b row) int { return len(a.cells) - len(b.cells) }).cells)
	}
	for _, r := range data {
		if separator != '\t' && len(r.cells) > width && strings.Join(r.cells[width:], "") != "" {
			return fmt.Errorf("line %d has %d cells where other lines have %d; put double quotes around a cell that holds %q",
				r.line, len(r.cells), width, separator)
		}
	}
	for i, line := range lines {
		if strings.HasPrefix(line, "#") && column > 0 && newRow(0, strings.Split(line, string(separator))...).address(column) != "" {
			return fmt.Errorf("line %d may be a comment or a row; delete it, or put double quotes around its first cell", i+1)
		}
	}
	return nil
}
