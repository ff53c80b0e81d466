package session

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// knowledge is what replies have told an agent. Pushes add nothing to it: they
// reach a client's mirror, and perhaps never whoever decides. It never changes
// once made, so a command keeps the one that it arrived under.
type knowledge struct {
	pins       []*pin // Oldest first.
	focusMoves uint64
}

// pin keeps the tree of a reply, whatever the history evicts.
type pin struct {
	tree  *snapshot.Tree
	shows func(snapshot.Ref) bool // Nil if the reply stood for the whole page.
	// receivedBy is the revision that a client stands at, at least, once it has the reply.
	receivedBy uint64
}

func (p *pin) holds(ref snapshot.Ref) bool {
	return (p.shows == nil || p.shows(ref)) && p.tree.Root.Lookup(ref) != nil
}

func (k *knowledge) lastWhole() int {
	for i, p := range slices.Backward(k.pins) {
		if p.shows == nil {
			return i
		}
	}
	return -1
}

// with adds a reply. Older whole replies stay while there is room, in case this
// one is lost with its connection.
func (k *knowledge) with(p *pin, focusMoves uint64) *knowledge {
	next := &knowledge{pins: slices.Clone(k.pins), focusMoves: max(k.focusMoves, focusMoves)}
	next.pins = append(slices.DeleteFunc(next.pins, func(old *pin) bool {
		return p.shows == nil && old.tree.Root.Ref != p.tree.Root.Ref // Its refs died with its document.
	}), p)
	if len(next.pins) > maxPins {
		oldest := 0
		if next.lastWhole() == 0 {
			oldest = 1
		}
		next.pins = slices.Delete(next.pins, oldest, oldest+1)
	}
	return next
}

// receivedBy drops the replies that a client at this revision cannot have had.
func (k *knowledge) receivedBy(revision uint64) *knowledge {
	pins := slices.DeleteFunc(slices.Clone(k.pins), func(p *pin) bool { return p.receivedBy > revision })
	if len(pins) == len(k.pins) {
		return k
	}
	return &knowledge{pins: pins}
}

// sourceOf returns the tree of the last reply that showed the ref, or else that
// of the first of the later replies that did. It may return a tree without the
// ref when there is no other to choose, which saves a walk on the usual path.
func (k *knowledge) sourceOf(ref snapshot.Ref, later *knowledge) *snapshot.Tree {
	whole := k.lastWhole()
	if whole >= 0 && whole == len(k.pins)-1 && later == k {
		return k.pins[whole].tree
	}
	for _, p := range slices.Backward(k.pins[max(whole, 0):]) {
		if p.holds(ref) {
			return p.tree
		}
	}
	for _, p := range later.pins {
		if !slices.Contains(k.pins, p) && p.holds(ref) {
			return p.tree
		}
	}
	return nil
}

func (k *knowledge) treeAt(revision uint64) *snapshot.Tree {
	for _, p := range k.pins {
		if p.tree.Revision == revision {
			return p.tree
		}
	}
	return nil
}

func anyRef(snapshot.Ref) bool { return true }

// refPattern finds refs in each text format, but not those that are escaped.
var refPattern = lazy.Regexp(`(\\?)(?:@|ref="?[en])(\d+)`)

// refsIn tells whether a reply showed a ref. It reads the reply on first use.
func refsIn(text string, nodes []*pb.Node) func(snapshot.Ref) bool {
	shown := sync.OnceValue(func() map[snapshot.Ref]bool {
		refs := map[snapshot.Ref]bool{}
		for _, match := range refPattern().FindAllStringSubmatch(text, -1) {
			if n, err := strconv.ParseUint(match[2], 10, 64); err == nil && match[1] == "" {
				refs[snapshot.Ref(n)] = true
			}
		}
		for _, node := range nodes {
			refs[snapshot.Ref(node.GetRef())] = true
		}
		return refs
	})
	return func(ref snapshot.Ref) bool { return shown()[ref] }
}

// refsInReading tells whether a reading showed a ref, in its text or in a field.
func refsInReading(reading *pb.Reading) func(snapshot.Ref) bool {
	shows := sync.OnceValue(func() func(snapshot.Ref) bool {
		var text strings.Builder
		_ = protorange.Range(reading.ProtoReflect(), func(path protopath.Values) error {
			at := path.Index(-1)
			if value, ok := at.Value.Interface().(string); ok {
				text.WriteString(value + " ")
			} else if field := at.Step.FieldDescriptor(); field != nil && field.Name() == "ref" {
				text.WriteString(snapshot.Ref(at.Value.Uint()).String() + " ")
			}
			return nil
		})
		return refsIn(text.String(), nil)
	})
	return func(ref snapshot.Ref) bool { return shows()(ref) }
}
