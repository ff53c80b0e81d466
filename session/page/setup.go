package page

import (
	"cmp"
	"strings"

	"github.com/go-rod/rod/lib/proto"
	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/session/probe"
)

const blank = "about:blank"

type params = browser.Params

// prepare installs the scripts and settings in a paused page or frame, and lets
// it run. It waits for nothing: a paused target may not answer until it runs.
func (p *Page) prepare(target *browser.Target) []*browser.Call {
	target.Handle(func(method string, event gjson.Result) { p.handle(target, method, event) })
	var calls []*browser.Call
	send := func(method string, args any) { calls = append(calls, target.Send(method, args)) }

	probeScript, shimScript := probe.Scripts()
	send("Page.enable", nil)
	send("Runtime.enable", nil)
	send("Runtime.addBinding", proto.RuntimeAddBinding{Name: probe.Binding, ExecutionContextName: probe.World})
	send("Page.addScriptToEvaluateOnNewDocument", proto.PageAddScriptToEvaluateOnNewDocument{Source: probeScript, WorldName: probe.World, RunImmediately: true})
	send("Page.addScriptToEvaluateOnNewDocument", proto.PageAddScriptToEvaluateOnNewDocument{Source: shimScript, RunImmediately: true})
	send("Page.setInterceptFileChooserDialog", params{"enabled": true})
	send("Network.enable", params{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1})
	send("Performance.enable", nil)
	send("Target.setAutoAttach", params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})
	if patterns := p.interceptions(); len(patterns) > 0 {
		send("Fetch.enable", params{"patterns": patterns, "handleAuthRequests": true})
	}
	p.emulate(send, target == p.target)
	return append(calls, target.Resume())
}

func (p *Page) emulate(send func(method string, args any), top bool) {
	options := p.cfg.Options
	device, isDevice := deviceNamed(options.GetDevice())
	if top {
		if isDevice {
			send("Emulation.setTouchEmulationEnabled", device.TouchEmulation())
		}
		send("Emulation.setDeviceMetricsOverride", p.screen(onePixel))
		send("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	}
	if agent := cmp.Or(options.GetUserAgent(), device.UserAgent); agent != "" || options.GetLocale() != "" {
		send("Emulation.setUserAgentOverride", proto.EmulationSetUserAgentOverride{UserAgent: agent, AcceptLanguage: options.GetLocale()})
	}
	if locale := options.GetLocale(); locale != "" {
		send("Emulation.setLocaleOverride", proto.EmulationSetLocaleOverride{Locale: strings.ReplaceAll(locale, "-", "_")})
	}
	if zone := options.GetTimeZone(); zone != "" {
		send("Emulation.setTimezoneOverride", proto.EmulationSetTimezoneOverride{TimezoneID: zone})
	}
	scheme := "light"
	if options.GetColorScheme() == pb.ColorScheme_COLOR_SCHEME_DARK {
		scheme = "dark"
	}
	send("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
}

// handle records one event of the page or of an out-of-process frame.
func (p *Page) handle(target *browser.Target, method string, event gjson.Result) {
	switch method {
	case "Runtime.bindingCalled":
		p.probeSpoke(target, event.Get("executionContextId").Int(), event.Get("payload").Str)
	case "Performance.metrics":
		p.metricsArrived(event)
	case "Target.attachedToTarget":
		p.childAttached(target.Child(event), event)
	case "Page.javascriptDialogOpening":
		p.dialogOpened(event)
	case "Page.javascriptDialogClosed":
		p.dialogClosed()
	case "Page.fileChooserOpened":
		p.update(func() {
			p.activity.chooser = &chooser{target, event.Get("backendNodeId").Int(), event.Get("mode").Str == "selectMultiple"}
		})
	case "Input.dragIntercepted":
		p.update(func() { p.activity.dragged = []byte(event.Get("data").Raw) })
	case "Page.screencastFrame":
		p.pictureArrived(event)
	case "Fetch.requestPaused":
		p.requestPaused(target, event)
	case "Fetch.authRequired":
		p.authRequired(target, event)
	case "Runtime.consoleAPICalled", "Runtime.exceptionThrown":
		p.logged(method, event)
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed":
		p.update(func() { p.requestEvent(method, event) })
	case "Inspector.targetCrashed", browser.Detached:
		p.targetEnded(target, method == browser.Detached)
	default:
		p.frameEvent(target, method, event)
	}
}

func (p *Page) childAttached(child *browser.Target, event gjson.Result) {
	if child.Kind != "iframe" {
		// Workers need nothing: their traffic goes through the gateway like all other.
		child.Resume()
		return
	}
	p.update(func() { p.frameAttached(child.ID, event.Get("targetInfo.parentFrameId").Str) })
	p.drawAll()
	p.prepare(child)
}

func (p *Page) targetEnded(target *browser.Target, closed bool) {
	switch {
	case target != p.target:
		p.update(func() { p.dropDocuments(func(d *document) bool { return d.target == target }) })
		p.dirty()
	case !closed:
		p.crash("the page's renderer has crashed")
	case p.die(Fail(pb.Reason_REASON_CANCELLED, "the page has closed itself")):
		if tell := p.listener.Load().Closed; tell != nil {
			tell()
		}
	}
}
