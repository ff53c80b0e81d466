package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

const mostBylineBytes = 200

func (r *reader) article() (*pb.Reading, error) {
	content := r.scope
	if r.wholePage() {
		content = r.findBody().node
	}
	if content == nil || r.measured(content).text == 0 {
		if fallback, err := r.fallback(snapshot.Text(r.scope)); fallback != nil || err != nil {
			return fallback, err
		}
		return nil, r.nothing("article", "read it as text, or give the article's element as the target")
	}
	head, err := r.head()
	if err != nil {
		return nil, err
	}
	article := &pb.Article{Ref: uint64(content.Ref)}
	heading := r.describeArticle(article, content, newDeclared(head))

	m := &markdown{reader: r, article: article, marks: map[string]bool{}}
	m.skips = func(n *node) bool { return n == heading || n != content && r.isClutter(n) }
	m.add(content)
	m.endParagraph()
	article.Markdown = strings.TrimSuffix(m.out.String(), "\n")

	var parts []string
	if article.Title != "" {
		parts = append(parts, markdownHeading(1, escapeMarkdown(article.Title)))
	}
	if byline := strings.Trim(article.Author+" · "+article.Date, " ·"); byline != "" {
		parts = append(parts, escapeLine(escapeMarkdown(byline)))
	}
	text := strings.Join(append(parts, article.Markdown), "\n\n")
	return &pb.Reading{Text: r.fitText(text), Form: &pb.Reading_Article{Article: article}}, nil
}

// describeArticle fills in the title, author and date, and returns the heading
// that shows the title, or nil.
func (r *reader) describeArticle(article *pb.Article, content *node, d declared) *node {
	item := d.article()
	titles := []string{d.meta("og:title"), plain(item.Get("headline")), d.meta("twitter:title"), snapshot.OneLine(r.root.Name)}
	heading := titleHeading(r.scope, titles, d.meta("og:site_name"))
	// A target with a heading of its own may be one article of many, which the head is not about.
	own := first(content, hasRole("heading"))
	pageWide := r.wholePage() || heading != nil || own == nil
	article.Title = withoutSiteName(cmp.Or(titles...), d.meta("og:site_name"))
	start := titleSeparator().Split(cmp.Or(titles...), 2)[0]
	switch shown := mainHeading(r.scope, content); {
	case !pageWide:
		article.Title, heading = wordsOf(own), own
	case heading != nil:
		article.Title = wordsOf(heading)
	case shown != nil && start != "" && strings.HasPrefix(wordsOf(shown), start) && r.measured(shown).links > 0:
		// The rest of the heading is a link, such as one to edit it.
		article.Title, heading = start, shown
	case shown != nil && cmp.Or(titles[:3]...) == "":
		article.Title, heading = wordsOf(shown), shown
	}
	if pageWide {
		article.Author = cmp.Or(d.authors(item), d.meta("author", "article:author", "dc.creator", "citation_author", "parsely-author"))
		article.Date = cmp.Or(plain(item.Get("datePublished")),
			d.meta("article:published_time", "datepublished", "date", "pubdate", "dc.date", "dcterms.date", "citation_publication_date"))
	}
	if strings.Contains(article.Author, "://") {
		article.Author = ""
	}
	author, date := r.byline(heading, content)
	article.Author, article.Date = cmp.Or(article.Author, author), cmp.Or(article.Date, date)
	return heading
}

// titleHeading returns the heading that one of the declared titles repeats.
func titleHeading(scope *node, titles []string, site string) *node {
	headings := outermost(scope, hasRole("heading"))
	for _, title := range titles {
		var best *node
		bestFit := 0
		title = strings.ToLower(prefix(title, 1000))
		parts := titleSeparator().Split(title, -1)
		for _, heading := range headings {
			text := strings.ToLower(wordsOf(heading))
			at := strings.Index(title, text)
			if text == "" || at < 0 || strings.EqualFold(text, site) || 2*len(text) < len(title) && !slices.Contains(parts, text) {
				continue
			}
			fit := len(text)
			if at == 0 {
				fit *= 3 // The site's name usually comes last.
			}
			if fit > bestFit && (at == 0 || 2*len(text) >= len(title)) {
				best, bestFit = heading, fit
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// mainHeading returns the first h1 in the body, or else outside the page's margins.
func mainHeading(scope, content *node) *node {
	for _, root := range []*node{content, scope} {
		for _, n := range outermost(root, func(n *node) bool { return isMargin(n) || isTitle(n) }) {
			if isTitle(n) && wordsOf(n) != "" {
				return n
			}
		}
	}
	return nil
}

func isTitle(n *node) bool { return n.Role == "heading" && n.Level == 1 }

var titleSeparator = lazy.Regexp(` [|\-–—·»] | :: |｜|\|`)

// withoutSiteName drops a title's last part, if that is the site's name or the shorter part.
func withoutSiteName(title, site string) string {
	separators := titleSeparator().FindAllStringIndex(title, -1)
	if separators == nil {
		return title
	}
	last := separators[len(separators)-1]
	rest, tail := strings.TrimSpace(title[:last[0]]), strings.TrimSpace(title[last[1]:])
	switch {
	case site != "" && strings.EqualFold(rest, site):
		return tail
	case strings.EqualFold(tail, site), site == "" && len(tail) < len(rest):
		return rest
	}
	return title
}

var (
	bylineWords = lazy.Regexp(`^(?:(?:[Bb]y|Von|Par|Por|Di|Door) (\p{Lu}[^|·•,\d]*)|(?:Author|Автор|作者|著者|記者|记者) ?[:：] ?([^|·•,\d]+))`)
	authorPage  = lazy.Regexp(`/aut(hors?|or|eur)/.`)
	writtenDate = lazy.Regexp(`\b\d{4}(?:-\d\d-\d\d|/\d\d?/\d\d?)|\d{4}年\d\d?月\d\d?日|\b\d\d?\.\d\d?\.\d{4}\b|` +
		`\b\d\d?\.? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\pL* \d{4}\b|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\pL*\.? \d\d?, \d{4}\b`)
)

// byline finds the author and date among the first nodes after the heading, or else in the body.
func (r *reader) byline(heading, content *node) (author, date string) {
	const mostNodes = 150
	start, seen := cmp.Or(heading, content), 0
	var lines []string
	r.scope.Walk(func(n *node) bool {
		if n == start || seen > 0 {
			seen++
		}
		if seen == 0 || seen > mostNodes || n == heading || isText(n) {
			return seen == 0
		}
		if m := r.measured(n); m.text > 0 && m.text <= mostBylineBytes {
			switch property := n.Attr("itemprop"); {
			case property == "author", slices.Contains(strings.Fields(n.Attr("rel")), "author"), n.Role == "link" && authorPage().MatchString(n.URL):
				author = cmp.Or(author, wordsOf(n))
			case property == "datePublished", n.Tag == "time":
				date = cmp.Or(date, snapshot.OneLine(n.Attr("datetime")), wordsOf(n))
			case isBlock(n) && m.text < leastParagraphBytes:
				lines = append(lines, linesOf(n)...)
			}
		}
		return !isMargin(n) && !isTable(n)
	})
	for _, line := range lines {
		date = cmp.Or(date, writtenDate().FindString(line))
		if match := bylineWords().FindStringSubmatch(writtenDate().ReplaceAllString(line, "")); match != nil {
			author = cmp.Or(author, strings.TrimSuffix(strings.TrimSpace(match[1]+match[2]), " on"))
		}
	}
	return author, date
}

// article returns the JSON-LD item that describes the page's text.
func (d declared) article() gjson.Result {
	for _, item := range d.items {
		if slices.ContainsFunc(typesOf(item), func(name string) bool {
			return strings.HasSuffix(name, "Article") || strings.HasSuffix(name, "Posting") || name == "Report"
		}) {
			return item
		}
	}
	return gjson.Result{}
}

// authors names an item's authors, which may be text, objects or references to other items.
func (d declared) authors(item gjson.Result) string {
	const mostAuthors = 50
	var names []string
	authors := item.Get("author").Array()
	for _, author := range authors[:min(len(authors), mostAuthors)] {
		name := cmp.Or(plain(author), plain(author.Get("name")), d.names[author.Get(`\@id`).Str])
		if name != "" {
			names = append(names, snapshot.Clip(name, mostBylineBytes))
		}
	}
	return strings.Join(names, ", ")
}
