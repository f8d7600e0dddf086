package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	sqlite3 "modernc.org/sqlite/lib"
)

// Verify reads the whole file, and describes each way in which it is not a sound blackboard.
func (b *Board) Verify(ctx context.Context) (problems []string, err error) {
	err = b.Read(ctx, func(tx *sql.Tx) error {
		// Each query gives a row for each problem, and relies on those before it having found none.
		found, err := differencesInSchema(ctx, tx)
		for _, query := range []string{
			"SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok' LIMIT 20",
			`SELECT format('rows of %s that name one missing from %s: %d', "table", parent, count(*)) FROM pragma_foreign_key_check GROUP BY "table", parent`,
			`SELECT format('events that would be counted under the wrong day or heading: %d', count(*)) FROM events
			 WHERE NOT EXISTS (SELECT 1 FROM classes WHERE id = events.class AND (` + classColumns + `) = (` + classOfEvent + `)) HAVING count(*) > 0`,
		} {
			if err == nil && len(found) == 0 {
				found, err = texts(ctx, tx, query)
			}
		}
		problems = found
		return err
	})
	if codeOf(err) == sqlite3.SQLITE_CORRUPT {
		return append(problems, "SQLite cannot read all of the file"), nil
	}
	return problems, err
}

func texts(ctx context.Context, tx *sql.Tx, query string) (list []string, err error) {
	err = Each(ctx, tx, query, nil, func(rows *sql.Rows) error {
		var text string
		err := rows.Scan(&text)
		list = append(list, text)
		return err
	})
	return list, err
}

// differencesInSchema compares the file's tables, indexes and triggers with those that the migrations make.
func differencesInSchema(ctx context.Context, tx *sql.Tx) (problems []string, err error) {
	want, err := freshSchema(ctx)
	if err != nil {
		return nil, err
	}
	got, err := schemaOf(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if got[name] != want[name] {
			problems = append(problems, fmt.Sprintf("the %s is missing or was altered", name))
		}
	}
	return problems, nil
}

func freshSchema(ctx context.Context) (schema map[string]string, err error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	err = transact(ctx, db, nil, func(tx *sql.Tx) (err error) {
		if err = apply(ctx, tx, 0); err == nil {
			schema, err = schemaOf(ctx, tx)
		}
		return err
	})
	return schema, err
}

// schemaOf gives each definition by its kind and name, whichever line ends the program was built with.
func schemaOf(ctx context.Context, tx *sql.Tx) (map[string]string, error) {
	schema := map[string]string{}
	const query = "SELECT type || ' ' || name, replace(sql, char(13), '') FROM sqlite_schema WHERE sql IS NOT NULL"
	err := Each(ctx, tx, query, nil, func(rows *sql.Rows) error {
		var name, definition string
		err := rows.Scan(&name, &definition)
		schema[name] = definition
		return err
	})
	return schema, err
}
