package snapshot

import "strings"

// mostJoinedBytes is the longest line that may share a line with others.
const mostJoinedBytes = 80

// joinLines returns one line in place of several.
func joinLines(lines []*block, kind blockKind) *block {
	line, mark := (&block{children: lines}).joined()
	b := lines[0].reworded(line)
	b.kind, b.mark, b.shows = kind, mark, nil
	for _, l := range lines {
		b.shows = append(b.shows, l.shows...)
	}
	return b.seal()
}

// shareLines joins runs of short lines that hold only links and icons. A long
// run breaks where its content says, so that one new link does not rewrap the others.
func shareLines(blocks []*block) []*block {
	const roomyBytes, mostBytes = 160, 400
	isShort := func(b *block) bool { return b.kind == kindLinks && len(b.line) <= mostJoinedBytes }
	shared := blocks[:0]
	for i := 0; i < len(blocks); {
		first, end, size := blocks[i], i+1, len(blocks[i].line)
		for isShort(first) && end < len(blocks) && isShort(blocks[end]) && size < mostBytes && (size < roomyBytes || blocks[end].id%4 != 0) {
			size += len(blocks[end].line) + 1
			end++
		}
		if end > i+1 {
			first = joinLines(blocks[i:end], kindLinks)
		}
		if first.kind == kindLinks {
			first = shareBrackets(first)
		}
		shared, i = append(shared, first), end
	}
	return shared
}

// shareBrackets writes three or more plain links in a row as [Home@2 Orders@3 Help@4],
// which saves a token or more on each. The line holds no page text but names.
func shareBrackets(b *block) *block {
	const fewest = 3
	if strings.Count(b.line, "]@") < fewest {
		return b
	}
	var line strings.Builder
	for rest := b.line; rest != ""; {
		links, after := leadingLinks(rest)
		if len(links) >= fewest {
			line.WriteString("[" + strings.Join(links, " ") + "]")
		} else {
			after = afterRef(rest)
			after = after[strings.Index(after+" [", " ["):]
			line.WriteString(rest[:len(rest)-len(after)])
		}
		if rest = after; strings.HasPrefix(rest, " ") {
			line.WriteByte(' ')
			rest = rest[1:]
		}
	}
	return b.reworded(line.String()).seal()
}

// leadingLinks returns each name and ref of the links that a line starts with. It
// stops at one that has more after its ref, or a name that needs its own brackets.
func leadingLinks(line string) (links []string, rest string) {
	for rest = line; strings.HasPrefix(line, "["); line = strings.TrimPrefix(rest, " ") {
		after := afterRef(line)
		name, ref, isLink := strings.Cut(line[1:len(line)-len(after)], "]@")
		if !isLink || strings.ContainsAny(name, `[]@\`) || after != "" && !strings.HasPrefix(after, " [") {
			break
		}
		links, rest = append(links, name+"@"+ref), after
	}
	return links, rest
}

// afterRef returns what follows the first link's ref in a line, or "" if it has none.
func afterRef(line string) string {
	for {
		_, after, found := strings.Cut(line, "]@")
		if rest := strings.TrimLeft(after, "0123456789"); !found || rest != after {
			return rest
		}
		line = after
	}
}

// bridgeSeparators puts a lone separator on one line with what it separates,
// as in "Dec 1 · 6 min read". Flex layouts make a block of each.
func bridgeSeparators(blocks []*block) []*block {
	isShort := func(b *block) bool {
		return b.lines == 1 && b.offset == 0 && len(b.line) <= mostJoinedBytes && (b.kind == kindText || b.kind == kindLinks || b.kind == kindItem)
	}
	bridged := blocks[:0]
	for i := 0; i < len(blocks); i++ {
		last := len(bridged) - 1
		if isSeparator(blocks[i].line) && last >= 0 && i+1 < len(blocks) && isShort(bridged[last]) && isShort(blocks[i]) && isShort(blocks[i+1]) {
			bridged[last] = joinLines([]*block{bridged[last], blocks[i], blocks[i+1]}, kindText)
			i++
		} else {
			bridged = append(bridged, blocks[i])
		}
	}
	return bridged
}

func isSeparator(line string) bool {
	switch line {
	case "·", "•", "|", "/", "-", "–", "—", "›", "»", ">":
		return true
	}
	return false
}
