package ingest

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/git"
)

// homeOf is what a stored root is called now: it may have become a link, or be a bare repository inside the project's folder.
func homeOf(root string) string {
	if !filepath.IsAbs(root) {
		return root // a path from another system
	}
	return ownerOf(resolve(root))
}

// follow moves a project to its home.
func follow(ctx context.Context, board *blackboard.Board, project blackboard.Project) (blackboard.Project, error) {
	if home := homeOf(project.Root); home != project.Root {
		return board.Move(ctx, project, home)
	}
	return project, nil
}

// followAll lists the projects, once each is at its home.
func followAll(ctx context.Context, board *blackboard.Board) ([]blackboard.Project, error) {
	for {
		projects, err := board.Projects(ctx)
		i := slices.IndexFunc(projects, func(p blackboard.Project) bool { return homeOf(p.Root) != p.Root })
		if err != nil || i < 0 {
			return projects, err
		}
		if _, err := follow(ctx, board, projects[i]); err != nil { // which may join two of them
			return nil, err
		}
	}
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// lost picks, by id, the projects whose folders are gone.
func lost(projects []blackboard.Project) map[int64]blackboard.Project {
	missing := map[int64]blackboard.Project{}
	for _, p := range projects {
		if isGone(p.Root) {
			missing[p.ID] = p
		}
	}
	return missing
}

// newProject gives the project at a root that has none yet. If the repository there has the commit that was last
// read of a missing project, it is that project, or the newest of several, which is then missing no more.
func newProject(ctx context.Context, board *blackboard.Board, root string, missing map[int64]blackboard.Project) (blackboard.Project, error) {
	if len(missing) == 0 || !isRepository(blackboard.Project{Root: root}) {
		return board.Project(ctx, root)
	}
	var tips []string
	var ids []int64
	err := board.Read(ctx, func(tx *sql.Tx) error {
		const query = "SELECT m.project, m.state FROM projects p JOIN marks m ON m.project = p.id AND m.source = ? ORDER BY p.id DESC"
		return blackboard.Each(ctx, tx, query, []any{telemetry.SourceGit}, func(rows *sql.Rows) error {
			var id int64
			var state string
			err := rows.Scan(&id, &state)
			if tip := state[strings.LastIndex(state, " ")+1:]; tip != "" && missing[id].ID == id {
				tips, ids = append(tips, tip), append(ids, id)
			}
			return err
		})
	})
	if err != nil {
		return blackboard.Project{}, err
	}
	if repo, err := git.Open(ctx, root); err == nil { // or else its import will say what is wrong with it
		has, _ := repo.Has(ctx, tips)
		if i := slices.IndexFunc(tips, func(tip string) bool { return has[tip] }); i >= 0 {
			moved := missing[ids[i]]
			delete(missing, moved.ID)
			return board.Move(ctx, moved, root)
		}
	}
	return board.Project(ctx, root)
}

// formerRoots maps each folder that a project has left, and that nothing has taken since, to the project's root.
func formerRoots(ctx context.Context, board *blackboard.Board) (map[string]string, error) {
	former := map[string]string{}
	err := board.Read(ctx, func(tx *sql.Tx) error {
		return blackboard.Each(ctx, tx, "SELECT f.root, p.root FROM former_roots f JOIN projects p ON p.id = f.project", nil, func(rows *sql.Rows) error {
			var old, root string
			err := rows.Scan(&old, &root)
			if isGone(old) {
				former[old] = root
			}
			return err
		})
	})
	return former, err
}

// rootNow is the root of the project that a folder was in.
func rootNow(dir string, former map[string]string) string {
	if len(former) > 0 && filepath.IsAbs(dir) {
		for at := resolve(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
			if root, moved := former[at]; moved {
				return root
			}
		}
	}
	return Root(dir)
}
