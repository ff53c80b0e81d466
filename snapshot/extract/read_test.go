package extract_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

const prose = "The tide came in over the flats, and the boats that had lain in the mud all morning began to lift and turn."

func withoutRefs(text string) string { return regexp.MustCompile(`@\d+`).ReplaceAllString(text, "@") }

func TestReads(t *testing.T) {
	b := newBrowser(t)
	t.Run("text", func(t *testing.T) {
		b.show(t, "<h1>Tides</h1><p>Now <b>on</b>ly <s>$9</s> $5<p hidden>secret</p><pre>a\n  b</pre><table><tr><td>1<td>2</table>")
		equal(t, b.read(t, pb.ReadKind_READ_KIND_TEXT).Text, "Tides\nNow only ~~$9~~ $5\na\n  b\n1 | 2")
		equal(t, b.readWith(t, &pb.ReadOptions{Target: "h1"}).Text, "Tides")
	})
	t.Run("fallback", func(t *testing.T) {
		b.show(t, `<div style="opacity:0"><p>`+prose)
		reading := b.read(t, pb.ReadKind_READ_KIND_TEXT)
		equal(t, reading.Text, prose)
		equal(t, reading.Fallback, true)
		holds(t, reading.Note, "nearly empty")

		b.show(t, `<body style="opacity:0"><p>`+prose)
		reading = b.read(t, pb.ReadKind_READ_KIND_TEXT)
		equal(t, reading.Text, prose)
		equal(t, reading.Fallback, false)
	})
	t.Run("article", func(t *testing.T) {
		b.show(t, `<title>High water | Coast</title><script type="application/ld+json">{"@graph":[{"@type":"NewsArticle",
			"author":{"@id":"#a"},"datePublished":"2020-02-03"},{"@id":"#a","name":"Coast desk"}]}</script>
			<nav><a href=/>Home</a></nav><article><h1>High water</h1><p>`+prose+`<h2>More</h2><p>`+prose+` See!<a href="http://x.test/a(1)">the <b>chart</b></a>
			<p># not *a* [heading](x) &lt;b><ol><li>one<ul><li>inner</ul><li>two</ol><blockquote><p>q<p>r</blockquote><pre>`+"```\n x"+`</pre>
			<p><img alt="A boat"><button>Share</button></article><div id=comments>`+strings.Repeat("<p>Reply. "+prose, 9)+`</div>`)
		article := b.read(t, pb.ReadKind_READ_KIND_ARTICLE).GetArticle()
		equal(t, []string{article.Title, article.Author, article.Date}, []string{"High water", "Coast desk", "2020-02-03"})
		equal(t, article.Markdown, prose+"\n\n## More\n\n"+prose+` See\![the **chart**](http://x.test/a%281%29)`+"\n\n"+
			`\# not \*a\* \[heading\](x) \<b>`+"\n\n1. one\n   - inner\n2. two\n\n> q\n>\n> r\n\n````\n```\n x\n````\n\n![A boat]()")
		equal(t, []int{len(article.Links), len(article.Images)}, []int{1, 1})
	})
	t.Run("byline", func(t *testing.T) {
		b.show(t, `<h1>Low water</h1><div>By Coast Desk on 3 March 2021</div><div><p>`+prose+`<p>`+prose+`</div>`)
		holds(t, b.read(t, pb.ReadKind_READ_KIND_ARTICLE).Text, "# Low water\n\nCoast Desk · 3 March 2021\n\n"+prose)
	})
	t.Run("short lines, and a heading with more than the title", func(t *testing.T) {
		b.show(t, `<title>Ebb - The long name of a site</title><h1>Ebb <a href=/e>[edit]</a></h1><div>`+strings.Repeat("<p>潮が引いていく", 20)+
			`</div><div><p>`+prose)
		holds(t, b.read(t, pb.ReadKind_READ_KIND_ARTICLE).Text, "# Ebb\n\n潮が引いていく\n\n潮")
	})
	t.Run("links", func(t *testing.T) {
		b.show(t, `<a href=/a>A @1</a> <a href=/a>A @1</a> <a href="javascript:go()">Go</a> <a href=http://x.test/>X</a>`)
		reading := b.read(t, pb.ReadKind_READ_KIND_LINKS)
		equal(t, withoutRefs(reading.Text), `"A \@" @ `+b.site+"/a\n\"Go\" @\n\"X\" @ http://x.test/")
		equal(t, []bool{reading.GetLinks().Links[0].External, reading.GetLinks().Links[2].External}, []bool{false, true})
	})
	t.Run("forms", func(t *testing.T) {
		b.show(t, `<form action=/in method=POST><label>Key <input type=password name=k value=hunter22 required></label><input type=hidden value=no>
			<fieldset><legend>Size</legend><select aria-label=S><option>M<option selected>L</select></fieldset><button>Go</button></form><input aria-label=Q>`)
		equal(t, withoutRefs(b.read(t, pb.ReadKind_READ_KIND_FORMS).Text), "form @ post "+b.site+`/in
 textbox "Key" @ = "••••••••" name="k" type="password" required
 group "Size"
  combobox "S" @ = "L" options: "M"; "L"
 button "Go" @
in no form
 textbox "Q" @`)
	})
	t.Run("records in rows", func(t *testing.T) {
		html := `<nav>` + strings.Repeat(`<div><a href=/n>Menu</a><p>More</p></div>`, 9) + `</nav><div>`
		for i := range 5 {
			html += fmt.Sprintf(`<div><h3><a href=/p%d>Lamp %[1]d</a></h3><p><s>$99</s> <b>$</b>1%[1]d.50</p><button>Add</button></div>`, i)
			if i%2 == 1 {
				html += "</div><div>"
			}
		}
		b.show(t, html)
		reading := b.read(t, pb.ReadKind_READ_KIND_RECORDS)
		equal(t, len(reading.GetRecords().Records), 5)
		holds(t, withoutRefs(reading.Text), `{"title":"Lamp 4","ref":"@","url":"`+b.site+`/p4","price":"$14.50"`, `button \"Add\" @`)
	})
	t.Run("metadata", func(t *testing.T) {
		b.show(t, `<html lang=de><meta property=og:image content=a><meta property=og:image content=b><meta name=csrf-token content=hush>
			<script type="application/ld+json">//<![CDATA[`+"\n"+`{"a": "x`+"\n"+`y"}//]]></script><script type="application/ld+json">{oops}</script>`)
		reading := b.read(t, pb.ReadKind_READ_KIND_METADATA)
		holds(t, reading.Text, `"language":"de"`, `"og:image":["a","b"]`, `"json_ld":[{"a":"x y"}]`)
		holds(t, reading.Note, "1 JSON-LD script")
		lacks(t, reading.Text, `"hush"`)
	})
	t.Run("html", func(t *testing.T) {
		b.show(t, `<main class=c><div><p onclick="x()">--> &lt;i><span hidden>secret</span></p></div><script>1</script>
			<input type=password value=hunter22><a href="javascript:x()">Go</a></main>`)
		reading := b.readWith(t, &pb.ReadOptions{Kind: pb.ReadKind_READ_KIND_HTML, Target: "main"})
		holds(t, withoutRefs(reading.GetRegion().Html), `<main><p data-ref="@">--&gt; &lt;i&gt;</p>`, `<input type="password" data-ref="@">`, `<a data-ref="@">Go</a>`)
		holds(t, reading.GetRegion().Tree, "[Go]@")
		lacks(t, reading.Text, "secret", "hunter22", "x()", "script")
		equal(t, strings.Count(reading.Text, "-->"), 1)
	})
	t.Run("audit and summary", func(t *testing.T) {
		b.show(t, `<title>T</title><h1>A</h1><h3>B</h3><p>`+prose+`</p><button></button><button>Ok</button><img src=/x width=9 height=9><img alt="">`)
		var rules []string
		for _, finding := range b.read(t, pb.ReadKind_READ_KIND_AUDIT).GetAudit().Findings {
			rules = append(rules, finding.Rule)
		}
		equal(t, rules, []string{"no-language", "skipped-heading", "unnamed-control", "image-without-alt"})
		holds(t, withoutRefs(b.read(t, pb.ReadKind_READ_KIND_SUMMARY).Text), "controls: button 2\n", `lead: "`+prose, "# \"A\" @\n### \"B\" @")
	})
}

// Most of these pages are in Finnish, which no word list has.
func TestClassify(t *testing.T) {
	b := newBrowser(t)
	cards := strings.Repeat(`<div><h3><a href=/p>Pieni punainen pöytälamppu</a></h3><p>12,50 €</p></div>`, 8)
	question := func(name string) string {
		return `<p>Mitä mieltä olet?</p>` + strings.Repeat(`<label><input type=radio name=`+name+`>Hyvä</label>`, 5)
	}
	for _, c := range []struct{ kind, html string }{
		{"login", `<form><input><input type=password><button>Kirjaudu</button></form>`},
		{"login", `<h1>ログイン</h1><input autocomplete=username><button>次へ</button>`},
		{"search", `<title>lamppu - Haku</title><input type=search value=lamppu>` + cards},
		{"survey", question("a") + question("b") + question("c")},
		{"checkout", `<input autocomplete=cc-number><input autocomplete="shipping postal-code"><p>12,50 €`},
		{"product", `<div itemtype=https://schema.org/Product><h1>Lamppu</h1><p>12,50 €</p><input name=qty></div>`},
		{"product", `<h1>台灯</h1><p>¥99</p><button>加入购物车</button>`},
		{"dashboard", `<canvas></canvas><canvas></canvas><div>120</div><div>45%</div><div>7</div>`},
		{"article", `<h1>Vuorovesi</h1>` + strings.Repeat("<p>"+prose, 30)},
		{"listing", cards},
		{"other", `<h1>404</h1><p>Sivua ei löydy.`},
		{"other", `<input><input type=email><input type=password autocomplete=new-password><input type=password>`},
	} {
		b.show(t, c.html)
		if got := b.read(t, pb.ReadKind_READ_KIND_CLASSIFY).GetClassification(); got.Kind != c.kind || len(got.Evidence) == 0 {
			t.Errorf("want %s, got %v", c.kind, got)
		}
	}
}
