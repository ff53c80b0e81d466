// Package store keeps the server's lasting state as small versioned JSON
// documents, in files or in memory. Its errors are *page.Failure values.
package store

import (
	"encoding/json"
	"fmt"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/session/page"
	"github.com/tabwire/tabwire/snapshot/lazy"
)

// Key is a blob's path. Its parts have passed CheckName, and case matters.
type Key []string

// Blobs holds byte strings. It is safe for concurrent use. Nobody changes a
// slice that it has taken or given.
type Blobs interface {
	// Get returns nil if there is no such blob.
	Get(key Key) ([]byte, error)
	// Update replaces a blob with what change returns, with no other update in
	// between. Nil stands for no blob, on both sides. After an error the old
	// blob is whole. change may call Get and Names, and may be called again.
	Update(key Key, change func(old []byte) ([]byte, error)) error
	// Names lists the blobs directly under a key, sorted.
	Names(under Key) ([]string, error)
	// Where tells an operator where a blob is.
	Where(key Key) string
}

// Open returns the blobs in a folder, which the first write makes. With no
// folder they live in memory.
func Open(dir string) Blobs {
	if dir == "" {
		return &memory{}
	}
	return folder(dir)
}

// Header starts every document.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Decode reads a blob that should have this header into document. where names
// the blob in errors.
func (h Header) Decode(where string, blob []byte, document any) error {
	var found Header
	if err := json.Unmarshal(blob, &found); err != nil {
		return Damaged(where, "it is not a whole JSON object")
	}
	switch {
	case found.Format != h.Format || found.Version < 1:
		return Damaged(where, fmt.Sprintf("it does not start as a %s file does", h.Format))
	case found.Version > h.Version:
		return page.Fail(pb.Reason_REASON_BLOCKED, "%s has format version %d, and this tabwire reads up to version %d: upgrade tabwire", where, found.Version, h.Version)
	case json.Unmarshal(blob, document) != nil: // The decoder's message may quote a secret.
		return Damaged(where, "a field has the wrong type")
	}
	return nil
}

// Encode writes a document, which embeds a Header.
func Encode(document any) ([]byte, error) {
	blob, err := json.MarshalIndent(document, "", "  ")
	return append(blob, '\n'), err
}

// Damaged says that a blob cannot be read.
func Damaged(where, why string) error {
	return page.Fail(pb.Reason_REASON_BLOCKED, "%s is damaged (%s) and is left as it is: mend it or remove it", where, why)
}

// Invalid says which field of a request is wrong.
func Invalid(field, format string, args ...any) error {
	failure := page.Fail(pb.Reason_REASON_INVALID, "%s: %s", field, fmt.Sprintf(format, args...))
	failure.Field = field
	return failure
}

// A counted repeat in the pattern would add most of a millisecond to each start.
var namePattern = lazy.Regexp(`^[A-Za-z0-9._-]+$`)

const maxNameBytes = 128

// CheckName refuses what cannot name a token, namespace, profile or secret.
func CheckName(field, name string) error {
	if len(name) > maxNameBytes || !namePattern().MatchString(name) {
		return Invalid(field, `must be 1 to 128 ASCII letters, digits, ".", "_" or "-"`)
	}
	return nil
}
