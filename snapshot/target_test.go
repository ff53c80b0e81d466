package snapshot

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var goodTargets = map[string]Target{
	"@12": {Kind: TargetRef, Ref: 12}, " e12 ": {Kind: TargetRef, Ref: 12}, "n3": {Kind: TargetRef, Ref: 3},
	"[ref=e12]": {Kind: TargetRef, Ref: 12}, `ref="n3"`: {Kind: TargetRef, Ref: 3}, `[Say "hi]@2`: {Kind: TargetRef, Ref: 2},
	"My orders@3": {Kind: TargetRef, Ref: 3}, "[Home@2": {Kind: TargetRef, Ref: 2}, "Help@4]": {Kind: TargetRef, Ref: 4},
	`[title="a@1"]`: {Kind: TargetCSS, Text: `[title="a@1"]`}, `#a\@1`: {Kind: TargetCSS, Text: `#a\@1`},
	`button "Pay \@5" @7 pressed`:       {Kind: TargetRef, Ref: 7},
	`button @7 (unnamed)`:               {Kind: TargetRef, Ref: 7},
	`button "Pay" [pressed] [ref=e7]`:   {Kind: TargetRef, Ref: 7},
	`Button "Pay \"now\" \@5"`:          {Kind: TargetRole, Role: "button", Text: `Pay "now" @5`},
	`link 'Home'`:                       {Kind: TargetRole, Role: "link", Text: "Home"},
	`text "Pay"`:                        {Kind: TargetText, Text: "Pay"},
	`"Pay"`:                             {Kind: TargetText, Text: "Pay"},
	`testid "pay"`:                      {Kind: TargetTestID, Text: "pay"},
	`a[href="mailto:a@1"]`:              {Kind: TargetCSS, Text: `a[href="mailto:a@1"]`},
	`button`:                            {Kind: TargetCSS, Text: "button"},
	`[data-user="]@2"] > li:not(.gone)`: {Kind: TargetCSS, Text: `[data-user="]@2"] > li:not(.gone)`},
}

func TestParseTarget(t *testing.T) {
	for source, want := range goodTargets {
		if got, err := ParseTarget(source); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", source, got, err)
		}
	}
	for _, source := range []string{" ", "@", "@x", "@0", "@99999999999999999999", `button "Pay`, `button "a"b"`, `text ""`, "\xff", strings.Repeat("a", 5000)} {
		if got, err := ParseTarget(source); err == nil {
			t.Errorf("%q: got %+v", source, got)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for source := range goodTargets {
		f.Add(source)
	}
	root := page(f, formPage)
	f.Fuzz(func(t *testing.T, source string) {
		target, err := ParseTarget(source)
		if err != nil {
			return
		}
		if target.Kind == 0 || (target.Kind == TargetRef) != (target.Ref != 0) {
			t.Fatalf("got %+v", target)
		}
		target.Match(root)
	})
}

func TestPrintedNamesAreTargets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		button := NewNode(Facts{Ref: 2, Role: "button", Name: "x" + awkwardText.Draw(t, "name")}, nil)
		root := NewNode(Facts{Ref: 1, Role: RoleDocument}, []*Node{button})
		line := bodyOf(t, root, nil, 0)
		for _, source := range []string{line, strings.TrimSuffix(line, " @2")} {
			if len(source) > maxTargetBytes {
				continue
			}
			target, err := ParseTarget(source)
			if exact, _ := target.Match(root); err != nil || !slices.Equal(exact, []Ref{2}) {
				t.Fatalf("%s matched %v: %v", source, exact, err)
			}
		}
	})
}

const orderPage = `<nav r=1><a r=2>Pay</a></nav><main r=3><h1 r=4>Order</h1><p r=5>Total <b r=6>due</b> now</p>` +
	`<button r=7 data-testid=pay><span>Pay</span></button><button r=8>PAY</button><button hidden>Pay</button>` +
	`<label><span>Email</span><input r=9 label=Email></label><div r=10 onclick>Archive</div>` +
	`<table r=11><tr><th>Item<th><tr r=12><td r=13>Lamp<td><button r=14>Remove</button><tr><td>Desk<td><button r=15>Remove</button></table></main>`

func TestMatch(t *testing.T) {
	root := page(t, orderPage)
	for source, want := range map[string][2][]Ref{
		`@7`: {{7}}, `@4000`: {}, `button "Pay"`: {{7}}, `button "pay"`: {{7, 8}}, `button "Remove"`: {{14, 15}},
		`button "Remov"`: {nil, {14, 15}}, `tab "Order"`: {nil, {4}}, `text "Pay"`: {{2, 7}}, `text "total due now"`: {{5}},
		`text "due"`: {{6}}, `text "Email"`: {{9}}, `testid "pay"`: {{7}}, `clickable "Archive"`: {{10}}, `cell "Lamp"`: {{13}},
	} {
		target, _ := ParseTarget(source)
		if exact, near := target.Match(root); !slices.Equal(exact, want[0]) || !slices.Equal(near, want[1]) {
			t.Errorf("%s: got %v and %v, want %v", source, exact, near, want)
		}
	}
}

func TestFind(t *testing.T) {
	root := page(t, orderPage)
	matches, text := Find(root, "remove", "", nil, 1)
	wantText(t, text, "2 matches\nin main @3 > table @11 > heading \"Order\" @4:\n Lamp | button \"Remove\" @14\n… 1 other; narrow the search or raise the limit")
	if matches.Total != 2 || matches.Matches[0].Node.Ref != 14 {
		t.Errorf("got %v", matches)
	}
	_, text = Find(root, "total due", "", nil, 9)
	wantText(t, text, "1 match\nin main @3 > heading \"Order\" @4:\n @5 Total due now")
	_, text = Find(root, "pay", "link", nil, 9)
	wantText(t, text, "1 match\nin nav @1:\n nav @1: [Pay]@2")
	_, text = Find(root, "", "button", []Ref{}, 9)
	wantText(t, text, "no matches")
}

func TestFindShowsThePartThatMatches(t *testing.T) {
	filler := strings.Repeat("filler ", 2000)
	matches, _ := Find(page(t, "<p>"+filler+"needle "+filler+"</p>"), "Needle", "", nil, 1)
	if line := matches.Matches[0].Line; !strings.Contains(line, "needle") || len(line) > mostMatchBytes {
		t.Errorf("got %d bytes: %s", len(line), line)
	}
}

func TestDescribingNodes(t *testing.T) {
	root := page(t, orderPage)
	wantText(t, Label(root.Lookup(7)), `button "Pay" @7`)
	wantText(t, Label(root.Lookup(6)), `b "due" @6`)
	wantText(t, Text(root.Lookup(12)), "Lamp Remove")
	wantText(t, Describe(root, 15).Line, `Desk | button "Remove" @15`)
	if got := Controls(root); !slices.Equal(got, []Ref{2, 7, 8, 9, 10, 14, 15}) {
		t.Errorf("controls: %v", got)
	}
	if !SameContent(page(t, "<div><p>a</p></div>"), page(t, "<p>a</p>")) || SameContent(page(t, "<p>a</p>"), page(t, "<p>b</p>")) {
		t.Error("SameContent does not follow the pruned tree")
	}
}
