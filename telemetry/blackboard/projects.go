package blackboard

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"

	"dissonance/telemetry/internal/snapshot"
)

// A Project is a git repository with its worktrees, or else a folder.
type Project struct {
	ID   int64  `json:"-"`
	Root string `json:"root"`
	Name string `json:"name"`
}

// Project returns the project at root, adding it if it is new.
func (b *Board) Project(ctx context.Context, root string) (Project, error) {
	project := Project{Root: root, Name: filepath.Base(root)}
	err := b.readers.QueryRowContext(ctx, "SELECT id FROM projects WHERE root = ?", root).Scan(&project.ID)
	if errors.Is(err, sql.ErrNoRows) {
		err = b.Write(ctx, func(tx *sql.Tx) error {
			const add = "INSERT INTO projects (root) VALUES (?) ON CONFLICT DO UPDATE SET root = root RETURNING id"
			return tx.QueryRowContext(ctx, add, root).Scan(&project.ID)
		})
	}
	return project, b.explain(err)
}

// Projects lists every project, in order of their roots.
func (b *Board) Projects(ctx context.Context) ([]Project, error) {
	var projects []Project
	err := b.Read(ctx, func(tx *sql.Tx) error {
		return Each(ctx, tx, "SELECT id, root FROM projects ORDER BY root", nil, func(rows *sql.Rows) error {
			var p Project
			err := rows.Scan(&p.ID, &p.Root)
			p.Name = filepath.Base(p.Root)
			projects = append(projects, p)
			return err
		})
	})
	return projects, err
}

// Each runs a query and calls scan for each of its rows.
func Each(ctx context.Context, tx *sql.Tx, query string, args []any, scan func(*sql.Rows) error) error {
	return snapshot.Each(ctx, tx, query, args, scan)
}
