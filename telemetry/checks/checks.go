// Package checks is the way to a project's checks: it reads their file, replays them on the past,
// holds an agent's call or a change in git to them, and keeps what a person has trusted and waived.
package checks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"dissonance/configs"
	"dissonance/telemetry/internal/check"
)

// A Check is one rule, as data.
type Check = check.Check

// FileName is the file at a project's root that holds its checks.
const FileName = check.FileName

// The modes of a check.
const (
	Warn  = check.Warn
	Block = check.Block
)

// Parse reads the text of a file of checks strictly. A check with no id is given one.
func Parse(text []byte) ([]Check, error) { return check.Parse(text) }

// Add returns the text with the checks at its end, and all else as it was. One that it holds already is passed over.
func Add(text []byte, checks ...Check) ([]byte, error) { return check.Add(text, checks...) }

// Remove returns the text without one check. Comments on lines of their own stay.
func Remove(text []byte, id string) ([]byte, error) { return check.Remove(text, id) }

// A File is the checks of one checkout.
type File struct {
	// Root is the checkout's folder, and Text is nil if it has no such file.
	Root string
	Text []byte
}

// Find reads the file of the checkout around a folder, which need not exist. A link is refused, since it could lead anywhere.
func Find(dir string) (File, error) { return read(checkoutOf(dir)) }

func read(root string) (File, error) {
	f := File{Root: root}
	info, err := os.Lstat(f.Path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err == nil && !info.Mode().IsRegular():
		return f, configs.Invalidf("%s is a link or a folder; make it a plain file", f.Path())
	}
	f.Text, err = readStart(f.Path(), check.LongestFile+1)
	return f, err
}

func readStart(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Path is where the file is, or would be.
func (f File) Path() string { return filepath.Join(f.Root, FileName) }

// Checks reads the text.
func (f File) Checks() ([]Check, error) { return parseNamed(f.Path(), f.Text) }

func parseNamed(name string, text []byte) ([]Check, error) {
	checks, err := check.Parse(text)
	if err != nil {
		return nil, configs.Invalidf("%s: %w", name, err)
	}
	return checks, nil
}

// Load reads any file of checks. One that holds a single check needs no [[check]] line.
func Load(path string) ([]Check, error) {
	text, err := readStart(path, check.LongestFile+1)
	if err != nil {
		return nil, configs.Invalidf("cannot read the checks: %w", err)
	}
	checks, err := parseNamed(path, text)
	if err != nil && !bytes.Contains(text, []byte("[[")) {
		return parseNamed(fmt.Sprintf("%s, taken to follow a [[check]] line", path), append([]byte("[[check]]\n"), bytes.TrimPrefix(text, []byte("\ufeff"))...))
	} else if err == nil && len(checks) == 0 {
		err = configs.Invalidf("%s holds no check; `dissonance help replay` shows one", path)
	}
	return checks, err
}

// checkoutOf is the nearest folder with a .git. Outside a repository it is the nearest with a file of checks, or else dir.
func checkoutOf(dir string) string {
	dir = resolved(dir)
	for _, name := range []string{".git", FileName} {
		for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
			if _, err := os.Lstat(filepath.Join(at, name)); err == nil {
				return at
			}
		}
	}
	return dir
}

// resolved makes a path absolute, and follows the links in as much of it as exists.
func resolved(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	for rest, at := "", path; at != filepath.Dir(at); rest, at = filepath.Join(filepath.Base(at), rest), filepath.Dir(at) {
		if target, err := filepath.EvalSymlinks(at); err == nil {
			return filepath.Join(target, rest)
		}
	}
	return path
}
