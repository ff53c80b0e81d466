package page_test

import (
	"strings"
	"testing"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/server"
)

const form = `<input aria-label=Code><button style="margin-left:60px" onclick="say('Sent '+previousSibling.value)">Send</button><button onclick="say('WRONG')">Other</button>` + out

func frameOf(address, style string) string {
	return `<iframe style="` + style + `" width=500 height=300 src="` + address + `"></iframe>`
}

func TestActingInFrames(t *testing.T) {
	l := scriptedLab(t)
	const far = `<div style="height:2500px">Top</div>`
	for name, html := range map[string]string{
		"same site":             frameOf(l.url(form), "border:15px solid;padding:25px"),
		"cross site, far down":  far + frameOf(l.crossSite(form), ""),
		"scaled and rotated":    frameOf(l.crossSite(form), "margin:150px;transform:scale(.6) rotate(25deg)"),
		"zoomed":                frameOf(l.url(form), "zoom:1.5;margin:40px"),
		"nested across sites":   far + frameOf(l.crossSite(far+frameOf(l.url(form), "margin:30px")), "transform:scale(.8)"),
		"nested in one site":    frameOf(l.url(`<p>Middle</p>`+frameOf(l.url(form), "margin:20px;transform:translateX(30px)")), "margin:70px"),
		"under a fixed bar":     `<div style="height:500px"></div>` + frameOf(l.crossSite(form), "") + far + `<div style="position:fixed;inset:300px 0 0;background:#ccc" onclick="document.body.append('WRONG')">Bar</div>`,
		"srcdoc":                `<iframe id=f></iframe><script>f.srcdoc = ` + "`" + strings.ReplaceAll(form, "</", `<\/`) + "`</script>",
		"written by its parent": `<iframe id=f></iframe><script>f.contentDocument.write(` + "`" + strings.ReplaceAll(form, "</", `<\/`) + "`); f.contentDocument.close()</script>",
		"in a closed root":      `<div id=h></div><script>h.attachShadow({mode:'closed'}).innerHTML = '` + frameOf(l.crossSite(form), "") + `'</script>`,
	} {
		t.Run(name, func(t *testing.T) {
			b := l.open(t, html)
			b.do(tabwire.WaitFor(`button "Send"`))
			b.do(tabwire.Fill(b.ref("Code"), "A7"))
			has(t, b.do(tabwire.Click(b.ref("Send"))), "Sent A7")
			lacks(t, b.content(), "WRONG")
		})
	}
}

// A frame in the page's own process would take the page down with it.
func TestHangingFrameIsOutOfProcessAndHoldsNothingUp(t *testing.T) {
	l := scriptedLab(t)
	b := l.open(t, `<button onclick="f.contentWindow.postMessage(1,'*')">Freeze</button><button onclick="say('Alive')">Ping</button>`+out+
		`<iframe id=f src="`+l.crossSite(`Widget<script>onmessage = () => { for (;;); }</script>`)+`"></iframe><iframe src=/hang></iframe>`)
	b.do(tabwire.WaitForText("Widget"), tabwire.Click(`button "Freeze"`))
	has(t, b.do(tabwire.Click(`button "Ping"`)), "Alive")
	var states []pb.State
	for _, node := range b.view(&pb.View{Format: pb.Format_FORMAT_NODES}).Nodes {
		if node.Role == "iframe" {
			states = append(states, node.States...)
		}
	}
	has(t, fmtStates(states), "UNRESPONSIVE", "BUSY")
}

func fmtStates(states []pb.State) (text string) {
	for _, state := range states {
		text += state.String() + " "
	}
	return text
}

func TestFramesThatComeAndGo(t *testing.T) {
	l := scriptedLab(t)
	second := l.url(`<button onclick="parent.postMessage('Paid','*')">Pay</button>`)
	b := l.open(t, `<button onclick="box.innerHTML='<iframe src=`+l.crossSite(`<a href="`+second+`">Next</a>`)+`></iframe>'">Open</button><div id=box></div>`+out+
		`<script>onmessage = (e) => { say(e.data); box.innerHTML = '' }</script>`)
	b.do(tabwire.Click(`button "Open"`), tabwire.WaitFor(`link "Next"`))
	next := b.ref("Next")
	has(t, b.do(tabwire.Click(next)), `"Pay"`)
	b.refuse(pb.Reason_REASON_STALE, tabwire.Click(next))
	has(t, b.do(tabwire.Click(`button "Pay"`)), "Paid")
	lacks(t, b.content(), "iframe")
}

func TestOverlayAboveAFrame(t *testing.T) {
	l := scriptedLab(t)
	b := l.open(t, frameOf(l.crossSite(form), "")+`<div role=dialog aria-label=Consent style="position:fixed;inset:0" onclick="this.append('WRONG')">We use cookies</div>`)
	b.do(tabwire.WaitFor(`button "Send"`))
	has(t, b.refuse(pb.Reason_REASON_COVERED, tabwire.Click(`button "Send"`)).Message, "Consent")
	lacks(t, b.content(), "WRONG", "Sent")
}

func TestLazyFrameLoadsWhenScrolledTo(t *testing.T) {
	l := scriptedLab(t)
	b := l.open(t, `<div style="height:20000px">Top</div><iframe id=f loading=lazy src="`+l.url("Lazy words")+`"></iframe>`)
	lacks(t, b.content(), "Lazy words")
	b.do(tabwire.Scroll("#f", pb.Direction_DIRECTION_UNSPECIFIED), tabwire.WaitForText("Lazy words"))
}

func TestLongReportFromAFrameThatForbidsScript(t *testing.T) {
	l := newLab(t, server.Config{}, map[string]string{"long": strings.Repeat("<p>One of many lines</p>", 2000) + "<button>Last</button>"})
	content := l.open(t, `<iframe sandbox src=/long></iframe>`).content()
	has(t, content, `button "Last"`)
	if lines := strings.Count(content, "One of many lines"); lines != 2000 {
		t.Errorf("%d lines of 2000 arrived", lines)
	}
}

// An empty frame is left alone after the load, until a script fills it.
func TestEmptyFrameThatIsFilledLater(t *testing.T) {
	l := scriptedLab(t)
	const fill = `f.contentWindow.eval("document.body.append('Soon '); setTimeout(() => document.body.append('filled'), 100)")`
	has(t, withoutHeader(l.attach(t, tabwire.Options{}).do(tabwire.Navigate(l.url(`<iframe id=f></iframe><script>setTimeout(() => `+fill+`, 200)</script>`)))), "Soon filled")

	b := l.open(t, `<iframe id=f></iframe><button>Fill</button><script>document.querySelector('button').onclick = () => `+fill+`</script>`)
	lacks(t, b.content(), "busy")
	has(t, b.do(tabwire.Click("button")), "Soon filled")
}

func TestFrameWithAScriptForItsAddress(t *testing.T) {
	l := scriptedLab(t)
	has(t, l.open(t, `<iframe src="javascript:'Made by script'"></iframe>`).content(), "Made by script")
	for _, policy := range []string{"", `<meta http-equiv=Content-Security-Policy content="script-src 'nonce-own'">`} {
		b := l.open(t, policy+`<iframe id=f src="JavaScript:void(0)"></iframe><button id=fill>Fill</button>
			<script nonce=own>fill.onclick = () => f.contentDocument.write('Written')</script>`)
		lacks(t, b.content(), "busy")
		has(t, b.do(tabwire.Click("#fill")), "Written")
	}
}
