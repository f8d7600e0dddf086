package blackboard

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A fault is a failure of the file itself, rather than of what was asked of it.
type fault struct {
	message string
	cause   error
}

func (f *fault) Error() string { return f.message }

func (f *fault) Unwrap() error { return f.cause }

const restoreAdvice = "keep a copy of it and restore a backup in its place, or start a new one with --db"

// explain gives a fault of the file its cause and next step. Any other error passes as it is.
func (b *Board) explain(err error) error {
	if _, explained := errors.AsType[*fault](err); explained {
		return err
	}
	var what, next string
	switch codeOf(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		what, next = "is on a disk that is full or failing", "nothing that was stored is lost, so free some space and try again"
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM:
		what, next = "is read-only or out of reach", "make it writable, with its folder and any -wal and -shm file beside it, or name another with --db"
	case sqlite3.SQLITE_CORRUPT:
		what, next = "is damaged", restoreAdvice
	case sqlite3.SQLITE_NOTADB:
		what, next = "is not a database, or its start is damaged", "check the path in --db or DISSONANCE_DB, or restore a backup"
	case sqlite3.SQLITE_BUSY:
		what, next = fmt.Sprint("has been locked by another process for ", busyTimeout), "end that process, or try again when it is done"
	default:
		return err
	}
	return &fault{fmt.Sprintf("the blackboard %s %s: %v; %s", b.path, what, err, next), err}
}

// codeOf is SQLite's primary result code in err, or 0.
func codeOf(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
