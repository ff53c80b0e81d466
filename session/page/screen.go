package page

import (
	"cmp"
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// onePixel is all of a headless page that the browser draws until more is needed.
// The page cannot tell: its layout, observers and paint timings stay as they are.
var onePixel = &proto.PageViewport{Width: 1, Height: 1, Scale: 1}

// screen gives the page's size, and the part of it to draw or nil for all.
func (p *Page) screen(drawn *proto.PageViewport) *proto.EmulationSetDeviceMetricsOverride {
	options := p.cfg.Options
	screen := &proto.EmulationSetDeviceMetricsOverride{Width: 1280, Height: 720, DeviceScaleFactor: 1}
	if device, ok := deviceNamed(options.GetDevice()); ok {
		screen = device.MetricsEmulation()
	}
	screen.Width = cmp.Or(int(options.GetWidth()), screen.Width)
	screen.Height = cmp.Or(int(options.GetHeight()), screen.Height)
	screen.ScreenWidth, screen.ScreenHeight = &screen.Width, &screen.Height
	if !p.cfg.Browser.Headed() {
		screen.Viewport = drawn
	}
	return screen
}

// drawAll has the whole screen drawn from now on, and reports whether that is new.
// Pictures need it. So do the wheel and input to frames in other processes, which
// the browser routes by what it has drawn.
func (p *Page) drawAll() (began bool) {
	p.drawing.Do(func() {
		began = true
		p.target.Send("Emulation.setDeviceMetricsOverride", p.screen(nil))
	})
	return began
}

// awaitDrawn is drawAll, and a short wait for it to take effect.
func (p *Page) awaitDrawn(ctx context.Context) {
	if !p.drawAll() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if top, err := p.top(); err == nil {
		_, _ = top.send("frames", drawnAfterFrames).Wait(ctx) // A page that cannot answer is not drawing either.
	}
}

// drawnAfterFrames is one frame to paint, one to present, and one that shows the last has ended.
const drawnAfterFrames = 3
