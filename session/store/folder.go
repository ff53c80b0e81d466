package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/tabwire/tabwire/snapshot/lazy"
)

const extension = ".json"

// folder holds a file for each blob. Several processes may share it.
type folder string

var plainName = lazy.Regexp(`^[a-z0-9_-][a-z0-9._-]*$`)

// fileName marks a name with its hash if it has capitals, which some disks
// ignore, or starts with a dot, as ".." does.
func fileName(name string) string {
	if plainName().MatchString(name) {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x", name, hash[:8])
}

func (f folder) path(key Key) string {
	parts := []string{string(f)}
	for _, name := range key {
		parts = append(parts, fileName(name))
	}
	return filepath.Join(parts...)
}

func (f folder) Where(key Key) string { return f.path(key) + extension }

func (f folder) Get(key Key) ([]byte, error) {
	blob, err := os.ReadFile(f.Where(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return blob, err
}

func (f folder) Update(key Key, change func([]byte) ([]byte, error)) error {
	path := f.Where(key)
	parent, err := lock(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	old, err := f.Get(key)
	if err != nil {
		return err
	}
	blob, err := change(old)
	switch {
	case err != nil:
		return err
	case blob != nil:
		err = replace(path, blob)
	case old != nil:
		err = os.Remove(path)
	}
	if err != nil {
		return err
	}
	return parent.Sync() // Or a power cut could bring a revoked token back.
}

// replace avoids renameio.WriteFile, which keeps an old file's looser mode.
func replace(path string, blob []byte) error {
	file, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(blob); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// lock makes a folder and holds it against other writers until it is closed.
func lock(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return file, nil
}

func (f folder) Names(under Key) ([]string, error) {
	entries, err := os.ReadDir(f.path(under))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), extension), "~")
		if !entry.IsDir() && CheckName("", name) == nil && entry.Name() == fileName(name)+extension {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}
