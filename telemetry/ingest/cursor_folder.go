package ingest

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// cursorOrigin is the folder that a transcript was written in. Cursor keeps only a slug of its path, which many paths share.
func cursorOrigin(in *input) string {
	slug := cursorSlugOf(in.path)
	return cmp.Or(in.first(func(line raw) string { return touchedFolder(slug, cursorRowOf(gjson.ParseBytes(line))) }), onlyFolder(slug))
}

// cursorFolder is [cursorOrigin] for a transcript that has been read.
func cursorFolder(path string, rows ...cursorRow) string {
	slug := cursorSlugOf(path)
	for _, row := range rows {
		if folder := touchedFolder(slug, row); folder != "" {
			return folder
		}
	}
	return onlyFolder(slug)
}

// cursorSlugOf is the name of the project's folder that a transcript lies under.
func cursorSlugOf(path string) string {
	project, _, found := strings.Cut(filepath.ToSlash(path), "/"+cursorTranscripts+"/")
	if !found {
		return ""
	}
	return slugOf(filepath.Base(project))
}

// slugOf is the runs of letters and digits in a path, in lower case, each followed by a hyphen.
func slugOf(path string) string {
	words := strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		return ""
	}
	return strings.Join(words, "-") + "-"
}

// touchedFolder is the folder with this slug, if one of a row's calls names it or a path in it.
func touchedFolder(slug string, row cursorRow) string {
	for _, call := range row.calls {
		for _, dir := range append([]string{call.dir}, call.paths...) {
			if slug == "" || !strings.HasPrefix(slugOf(dir), slug) {
				continue
			}
			for ; dir != ""; dir = dir[:max(0, strings.LastIndexAny(dir, `/\`))] {
				if slugOf(dir) == slug {
					return dir
				}
			}
		}
	}
	return ""
}

// onlyFolder is the folder of this machine that has a slug, unless several have.
func onlyFolder(slug string) string {
	top := string(filepath.Separator)
	if drive, rest, _ := strings.Cut(slug, "-"); filepath.VolumeName(drive+":") != "" {
		top, slug = strings.ToUpper(drive)+":"+top, rest
	}
	if found := foldersUnder(top, slug); len(found) == 1 {
		return found[0]
	}
	return ""
}

func foldersUnder(dir, slug string) (found []string) {
	if slug == "" {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed holds no project
	for _, entry := range entries {
		rest, begins := strings.CutPrefix(slug, slugOf(entry.Name()))
		if path := filepath.Join(dir, entry.Name()); !begins || rest == slug || !isFolder(path) {
			continue
		} else if rest == "" {
			found = append(found, path)
		} else {
			found = append(found, foldersUnder(path, rest)...)
		}
	}
	return found
}
