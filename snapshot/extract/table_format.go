package extract

import (
	"encoding/csv"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

func (r *reader) formatTable(table *pb.Table) string {
	each := func(format func(cells []string) string) (lines []string) {
		for _, row := range table.Rows {
			lines = append(lines, format(row.Cells))
		}
		return lines
	}
	switch r.options.GetTableFormat() {
	case pb.TableFormat_TABLE_FORMAT_MARKDOWN:
		return strings.TrimSuffix(r.fitItems("row", markdownHeader(table), each(markdownRow), "\n", ""), "\n")
	case pb.TableFormat_TABLE_FORMAT_CSV:
		return r.fitItems("row", csvRow(table.Columns), each(csvRow), "", "")
	}
	var keys []string
	for _, column := range table.Columns {
		keys = append(keys, toJSON(column)+":")
	}
	return r.fitItems("row", "[", each(func(cells []string) string { return jsonRow(keys, cells) }), ",\n", "]")
}

// jsonRow keeps the columns' order, which a map would lose.
func jsonRow(keys, cells []string) string {
	if keys == nil {
		return toJSON(cells)
	}
	members := make([]string, len(cells))
	for i, cell := range cells {
		members[i] = keys[i] + toJSON(cell)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func markdownHeader(table *pb.Table) string {
	columns := table.Columns
	if len(table.Rows) > 0 && columns == nil {
		columns = make([]string, len(table.Rows[0].Cells))
	}
	if columns == nil {
		return ""
	}
	return markdownRow(columns) + "\n" + strings.Repeat("| --- ", len(columns)) + "|\n"
}

func markdownRow(cells []string) string {
	var line strings.Builder
	for _, cell := range cells {
		line.WriteString("| " + escapeMarkdown(cell) + " ")
	}
	return line.String() + "|"
}

func csvRow(cells []string) string {
	if cells == nil {
		return ""
	}
	inert := make([]string, len(cells))
	for i, cell := range cells {
		inert[i] = withoutFormula(cell)
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{inert}) // A Builder cannot fail.
	return line.String()
}

var (
	// Where the decimal mark is a comma, spreadsheets also split cells at semicolons.
	formulaStart = lazy.Regexp(`(^|;)("*[=+\-@＝＋－＠])`)
	plainNumber  = lazy.Regexp(`^[+-](\p{Sc}?\.?\d([\d.,]| \d{3})*([eE][+-]?\d+)?( ?[%\p{Sc}])?)?$`)
)

func withoutFormula(cell string) string {
	if !strings.ContainsAny(cell, "=+-@＝＋－＠") || plainNumber().MatchString(cell) {
		return cell
	}
	return formulaStart().ReplaceAllString(cell, "$1'$2")
}
