package configs

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on the settings file. The default one has 6 KB.
const (
	longestFile = 256 << 10
	mostLines   = 5000
	mostKeys    = 2000
	longestKey  = 1000
)

// Load reads the settings file at path over the defaults. A missing file gives the defaults.
// An error names the file, the line and the key, and the nearest right key or value.
func Load(path string) (Settings, error) {
	text, err := ReadFile(path, longestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err == nil { // editors on Windows write a byte order mark, and PowerShell writes UTF-16
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return Settings{}, Invalidf("cannot read the settings: %w; name another file with --config", err)
	}
	return parse(path, text)
}

func parse(path string, text []byte) (Settings, error) {
	settings, file := Default(), index(path, text)
	if file.excess != nil {
		return Settings{}, &InputError{file.excess}
	}
	if err := errors.Join(file.checkUnits(), file.checkCase()); err != nil {
		return Settings{}, &InputError{err}
	}
	var err error
	if err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&settings); err == nil {
		settings.Seat.MinimumTier = strings.ToLower(settings.Seat.MinimumTier)
		settings.Ollama.KVType = strings.ToLower(settings.Ollama.KVType)
		err = settings.validate()
	}
	if err != nil {
		return Settings{}, &InputError{file.explain(err)}
	}
	if len(settings.Seat.Avoid) > 0 {
		settings.Seat.avoidAt = file.where(file.lineOf("seat.avoid"))
	}
	if settings.Members.Model != "" {
		settings.Members.at = file.where(file.lineOf("members.model"))
	}
	settings.Sources.anchor(filepath.Dir(path))
	return settings, nil
}
