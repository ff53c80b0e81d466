// Package reading takes data from a live page, for sessions and captures alike.
package reading

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/ocr"
	"github.com/tabwire/tabwire/session/page"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/extract"
)

const maxTargetBytes = 4096

// pageTimeout bounds each question to the page. Pictures and OCR have their own limits.
const pageTimeout = 30 * time.Second

// Check returns the first wrong field of the options, and what is wrong with it.
func Check(options *pb.ReadOptions) (field string, err error) {
	if err := extract.Check(options); err != nil {
		field, problem, _ := strings.Cut(detail(err, extract.ErrOptions), " ")
		return field, errors.New(problem)
	}
	if target := options.GetTarget(); len(target) > maxTargetBytes {
		return "target", fmt.Errorf("is %d bytes long, and the limit is %d", len(target), maxTargetBytes)
	} else if _, err := snapshot.ParseTarget(target); err != nil && target != "" {
		return "target", err
	}
	if err := ocr.CheckLanguage(options.GetOcrLanguage()); err != nil {
		return "ocr_language", err
	}
	return "", nil
}

// Read takes what the options ask for from root, which is the page's present
// tree. Its errors are *page.Failure.
func Read(ctx context.Context, p *page.Page, root *snapshot.Node, options *pb.ReadOptions) (*pb.Reading, error) {
	scope, err := Resolve(ctx, p, options.GetTarget())
	if err != nil {
		return nil, err
	}
	return ReadScope(ctx, p, root, scope, options)
}

// Resolve returns the one element that a target matches, or 0 for the empty target.
func Resolve(ctx context.Context, p *page.Page, target string) (snapshot.Ref, error) {
	if target == "" {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	return p.Resolve(ctx, target)
}

// ReadScope is Read for a caller that has resolved the target to a ref in root.
func ReadScope(ctx context.Context, p *page.Page, root *snapshot.Node, scope snapshot.Ref, options *pb.ReadOptions) (reading *pb.Reading, err error) {
	if options.GetKind() == pb.ReadKind_READ_KIND_OCR {
		reading, err = recognize(ctx, p, options)
	} else {
		reading, err = extract.Read(extract.Source{Root: root, Scope: scope, Head: func() (extract.Head, error) {
			ctx, cancel := context.WithTimeout(ctx, pageTimeout)
			defer cancel()
			return p.Head(ctx)
		}}, options)
	}
	if err != nil {
		return nil, &page.Failure{Failure: failure(err)}
	}
	return reading, nil
}

func recognize(ctx context.Context, p *page.Page, options *pb.ReadOptions) (*pb.Reading, error) {
	ocr.Expect(options.GetOcrLanguage())
	picture, err := p.Screenshot(ctx, &pb.ScreenshotRequest{Target: options.GetTarget()})
	if err != nil {
		return nil, err
	}
	text, err := ocr.Recognize(ctx, picture.GetData(), options.GetOcrLanguage())
	if err != nil {
		return nil, err
	}
	return extract.Recognized(p.Mask(text), options), nil
}

func failure(err error) *pb.Failure {
	switch {
	case errors.Is(err, extract.ErrNothing):
		return &pb.Failure{Reason: pb.Reason_REASON_NOT_FOUND, Message: detail(err, extract.ErrNothing)}
	case errors.Is(err, extract.ErrOptions), errors.Is(err, ocr.ErrLanguage):
		return &pb.Failure{Reason: pb.Reason_REASON_INVALID, Message: err.Error()}
	case errors.Is(err, ocr.ErrMissing):
		return &pb.Failure{Reason: pb.Reason_REASON_BLOCKED, Message: err.Error()}
	}
	return page.AsFailure(err)
}

// detail returns what an error says after its sentinel.
func detail(err, sentinel error) string {
	return strings.TrimPrefix(err.Error(), sentinel.Error()+": ")
}
