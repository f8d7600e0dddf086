package checks

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dissonance/telemetry/ingest"
)

// How long a waiver waits to be used, and how long a conversation's stops are remembered.
const (
	waiverLasts = 24 * time.Hour
	stopsLast   = 7 * 24 * time.Hour
)

// A Store keeps what a person has said of one project's checks, and what each conversation has been told. It is a
// folder beside the blackboard, so that a hook never waits for the database. A project's worktrees share one.
type Store struct{ dir string }

// StoreOf names the store of the project around a checkout, for the blackboard at a path. It makes nothing.
func StoreOf(blackboard, checkout string) Store {
	return Store{filepath.Join(blackboard+".checks", digest(ingest.Root(resolved(checkout))))}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (s Store) path(kind, of string) string { return filepath.Join(s.dir, kind+"-"+digest(of)) }

// version is the same for a text however git has ended its lines.
func version(text []byte) string { return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) }

// Trust lets one version of the project's file speak in agents' hooks. Call it only at a person's word.
// Versions that were trusted before stay so, as other branches may hold them.
func (s Store) Trust(text []byte) error {
	if _, err := parseNamed(FileName, text); err != nil {
		return err
	}
	return s.append(s.path("trusted", version(text)), "")
}

// Trusts reports whether a person has trusted this version.
func (s Store) Trusts(text []byte) bool {
	_, err := os.Lstat(s.path("trusted", version(text)))
	return err == nil
}

// Revoke takes back the trust in every version, and any waiver.
func (s Store) Revoke() error { return os.RemoveAll(s.dir) }

// Waive lets the next call that a check would stop go through, within a day. Call it only at a person's word.
func (s Store) Waive(id string) error { return s.append(s.path("waived", id), "\n") }

func (s Store) waived(id string) bool {
	info, err := os.Lstat(s.path("waived", id))
	return err == nil && time.Since(info.ModTime()) < waiverLasts
}

// spend uses a waiver up. Of two calls at once, only one gets it.
func (s Store) spend(id string) bool { return s.waived(id) && os.Remove(s.path("waived", id)) == nil }

// tell notes that a conversation is told something, and returns how often it was told so before.
func (s Store) tell(conversation, what string) (before int, err error) {
	file, line := s.path("told", conversation), digest(what)+"\n"
	told, err := os.ReadFile(file)
	if err != nil {
		s.forgetOld("told-")
	}
	const enough = 10
	before = strings.Count(string(told), line)
	if before >= enough {
		return before, nil
	}
	return before, s.append(file, line)
}

func (s Store) forgetOld(prefix string) {
	entries, _ := os.ReadDir(s.dir) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) && time.Since(info.ModTime()) > stopsLast {
			_ = os.Remove(filepath.Join(s.dir, entry.Name())) // another call may have been first
		}
	}
}

func (s Store) append(path, text string) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
