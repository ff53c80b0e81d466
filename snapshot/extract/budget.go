package extract

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/tabwire/tabwire/snapshot"
)

// fits reports whether text is within max_tokens.
func (r *reader) fits(text string) bool {
	const longestToken = 128
	most := int(r.options.GetMaxTokens())
	return most == 0 || len(text) <= most || len(text)/longestToken <= most && snapshot.CountTokens(text) <= most
}

// mostThatFit returns the largest count, up to total, whose text is within
// max_tokens. It gallops, so that its work follows the budget and not the page.
func (r *reader) mostThatFit(total int, text func(count int) string) int {
	if r.options.GetMaxTokens() == 0 {
		return total
	}
	good, bad := 0, 1
	for ; bad <= total && r.fits(text(bad)); bad *= 2 {
		good = bad
	}
	return good + sort.Search(min(bad-1, total)-good, func(i int) bool { return !r.fits(text(good + i + 1)) })
}

// fitItems keeps whole items between an opening and a closing, and notes how
// many it left out.
func (r *reader) fitItems(noun, opening string, items []string, separator, closing string) string {
	text := func(count int) string { return opening + strings.Join(items[:count], separator) + closing }
	if !r.fits(text(0)) {
		return r.fitText(text(len(items)))
	}
	count := r.mostThatFit(len(items), text)
	if count < len(items) {
		r.note("max_tokens left out the last %d of %s; raise it or read a smaller target.", len(items)-count, snapshot.Counted(len(items), noun))
	}
	return text(count)
}

// fitText cuts text, at the end of a line or a word if one is near, and notes
// how much it left out.
func (r *reader) fitText(text string) string {
	if r.fits(text) {
		return text
	}
	kept := prefix(text, r.mostThatFit(len(text), func(size int) string { return prefix(text, size) }))
	for _, boundary := range []string{"\n", " "} {
		if end := strings.LastIndex(kept, boundary); end > len(kept)*3/4 && r.fits(kept[:end]) {
			kept = kept[:end]
			break
		}
	}
	r.note("max_tokens left out the last %d of %s; raise it or read a smaller target.",
		utf8.RuneCountInString(text[len(kept):]), snapshot.Counted(utf8.RuneCountInString(text), "character"))
	return kept
}

// prefix returns at most size bytes of text, in whole characters.
func prefix(text string, size int) string {
	if size >= len(text) {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
