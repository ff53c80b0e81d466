package page_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/server"
	"github.com/tabwire/tabwire/snapshot"
)

// TestStreamedTreeConverges changes the DOM, styles and fields at random, in
// frames and shadow roots and across navigations. An agent that only applies
// pushed deltas must end on the tree that a fresh read gives.
func TestStreamedTreeConverges(t *testing.T) {
	shuffler, err := os.ReadFile("testdata/shuffle.html")
	if err != nil {
		t.Fatal(err)
	}
	l := newLab(t, server.Config{AllowScript: true}, map[string]string{"shuffle": string(shuffler)})
	for seed := 1; seed <= 6; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			view := &pb.View{Format: pb.Format_FORMAT_NODES, Detail: []pb.Detail{pb.Detail_DETAIL_RAW, pb.Detail_DETAIL_FULL}[seed%2]}
			actor := l.attach(t, tabwire.Options{})
			watcher := l.attach(t, tabwire.Options{Session: actor.name, Agent: "watcher", View: view, Push: &pb.Push{}})
			for round := range 12 {
				if round%6 == 0 {
					actor.do(tabwire.Navigate(fmt.Sprintf("%s/shuffle?seed=%d", l.site, 100*seed+round)))
				}
				// Half of the changes come after the reply, and so only by push.
				actor.eval(fmt.Sprintf("shuffle(%d)", round%2*600))
				actor.do(wait(&pb.Wait{Condition: &pb.Wait_Url{Url: "#done"}}))
				requireConverged(t, actor, watcher, view)
			}
		})
	}
}

// requireConverged takes what has been streamed first, since a fresh read would mend it.
func requireConverged(t *testing.T, actor, watcher *tab, view *pb.View) {
	t.Helper()
	latest := actor.view(view)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	streamed, _ := watcher.Mirror()
	for ; streamed.Hash() != latest.Hash; streamed, _ = watcher.Mirror() {
		if _, err := watcher.Next(ctx); err != nil {
			t.Fatalf("the watcher never reached revision %d: %v", latest.Revision, err)
		}
	}
	requireFresh(t, actor, streamed, view)
}

func requireFresh(t *testing.T, b *tab, held *snapshot.Node, view *pb.View) {
	t.Helper()
	result, err := b.Do(t.Context(), &pb.SessionRequest{Command: &pb.SessionRequest_Snapshot{Snapshot: &pb.SnapshotRequest{View: view, Fresh: true}}})
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := snapshot.Build(result.GetSnapshot().Nodes)
	if err != nil {
		t.Fatal(err)
	}
	if !fresh.Equal(held) {
		t.Fatalf("a fresh read differs by %v", snapshot.Diff(held, fresh))
	}
}

// TestReplyAloneConverges checks the quick path by itself: with no exact read to
// catch up, an action's own delta must hold every change of the DOM, of fields
// and of what is visible.
func TestReplyAloneConverges(t *testing.T) {
	shuffler, err := os.ReadFile("testdata/shuffle.html")
	if err != nil {
		t.Fatal(err)
	}
	l := newLab(t, server.Config{AllowScript: true}, map[string]string{"shuffle": string(shuffler)})
	view := &pb.View{Format: pb.Format_FORMAT_NODES, Detail: pb.Detail_DETAIL_RAW}
	for seed := 1; seed <= 6; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := l.attach(t, tabwire.Options{View: view})
			b.do(tabwire.Navigate(fmt.Sprintf("%s/shuffle?quick&seed=%d", l.site, seed)))
			for range 40 {
				b.eval("change()")
				held, _ := b.Mirror()
				requireFresh(t, b, held, view)
			}
		})
	}
}

// TestPaintAloneConverges edits rules in a way that nothing reports and that
// seldom needs a layout. The next snapshot must still equal a fresh read.
func TestPaintAloneConverges(t *testing.T) {
	painter, err := os.ReadFile("testdata/paint.html")
	if err != nil {
		t.Fatal(err)
	}
	l := newLab(t, server.Config{AllowScript: true}, map[string]string{"paint": string(painter)})
	view := &pb.View{Format: pb.Format_FORMAT_NODES, Detail: pb.Detail_DETAIL_RAW}
	for seed := 1; seed <= 4; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := l.attach(t, tabwire.Options{View: view})
			b.do(tabwire.Navigate(fmt.Sprintf("%s/paint?seed=%d", l.site, seed)))
			for range 60 {
				// Unlike an action, a wait sweeps nothing.
				b.do(wait(&pb.Wait{Condition: &pb.Wait_Script{Script: "paint()"}}))
				held, err := snapshot.Build(b.view(view).Nodes)
				if err != nil {
					t.Fatal(err)
				}
				requireFresh(t, b, held, view)
			}
		})
	}
}
