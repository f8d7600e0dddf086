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

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const busyTimeout = 30 * time.Second

// Board is an open blackboard.
type Board struct {
	db   *sql.DB
	path string
}

// Open opens the blackboard at path, creating or upgrading it as needed.
func Open(ctx context.Context, path string) (*Board, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the blackboard: %w; choose another place with --db", err)
	}
	db, err := sql.Open("sqlite", dsn(path))
	if err != nil {
		return nil, err
	}
	board := &Board{db: db, path: path}
	// Switching a new file to WAL ignores the busy timeout, so a contended first open is retried.
	deadline := time.Now().Add(busyTimeout)
	for err = board.migrate(ctx); isBusy(err) && time.Now().Before(deadline); err = board.migrate(ctx) {
		time.Sleep(20 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the blackboard %s: %w", path, err), db.Close())
	}
	return board, nil
}

// createPrivate makes the file before SQLite does, so that only its owner can read it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An existing file is left alone: closing any descriptor of it would drop this process's POSIX locks.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func dsn(path string) string {
	query := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()),
		"journal_mode(WAL)", "foreign_keys(1)", "synchronous(FULL)", "cache_size(-16000)", "wal_autocheckpoint(8000)",
	}}
	escaped := strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(filepath.ToSlash(path))
	return "file:" + escaped + "?" + query.Encode()
}

func isBusy(err error) bool {
	var failure *sqlite.Error
	return errors.As(err, &failure) && failure.Code()&0xff == sqlite3.SQLITE_BUSY
}

// Close releases the file.
func (b *Board) Close() error { return b.db.Close() }

// Path is the file's absolute path.
func (b *Board) Path() string { return b.path }

// Write runs work in an immediate transaction, and commits if it returns nil.
// Work must be short: every other writer waits for it.
func (b *Board) Write(ctx context.Context, work func(*sql.Tx) error) error {
	return b.transact(ctx, nil, work)
}

// Read runs work on one consistent snapshot, without holding up writers.
func (b *Board) Read(ctx context.Context, work func(*sql.Tx) error) error {
	return b.transact(ctx, &sql.TxOptions{ReadOnly: true}, work)
}

func (b *Board) transact(ctx context.Context, options *sql.TxOptions, work func(*sql.Tx) error) error {
	tx, err := b.db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
