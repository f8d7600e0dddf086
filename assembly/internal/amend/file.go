package amend

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"dissonance/configs"
	"dissonance/telemetry/checks"
)

// longestFile is the most that an instructions file may hold.
const longestFile = 4 << 20

// ErrChanged marks a file that is no longer as it was when its diff was shown.
var ErrChanged = errors.New("the project's files have changed since the diff")

// A File is one file of a checkout, as it stands and as it would be. One that ends up empty is deleted.
type File struct {
	// Path is from the checkout's root, with slashes, and has no link in it.
	Path, Before, After string
	Exists              bool
	mode                fs.FileMode
}

// Changed returns the files that would be written.
func (d *Draft) Changed() []*File {
	return slices.DeleteFunc(slices.Clone(d.files), func(f *File) bool { return f.Before == f.After })
}

// ChecksFile reads the file of checks. The guard reads none through a link.
func (d *Draft) ChecksFile() (*File, error) { return d.load(checks.FileName) }

// instructions reads a file of prose, following links that stay in the checkout.
func (d *Draft) instructions(name string) (*File, error) {
	target := filepath.FromSlash(name)
	if _, err := os.Lstat(filepath.Join(d.root, target)); err == nil && filepath.IsLocal(target) {
		whole, err := filepath.EvalSymlinks(filepath.Join(d.root, target))
		if err != nil {
			return nil, configs.Invalidf("%s is a link that leads nowhere; mend it, or name another file with `dissonance apply --file`", name)
		}
		target, _ = filepath.Rel(d.root, whole) // which is empty, and so not local, if there is no way
	}
	clean := filepath.ToSlash(filepath.Clean(target))
	lower := strings.ToLower(clean)
	switch {
	case !filepath.IsLocal(target) || slices.Contains(strings.Split(lower, "/"), ".git"):
		return nil, configs.Invalidf("%s leads out of the project's own files, so nothing was changed; name one of them with `dissonance apply --file`, or make the change by hand", name)
	case !slices.Contains([]string{".md", ".markdown", ".mdc", ".txt"}, path.Ext(lower)) && !strings.HasSuffix(lower, "rules"):
		return nil, configs.Invalidf("%s is not a Markdown or text file, so nothing was changed; make the change by hand", clean)
	}
	return d.load(clean)
}

func (d *Draft) load(name string) (*File, error) {
	if i := slices.IndexFunc(d.files, func(f *File) bool { return f.Path == name }); i >= 0 {
		return d.files[i], nil
	}
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return nil, configs.Invalidf("cannot open the project: %w; run this in its folder", err)
	}
	defer root.Close()
	file, err := read(root, name)
	if err != nil {
		return nil, configs.Invalidf("%w. Nothing was changed", err)
	}
	d.files = append(d.files, &file)
	return &file, nil
}

func read(root *os.Root, name string) (File, error) {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return File{Path: name}, nil
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("%s is a link or a folder; make it a plain file", name)
	}
	file, err := root.Open(name)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, longestFile+1))
	if len(data) > longestFile {
		err = fmt.Errorf("%s is over %d MiB long; make the change by hand", name, longestFile>>20)
	} else if !utf8.Valid(data) || slices.Contains(data, 0) {
		err = fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return File{name, string(data), string(data), true, info.Mode().Perm()}, err
}

// Write replaces each changed file in one step. If it cannot do so for all, it puts back those that it did.
func (d *Draft) Write() error {
	files := d.Changed()
	for i, file := range files {
		if err := d.swap(*file, file.Before, file.After); err != nil {
			return errors.Join(err, d.restore(files[:i]))
		}
	}
	return nil
}

// Restore puts back what Write replaced.
func (d *Draft) Restore() error { return d.restore(d.Changed()) }

func (d *Draft) restore(files []*File) (err error) {
	for _, file := range files {
		err = errors.Join(err, d.swap(*file, file.After, file.Before))
	}
	return err
}

// swap looks at the file a last time once the new text is safely beside it.
func (d *Draft) swap(file File, old, text string) error {
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if file.Exists && file.mode&0o200 == 0 {
		return configs.Invalidf("%s is read-only, so nothing was changed; make it writable", file.Path)
	}
	spare := path.Join(path.Dir(file.Path), ".dissonance-"+rand.Text()+".tmp")
	defer func() { _ = root.Remove(spare) }() // it is gone if all went well
	if err := stage(root, spare, text, file); err != nil {
		return fmt.Errorf("cannot write %s: %w", file.Path, err)
	}
	switch now, err := read(root, file.Path); {
	case err != nil:
		return err
	case now.Before != old:
		return fmt.Errorf("%w: %s has, so nothing was written; run this again", ErrChanged, file.Path)
	case text == "":
		return root.Remove(file.Path)
	}
	return root.Rename(spare, file.Path)
}

func stage(root *os.Root, name, text string, like File) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if like.Exists {
		err = file.Chmod(like.mode)
	}
	if err == nil {
		_, err = file.WriteString(text)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
