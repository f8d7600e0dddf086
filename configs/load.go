package configs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"github.com/pelletier/go-toml/v2"
)

// Load reads the settings file at path over the defaults. A missing file gives the defaults.
func Load(path string) (Settings, error) {
	settings := Default()
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&settings)
	}
	if err == nil {
		err = settings.validate()
	}
	if err != nil {
		return Settings{}, Invalidf("%s: %w", path, err)
	}
	return settings, nil
}
