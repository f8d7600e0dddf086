package blackboard

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// The format version is the number of migrations applied. A released migration is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (b *Board) migrate(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	readVersion := func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		if version > len(names) {
			return fmt.Errorf("it has format %d and this program reads up to %d; install a newer dissonance", version, len(names))
		}
		return nil
	}
	if err := b.Read(ctx, readVersion); err != nil || version == len(names) {
		return err
	}
	return b.Write(ctx, func(tx *sql.Tx) error {
		if err := readVersion(tx); err != nil { // another process may have migrated meanwhile
			return err
		}
		for _, name := range names[version:] {
			script, err := migrations.ReadFile(name)
			if err == nil {
				_, err = tx.ExecContext(ctx, string(script))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(names)))
		return err
	})
}
