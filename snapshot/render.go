package snapshot

import (
	"fmt"
	"strconv"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

// Render returns a view of a tree. The caller fills in reset, causes, and the
// figures that need a clock or a browser. It fails if the view's scope or start
// is not in the tree.
func Render(t *Tree, v View, inView Viewport) (*pb.Snapshot, error) {
	tree, err := v.tree(t.Root)
	if err != nil {
		return nil, err
	}
	screen := sync.OnceValue(inView.read)
	s := &pb.Snapshot{Epoch: t.Epoch, Revision: t.Revision, Url: t.Root.URL, Title: t.Root.Name}
	if v.Format == pb.Format_FORMAT_NODES {
		tree = v.narrow(tree, screen())
		s.Nodes = appendMessages(make([]*pb.Node, 0, tree.count), tree, 0, screen())
	} else if s.Text, err = v.text(t, tree, screen); err != nil {
		return nil, err
	}
	s.Hash = tree.hash
	if v.Figures {
		size := len(s.Text)
		if s.Nodes != nil {
			size = proto.Size(s)
		}
		s.Figures = &pb.Figures{
			NodesVisited: uint32(t.Root.count), NodesKept: uint32(tree.count), Tokens: uint32(CountTokens(s.Text)), Bytes: uint64(size),
		}
	}
	return s, nil
}

// RenderMirror returns a mirror's tree as the default text, with no header and no budget.
func RenderMirror(root *Node) string {
	text := textStyle{}.scope(root).text("")
	return text[min(1, len(text)):]
}

// SameContent reports whether two raw trees say the same to an agent.
func SameContent(a, b *Node) bool {
	return a == b || a != nil && b != nil && pruneScope(a, false).hash == pruneScope(b, false).hash
}

func (v View) text(t *Tree, tree *Node, screen Viewport) (string, error) {
	body := v.blocks(tree, t.Root.URL)
	if v.Format == pb.Format_FORMAT_PUG {
		body = markOnScreen(body, screen())
	}
	header := v.header(t)
	if text, whole := v.whole(header, body); whole {
		return text, nil
	}
	s := newSheet(v, header, body)
	if v.From != 0 && !s.startAt(t.Root) {
		return "", fmt.Errorf("from: %v is not in this view", v.From)
	}
	return s.fit(screen), nil
}

// whole returns all of the text, if the view has no reason to fold any.
func (v View) whole(header string, body *block) (text string, ok bool) {
	// Text longer than this is left to the sheet, which counts only what it shows.
	const mostBytesPerToken = 8
	if v.From != 0 || v.Depth > 0 || v.ViewportOnly || v.MaxTokens > 0 && body.bytes > mostBytesPerToken*v.MaxTokens {
		return "", false
	}
	text = body.text(header)
	return text, v.MaxTokens == 0 || fits(text, v.MaxTokens)
}

// blocks renders the view's tree in its format.
func (v View) blocks(tree *Node, address string) *block {
	origin := ""
	if v.LinkURLs {
		if origin = originOf(address); origin == "" {
			origin = "about:blank"
		}
	}
	var body *block
	switch {
	case v.Format == pb.Format_FORMAT_ARIA:
		body = outlineStyle{stageAria, origin}.scope(tree)
	case v.Format == pb.Format_FORMAT_PUG:
		body = outlineStyle{stagePug, origin}.scope(tree)
	case v.Detail == pb.Detail_DETAIL_RAW:
		body = outlineStyle{stageOutline, origin}.scope(tree)
	default:
		body = textStyle{origin}.scope(tree)
	}
	if v.Format == pb.Format_FORMAT_BLOCKS {
		return flatBlocks(body)
	}
	return body
}

// mostAddressBytes bounds a printed page address. Snapshot.url has all of it.
const mostAddressBytes = 240

func (v View) header(t *Tree) string {
	header := ""
	for _, part := range [...]string{escape(t.Root.Name), escape(Clip(t.Root.URL, mostAddressBytes))} {
		if part != "" {
			header += v.share(part) + " · "
		}
	}
	return v.note("page", escapeStart(header)+"rev "+strconv.FormatUint(t.Revision, 10))
}

// share shortens a part of a header, so that most of a budget is left for content.
func (v View) share(part string) string {
	if v.MaxTokens == 0 {
		return part
	}
	return clipTokens(part, v.MaxTokens/12)
}

// note wraps a line that is not a node, such as a fold, so that the format stays valid.
func (v View) note(kind, text string) string {
	switch v.Format {
	case pb.Format_FORMAT_ARIA:
		return "# " + text
	case pb.Format_FORMAT_PUG:
		return "//- " + text
	case pb.Format_FORMAT_BLOCKS:
		return jsonNote(kind, text)
	}
	return text
}
