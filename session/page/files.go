package page

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/proto"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/browser"
	"github.com/tabwire/tabwire/snapshot"
)

const (
	maxFileBytes = 256 << 20
	// maxFiles is how many uploads, and how many downloads, a page keeps. The oldest go first.
	maxFiles        = 100
	downloadTimeout = 10 * time.Minute
)

// files is a page's uploads and downloads. Page.mu guards it.
type files struct{ uploads, downloads []*pb.File }

// chooser is a file input that has asked for files.
type chooser struct {
	target   *browser.Target
	node     int64
	multiple bool
}

func fileWithID(list []*pb.File, id string) *pb.File {
	if at := slices.IndexFunc(list, func(file *pb.File) bool { return file.Id == id }); at >= 0 {
		return list[at]
	}
	return nil
}

func (p *Page) pathOf(file *pb.File) string { return filepath.Join(p.family.context.Folder, file.Id) }

func (p *Page) keepFile(list []*pb.File, file *pb.File) []*pb.File {
	if len(list) == maxFiles {
		p.cancelDownload(list[0], "newer downloads have pushed it out")
		_ = os.RemoveAll(p.pathOf(list[0]))
		list = list[1:]
	}
	return append(list, file)
}

// Upload stores a file for a later set_files step.
func (p *Page) Upload(name string, data io.Reader) (*pb.File, error) {
	if name != filepath.Base(name) || !filepath.IsLocal(name) || name == "." || len(name) > 255 || strings.ContainsAny(name, "\\\x00") {
		return nil, invalid("name", "must be a file's name of at most 255 bytes, without a folder")
	}
	// A folder for each, since the page sees the file's name.
	file := &pb.File{Id: rand.Text(), Name: name, Complete: true}
	size, err := store(filepath.Join(p.pathOf(file), name), io.LimitReader(data, maxFileBytes+1))
	if err == nil && size > maxFileBytes {
		err = Fail(pb.Reason_REASON_LIMIT, "a file can be at most 256 MiB")
	}
	if err != nil {
		_ = os.RemoveAll(p.pathOf(file))
		return nil, failure(err)
	}
	file.Size = uint64(size)
	p.update(func() { p.files.uploads = p.keepFile(p.files.uploads, file) })
	return proto.CloneOf(file), nil
}

func store(path string, data io.Reader) (int64, error) {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	out, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	return io.Copy(out, data)
}

func (s *step) openedChooser() *chooser {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.during.chooser
}

func (s *step) setFiles(ctx context.Context, set *pb.SetFiles) error {
	var paths []string
	for _, id := range set.GetFileIds() {
		s.mu.Lock()
		file := fileWithID(s.files.uploads, id)
		s.mu.Unlock()
		if file == nil {
			return Fail(pb.Reason_REASON_NOT_FOUND, "no upload of this session has the id %s", excerpt(id))
		}
		paths = append(paths, filepath.Join(s.pathOf(file), file.Name))
	}
	input, err := s.fileInput(ctx, set.GetTarget())
	if err != nil {
		return err
	} else if len(paths) > 1 && !input.multiple {
		return Fail(pb.Reason_REASON_NO_EFFECT, "the input takes one file, not %d", len(paths))
	}
	s.begin()
	s.moved = true
	if _, err := s.await(ctx, nil, input.target.Send("DOM.setFileInputFiles", params{"backendNodeId": input.node, "files": paths})); err != nil {
		return err
	}
	return s.conclude(ctx)
}

// fileInput returns the input that a target is, or that a click on it opens.
func (s *step) fileInput(ctx context.Context, target string) (*chooser, error) {
	const verb = "set files on"
	if top, err := s.top(); err == nil {
		if input, err := s.chooserOf(ctx, top, "fileInput", target); err == nil {
			s.describe(verb, snapshot.Clip(target, 200))
			return input, s.permitted(ctx, func() Intent { return s.intent("set_files", element{}) })
		}
	}
	var input *chooser
	err := s.withTarget(ctx, verb, target, need{enabled: true, aimed: true, input: asField}, func(ctx context.Context, at point) (err error) {
		if n := s.element.node(); n.Tag == "input" && strings.EqualFold(n.Attr("type"), "file") {
			input, err = s.chooserOf(ctx, s.element.doc, "elementOf", s.element.id)
			return err
		}
		return s.leftClick(ctx, at)
	})
	if err == nil && input == nil {
		err = s.conclude(ctx)
		input = s.openedChooser()
	}
	if err == nil && input == nil {
		err = Fail(pb.Reason_REASON_NO_EFFECT, "%s was clicked, but asked for no file", s.element.label()).
			Advise("name the file input; a hidden one can be named by a selector such as input[type=file]")
	}
	return input, err
}

func (p *Page) chooserOf(ctx context.Context, d *document, function string, arg any) (*chooser, error) {
	object, err := p.object(ctx, d, function, arg)
	if err != nil {
		return nil, err
	}
	defer d.release(object)
	node, err := p.do(ctx, d, "DOM.describeNode", params{"objectId": object})
	return &chooser{d.target, node.Get("node.backendNodeId").Int(), node.Get(`node.attributes.#(=="multiple")`).Exists()}, err
}

func (p *Page) downloadBegan(event gjson.Result) {
	file := &pb.File{Id: event.Get("guid").Str, Name: snapshot.Clip(p.secrets.text(event.Get("suggestedFilename").Str), 255)}
	began := proto.CloneOf(file)
	p.update(func() {
		if f := p.frames[event.Get("frameId").Str]; f != nil {
			f.arrive()
		}
		p.files.downloads = p.keepFile(p.files.downloads, file)
		if len(p.activity.downloads) < maxFiles {
			p.activity.downloads = append(p.activity.downloads, file)
		}
	})
	p.announce(began, "began")
}

func (p *Page) announce(file *pb.File, what string) {
	p.emit(&pb.Event{Text: fmt.Sprintf("download %s (id %s) %s", snapshot.Quote(file.Name), file.Id, what), Kind: &pb.Event_Download{Download: file}})
}

func (p *Page) cancelDownload(file *pb.File, why string) {
	if !file.Complete && file.Error == "" {
		file.Error = why
		p.family.context.Send("Browser.cancelDownload", params{"guid": file.Id})
	}
}

func (p *Page) downloadProgress(event gjson.Result) {
	var ended *pb.File
	p.update(func() {
		file := fileWithID(p.files.downloads, event.Get("guid").Str)
		if file == nil {
			return
		}
		file.Size = event.Get("receivedBytes").Uint()
		if max(file.Size, event.Get("totalBytes").Uint()) > maxFileBytes {
			p.cancelDownload(file, "it is larger than the limit of 256 MiB")
		}
		switch event.Get("state").Str {
		case "completed":
			file.Complete = file.Error == ""
		case "canceled":
			p.cancelDownload(file, "it was interrupted")
		default:
			return
		}
		ended = proto.CloneOf(file)
	})
	if ended.GetComplete() {
		p.announce(ended, fmt.Sprintf("is complete: %d bytes", ended.Size))
	} else if ended != nil {
		p.announce(ended, "failed: "+ended.Error)
	}
}

// Downloads lists the page's downloads, oldest first.
func (p *Page) Downloads() (list []*pb.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, file := range p.files.downloads {
		list = append(list, proto.CloneOf(file))
	}
	return list
}

// Download waits for a download to be complete, and opens it.
func (p *Page) Download(ctx context.Context, id string) (*pb.File, io.ReadCloser, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	for {
		p.mu.Lock()
		file, signal, dead := proto.CloneOf(fileWithID(p.files.downloads, id)), p.changed, p.dead
		p.mu.Unlock()
		switch {
		case file == nil:
			return nil, nil, Fail(pb.Reason_REASON_NOT_FOUND, "no download of this session has the id %s", excerpt(id))
		case file.Error != "":
			return nil, nil, Fail(pb.Reason_REASON_NAVIGATION_FAILED, "the download failed: %s", file.Error)
		case file.Complete:
			data, err := os.Open(p.pathOf(file))
			return file, data, failure(err)
		case dead != nil:
			return nil, nil, dead
		}
		if err := pause(ctx, signal, downloadTimeout); err != nil {
			return nil, nil, failure(err)
		}
	}
}
