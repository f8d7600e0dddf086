package blackboard

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	sqlite3 "modernc.org/sqlite/lib"
)

// The format version is the number of migrations applied. A released migration is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// applicationID marks a SQLite file as a blackboard. It spells "diss".
const applicationID = 0x64697373

func migrationNames() []string {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // the pattern is valid
	return names
}

// migrate brings the file to this program's format. It writes nothing to one that it refuses.
func (b *Board) migrate(ctx context.Context) error {
	var version int
	var journal string
	err := b.Read(ctx, func(tx *sql.Tx) (err error) {
		if version, err = b.formatVersion(ctx, tx); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, "PRAGMA journal_mode").Scan(&journal)
	})
	current := version == len(migrationNames())
	if err != nil || current && journal == "wal" {
		return err
	}
	err = b.Write(ctx, func(tx *sql.Tx) (err error) { // a writer's connection turns WAL on, which a backup lacks
		if version, err = b.formatVersion(ctx, tx); err != nil { // another process may have migrated meanwhile
			return err
		}
		return apply(ctx, tx, version)
	})
	if current && codeOf(err) == sqlite3.SQLITE_READONLY {
		return nil // a write-protected backup can still be read
	}
	return err
}

func (b *Board) formatVersion(ctx context.Context, tx *sql.Tx) (version int, err error) {
	var application, tables int
	const query = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id"
	switch err = tx.QueryRowContext(ctx, query).Scan(&version, &application, &tables); {
	case err != nil:
	case application != applicationID && (tables > 0 || version != 0) || version < 0:
		err = fmt.Errorf("%s is not a blackboard but another program's database, and was left as it is; check the path in --db or DISSONANCE_DB", b.path)
	case version > len(migrationNames()):
		err = fmt.Errorf("the blackboard %s has format %d and this program reads up to %d, so it was left as it is; install a newer dissonance",
			b.path, version, len(migrationNames()))
	}
	return version, err
}

// apply runs the migrations that follow a version.
func apply(ctx context.Context, tx *sql.Tx, version int) error {
	names := migrationNames()
	for _, name := range names[version:] {
		script, err := migrations.ReadFile(name)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(script))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(names)))
	return err
}
