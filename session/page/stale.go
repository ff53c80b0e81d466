package page

import (
	"context"
	"regexp"
	"slices"
	"strings"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const (
	// A row that is neither marked up as one nor repeated is the target's nearest
	// text, if there is this little of it.
	looseRowNodes = 40
	// rowNodes bounds any row, since a layout table can hold a whole page.
	rowNodes = 400
	// twinReach is how many levels up a repeated row is looked for.
	twinReach = 8
	// ticksNeeded is how often text must have changed by itself to be a clock.
	ticksNeeded = 3
)

// rowOf returns the part of the page that says what a target is for: its table
// row, list item or card, or else the text beside it. It returns nil if there is none.
func rowOf(path []*snapshot.Node) *snapshot.Node {
	target := path[len(path)-1]
	var loose *snapshot.Node
	for i := len(path) - 1; i > 0; i-- {
		n := path[i]
		if n.Count() > rowNodes || n.Tag == "body" || n.Role == "main" || n.Role == snapshot.RoleDocument {
			break
		}
		if n != target && !hasTextBeside(n, target) {
			continue
		}
		switch n.Role {
		case "row", "listitem", "article", "alertdialog":
			return n
		}
		if n != target && len(path)-i <= twinReach && hasTwin(path[i-1], n, target) {
			return n
		}
		if loose == nil && n != target && n.Count() <= looseRowNodes {
			loose = n
		}
	}
	return loose
}

// hasTextBeside reports whether n says anything besides the target and other buttons.
func hasTextBeside(n, target *snapshot.Node) (found bool) {
	n.Walk(func(below *snapshot.Node) bool {
		if found || below == target || below.Role == "button" {
			return false
		}
		found = strings.TrimSpace(below.Name) != "" || below.Value != ""
		return !found
	})
	return found
}

// hasTwin reports whether a neighbour of row holds a control just like the target.
func hasTwin(parent, row, target *snapshot.Node) (found bool) {
	at := slices.Index(parent.Children, row)
	for _, sibling := range parent.Children[max(0, at-2):min(len(parent.Children), at+3)] {
		if sibling == row || sibling.Tag != row.Tag || sibling.Count() > rowNodes {
			continue
		}
		sibling.Walk(func(n *snapshot.Node) bool {
			found = found || n.Role == target.Role && n.Tag == target.Tag && nameOf(n) == nameOf(target)
			return !found
		})
	}
	return found
}

// nameOf is what an agent knows an element by.
func nameOf(n *snapshot.Node) string {
	if n.Name != "" || n.States.Has(snapshot.Editable) || n.Role == "combobox" || n.Role == "listbox" || n.Count() > rowNodes ||
		!n.IsControl() && n.Count() > looseRowNodes {
		return n.Name
	}
	return snapshot.Text(n)
}

// piece is a run of a row's text.
type piece struct {
	text   string
	holder snapshot.Ref
}

func piecesOf(row, target *snapshot.Node) (pieces []piece) {
	var collect func(n, holder *snapshot.Node)
	collect = func(n, holder *snapshot.Node) {
		if n.States.Has(snapshot.Hidden) || n.Ref == target.Ref && n != row {
			return
		}
		if text := strings.TrimSpace(n.Name + " " + n.Value); len(n.Children) == 0 && text != "" {
			pieces = append(pieces, piece{text, holder.Ref})
		}
		for _, child := range n.Children {
			collect(child, n)
		}
	}
	collect(row, row)
	return pieces
}

func joined(pieces []piece) string {
	texts := make([]string, len(pieces))
	for i, piece := range pieces {
		texts[i] = piece.text
	}
	return strings.Join(texts, " ")
}

var (
	numbers = lazy.Regexp(`\d+(?:[.,:]\d+)*`)
	amounts = besideCurrency(`\d[\d.,]*`)
	// money finds an amount whose changed digits have been replaced by #.
	money = besideCurrency(`[\d.,]*#[\d.,]*`)
)

func besideCurrency(number string) func() *regexp.Regexp {
	return lazy.Regexp(`(?:\p{Sc}|` + currencies + `)\s*-?` + number + `|` + number + `\s*(?:\p{Sc}|` + currencies + `)`)
}

const currencies = `\b(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|KRW|RUB|ZAR|BTC|ETH|kr|(?i:dollars?|euros?|pounds?|cents?))\b|zł|Kč|[円元원]`

// drift compares a target as it was seen with how it is now. It returns what
// has changed, or else the elements that must be clocks for nothing to have.
// If additions are allowed, the row may have gained text, as it can on hover.
func drift(was, now []*snapshot.Node, additions bool) (change string, clocks []snapshot.Ref) {
	before, after := was[len(was)-1], now[len(now)-1]
	if before.Role != after.Role || nameOf(before) != nameOf(after) {
		return "it was " + before.Role + " " + excerpt(nameOf(before)) + " and is now " + after.Role + " " + excerpt(nameOf(after)), nil
	}
	if before.Role == "link" && destination(before.URL) != destination(after.URL) {
		return "it led to " + excerpt(before.URL) + " and now leads to " + excerpt(after.URL), nil
	}
	oldRow := rowOf(was)
	if oldRow == nil {
		return "", nil
	}
	newRow := rowOf(now)
	if at := slices.IndexFunc(now, func(n *snapshot.Node) bool { return n.Ref == oldRow.Ref }); at >= 0 {
		newRow = now[at]
	}
	var newPieces []piece
	if newRow != nil {
		newPieces = piecesOf(newRow, after)
	}
	oldPieces := piecesOf(oldRow, before)
	clocks, same := align(oldPieces, newPieces, additions)
	if same {
		return "", clocks
	}
	return rowChange(oldPieces, newPieces), nil
}

// destination drops the parts of a link that change as a page is used.
func destination(url string) string {
	if at := strings.IndexAny(url, "?#"); at > 0 && url[len(url)-1] != '#' {
		return url[:at]
	} else if at > 0 {
		return ""
	}
	return url
}

func rowChange(was, now []piece) string {
	return "its row read " + excerpt(joined(was)) + " and now reads " + excerpt(joined(now))
}

func excerpt(text string) string { return snapshot.Quote(snapshot.Clip(text, 200)) }

// align pairs each old piece with a new one that is the same, or differs in
// digits alone and is no amount of money.
func align(was, now []piece, additions bool) (clocks []snapshot.Ref, same bool) {
	if joined(was) == joined(now) {
		return nil, true
	}
	if !additions && len(was) != len(now) {
		return nil, false
	}
	at := 0
	for _, old := range was {
		shape := numbers().ReplaceAllString(old.text, "#")
		for at < len(now) && additions && numbers().ReplaceAllString(now[at].text, "#") != shape {
			at++
		}
		if at == len(now) {
			return nil, false
		}
		if next := now[at]; next.text != old.text {
			if numbers().ReplaceAllString(next.text, "#") != shape || changesMoney(old.text, now, at) {
				return nil, false
			}
			clocks = append(clocks, next.holder)
		}
		at++
	}
	return clocks, true
}

// changesMoney reports whether a number that differs from old stands beside a currency.
func changesMoney(old string, now []piece, at int) bool {
	before := numbers().FindAllString(old, -1)
	marked := numbers().ReplaceAllStringFunc(strings.ReplaceAll(now[at].text, "#", ""), func(number string) string {
		if len(before) == 0 {
			return "#"
		}
		same := number == before[0]
		if before = before[1:]; same {
			return number
		}
		return "#"
	})
	// A currency in a piece of its own belongs to this one; one with its own number does not.
	bare := func(pieces []piece) string {
		if text := joined(pieces); !numbers().MatchString(text) {
			return text
		}
		return ""
	}
	return money().MatchString(bare(now[max(0, at-1):at]) + " " + marked + " " + bare(now[at+1:min(len(now), at+2)]))
}

// checkUnchanged refuses a target that is not what it was in the tree seen.
func (p *Page) checkUnchanged(ctx context.Context, ref snapshot.Ref, seen, now *snapshot.Node, additions bool) error {
	if seen.Equal(now) {
		return nil
	}
	was, is := seen.Path(ref), now.Path(ref)
	if was == nil || is == nil {
		return notSeen(ref)
	}
	change, clocks := drift(was, is, additions)
	for _, clock := range clocks {
		if !p.ticks(ctx, clock) {
			change = rowChange(piecesOf(rowOf(was), was[len(was)-1]), piecesOf(rowOrSelf(is), is[len(is)-1]))
			break
		}
	}
	if change == "" {
		return nil
	}
	return Fail(pb.Reason_REASON_STALE, "%s has changed since you saw it: %s", ref, change).Advise("check that it is still the one you mean, then act again")
}

func rowOrSelf(path []*snapshot.Node) *snapshot.Node {
	if row := rowOf(path); row != nil {
		return row
	}
	return path[len(path)-1]
}

func notSeen(ref snapshot.Ref) error {
	return Fail(pb.Reason_REASON_STALE, "%s is not in the revision that you last saw", ref).Advise(lookAgain)
}

func (p *Page) ticks(ctx context.Context, ref snapshot.Ref) bool {
	e, ok := p.elementAt(ref)
	if !ok {
		return false
	}
	count, err := p.ask(ctx, e.doc, "ticks", e.id)
	return err == nil && count.Int() >= ticksNeeded
}
