package snapshot

import (
	"math"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/tiktoken-go/tokenizer/codec"
)

var o200k = sync.OnceValue(codec.NewO200kBase)

// chunkCounts caches the token counts of chunks. A slot holds the upper 48 bits
// of a chunk's hash and its count; a newcomer overwrites it.
var chunkCounts [1 << 16]atomic.Uint64

// WarmTokenizer loads the vocabulary, so that the first count need not.
func WarmTokenizer() { o200k() }

// CountTokens returns the length of s in o200k tokens.
func CountTokens(s string) int { return countUpTo(s, math.MaxInt32) }

// countUpTo is CountTokens, but may return any number above most once s is
// known to be longer than that.
func countUpTo(s string, most int) int {
	const longestToken = 128
	if len(s)/longestToken > most {
		return most + 1
	}
	count := 0
	for s != "" && count <= most {
		end := chunkEnd(s)
		count += countChunk(s[:end])
		s = s[end:]
	}
	return count
}

// fits reports whether s is at most the given number of tokens. No token is
// shorter than a byte, so short text needs no counting.
func fits(s string, tokens int) bool { return len(s) <= tokens || countUpTo(s, tokens) <= tokens }

// chunkEnd finds the first place where o200k's own splitting is sure to cut, so
// that the counts of chunks add up to the count of the whole.
func chunkEnd(s string) int {
	for i := 1; i < len(s); i++ {
		before, c := s[i-1], s[i]
		switch {
		case c == ' ':
			if r, _ := utf8.DecodeLastRuneInString(s[:i]); !unicode.IsSpace(r) {
				return i
			}
		case before >= utf8.RuneSelf || c >= utf8.RuneSelf:
		case before == '\n':
			if c > ' ' && c != '/' {
				return i
			}
		case isDigit(before) != isDigit(c) && before > ' ':
			return i
		}
	}
	return len(s)
}

func countChunk(chunk string) int {
	const countBits = 1<<16 - 1
	hash := xxhash.Sum64String(chunk)
	slot := &chunkCounts[hash&countBits]
	if cached := slot.Load(); cached&^countBits == hash&^countBits {
		return int(cached & countBits)
	}
	count, err := o200k().Count(chunk)
	if err != nil {
		return len(chunk) // Never too low, so budgets still hold.
	}
	if count <= countBits {
		slot.Store(hash&^countBits | uint64(count))
	}
	return count
}

// prefixWithin returns the length of a long prefix of s that is at most the
// given number of tokens. It ends between words where it can.
func prefixWithin(s string, tokens int) int {
	end := min(len(s), max(tokens, 0)*8)
	for end > 0 {
		end = cutPoint(s, end)
		count := CountTokens(s[:end])
		if count <= tokens {
			break
		}
		end = min(end-1, end*tokens/count)
	}
	for at := end; end < len(s) && at > max(end/2, end-24); at-- {
		if s[at] == ' ' {
			return at
		}
	}
	return end
}

// clipTokens shortens s to about the given number of tokens, and marks the cut.
func clipTokens(s string, tokens int) string {
	if fits(s, tokens) {
		return s
	}
	return s[:prefixWithin(s, tokens-1)] + ellipsis
}
