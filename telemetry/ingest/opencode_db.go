package ingest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"
)

// An openCodeLayout is the tables of one version. A database that has been upgraded has both, and some sessions in each.
type openCodeLayout struct {
	sessions, messages string
	// kind and order are columns of the messages.
	kind, order string
	// apart is set where the parts of a message are rows of their own.
	apart bool
}

func openCodeLayouts() []openCodeLayout {
	return []openCodeLayout{
		{sessions: "session", messages: "message", kind: "''", order: "time_created, id", apart: true},
		{sessions: "session_v2", messages: "session_message", kind: "type", order: "seq"},
	}
}

// An openCodeSession is one of a database's.
type openCodeSession struct {
	layout openCodeLayout
	// parent is the session at the top of those that it is a subagent of.
	id, parent, dir string
	// state changes with its messages. A message is written once more after its last part.
	state string
}

var errNotOpenCode = errors.New("its tables are not those of any known version of OpenCode; upgrade dissonance")

// openCodeJobs lists the sessions in a database. Each is read on its own, so that no read holds up OpenCode for long.
func openCodeJobs(ctx context.Context, path string) (jobs []job, err error) {
	var sessions []openCodeSession
	err = inSnapshot(ctx, path, func(tx *sql.Tx) (err error) {
		sessions, err = openCodeSessions(ctx, tx)
		return err
	})
	for _, s := range sessions {
		fill := func(_ *job, in *input) error {
			if err := inSnapshot(in.ctx, path, func(tx *sql.Tx) error { return s.read(in, tx) }); err != nil {
				return fmt.Errorf("%s: %w", in.path, err)
			}
			return nil
		}
		jobs = append(jobs, job{path: path + "#" + s.layout.sessions + "/" + s.id, origin: s.dir, state: fmt.Sprint(readerVersion, " ", s.state), fill: fill})
	}
	return jobs, err
}

// inSnapshot reads another program's database as it stands at one moment.
func inSnapshot(ctx context.Context, path string, read func(*sql.Tx) error) error {
	db, err := openReadOnly(path)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // nothing was written
	return read(tx)
}

// eachRow scans each row of a query into the cells, and then visits it.
func eachRow(ctx context.Context, tx *sql.Tx, query string, args []any, cells []*string, visit func()) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	into := make([]any, len(cells))
	for i, text := range cells {
		into[i] = (*cell)(text)
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

func openCodeSessions(ctx context.Context, tx *sql.Tx) (sessions []openCodeSession, err error) {
	var tables []string
	var name string
	if err := eachRow(ctx, tx, "SELECT name FROM sqlite_schema WHERE type = 'table'", nil, []*string{&name}, func() { tables = append(tables, name) }); err != nil {
		return nil, err
	}
	known := len(tables) == 0
	for _, layout := range openCodeLayouts() {
		if !slices.Contains(tables, layout.sessions) || !slices.Contains(tables, layout.messages) || layout.apart && !slices.Contains(tables, "part") {
			continue
		}
		known = true
		s := openCodeSession{layout: layout}
		query := "SELECT s.id, parent_id, directory, state FROM " + layout.sessions + " s JOIN (SELECT session_id, " +
			"count(*) || ' ' || total(time_updated - time_created) || ' ' || max(time_updated) AS state FROM " + layout.messages + " GROUP BY 1) ON session_id = s.id"
		if err := eachRow(ctx, tx, query, nil, []*string{&s.id, &s.parent, &s.dir, &s.state}, func() { sessions = append(sessions, s) }); err != nil {
			return nil, err
		}
	}
	if !known {
		return nil, errNotOpenCode
	}
	return withTopParents(sessions), nil
}

func withTopParents(sessions []openCodeSession) []openCodeSession {
	const deepest = 20
	parents := map[string]string{}
	for _, s := range sessions {
		parents[s.id] = s.parent
	}
	for i := range sessions {
		for s, depth := &sessions[i], 0; parents[s.parent] != "" && depth < deepest; depth++ {
			s.parent = parents[s.parent]
		}
	}
	return sessions
}

func (s openCodeSession) read(in *input, tx *sql.Tx) error {
	in.source = openCode
	r := newOpenCodeReader(in, s.id, s.parent, s.dir)
	var id, kind, data string
	var failure error
	query := "SELECT id, " + s.layout.kind + ", " + boundedData + " FROM " + s.layout.messages + " WHERE session_id = ?2 ORDER BY " + s.layout.order
	err := eachRow(in.ctx, tx, query, []any{maxLine, s.id}, []*string{&id, &kind, &data}, func() {
		in.line++
		message, ok := in.stored(id, data)
		if !ok || failure != nil {
			return
		}
		parts := func(visit func(gjson.Result)) { each(message.Get("content"), visit) }
		if s.layout.apart {
			kind, parts = message.Get("role").Str, func(visit func(gjson.Result)) { failure = eachPart(in, tx, id, visit) }
		}
		r.readMessage(kind, message, parts)
	})
	r.emitTo(in)
	return errors.Join(err, failure, in.overflow())
}

// boundedData is a row's JSON, or nothing if it is longer than the first argument.
const boundedData = "iif(octet_length(data) <= ?1, data, '')"

func eachPart(in *input, tx *sql.Tx, message string, visit func(gjson.Result)) error {
	var id, data string
	return eachRow(in.ctx, tx, "SELECT id, "+boundedData+" FROM part WHERE message_id = ?2 ORDER BY id", []any{maxLine, message}, []*string{&id, &data}, func() {
		if part, ok := in.stored(id, data); ok {
			visit(part)
		}
	})
}

// stored is the JSON of a row. One that is too long, or not JSON, is skipped.
func (in *input) stored(id, data string) (value gjson.Result, ok bool) {
	problem := errTooLong
	if data != "" {
		problem = new(cursor).walk([]byte(data), nil)
	}
	if problem != nil {
		in.skip([]byte(id), problem)
	}
	return gjson.Parse(data), problem == nil
}

// readOpenCodeSessions reads, from a database that was named, the sessions of the project that is imported into.
// Those from another machine are known by the name of their folder.
func readOpenCodeSessions(in *input, jobs []job) error {
	others := 0
	for _, j := range jobs {
		name := j.origin[strings.LastIndexAny(j.origin, `/\`)+1:]
		if Root(j.origin) != in.root && (exists(j.origin) || name != filepath.Base(in.root)) {
			others++
		} else if err := j.fill(&j, in); err != nil {
			return err
		}
	}
	if others > 0 {
		in.warnings = append(in.warnings, fmt.Sprintf("%s: left out %s of other projects; name theirs with --project", in.path, english.Plural(others, "session", "")))
	}
	return nil
}
