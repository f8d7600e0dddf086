// Package blackboard owns the SQLite file that all of a user's projects share:
// its migrations, its transactions, and the tables of events and projects.
//
// Several processes may hold the file open. Other packages keep their own
// queries and run them through [Board.Read] and [Board.Write].
package blackboard

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

const busyTimeout = 30 * time.Second

// Board is an open blackboard.
type Board struct {
	// Readers scan, which a large cache only slows. Writers come back to the same pages.
	readers, writers *sql.DB
	path             string
}

// Open opens the blackboard at path, creating or upgrading it as needed.
func Open(ctx context.Context, path string) (*Board, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create the blackboard: %w; make the folder writable and see that its disk has room, or choose another place with --db", err)
	}
	board := &Board{path: path}
	if board.readers, err = sql.Open("sqlite", dsn(path, "cache_size(-1000)")); err != nil {
		return nil, err
	}
	// The driver sets the journal mode after the pragmas, by when a new file has its page size.
	writing := dsn(path, "cache_size(-8000)", "page_size(16384)", "wal_autocheckpoint(2000)", "secure_delete(1)") + "&_journal_mode=WAL"
	if board.writers, err = sql.Open("sqlite", writing); err != nil {
		return nil, err
	}
	// Switching a file to WAL ignores the busy timeout, so a contended first open is retried.
	deadline := time.Now().Add(busyTimeout)
	for err = board.migrate(ctx); codeOf(err) == sqlite3.SQLITE_BUSY && time.Now().Before(deadline); err = board.migrate(ctx) {
		time.Sleep(20 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(err, board.Close())
	}
	return board, nil
}

// createPrivate makes the file before SQLite does, so that only its owner can read it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An existing file is left alone: closing any descriptor of it would drop this process's POSIX locks.
	if err := createNew(path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func createNew(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func dsn(path string, pragmas ...string) string {
	pragmas = append(pragmas, fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "foreign_keys(1)", "synchronous(FULL)")
	escaped := strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(filepath.ToSlash(path))
	return "file:" + escaped + "?" + url.Values{"_txlock": {"immediate"}, "_pragma": pragmas}.Encode()
}

// Close releases the file.
func (b *Board) Close() error { return errors.Join(b.readers.Close(), b.writers.Close()) }

// Path is the file's absolute path.
func (b *Board) Path() string { return b.path }

// Write runs work in an immediate transaction, and commits if it returns nil.
// Work must be short: every other writer waits for it.
func (b *Board) Write(ctx context.Context, work func(*sql.Tx) error) error {
	return b.explain(transact(ctx, b.writers, nil, work))
}

// Read runs work on one consistent snapshot, without holding up writers.
func (b *Board) Read(ctx context.Context, work func(*sql.Tx) error) error {
	return b.explain(transact(ctx, b.readers, &sql.TxOptions{ReadOnly: true}, work))
}

func transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
