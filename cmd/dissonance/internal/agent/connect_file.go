package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/natefinch/atomic"

	"dissonance/configs"
	"dissonance/telemetry"
)

// A Change is an edit to one of a client's files.
type Change struct {
	Path string `json:"path"`
	// Diff is unified, with any secrets in its lines redacted.
	Diff string `json:"diff"`
	edit func(text string) (string, error)
}

// prepare fills in the diff.
func (c *Change) prepare() error {
	before, after, err := c.versions()
	if err != nil || before == after {
		return err
	}
	c.Diff = telemetry.Redact(udiff.Unified(c.Path, c.Path, before, after))
	return c.checkWritable()
}

func (c Change) versions() (before, after string, err error) {
	data, err := configs.ReadFile(c.Path, longestSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", fmt.Errorf("%w; nothing was changed", err)
	}
	before = string(data)
	if !utf8.ValidString(before) {
		return "", "", configs.Invalidf("%s is not UTF-8 text, so nothing was changed; save it as UTF-8", c.Path)
	}
	text := strings.TrimPrefix(before, byteOrderMark)
	if after, err = c.edit(text); err != nil {
		return "", "", configs.Invalidf("%s: %w. Nothing was changed; mend the file, and run this again", c.Path, err)
	}
	return before, strings.TrimSuffix(before, text) + after, nil
}

// checkWritable refuses what a rename would otherwise replace: a read-only file, or a link that leads nowhere.
func (c Change) checkWritable() error {
	if _, err := os.Lstat(c.Path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	file, err := os.OpenFile(c.Path, os.O_WRONLY, 0)
	if err != nil {
		return configs.Invalidf("%w. Nothing was changed; make it a file that you can write, or a link to one", err)
	}
	return file.Close()
}

// apply edits the file as it now stands: Claude Code rewrites its own while the user reads the diff.
func (c Change) apply() error {
	_, after, err := c.versions()
	if err != nil {
		return err
	}
	targets := withTargets(c.Path)
	target := targets[len(targets)-1]
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(target, strings.NewReader(after)) // it keeps the mode, and a new file is private
}

func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
