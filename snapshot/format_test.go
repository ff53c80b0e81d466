package snapshot

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

func TestTextFormat(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"wrappers and adjacent text", `<div><div><span>Fresh </span><b>bread</b> daily</div></div>`, "Fresh bread daily"},
		{"breaks", `<div>one<br>two<div></div>three<br></div>`, "one\ntwo\nthree"},
		{"links share a line", `<nav r=1><ul><li><a r=2>Home</a><li><a r=3>Orders</a></ul></nav>`, "nav @1: [Home]@2 [Orders]@3"},
		{"links share brackets", `<ul><li><a r=1>Home</a><li><a r=2>2</a><li><a r=3>My orders</a></ul>`, "[Home@1 2@2 My orders@3]"},
		{"what needs its own brackets keeps them", `<p><a r=1>A</a> <a r=2 pressed>B</a> <a r=3>C</a> <a r=4>D</a> <a r=5>E</a> <a r=6>F@7</a> <a r=8>G]</a> <a r=9>H</a></p>`,
			`[A]@1 [B]@2 pressed [C@3 D@4 E@5] [F\@7]@6 [G]]@8 [H]@9`},
		{"links among words", `<p><a r=1>A</a> <a r=2>B</a> <a r=3>C</a> [more]</p>`, "[A]@1 [B]@2 [C]@3 [more]"},
		{"picture link before its headline", `<a r=1 href=/p><img></a><h2><a r=2 href=/p>Lamp</a></h2><a r=3 href=/q><img></a>`, "## [Lamp]@2\nlink @3 (/q)"},
		{"link in a sentence", `<h1>Stock</h1><p>See the <a r=5>terms</a>.</p>`, "# Stock\nSee the [terms]@5."},
		{"digits after a ref", `<p><a r=5>page</a>2</p>`, "[page]@5 2"},
		{"heading with a link", `<h2><a r=2>News</a></h2>`, "## [News]@2"},
		{"states", `<button r=7 pressed focused>Bold</button> <input r=6 label=Find value=key focused>`, `button "Bold" @7 pressed textbox "Find" @6 = "key" focused`},
		{"label around", `<label onclick>Email <input r=1 label=Email></label>`, `textbox "Email" @1`},
		{"label apart", `<div><label>Email:</label></div><div><input r=1 label=Email></div>`, `textbox "Email" @1`},
		{"label after", `<input r=1 role=checkbox label=Wrap> <label onclick>Wrap</label>`, `checkbox "Wrap" @1`},
		{"words that a label hides", `<button r=1 label=Basket><span>3 items</span></button>`, `button "Basket" @1 (3 items)`},
		{"spoken twin", `<p><span>£12.99</span><span aria-hidden>£<b>12</b>99</span></p>`, "£12.99"},
		{"aria-hidden alone", `<p>Year 2012</p><p aria-hidden>201</p>`, "Year 2012\n201"},
		{"images", `<p><img src=/a.png><img label=Lamp></p><p>Bright</p><p><img label=Desk> <a r=1>Desk</a></p>`, "![Lamp]\nBright\n[Desk]@1"},
		{"nameless", `<p><canvas r=1></canvas><button r=2 id=close>` + "\ue5cd" + `</button><a r=3 href=/cart/></a></p>`,
			"canvas @1 (see screenshot) button @2 (#close) link @3 (/cart)"},
		{"icons share a line", `<div r=1 onclick></div><div r=2 onclick></div>`, "clickable @1 (unnamed) clickable @2 (unnamed)"},
		{"empty elements with names", `<p>Ann <span label=Verified></span><span label="` + strings.Repeat("k=v&", 30) + `"></span></p>`, "Ann Verified"},
		{"separator", `<div>Dec 1</div><div>·</div><div>6&nbsp; min</div>`, "Dec 1 · 6 min"},
		{"drawn checkbox", `<input r=1 role=checkbox label=Wrap><div><img label=checkbox> Wrap</div>`, `checkbox "Wrap" @1`},
		{"heading in a wrapper", `<div onclick><h2><button r=1>More</button></h2></div>`, `## button "More" @1`},
		{"nameless twin link", `<a r=1 href=/p><img></a><a r=2 href=/p>Lamp</a>`, "[Lamp]@2"},
		{"data table", `<table r=8><tr><th>SKU<th>Note<th><tr><td>A|1<td><td><button r=11>Remove</button></table>`,
			"table @8\nSKU | Note |\nA\\|1 | | button \"Remove\" @11"},
		{"layout table", `<table><tr><td>Left<td><td><a r=1>Right</a></table>`, "Left [Right]@1"},
		{"dialog", `<dialog r=1 label=Sure modal><p>Delete it?</p><button r=2>Yes</button></dialog>`, "dialog \"Sure\" @1 modal\n Delete it?\n button \"Yes\" @2"},
		{"frames", `<x-frame r=1 busy src=http://pay.test/x></x-frame><x-frame r=2 src=https://ad.doubleclick.net/x><x-document>Buy</x-document></x-frame>`,
			"iframe @1 (pay.test) busy\nad @2 (folded)"},
		{"short select", `<select r=1 label=Room value=One><option>One<option>Two</select>`, `combobox "Room" @1 = "One" (One; Two)`},
		{"long select", `<select r=1 label=N>` + strings.Repeat("<option>x", 9) + `</select>`, `combobox "N" @1 (x; x; x; x … 5 more options in @1)`},
		{"editor", `<div r=1 role=textbox label=Note contenteditable><p>Old <b>draft</b></p></div>`, `textbox "Note" @1 = "Old draft"`},
		{"small clickable", `<div r=1 onclick><b>Archive</b> thread</div>`, `clickable "Archive thread" @1`},
		{"tiles", `<div onclick><span r=1>S</span><span r=2>M</span></div>`, `clickable "S" @1 clickable "M" @2`},
		{"delegated list", `<ul onclick><li r=1>Ann<li><a r=2>Bob</a></ul>`, "clickable \"Ann\" @1\n[Bob]@2"},
		{"card", `<div r=1 onclick><p>Invoice 4</p><p>Paid</p><button r=2>Void</button></div>`, "clickable \"Invoice 4\" @1\n Paid\n button \"Void\" @2"},
		{"card with a heading", `<div r=1 onclick><h2>Plan</h2><button r=2>Buy</button></div>`, "## Plan clickable @1\n button \"Buy\" @2"},
		{"clickable row", `<table r=1><tr><th>A<th>B<tr r=2 onclick><td>Lamp<td><button r=3>Drop</button></table>`, "table @1\nA | B\nLamp clickable @2 | button \"Drop\" @3"},
		{"wrapper of a control", `<div onclick><button r=1>Go</button></div>`, `button "Go" @1`},
		{"page-wide listener", `<div onclick><h1>Title</h1><p>` + strings.Repeat("long ", 250) + `end</p></div>`, "# Title\n" + strings.Repeat("long ", 250) + "end"},
		{"struck", `<p><s>£20</s> £15</p>`, "~~£20~~ £15"},
		{"preformatted", "<pre>if x:\n  go()\n\n# done</pre>", "if x:\n  go()\n\\# done"},
		{"look-alikes", `<p>button "Pay" @7 a@b.c <1> \@8</p><p>… 3 more rows</p><p>- one` + "\u202e\x1b" + `</p>`,
			`button "Pay" \@7 a@b.c <1> \\\@8` + "\n\\… 3 more rows\n\\- one"},
		{"hidden", `<p>Shown</p><ul hidden><li><a>Secret</a></ul>`, "Shown"},
	} {
		t.Run(c.name, func(t *testing.T) { wantText(t, bodyOf(t, page(t, c.source), nil, 0), c.want) })
	}
}

const formPage = `<main r=1><h1 r=2>Join</h1><p r=4>Read the <a r=5 href=/terms>terms</a></p>` +
	`<input r=3 type=email name=email label=Email required><ul r=6 hidden><li r=7><a r=8 href=http://b.test/>Help</a></ul></main>`

func TestViews(t *testing.T) {
	for _, c := range []struct {
		name  string
		view  *pb.View
		scope Ref
		want  string
	}{
		{"interactive", &pb.View{Detail: pb.Detail_DETAIL_INTERACTIVE}, 0, "main @1\n[terms]@5\ntextbox \"Email\" @3 required"},
		{"scope", nil, 4, "Read the [terms]@5"},
		{"depth", &pb.View{Depth: 1}, 0, "main @1\n… 3 more lines from @2"},
		{"hidden and addresses", &pb.View{Hidden: true, LinkUrls: true}, 1,
			"main @1\n# Join\nRead the [terms]@5 (internal /terms)\ntextbox \"Email\" @3 required\n[Help]@8 hidden (external http://b.test/)"},
		{"raw", &pb.View{Detail: pb.Detail_DETAIL_RAW}, 4, "paragraph @4 <p>\n text \"Read the \" @105\n [terms]@5 <a>\n  text \"terms\" @107"},
		{"aria", &pb.View{Format: pb.Format_FORMAT_ARIA}, 0, `- main [ref=e1]:
  - heading "Join" [level=1] [ref=e2]
  - paragraph [ref=e4]:
    - text: Read the
    - link "terms" [ref=e5]:
      - /url: http://shop.test/terms
  - textbox "Email" [required] [ref=e3]`},
		{"blocks", &pb.View{Format: pb.Format_FORMAT_BLOCKS}, 2, `{"type":"heading","ref":"@2","level":1,"text":"Join"}`},
	} {
		t.Run(c.name, func(t *testing.T) { wantText(t, bodyOf(t, page(t, formPage), c.view, c.scope), c.want) })
	}
}

func TestPugMarksWhatIsOnScreen(t *testing.T) {
	s := snapshotOf(t, page(t, formPage), viewOf(t, &pb.View{Format: pb.Format_FORMAT_PUG}, 0), screenOf(3))
	wantText(t, s.Text, `//- Shop · http://shop.test/ · rev 7
main(ref="n1")
  h1(ref="n2") Join
  p(ref="n4")
    | Read the
    a(ref="n5") terms
  input(ref="n3" name="email" type="email" label="Email" required inviewport)`)
}

func TestScopeOpensWhatIsFolded(t *testing.T) {
	root := page(t, `<select r=1 label=Room><option r=2>One<option r=3>Two</select><x-frame r=4 label=Advertisement><x-document><a r=5>Buy</a></x-document></x-frame>`)
	wantText(t, bodyOf(t, root, nil, 1), "combobox \"Room\" @1\n option \"One\" @2\n option \"Two\" @3")
	wantText(t, bodyOf(t, root, nil, 4), `iframe "Advertisement" @4: [Buy]@5`)
}

func TestBadViewsAreRefused(t *testing.T) {
	for field, v := range map[string]*pb.View{"detail": {Detail: 9}, "format": {Format: 9}, "max_tokens": {MaxTokens: 99}, "from": {From: "@5+x"}} {
		if _, err := NewView(v, 0); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("bad %s: got %v", field, err)
		}
	}
	for field, v := range map[string]View{"scope": {Scope: 6}, "from": {From: 4000}} {
		if _, err := Render(&Tree{Root: page(t, formPage)}, v, nil); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("missing %s: got %v", field, err)
		}
	}
}

func checkSyntax(t failer, format pb.Format, text string) {
	t.Helper()
	if !utf8.ValidString(text) {
		t.Fatalf("not UTF-8: %q", text)
	}
	switch format {
	case pb.Format_FORMAT_ARIA:
		var nodes []any
		if err := yaml.Unmarshal([]byte(text), &nodes); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
	case pb.Format_FORMAT_BLOCKS:
		for line := range strings.Lines(text) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("not JSON: %s", line)
			}
		}
	}
}

func TestYAMLKeepsAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := OneLine(rapid.OneOf(awkwardText, rapid.String()).Draw(t, "text"))
		var read any
		if err := yaml.Unmarshal([]byte(yamlValue(text)), &read); err != nil || read != text {
			t.Fatalf("%q was read back as %#v: %v", text, read, err)
		}
	})
}

var printedRef = regexp.MustCompile(`\\.|@(\d+)`)

func refsIn(text string) (refs []Ref) {
	for _, m := range printedRef.FindAllStringSubmatch(text, -1) {
		if ref, err := strconv.Atoi(m[1]); err == nil {
			refs = append(refs, Ref(ref))
		}
	}
	return refs
}

func TestPageTextNeverPassesForARef(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		const shift = 900000 // No page text has such a number.
		var shifted func(*Node) *Node
		shifted = func(n *Node) *Node {
			facts, children := n.Facts, slices.Clone(n.Children)
			for i, child := range children {
				children[i] = shifted(child)
			}
			facts.Ref += shift
			return NewNode(facts, children)
		}
		root := shifted(m.tree())
		text := snapshotOf(t, root, viewOf(t, &pb.View{Detail: pb.Detail_DETAIL_FULL, LinkUrls: true}, 0), nil).Text
		for _, ref := range refsIn(text) {
			if root.Lookup(ref) == nil {
				t.Fatalf("%v is not a node:\n%s", ref, text)
			}
		}
		if strings.ContainsAny(text, "\x00\u202e") {
			t.Fatalf("control characters in %q", text)
		}
	})
}

func TestEveryControlIsPrinted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := randomModel(t).tree()
		text := bodyOf(t, root, &pb.View{Detail: pb.Detail_DETAIL_FULL}, 0)
		printed := refsIn(text)
		for _, ref := range Controls(root) {
			if !slices.Contains(printed, ref) {
				t.Fatalf("%s is missing from:\n%s", Label(root.Lookup(ref)), text)
			}
		}
	})
}

func TestDeepNestingStaysLinear(t *testing.T) {
	const depth = 10000
	for _, states := range []States{0, Block} {
		var n *Node
		for i := range Ref(depth) {
			children := []*Node{NewNode(Facts{Ref: 2*i + 1, Role: RoleText, Name: "word "}, nil), n}
			n = NewNode(Facts{Ref: 2*i + 2, Role: RoleGeneric, States: states}, children[:min(i+1, 2)])
		}
		for _, format := range []pb.Format{pb.Format_FORMAT_TEXT, pb.Format_FORMAT_ARIA} {
			text := bodyOf(t, n, &pb.View{Detail: pb.Detail_DETAIL_FULL, Format: format}, 0)
			if words := strings.Count(text, "word"); words != depth || len(text) > 400*depth {
				t.Errorf("%v: %d words in %d bytes", format, words, len(text))
			}
		}
	}
}

func TestConcurrentReadersAgree(t *testing.T) {
	root, view := stockPage(300), viewOf(t, nil, 0)
	texts := make([]string, 8)
	var readers sync.WaitGroup
	for i := range texts {
		readers.Go(func() {
			s, _ := Render(&Tree{Revision: 7, Root: root}, view, nil)
			texts[i] = s.GetText()
		})
	}
	readers.Wait()
	for _, text := range texts {
		wantText(t, text, snapshotOf(t, stockPage(300), view, nil).Text)
	}
}
