package blackboard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	sqlite3 "modernc.org/sqlite/lib"

	"dissonance/configs"
)

// Backup writes one state of the whole blackboard to a new file that only its owner can read, and
// returns its size. Writers go on meanwhile. The file appears whole or not at all, and replaces nothing.
func (b *Board) Backup(ctx context.Context, path string) (size int64, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return 0, err
	}
	if _, err := os.Lstat(path); err == nil {
		return 0, errTaken(path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".dissonance-unfinished-*")
	if err != nil {
		return 0, configs.Invalidf("cannot write to %s: %w; name a file in a folder that you can write to", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	size, err = b.copyInto(ctx, draft)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = publish(draft.Name(), path)
	}
	switch {
	case err == nil:
		return size, nil
	case errors.Is(err, fs.ErrExist):
		return 0, errTaken(path)
	case ctx.Err() != nil:
		return 0, errors.New("interrupted, so no backup was made")
	case codeOf(err) == sqlite3.SQLITE_CORRUPT:
		return 0, b.explain(err)
	}
	return 0, fmt.Errorf("no backup was made, as %s could not be written: %w; if its disk is full, free some space or name another place", path, err)
}

func errTaken(path string) error {
	return configs.Invalidf("%s exists, and a backup replaces nothing; name a new file", path)
}

func (b *Board) copyInto(ctx context.Context, file *os.File) (int64, error) {
	if _, err := b.readers.ExecContext(ctx, "VACUUM INTO ?", file.Name()); err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), file.Sync()
}

// publish gives a finished file its name, unless that is taken.
func publish(draft, path string) error {
	err := os.Link(draft, path)
	if err != nil && !errors.Is(err, fs.ErrExist) { // a file system with no links: claim the name, then move in
		if err = createNew(path); err == nil {
			if err = os.Rename(draft, path); err != nil {
				_ = os.Remove(path) // the failure to rename is the one to tell
			}
		}
	}
	if folder, failure := os.Open(filepath.Dir(path)); failure == nil {
		_, _ = folder.Sync(), folder.Close() // not every system can sync a folder
	}
	return err
}
