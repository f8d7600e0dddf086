package configs

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/natefinch/atomic"
)

// SetMembersModel sets members.model in the settings file, starting one if there is none,
// and keeps everything else in it. If the result would not load, the file is left as it was.
func SetMembersModel(path, model string) error {
	if _, err := WriteDefault(path); err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(path)
	text, other := ReadFile(path, longestFile)
	if err = errors.Join(err, other); err != nil {
		return err
	}
	table := regexp.MustCompile(`(?m)^(\[members\].*\n)(?:((?:[ \t]*(?:#.*)?\r?\n)*)[ \t]*model[ \t]*=.*\n?)?`)
	if !table.Match(text) {
		text = append(text, "\n[members]\n"...)
	}
	text = table.ReplaceAllFunc(text, func(old []byte) []byte {
		return fmt.Appendf(table.ReplaceAll(old, []byte("$1$2")), "model = %q\n", model)
	})
	if _, err := parse(path, text); err != nil {
		return errors.Join(err, Invalidf("%s was not changed; set members.model in it by hand", path))
	}
	return atomic.WriteFile(path, bytes.NewReader(text))
}
