package configs

import (
	"errors"
	"fmt"
	"os"
	"regexp"
)

var membersTable = regexp.MustCompile(`(?m)^\[members\][^\n]*\n`)

// SetMembersModel adds members.model to the settings file, starting one if there is none,
// and keeps everything else in it. If the result would not load, the file is left as it was.
func SetMembersModel(path, model string) error {
	if _, err := WriteDefault(path); err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !membersTable.Match(text) {
		text = append(text, "\n[members]\n"...)
	}
	end, draft := membersTable.FindIndex(text)[1], path+".new"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, fmt.Appendf(nil, "%smodel = %q\n%s", text[:end], model, text[end:]), 0o600); err != nil {
		return err
	}
	if _, err := Load(draft); err != nil {
		return errors.Join(err, Invalidf("%s was not changed; set members.model in it by hand", path))
	}
	return os.Rename(draft, path)
}
