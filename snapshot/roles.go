package snapshot

import (
	"net/url"
	"path"
	"strings"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

// roleClickable is printed for a control that has no role of its own.
const roleClickable = "clickable"

// shortRole returns the word that the text format prints for a role.
func shortRole(role string) string {
	switch role {
	case "navigation":
		return "nav"
	case "banner":
		return "header"
	case "contentinfo":
		return "footer"
	case "complementary":
		return "aside"
	}
	return role
}

// roleWord is what the text format calls the node.
func (f *Facts) roleWord() string {
	if f.States.Has(Clickable) && !f.isWidget() && !f.isMedia() {
		return roleClickable
	}
	if f.isWrapper() {
		switch {
		case f.States.Has(Editable):
			return "textbox"
		case f.States.Has(TopLayer):
			return "popover"
		case f.States.Has(Scrollable):
			return "box"
		}
	}
	return shortRole(f.Role)
}

func (f *Facts) isText() bool  { return f.Role == RoleText }
func (f *Facts) isBlock() bool { return f.States.Has(Block) }

// isWrapper reports whether the role says nothing that an agent needs.
func (f *Facts) isWrapper() bool {
	switch f.Role {
	case RoleGeneric, "", "none", "presentation", "strong", "emphasis", "code", "time", "mark", "subscript", "superscript",
		"insertion", "deletion", "rowgroup", "separator", "sectionheader", "sectionfooter":
		return true
	}
	return false
}

func (f *Facts) isMedia() bool {
	return f.Role == RoleCanvas || f.Role == "video" || f.Role == "audio" || f.Role == RoleFrame
}

func (f *Facts) isGauge() bool { return f.Role == "progressbar" || f.Role == "meter" }
func (f *Facts) isImage() bool { return f.Role == "img" || f.Role == "image" }

// IsDialog reports whether the node is a dialog, or lies over the page as one does.
func (f *Facts) IsDialog() bool {
	return f.Role == "dialog" || f.Role == "alertdialog" || f.States.Has(TopLayer)
}

func (f *Facts) isTable() bool { return f.Role == "table" || f.Role == "grid" || f.Role == "treegrid" }

func (f *Facts) isCell() bool {
	return f.Role == "cell" || f.Role == "gridcell" || f.Role == "columnheader" || f.Role == "rowheader"
}

// isMargin reports whether the node is a landmark around the page's content.
func (f *Facts) isMargin() bool { return shortRole(f.Role) != f.Role }

func (f *Facts) isLandmark() bool {
	return f.isMargin() || f.Role == "main" || f.Role == "search" || (f.Role == "region" || f.Role == "form") && f.Name != ""
}

// takesText reports whether typing goes into the node.
func (f *Facts) takesText() bool {
	switch f.Role {
	case "textbox", "searchbox", "spinbutton":
		return true
	case "combobox":
		return f.Tag != "select"
	}
	return f.States.Has(Editable)
}

// isField reports whether the node is a control that a label usually names.
func (f *Facts) isField() bool {
	switch f.Role {
	case "combobox", "listbox", "checkbox", "radio", "switch", "slider":
		return true
	}
	return f.takesText() || f.Tag == "input"
}

func (f *Facts) isClosedSelect() bool { return f.Tag == "select" && f.Role == "combobox" }

var (
	adHost = lazy.Regexp(`(^|\.)(doubleclick\.net|googlesyndication\.com|googleadservices\.com|amazon-adsystem\.com|adnxs\.com|` +
		`criteo\.(com|net)|taboola\.com|outbrain\.com|rubiconproject\.com|pubmatic\.com|openx\.net|adsrvr\.org|2mdn\.net|adform\.net)$`)
	adLabel = lazy.Regexp(`(?i)^(google_ads_|aswift_|(ads?|advert|advertisement|advertising|3rd party ad content)$)`)
)

// isAd reports whether the node is a frame from an advertising network, or one
// that calls itself an advertisement.
func (f *Facts) isAd() bool {
	return f.Role == RoleFrame && (adHost().MatchString(hostOf(f.URL)) ||
		adLabel().MatchString(f.Name) || adLabel().MatchString(f.Attr("id")) || adLabel().MatchString(f.Attr("name")))
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// originOf returns the scheme and authority that an absolute address starts with.
func originOf(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		return address[:len(scheme)+len("://")+end]
	}
	return address
}

// hint gives a clue to what a nameless node is for, or "".
func (f *Facts) hint() string {
	const most = 32
	if f.Role == RoleFrame {
		return Clip(hostOf(f.URL), 2*most)
	}
	for _, name := range [...]string{"placeholder", "title", "icon", "data-testid", "name"} {
		if value := f.Attr(name); value != "" {
			return name + "=" + Clip(value, most)
		}
	}
	if id := f.Attr("id"); id != "" {
		return "#" + Clip(id, most)
	}
	u, err := url.Parse(f.URL)
	if err != nil {
		return ""
	}
	if tail := path.Base(u.Path); tail != "." && tail != "/" && !strings.HasPrefix(f.Attr("href"), "#") {
		return "/" + Clip(tail, most)
	}
	if u.Fragment != "" {
		return Clip("#"+u.Fragment, most)
	}
	if f.Attr("href") == "#" {
		return ""
	}
	return Clip(u.Hostname(), most)
}

// stateWords lists the states that text formats print, in order.
var stateWords = [...]struct {
	state States
	word  string
}{
	{Checked, "checked"}, {Mixed, "mixed"}, {Pressed, "pressed"}, {Selected, "selected"}, {Expanded, "expanded"},
	{Collapsed, "collapsed"}, {Current, "current"}, {Disabled, "disabled"}, {Readonly, "readonly"}, {Required, "required"},
	{Invalid, "invalid"}, {Focused, "focused"}, {Modal, "modal"}, {Busy, "busy"}, {Unresponsive, "unresponsive"},
	{Scrollable, "scrollable"}, {Inert, "inert"}, {Hidden, "hidden"},
}

func appendStates(line []byte, states States) []byte {
	for _, s := range stateWords {
		if states.Has(s.state) {
			line = append(append(line, ' '), s.word...)
		}
	}
	return line
}
