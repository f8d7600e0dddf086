package ingest

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"dissonance/telemetry"
)

// sqliteFormat is another framework's blackboard, read with a query from the settings, or else OpenCode's database.
func sqliteFormat() format {
	return format{
		name:       telemetry.SourceNative,
		recognises: func(h head) bool { return bytes.HasPrefix(h.text, []byte("SQLite format 3\x00")) },
		read:       readSQLite,
	}
}

// openReadOnly opens a database that another program may be writing.
func openReadOnly(path string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=query_only(1)&_pragma=busy_timeout(5000)"}
	return sql.Open("sqlite", address.String())
}

func readSQLite(in *input) error {
	path, queries := expand(in.path), 0
	db, err := openReadOnly(path)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, source := range in.settings.Sources.SQLite {
		if expand(source.Path) != path {
			continue
		}
		queries++
		if err := in.query(db, source.Query); err != nil {
			return fmt.Errorf("%s: the query in sources.sqlite: %w", in.path, err)
		}
	}
	if queries > 0 {
		return nil
	}
	if sessions, _ := openCodeJobs(in.ctx, path); len(sessions) > 0 { // it may be any other program's
		return readOpenCodeSessions(in, sessions)
	}
	return fmt.Errorf("%s is a SQLite file, which needs a query whose columns are an event's fields. Add to the settings:\n"+
		"[[sources.sqlite]]\npath = %q\nquery = \"SELECT created AS time, 'operation' AS kind, agent FROM ...\"", in.path, path)
}

func (in *input) query(db *sql.DB, query string) error {
	rows, err := db.QueryContext(in.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	fields, err := newColumns(names)
	if err != nil {
		return err
	} else if !namesEvent(names) {
		return fmt.Errorf("it gives the columns %s, and must give time and kind", strings.Join(names, ", "))
	}
	row, cells := make([]string, len(names)), make([]any, len(names))
	for i := range row {
		cells[i] = (*cell)(&row[i])
	}
	for in.line = 1; rows.Next(); in.line++ {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		if err := in.judge([]byte(strings.Join(row, ",")), in.emitRecord(fields.record(row))); err != nil {
			return fmt.Errorf("row %d: %w", in.line, err)
		}
	}
	return rows.Err()
}

// A cell is a value of any SQLite type, as text.
type cell string

func (c *cell) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*c = ""
	case []byte:
		*c = cell(value)
	case float64:
		*c = cell(strconv.FormatFloat(value, 'f', -1, 64))
	case time.Time:
		*c = cell(value.Format(time.RFC3339Nano))
	default:
		*c = cell(fmt.Sprint(value))
	}
	return nil
}
