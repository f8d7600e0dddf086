package blackboard

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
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

// Move gives a project a new root. If another project is there already, it takes over that one's events, runs and decisions.
func (b *Board) Move(ctx context.Context, project Project, root string) (Project, error) {
	err := b.Write(ctx, func(tx *sql.Tx) error {
		var other int64
		err := tx.QueryRowContext(ctx, "SELECT coalesce(max(id), 0) FROM projects WHERE root = ?1 AND id != ?2", root, project.ID).Scan(&other)
		if err == nil && other != 0 {
			err = absorb(ctx, tx, project, other)
		}
		for _, statement := range []string{
			"INSERT OR REPLACE INTO former_roots SELECT root, id FROM projects WHERE id = ?2 AND root != ?1",
			"DELETE FROM former_roots WHERE root = ?1",
			"UPDATE projects SET root = ?1 WHERE id = ?2",
		} {
			if err == nil {
				_, err = tx.ExecContext(ctx, statement, root, project.ID)
			}
		}
		if err != nil {
			return err
		}
		return revise(ctx, tx, project)
	})
	return Project{ID: project.ID, Root: root, Name: filepath.Base(root)}, err
}

// absorb hands every row of another project to this one, and removes it. Where both have a row, this one's stands.
func absorb(ctx context.Context, tx *sql.Tx, project Project, other int64) error {
	statements := []string{
		"UPDATE OR IGNORE events SET project = ?1, class = 0 WHERE project = ?2",
		"DELETE FROM events WHERE project = ?2",
		"DELETE FROM classes WHERE project = ?2",
		"UPDATE runs SET due = NULL WHERE project_id = ?2 AND due IN (SELECT due FROM runs WHERE project_id = ?1)",
		"UPDATE marks SET state = '' WHERE source = 'git' AND project IN (?1, ?2)", // so that the commits are brought into line
	}
	const owned = `SELECT t.name, k."from" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table' AND k."table" = 'projects'`
	err := Each(ctx, tx, owned, nil, func(rows *sql.Rows) error {
		var table, column string
		err := rows.Scan(&table, &column)
		statements = append(statements,
			fmt.Sprintf("UPDATE OR IGNORE %s SET %s = ?1 WHERE %[2]s = ?2", table, column), fmt.Sprintf("DELETE FROM %s WHERE %s = ?2", table, column))
		return err
	})
	for _, statement := range append(statements, "DELETE FROM projects WHERE id = ?2") {
		if err == nil {
			_, err = tx.ExecContext(ctx, statement, project.ID, other)
		}
	}
	if err != nil {
		return err
	}
	return reclassify(ctx, tx)
}

// Each runs a query and calls scan for each of its rows.
func Each(ctx context.Context, tx *sql.Tx, query string, args []any, scan func(*sql.Rows) error) error {
	return snapshot.Each(ctx, tx, query, args, scan)
}
