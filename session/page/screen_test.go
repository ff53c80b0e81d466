package page_test

import (
	"bytes"
	"image/jpeg"
	"image/png"
	"testing"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

// The browser draws one pixel of a page until more is needed. Neither input nor the page may notice.

const farDown = `<div style="height:3000px">Top</div>`

func TestWheelTurnsWhatIsUnderItOnAScrolledPage(t *testing.T) {
	l := scriptedLab(t)
	b := l.open(t, farDown+`<div id=box style="height:700px;overflow:auto" onscroll="say('Box scrolled')">`+farDown+`</div>`+out+farDown)
	b.eval("box.scrollIntoView()")
	before := b.eval("scrollY")
	b.do(&pb.Step{Action: &pb.Step_Pointer{Pointer: &pb.Pointer{Event: pb.PointerEvent_POINTER_EVENT_WHEEL, Point: &pb.Point{X: 300, Y: 300}, Wheel: &pb.Point{Y: 200}}}},
		tabwire.WaitForText("Box scrolled"))
	if after := b.eval("scrollY"); after != before {
		t.Errorf("the page scrolled from %s to %s", before, after)
	}
}

func TestClickOnAScrolledPageThatAPhoneHasShrunk(t *testing.T) {
	l := scriptedLab(t)
	b := l.attach(t, tabwire.Options{Page: &pb.PageOptions{Device: "iPhone X"}})
	b.do(tabwire.Navigate(l.url(farDown + farDown + `<button style="margin-left:800px" onclick="say('Hit')">Far</button>` + out + farDown)))
	has(t, b.do(tabwire.Click("button")), "Hit")
}

func TestInputOnAScrolledPage(t *testing.T) {
	b := scriptedLab(t).open(t, farDown+`<p id=card draggable=true>Card</p><p id=bin ondragover="event.preventDefault()" ondrop="say('Dropped')">Bin</p>
		<p id=tip onmouseenter="say('Hovered')">Tip</p><input id=level type=range oninput="say('Slid')">
		<div id=box tabindex=0 style="height:90px;overflow:auto" onscroll="say('Paged')">`+farDown+`</div>`+out+farDown)
	has(t, b.do(tabwire.Drag("#card", "#bin")), "Dropped")
	has(t, b.do(tabwire.Hover("#tip")), "Hovered")
	has(t, b.do(tabwire.Drag("#level", "#bin")), "Slid")
	b.do(tabwire.Press("#box", "PageDown"), tabwire.WaitForText("Paged"))
}

func TestFirstPictureShowsTheScrolledScreen(t *testing.T) {
	b := scriptedLab(t).open(t, farDown+`<div id=red style="height:2000px;background:red"></div>`)
	b.eval("red.scrollIntoView()")
	result, err := b.Screenshot(t.Context(), &pb.ScreenshotRequest{})
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(result.GetMedia().Data))
	if err != nil {
		t.Fatal(err)
	}
	if r, g, _, _ := picture.At(1200, 700).RGBA(); picture.Bounds().Dx() != 1280 || r != 0xffff || g != 0 {
		t.Errorf("the picture is %v, and has %v near its corner", picture.Bounds(), picture.At(1200, 700))
	}
}

func TestPageSeesItsWholeScreen(t *testing.T) {
	b := scriptedLab(t).open(t, `<h1 style="margin:200px">Painted</h1>`+out+`<script>
		new PerformanceObserver(() => say([screen.width, innerWidth, innerHeight].join(' '))).observe({type: 'largest-contentful-paint'})</script>`)
	b.do(tabwire.WaitForText("1280 1280 720"))
}

func TestLivePictureStartsAtFullSize(t *testing.T) {
	l := scriptedLab(t)
	pictures, err := l.server.API.Screencast(t.Context(), &pb.ScreencastRequest{Session: l.open(t, "Still").name})
	if err != nil {
		t.Fatal(err)
	}
	first, err := pictures.Recv()
	if err != nil {
		t.Fatal(err)
	}
	if size, err := jpeg.DecodeConfig(bytes.NewReader(first.Jpeg)); err != nil || size.Width != 1280 || size.Height != 720 {
		t.Errorf("the first picture is %d by %d (%v)", size.Width, size.Height, err)
	}
}
