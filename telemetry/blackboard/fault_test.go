package blackboard

import (
	"database/sql"
	"strings"
	"testing"
)

func TestAFullDiskIsExplainedOnce(t *testing.T) {
	team := newTeam(t).did(busyWeeks(1, 100)...)
	before := team.retro().Hash()
	team.board.writers.SetMaxOpenConns(1)
	check(t, team.board.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec("PRAGMA max_page_count = 1") // which SQLite raises to the pages in use
		return err
	}))
	_, err := team.board.Record(t.Context(), team.project, busyWeeks(1, 2000))
	if err == nil || strings.Count(team.board.explain(err).Error(), "free some space") != 1 {
		t.Errorf("got %v", err)
	}
	if problems, err := team.board.Verify(t.Context()); err != nil || len(problems) > 0 || team.retro().Hash() != before {
		t.Errorf("the failed write left its mark: %v, %v", problems, err)
	}
}
