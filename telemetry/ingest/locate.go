package ingest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// Locate returns the project around dir: its repository, from whichever worktree or subfolder, or else dir itself.
// A project whose folder has moved is still the same project.
func Locate(ctx context.Context, board *blackboard.Board, dir string) (blackboard.Project, error) {
	abs, err := filepath.Abs(dir)
	if info, statErr := os.Stat(abs); err != nil || statErr != nil || !info.IsDir() {
		return blackboard.Project{}, configs.Invalidf("%s is not a folder; name the project's folder with --project", dir)
	}
	projects, err := followAll(ctx, board)
	if err != nil {
		return blackboard.Project{}, err
	}
	root := Root(abs)
	if i := slices.IndexFunc(projects, func(p blackboard.Project) bool { return p.Root == root }); i >= 0 {
		return projects[i], nil
	}
	return newProject(ctx, board, root, lost(projects))
}

// Root is the root of the project that [Locate] would return for an absolute path. It adds nothing to the blackboard.
func Root(dir string) string {
	root, _ := rootOf(dir)
	return root
}

// Repository is [Root], and says whether the project is a repository and not a mere folder.
func Repository(dir string) (root string, is bool) { return rootOf(dir) }

// rootOf finds the repository that holds dir, which need not exist any more. It reads git's files
// rather than run git, because transcripts name hundreds of folders.
func rootOf(dir string) (root string, repository bool) {
	if !filepath.IsAbs(dir) {
		return dir, false // a path from another system
	}
	dir = resolve(dir)
	for at := dir; ; at = filepath.Dir(at) {
		if exists(filepath.Join(at, ".git", "HEAD")) || exists(filepath.Join(at, "HEAD")) && exists(filepath.Join(at, "objects")) && filepath.Base(at) != ".git" {
			return ownerOf(at), true
		}
		if gitDir := pointer(filepath.Join(at, ".git"), "gitdir:"); gitDir != "" && exists(gitDir) {
			common := pointer(filepath.Join(gitDir, "commondir"), "")
			switch {
			case common == "": // a submodule is a repository of its own
				return at, true
			case filepath.Base(common) == ".git":
				return filepath.Dir(common), true
			}
			return ownerOf(common), true
		}
		if at == filepath.Dir(at) {
			return dir, false
		}
	}
}

// ownerOf is dir, unless that is a bare repository which the folder around it names as its own, as in shop/.bare.
func ownerOf(dir string) string {
	if around := filepath.Dir(dir); pointer(filepath.Join(around, ".git"), "gitdir:") == dir {
		return around
	}
	return dir
}

// pointer follows a file that holds a path after a prefix. It gives nothing if there is no such file.
func pointer(file, prefix string) string {
	text, _ := configs.ReadFile(file, maxNote)
	path, ok := strings.CutPrefix(string(text), prefix)
	path = strings.TrimSpace(path)
	if !ok || path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return resolve(path)
}

// resolve follows the symbolic links in as much of an absolute path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// expand makes a path from settings absolute. It may start with ~ for the home folder.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		path = inHome(rest)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return resolve(abs)
	}
	return path
}

func inHome(elements ...string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(append([]string{home}, elements...)...)
}

// belongs reports whether a folder from settings is in the project.
func (im *importer) belongs(dir string, project blackboard.Project) bool {
	if dir != "" && !exists(expand(dir)) {
		im.report.warnf("settings give a source to the project %s, and there is no such folder", dir)
		return false
	}
	root, _ := rootOf(expand(dir))
	return dir != "" && root == project.Root
}
