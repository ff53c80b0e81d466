package page

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/tidwall/gjson"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

// screencast is the live picture. Page.mu guards it.
type screencast struct {
	watchers int
	latest   *pb.ScreencastResponse
}

// Screencast calls frame with the newest picture whenever there is another,
// until ctx or the page ends. The browser makes pictures only while someone watches.
func (p *Page) Screencast(ctx context.Context, frame func(*pb.ScreencastResponse)) error {
	p.awaitDrawn(ctx)
	p.update(func() {
		if p.cast.watchers++; p.cast.watchers == 1 {
			p.target.Send("Page.startScreencast", params{"format": "jpeg", "quality": 70})
		}
	})
	defer p.update(func() {
		if p.cast.watchers--; p.cast.watchers == 0 {
			p.cast.latest = nil
			p.target.Send("Page.stopScreencast", nil)
		}
	})
	for shown := (*pb.ScreencastResponse)(nil); ; {
		p.mu.Lock()
		latest, signal, dead := p.cast.latest, p.changed, p.dead
		p.mu.Unlock()
		if dead != nil {
			return dead
		} else if latest != shown {
			shown = latest
			if !p.secrets.filled.Load() || p.checkNoEcho(ctx) == nil {
				frame(latest)
			}
		}
		if err := pause(ctx, signal, time.Minute); err != nil {
			return failure(err)
		}
	}
}

func (p *Page) pictureArrived(event gjson.Result) {
	p.target.Send("Page.screencastFrameAck", params{"sessionId": event.Get("sessionId").Int()})
	jpeg, err := base64.StdEncoding.DecodeString(event.Get("data").Str)
	size := event.Get("metadata")
	p.update(func() {
		if err == nil && p.cast.watchers > 0 {
			p.cast.latest = &pb.ScreencastResponse{Jpeg: jpeg, Width: uint32(size.Get("deviceWidth").Uint()), Height: uint32(size.Get("deviceHeight").Uint())}
		}
	})
}
