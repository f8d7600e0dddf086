package ingest

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/telemetry/blackboard"
)

// walk calls found for each file under dir with one of the extensions, and warns of folders that it cannot list.
// It follows a link to a folder, unless that leads into or above one that it walks.
func (im *importer) walk(dir string, extensions []string, found func(path, state string)) {
	walked := []string{resolve(dir)}
	var visit fs.WalkDirFunc
	visit = func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			im.report.warnf("%v", err)
		case entry.Name() == ".git" || entry.Name() == "node_modules":
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && isFolder(path): // a junction on Windows is irregular
			target := resolve(path)
			if !slices.ContainsFunc(walked, func(dir string) bool { return under(target, dir) || under(dir, target) }) {
				walked = append(walked, target)
				return filepath.WalkDir(path+string(filepath.Separator), visit)
			}
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && !strings.HasSuffix(path, sidecarSuffix):
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				found(path, stateOf(info))
			}
		}
		return nil
	}
	_ = filepath.WalkDir(walked[0], visit) // it returns no error but those of visit
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// under reports whether a path is dir, or in it.
func under(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// discover imports the transcripts in the harnesses' own folders, each into the project that it was written in.
// If it is given only some roots, it leaves those of every other project alone.
func (im *importer) discover(ctx context.Context, only ...string) error {
	jobs, err := im.find(ctx, only)
	if err != nil {
		return err
	}
	return im.run(ctx, jobs)
}

// find lists those of the transcripts that have changed.
func (im *importer) find(ctx context.Context, only []string) ([]job, error) {
	wants := func(root string) bool { return len(only) == 0 || slices.Contains(only, root) }
	const prefix = "found:"
	projects, err := im.board.Projects(ctx)
	if err != nil {
		return nil, err
	}
	byID, byRoot := map[int64]blackboard.Project{}, map[string]blackboard.Project{}
	for _, p := range projects {
		byID[p.ID], byRoot[p.Root] = p, p
	}
	// A transcript stays with the project that first had it, even when its worktree has been removed since.
	owners := map[string]blackboard.Project{}
	for key := range im.marks {
		if owner, taken := owners[key.source]; !taken || key.project > owner.ID {
			owners[key.source] = byID[key.project]
		}
	}
	var jobs []job
	for _, f := range formats() {
		if f.homes == nil {
			continue
		}
		for _, home := range f.homes() {
			im.list(ctx, &f, home, func(j job) {
				j.mark, j.project = prefix+j.path, owners[prefix+j.path]
				if im.marks[markKey{j.project.ID, j.mark}] != j.state {
					jobs = append(jobs, j)
				} else if wants(j.project.Root) {
					im.report.Unchanged++
				}
			})
		}
	}
	former, err := formerRoots(ctx, im.board)
	if err != nil {
		return nil, err
	}
	var wanted []job
	missing := lost(projects)
	for i, root := range im.rootsOf(ctx, jobs, projects, former) {
		if root == "" || !wants(root) {
			continue
		}
		if _, known := byRoot[root]; !known {
			if byRoot[root], err = newProject(ctx, im.board, root, missing); err != nil {
				return nil, err
			}
		}
		jobs[i].project = byRoot[root]
		wanted = append(wanted, jobs[i])
	}
	return wanted, nil
}

// list calls found for each transcript in one of a format's homes.
func (im *importer) list(ctx context.Context, f *format, home string, found func(job)) {
	if f.sessions == nil {
		im.walk(home, []string{".jsonl", ".json", ".zst"}, func(path, state string) { found(job{path: path, format: f, state: state}) })
		return
	}
	if info, err := os.Stat(home); err != nil || !info.Mode().IsRegular() {
		return
	}
	jobs, err := f.sessions(ctx, home)
	_ = im.tolerate(ctx, home, err) // the import that follows notices that it was cancelled
	for _, j := range jobs {
		found(j)
	}
}

// rootsOf gives the root of each job's project, or nothing for a file that names no working directory.
func (im *importer) rootsOf(ctx context.Context, jobs []job, known []blackboard.Project, former map[string]string) []string {
	origins := make([]string, len(jobs))
	im.inParallel(ctx, len(jobs), 16<<10, func(i int, buffer *bufio.Reader) {
		origins[i] = jobs[i].origin
		if jobs[i].format == nil {
			return
		}
		in := &input{Reader: buffer, ctx: ctx, path: jobs[i].path}
		_ = in.open(func() error { // a file that cannot be opened belongs to no project
			origins[i] = jobs[i].format.origin(in)
			return nil
		})
	})
	roots := map[string]string{"": ""}
	for _, project := range known {
		roots[hashedOrigin(project.Root)] = project.Root
	}
	for old, root := range former {
		roots[hashedOrigin(old)] = root
	}
	for i, origin := range origins {
		root, seen := roots[origin]
		if !seen && !ownCall(origin) && !strings.HasPrefix(origin, hashedPrefix) {
			root = rootNow(origin, former)
			roots[origin] = root
		}
		origins[i] = root
		if jobs[i].project.Root != "" && root != jobs[i].project.Root && !exists(origin) {
			origins[i] = jobs[i].project.Root
		}
	}
	return origins
}

// hashedPrefix starts the origin of a transcript that names its folder only by a hash.
const hashedPrefix = "sha256:"

func hashedOrigin(dir string) string {
	return fmt.Sprintf("%s%x", hashedPrefix, sha256.Sum256([]byte(dir)))
}
