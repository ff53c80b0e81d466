package page

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

const longestSide = 16_384

// area is a rectangle in CSS pixels of the top viewport.
type area struct{ min, max point }

// Screenshot takes a picture, with one image pixel to a CSS pixel times the device's scale.
func (p *Page) Screenshot(ctx context.Context, request *pb.ScreenshotRequest) (*pb.Media, error) {
	media, err := p.screenshot(ctx, request)
	return media, failure(err)
}

func (p *Page) screenshot(ctx context.Context, request *pb.ScreenshotRequest) (*pb.Media, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	if _, err := p.signal(); err != nil {
		return nil, err
	}
	if err := p.checkNoEcho(ctx); err != nil {
		return nil, err
	}
	p.drawAll()
	if request.GetTarget() != "" || request.GetRefs() {
		if err := p.read(ctx, Exact, element{}); err != nil {
			return nil, err
		}
	}
	layout, err := proto.PageGetLayoutMetrics{}.Call(p.rod.Context(ctx))
	if err != nil {
		return nil, err
	}
	screen := layout.CSSVisualViewport
	shown := area{max: point{screen.ClientWidth, screen.ClientHeight}}
	if request.GetTarget() != "" {
		if shown, err = p.areaOf(ctx, request.GetTarget()); err != nil {
			return nil, err
		}
	} else if request.GetFullPage() {
		shown = area{point{-screen.PageX, -screen.PageY}, point{layout.CSSContentSize.Width - screen.PageX, layout.CSSContentSize.Height - screen.PageY}}
	}
	shown.max = point{min(shown.max.x, shown.min.x+longestSide), min(shown.max.y, shown.min.y+longestSide)}

	capture := proto.PageCaptureScreenshot{
		Format: proto.PageCaptureScreenshotFormatPng, OptimizeForSpeed: true,
		Clip:                  &proto.PageViewport{X: shown.min.x + screen.PageX, Y: shown.min.y + screen.PageY, Width: shown.max.x - shown.min.x, Height: shown.max.y - shown.min.y, Scale: 1},
		CaptureBeyondViewport: shown.min.x < 0 || shown.min.y < 0 || shown.max.x > screen.ClientWidth || shown.max.y > screen.ClientHeight,
	}
	media, quality := &pb.Media{MimeType: "image/png"}, int(request.GetJpegQuality())
	if quality > 0 {
		media.MimeType, capture.Format, capture.Quality = "image/jpeg", proto.PageCaptureScreenshotFormatJpeg, &quality
	}
	if media.Data, err = p.fetchData(ctx, capture); err != nil || !request.GetRefs() {
		return media, err
	}
	media.Data, err = drawRefs(media.Data, quality, shown, p.areasOf(ctx, snapshot.Controls(p.tree())))
	return media, err
}

func (p *Page) fetchData(ctx context.Context, command proto.Request) ([]byte, error) {
	reply, err := p.await(ctx, nil, p.target.Send(command.ProtoReq(), command))
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(reply.Get("data").Str)
}

func (p *Page) areaOf(ctx context.Context, target string) (area, error) {
	e, err := p.resolve(ctx, target)
	if err != nil {
		return area{}, err
	}
	box, drawn := p.areasOf(ctx, []snapshot.Ref{e.node().Ref})[e.node().Ref]
	if !drawn {
		return box, Fail(pb.Reason_REASON_NO_EFFECT, "%s has no size", e.label())
	}
	return box, nil
}

// areasOf returns where the elements are. Those with no size are left out.
func (p *Page) areasOf(ctx context.Context, refs []snapshot.Ref) map[snapshot.Ref]area {
	ids := map[*document][]int{}
	for _, ref := range refs {
		if e, ok := p.elementAt(ref); ok && e.doc.responsive() {
			ids[e.doc] = append(ids[e.doc], e.id)
		}
	}
	areas := map[snapshot.Ref]area{}
	for d, list := range ids {
		place, err := p.placementOf(ctx, d)
		if err != nil {
			continue
		}
		boxes, _ := p.ask(ctx, d, "boxes", list)
		for i, box := range boxes.Array() {
			if sides := box.Array(); len(sides) == 4 {
				a := place.apply(point{sides[0].Num, sides[1].Num})
				b := place.apply(point{sides[0].Num + sides[2].Num, sides[1].Num + sides[3].Num})
				areas[p.refOf(d, list[i])] = area{point{math.Floor(min(a.x, b.x)), math.Floor(min(a.y, b.y))}, point{math.Ceil(max(a.x, b.x)), math.Ceil(max(a.y, b.y))}}
			}
		}
	}
	return areas
}

// drawRefs marks the picture and not the page, which other agents are watching.
func drawRefs(data []byte, quality int, shown area, controls map[snapshot.Ref]area) ([]byte, error) {
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(picture.Bounds())
	draw.Draw(canvas, canvas.Rect, picture, image.Point{}, draw.Src)
	scale := float64(canvas.Rect.Dx()) / (shown.max.x - shown.min.x)
	pixel := func(p point) image.Point { return image.Pt(int((p.x-shown.min.x)*scale), int((p.y-shown.min.y)*scale)) }
	ink, face := image.NewUniform(color.RGBA{R: 200, B: 80, A: 255}), basicfont.Face7x13
	for ref, control := range controls {
		box := image.Rectangle{pixel(control.min), pixel(control.max)}
		if !box.Overlaps(canvas.Rect) {
			continue
		}
		label := image.Rect(0, 0, len(ref.String())*face.Advance+2, face.Height).Add(image.Pt(max(box.Min.X, 0), max(box.Min.Y-face.Height, 0)))
		for _, part := range []image.Rectangle{
			label, {box.Min, image.Pt(box.Max.X, box.Min.Y+1)}, {box.Min, image.Pt(box.Min.X+1, box.Max.Y)},
			{image.Pt(box.Max.X-1, box.Min.Y), box.Max}, {image.Pt(box.Min.X, box.Max.Y-1), box.Max},
		} {
			draw.Draw(canvas, part, ink, image.Point{}, draw.Src)
		}
		pen := font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(label.Min.X+1, label.Min.Y+face.Ascent)}
		pen.DrawString(ref.String())
	}
	var out bytes.Buffer
	if quality > 0 {
		err = jpeg.Encode(&out, canvas, &jpeg.Options{Quality: quality})
	} else {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas)
	}
	return out.Bytes(), err
}

// PDF prints the page.
func (p *Page) PDF(ctx context.Context, request *pb.PdfRequest) (*pb.Media, error) {
	if err := p.checkNoEcho(ctx); err != nil {
		return nil, failure(err)
	}
	data, err := p.fetchData(ctx, proto.PagePrintToPDF{Landscape: request.GetLandscape(), PrintBackground: true})
	if err != nil {
		return nil, failure(err)
	}
	return &pb.Media{MimeType: "application/pdf", Data: data}, nil
}
