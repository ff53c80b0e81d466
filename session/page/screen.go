package page

import (
	"cmp"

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

// drawAll has the whole screen drawn from now on. Pictures need that, and so do
// frames in other processes: the browser sends them input by what it has drawn.
func (p *Page) drawAll() {
	p.drawing.Do(func() { p.target.Send("Emulation.setDeviceMetricsOverride", p.screen(nil)) })
}
