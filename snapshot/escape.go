package snapshot

import (
	"strconv"
	"strings"
)

const ellipsis = "…"

// Quote returns page text as a one-line quoted string, with anything that looks
// like a ref escaped.
func Quote(s string) string { return string(appendQuoted(nil, s)) }

func appendQuoted(line []byte, s string) []byte {
	return append(appendEscaped(append(line, '"'), clean(s), true), '"')
}

// escape returns page text as one line that holds no ref.
func escape(s string) string { return string(appendEscaped(nil, OneLine(s), false)) }

// appendEscaped adds clean text. Outside quotes, a backslash is doubled only
// where it could be read as an escape.
func appendEscaped(line []byte, s string, quoted bool) []byte {
	if !strings.ContainsAny(s, "@\\\"\n") {
		return append(line, s...)
	}
	for i := range len(s) {
		c, last := s[i], i == len(s)-1
		switch {
		case c == '@' && !last && isDigit(s[i+1]),
			c == '\\' && (quoted || last || strings.IndexByte(`@\|`, s[i+1]) >= 0),
			c == '"' && quoted:
			line = append(line, '\\')
		case c == '\n' && quoted:
			line, c = append(line, '\\'), 'n'
		}
		line = append(line, c)
	}
	return line
}

// escapeStart guards a line of page text that starts as a heading, a fold or a
// line of a delta does.
func escapeStart(line string) string {
	text := strings.TrimLeft(line, " \t")
	first, rest, _ := strings.Cut(text, " ")
	switch {
	case first == "", rest == "":
		return line
	case first == "+", first == "-", first == "~", first == ">", first == ellipsis, strings.Trim(first, "#") == "",
		first == "rev" && isDigit(rest[0]):
		return line[:len(line)-len(text)] + `\` + text
	}
	return line
}

// unquote reads the quoted string that s starts with, and returns what follows it.
func unquote(s string) (text, rest string, closed bool) {
	var out []byte
	for i := 1; i < len(s); i++ {
		c := s[i]
		if c == s[0] {
			return string(out), s[i+1:], true
		}
		if c == '\\' && i+1 < len(s) && strings.IndexByte(`@\|"'n`, s[i+1]) >= 0 {
			i++
			if c = s[i]; c == 'n' {
				c = '\n'
			}
		}
		out = append(out, c)
	}
	return "", "", false
}

func appendRef(line []byte, ref Ref) []byte {
	return strconv.AppendUint(append(line, '@'), uint64(ref), 10)
}

// Counted returns a count and its noun, such as "3 more rows".
func Counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
