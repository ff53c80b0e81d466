package snapshot

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns a raw subtree's visible words, names and values on one line.
func Text(n *Node) string {
	if n == nil {
		return ""
	}
	return OneLine(string(appendWords(nil, n, Hidden)))
}

// appendWords adds what the subtree says, without nodes in a skipped state.
func appendWords(text []byte, n *Node, skipped States) []byte {
	if n.States.Has(skipped) {
		return text
	}
	if n.isText() {
		return append(text, n.Name...)
	}
	apart := n.isBlock() || n.isField() || n.Role == "button" || len(n.Children) == 0 && n.size > 0
	if apart {
		text = append(text, ' ')
	}
	start := len(text)
	if n.Tag != "select" {
		for _, child := range n.Children {
			text = appendWords(text, child, skipped)
		}
	}
	if n.Name != "" && n.Role != RoleDocument && (len(n.Children) == 0 || n.isWidget() || n.isImage()) {
		if content := string(text[start:]); !says(content, n.Name) {
			text = append(text[:start], n.Name...)
			if !says(n.Name, content) {
				text = append(append(text, ' '), content...)
			}
		}
	}
	if n.Value != "" && (len(n.Children) == 0 || n.Tag == "select") {
		text = append(append(text, ' '), n.Value...)
	}
	if apart {
		text = append(text, ' ')
	}
	return text
}

// wordsOf returns what a list of pruned nodes says.
func wordsOf(nodes ...*Node) string {
	var text []byte
	for _, n := range nodes {
		text = appendWords(text, n, 0)
	}
	return OneLine(string(text))
}

// says reports whether whole has all the letters and digits of part, in a row.
func says(whole, part string) bool {
	return strings.Contains(whole, part) || strings.Contains(letters(whole), letters(part))
}

// sameWords reports whether two texts differ only in case, spacing and punctuation.
func sameWords(a, b string) bool {
	a = letters(a)
	return a != "" && a == letters(b)
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// clean removes what nobody can read: control characters, direction overrides,
// invisible tags and icon-font glyphs. Line breaks and tabs stay.
func clean(s string) string {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return strings.Map(readable, s)
		}
	}
	return s
}

func readable(r rune) rune {
	switch {
	case r >= ' ' && r <= '~', r == '\n', r == '\t':
		return r
	case r == 0xA0, r == 0x85, r == 0x2028, r == 0x2029:
		return ' '
	case r < 0xA0, r == 0xAD, r == 0x200B, r == 0x200E, r == 0x200F, r >= 0x202A && r <= 0x202E, r >= 0x2060 && r <= 0x2069,
		r >= 0xE000 && r <= 0xF8FF, r == 0xFEFF, r == 0xFFFE, r == 0xFFFF, r >= 0xE0000 && r <= 0xE007F, r >= 0xF0000:
		return -1
	}
	return r
}

// OneLine cleans s and collapses its white space.
func OneLine(s string) string {
	s = strings.TrimSpace(clean(s))
	if strings.Contains(s, "  ") || strings.ContainsAny(s, "\n\t") {
		return strings.Join(strings.Fields(s), " ")
	}
	return s
}

// Clip shortens s to at most the given bytes of valid UTF-8, and marks the cut.
func Clip(s string, most int) string {
	if s = strings.ToValidUTF8(s, ""); len(s) <= most {
		return s
	}
	return s[:cutPoint(s, most-len(ellipsis))] + ellipsis
}

// cutPoint returns the last place, at or before the given one, where s can be
// cut without splitting a character, an escape or a ref.
func cutPoint(s string, at int) int {
	if at >= len(s) {
		return len(s)
	}
	at = max(at, 0)
	for at > 0 && !utf8.RuneStart(s[at]) {
		at--
	}
	start := at
	for start > 0 && at-start < 20 && isDigit(s[start]) {
		start--
	}
	if s[start] == '@' {
		at = start
	}
	if at > 0 && s[at-1] == '\\' {
		at--
	}
	return at
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
