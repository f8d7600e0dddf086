package configs

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed default/*.toml
var defaultParts embed.FS

// WriteDefault writes a settings file in which every setting is explained and commented out.
// It reports whether it wrote one: a file that is there already is left alone.
func WriteDefault(path string) (bool, error) {
	text, err := defaultText()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return false, err
	}
	out, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = out.Write(text)
	if err = errors.Join(err, out.Close()); err != nil {
		return false, errors.Join(err, os.Remove(path)) // half a file would never be written again
	}
	return true, nil
}

func defaultText() ([]byte, error) {
	names, err := fs.Glob(defaultParts, "default/*.toml")
	parts := make([][]byte, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		parts[i], err = defaultParts.ReadFile(names[i])
	}
	return bytes.Join(parts, []byte("\n")), err
}
