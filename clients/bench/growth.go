package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

// growth holds one page's medians.
type growth struct{ load, read, step, diff, deltaBytes float64 }

func measureGrowth(ctx context.Context, r *run) error {
	r.note("A first read is a `fresh` snapshot of the full view, which reads, sends and renders every node anew, taken once the page is loaded and laid out. " +
		"Its baseline is the first `getFullAXTree` after a load, through playwright-core. The load has already run the probe once, so the rows with the load give the cold case. " +
		"The agent takes no pushes, so no poll runs beside the read. A delta's size counts each number in it as one byte.")
	defer func() {
		slices.SortStableFunc(r.Figures, func(a, b figure) int {
			return strings.Compare(pageSize.ReplaceAllString(a.Name, ""), pageSize.ReplaceAllString(b.Name, ""))
		})
	}()
	sizes := pick(r, []int{1000, 10000, 100000}, []int{100, 200, 400})
	rounds := pick(r, []int{5, 3, 1}, []int{1, 1, 1})
	ours := make([]growth, len(sizes))
	for i, size := range sizes {
		var err error
		if ours[i], err = r.growthAt(ctx, size, rounds[i]); err != nil {
			return fmt.Errorf("%d elements: %w", size, err)
		}
		at := ", " + count(size) + " elements"
		diff := measured("One-line change, diff and render"+at, ours[i].diff, "ms").against("a first read", ours[i].read)
		step := measured("One-line change, click to reply with the sweep"+at, ours[i].step, "ms").against("a first read", ours[i].read)
		if i == len(sizes)-1 {
			diff, step = diff.atMost(0.02), step.atMost(0.25)
		}
		r.add(diff, step)
		if i > 0 {
			perThousand := func(i int) float64 { return ours[i].read / float64(sizes[i]) * 1000 }
			r.add(measured("One-line change, its delta"+at, ours[i].deltaBytes, "bytes").against("at "+count(sizes[0]), ours[0].deltaBytes).atMost(1),
				measured("First read per 1,000 elements"+at, perThousand(i), "ms").against("at "+count(sizes[i-1]), perThousand(i-1)).atMost(1.5))
		}
	}
	if err := r.moveRow(ctx, pick(r, 10000, 50)); err != nil {
		return err
	}

	// The baseline goes last, since on the largest page it may use up the time.
	playwright, err := r.startNode(ctx, "playwright.mjs", r.wrapper())
	if err != nil {
		return err
	}
	defer playwright.stop()
	for i, size := range sizes {
		var theirs struct{ Read, Total []float64 }
		err := playwright.ask(object{"tree": r.site.page("mixed", size), "rounds": rounds[i]}, &theirs)
		read := measured("First read, "+count(size)+" elements", ours[i].read, "ms")
		if err != nil {
			r.add(read)
			return fmt.Errorf("getFullAXTree at %d elements: %w", size, err)
		}
		r.add(read.against("getFullAXTree", median(theirs.Read)).atMost(1.0/3),
			measured("Load and first read, "+count(size)+" elements", ours[i].load, "ms").against("load and getFullAXTree", median(theirs.Total)))
	}
	return nil
}

var (
	digits   = regexp.MustCompile(`\d+`)
	pageSize = regexp.MustCompile(`, [\d,]+ elements$`)
)

func (r *run) growthAt(ctx context.Context, size, rounds int) (g growth, err error) {
	name := fmt.Sprint("growth-", size)
	t, err := r.server.open(ctx, tabwire.Options{Session: name, View: fullView, Push: &pb.Push{RepliesOnly: true}}, r.site.simple())
	if err != nil {
		return g, err
	}
	defer t.discard(ctx)
	var loads []float64
	reads, err := sample(0, rounds, func() (float64, error) {
		load, err := timed(func() error { return t.load(ctx, r.site.page("mixed", size)) })
		if loads = append(loads, load); err != nil {
			return 0, err
		}
		return timed(func() error {
			result, err := t.Do(ctx, &pb.SessionRequest{Command: &pb.SessionRequest_Snapshot{Snapshot: &pb.SnapshotRequest{Fresh: true}}})
			if err == nil && !strings.Contains(result.GetSnapshot().GetText(), lastLine) {
				return errors.New("the full view stops short of the page's end")
			}
			return err
		})
	})
	if err != nil {
		return g, err
	}
	steps, err := sample(1, 5, func() (float64, error) {
		result, ms, err := t.step(ctx)
		if err == nil && result.GetDelta() == nil {
			return 0, errors.New("a step gave a whole view in place of a delta")
		}
		g.deltaBytes = float64(len(digits.ReplaceAllString(result.GetDelta().GetText(), "0")))
		return ms, err
	})
	if err != nil {
		return g, err
	}
	g.load, g.read, g.step = median(loads), median(reads), median(steps)
	g.diff, err = r.diffAlone(ctx, t)
	return g, err
}

// diffAlone times package snapshot on a mirror of the raw tree, which shares nodes between revisions as the server's does.
func (r *run) diffAlone(ctx context.Context, t *tab) (float64, error) {
	raw := &pb.View{Detail: pb.Detail_DETAIL_RAW, Format: pb.Format_FORMAT_NODES}
	mirror, err := r.server.Attach(ctx, tabwire.Options{Session: t.Info().GetName(), Agent: "mirror", View: raw, Push: repliesOnly})
	if err != nil {
		return 0, err
	}
	defer mirror.Close()
	current := func() *snapshot.Tree {
		root, revision := mirror.Mirror()
		return &snapshot.Tree{Root: root, Revision: revision}
	}
	view, err := snapshot.NewView(fullView, 0)
	if err != nil {
		return 0, err
	}
	unknown := func() map[snapshot.Ref]bool { return nil }
	if _, err := snapshot.Render(current(), view, unknown); err != nil {
		return 0, err
	}
	samples, err := sample(0, 3, func() (float64, error) {
		base := current()
		_, _, stepErr := t.step(ctx)
		if _, err := mirror.Changes(ctx); err != nil || stepErr != nil {
			return 0, errors.Join(stepErr, err)
		}
		next, tally := current(), t.tally()
		return timed(func() error {
			if !strings.Contains(snapshot.RenderDelta(base, next, view, nil, false, unknown).GetText(), tally) {
				return fmt.Errorf("the mirror's delta lacks %q", tally)
			}
			return nil
		})
	})
	if err != nil {
		return 0, err
	}
	return median(samples), nil
}

func (r *run) moveRow(ctx context.Context, rows int) error {
	typed := &pb.View{Detail: pb.Detail_DETAIL_FULL, Format: pb.Format_FORMAT_NODES}
	t, err := r.server.open(ctx, tabwire.Options{Session: "rows", View: typed, Push: repliesOnly}, r.site.page("rows", rows))
	if err != nil {
		return err
	}
	defer t.discard(ctx)
	// The first click also moves the focus.
	operations, err := sample(1, 1, func() (float64, error) {
		result, err := t.Act(ctx, tabwire.Click("#move"))
		return float64(len(result.GetDelta().GetOperations())), err
	})
	if err != nil {
		return err
	}
	r.add(measured("Moving one row of "+count(rows), operations[0], "operations").atMost(1).marked(operations[0] == 1))
	return nil
}
