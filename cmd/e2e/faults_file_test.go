package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatCannotBeUsedIsExplainedAndLeftAlone(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Convene(0, "--no-model")
	for name, c := range map[string]struct {
		spoil       func(*world)
		cause, next string
	}{
		"newer":   {func(w *world) { w.execSQL("PRAGMA user_version = 999") }, "has format 999", "install a newer dissonance"},
		"text":    {func(w *world) { writeFile(t, w.DB, []byte("Dear diary,\n")) }, "is not a database", "check the path"},
		"cut off": {func(w *world) { writeFile(t, w.DB, contents(t, w.DB)[:40_000]) }, "is damaged", "restore a backup"},
		"foreign": {func(w *world) {
			writeFile(t, w.DB, nil)
			w.execSQL("CREATE TABLE recipes (name TEXT)")
		}, "another program's database", "check the path"},
		"garbled": {func(w *world) {
			data := contents(t, w.DB)
			copy(data[w.offsetOf("projects"):], bytes.Repeat([]byte{0xff}, 64))
			copy(data[w.offsetOf("sqlite_autoindex_projects_1"):], bytes.Repeat([]byte{0xff}, 64))
			writeFile(t, w.DB, data)
		}, "is damaged", "restore a backup"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := w.withCopy(t)
			c.spoil(w)
			before, backup := contents(t, w.DB), filepath.Join(t.TempDir(), "copy.db")
			for _, args := range [][]string{{"record", "--kind=note"}, {"convene"}, {"list"}, {"export"}, {"check"}, {"backup", backup}} {
				_, errs := w.Exits(1, args...)
				mustContain(t, errs, w.DB, c.cause, c.next)
			}
			equal(t, "whether the file is as it was", bytes.Equal(contents(t, w.DB), before), true)
			left, _ := os.ReadDir(filepath.Dir(backup))
			equal(t, "files left by the backup", len(left), 0)
		})
	}
}

// offsetOf is where the first page of a table or index starts in the file.
func (w *world) offsetOf(name string) (offset int) {
	db := w.SQL()
	defer db.Close()
	if err := db.QueryRow("SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?", name).Scan(&offset); err != nil {
		w.t.Fatal(err)
	}
	return offset
}

func TestCheckFindsDamageThatReadsAsData(t *testing.T) {
	t.Parallel()
	w := troubled(t, "")
	data := contents(t, w.DB)
	index := data[w.offsetOf("events_reviews"):]
	copy(index, bytes.Replace(index, []byte("checker"), []byte("chequer"), 1))
	writeFile(t, w.DB, data)
	out, _ := w.Exits(1, "check")
	mustContain(t, out, "file: ", "events_reviews")
}
