package page

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabwire/tabwire/snapshot"
)

func TestChords(t *testing.T) {
	for chord, want := range map[string]string{
		"Enter":           `down Enter 0 "\r", up Enter 0 ""`,
		"esc":             `down Escape 0 "", up Escape 0 ""`,
		"A":               `down A 8 "A", up A 8 ""`,
		"é":               `down é 0 "é", up é 0 ""`,
		"Shift+1":         `down Shift 8 "", down ! 8 "!", up ! 8 "", up Shift 0 ""`,
		"Ctrl++":          `down Control 2 "", down + 2 "", up + 2 "", up Control 0 ""`,
		"Control+Shift+k": `down Control 2 "", down Shift 10 "", down k 10 "", up k 10 "", up Shift 2 "", up Control 0 ""`,
	} {
		keys, err := parseChord(chord)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, event := range chordEvents(keys) {
			way := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(string(event.Type)), "raw"), "key")
			got = append(got, fmt.Sprintf("%s %s %d %q", way, event.Key, event.Modifiers, event.Text))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %s, want %s", chord, strings.Join(got, ", "), want)
		}
	}
	for _, chord := range []string{"", "ab", "a+b", "Control+", "Control+\x00"} {
		if CheckKey(chord) == nil {
			t.Errorf("%q was accepted", chord)
		}
	}
}

func FuzzChord(f *testing.F) {
	for _, seed := range []string{"Control+Shift+K", "++", "👩‍💻", "\\", "`", "Shift+~"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, chord string) {
		if keys, err := parseChord(chord); err == nil && len(chordEvents(keys)) != 2*len(keys) {
			t.Errorf("%q leaves a key down", chord)
		}
	})
}

func FuzzReport(f *testing.F) {
	const header = `{"identity":"a","number":1,"root":1,"ids":3`
	f.Add("0\nt\t0\tGo\n", header+`,"linesAhead":1}`+"\n3 2,3 1,2 \ne\tlink\ta\t0\t0\tGo\t\t/\tid\tx\ne\tdocument\thtml\t0\t0\tTitle\t\tabout:blank\n",
		header+`,"gone":[3]}`+"\n 2 \nt\t0\told\nt\t0\ta\rb\n")
	f.Add("", header+"}\n1,2,2 2,1 \ne\tgeneric\tdiv\t0\t0\t\t\t\ne\tiframe\tiframe\t0\t0\t\t\t\n", header+"}\n9 \nt\t0\t")
	f.Fuzz(func(t *testing.T, part, first, second string) {
		var m mirror
		next := snapshot.Ref(1)
		for _, report := range []string{first, second} {
			var ahead prelude
			ahead.addPart(part)
			_, err := m.apply(report, ahead.facts, func(count int) snapshot.Ref {
				next += snapshot.Ref(count)
				return next - snapshot.Ref(count)
			})
			if root := m.tree(&redactor{}); err == nil && root != nil && (root.Ref == 0 || root.Ref >= next || m.idOf(root.Ref) != m.root) {
				t.Errorf("the root has the ref %s, which was not given out for it", root.Ref)
			}
			m.path(m.ids)
		}
	})
}

func TestCardNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"Paid with 4111 1111 1111 1111.": "Paid with •••• 1111.",
		"3782-822463-10005":              "•••• 0005",
		"4111 1111 1111 1112":            "4111 1111 1111 1112",
		"Order 4111111111111111":         "Order 4111111111111111",
		"2019 2020 2021 2022 2023":       "2019 2020 2021 2022 2023",
		"2016 2017 2018 2019":            "2016 2017 2018 2019",
	} {
		if got := new(redactor).text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for year := 2000; year < 2100; year++ {
		if years := fmt.Sprint(year, year+1, year+2, year+3); new(redactor).text(years) != years {
			t.Errorf("%s was taken for a card", years)
		}
	}
}

func TestSecretIsMaskedWhereverItStands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-c &%"]{6,12}`).Draw(t, "secret")
		var r redactor
		r.add(rapid.StringMatching(`[a-c]{6,8}`).Draw(t, "other"))
		r.add(secret)
		text := rapid.StringMatching(`[a-c ]{0,8}`).Draw(t, "before") + secret + rapid.StringMatching(`[a-c ]{0,8}`).Draw(t, "after")
		if masked := r.text(text); strings.Contains(masked, secret) {
			t.Fatalf("%q still holds %q", masked, secret)
		}
	})
}

func TestPlacementCanBeUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Float64Range(-2000, 2000)
		scale := rapid.Float64Range(0.1, 4).Draw(t, "scale")
		sin, cos := math.Sincos(number.Draw(t, "angle"))
		m := placement{point{number.Draw(t, "left"), number.Draw(t, "top")}, point{scale * cos, scale * sin}, point{-sin, cos}}
		p := point{number.Draw(t, "x"), number.Draw(t, "y")}
		if back := m.undo(m.apply(p)); math.Hypot(back.x-p.x, back.y-p.y) > 1e-6 {
			t.Fatalf("%v came back as %v", p, back)
		}
	})
}
