package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// A fixture is a blackboard of one format version, the migrations that made it, and what commands printed of it.
const (
	fixtures       = "testdata/formats"
	fixtureRoot    = "/src/shop"
	migrationFiles = "../../telemetry/blackboard/migrations"
)

// TestReleasedFormats opens each fixture. DISSONANCE_TEST_RECORD=1 writes that of the current format.
func TestReleasedFormats(t *testing.T) {
	t.Parallel()
	migrations, _ := filepath.Glob(migrationFiles + "/*.sql")
	current := filepath.Join(fixtures, fmt.Sprint(len(migrations), ".zip"))
	if os.Getenv("DISSONANCE_TEST_RECORD") != "" {
		recordFixture(t, current, migrations)
	}
	released, _ := filepath.Glob(fixtures + "/*.zip")
	if len(released) == 0 {
		t.Skip("no format has been released; DISSONANCE_TEST_RECORD=1 records this one")
	} else if !slices.Contains(released, current) {
		t.Errorf("%s is missing; run this test with DISSONANCE_TEST_RECORD=1", current)
	}
	for _, path := range released {
		t.Run(filepath.Base(path), func(t *testing.T) {
			fixture, err := zip.OpenReader(path)
			if err != nil {
				t.Fatal(err)
			}
			defer fixture.Close()
			checkMigrationsUnchanged(t, fixture)
			checkOpensWhole(t, fixture)
		})
	}
}

// printed is all that a blackboard shows of its events, runs, decisions and outcomes, as one JSON array.
func (w *world) printed() string {
	events, _ := w.Exits(0, "export")
	ledger, _ := w.Exits(0, "ledger", "--json")
	parts := []string{gjson.Get(events, "..@ugly").Raw, gjson.Get(ledger, "outcomes.#.{run,package,title,applied,applied_by}").Raw,
		gjson.Get(ledger, `outcomes.#(result=="win")#.{run,package,settled}`).Raw}
	for _, r := range w.allRuns() {
		shown, _ := w.Exits(0, "show", r.ID, "--transcript", "--json")
		parts = append(parts, shown)
	}
	return strings.ReplaceAll("["+strings.Join(parts, ",")+"]", strings.Trim(fmt.Sprintf("%q", w.Repo), `"`), fixtureRoot)
}

func recordFixture(t *testing.T, path string, migrations []string) {
	w := storied(t)
	w.tamper(`UPDATE decisions SET decision = json_set(decision, '$.by', 'owner'); UPDATE settlements SET settler = 'owner';
		UPDATE applications SET witness = 'owner'; UPDATE runs SET pid = 0`)
	files := fstest.MapFS{"printed.json": {Data: []byte(w.printed())}}
	w.execSQL("UPDATE projects SET root = ?", fixtureRoot)
	backup := filepath.Join(t.TempDir(), "blackboard.db")
	w.Exits(0, "backup", backup)
	files["blackboard.db"] = &fstest.MapFile{Data: contents(t, backup)}
	for _, migration := range migrations {
		files[filepath.Base(migration)] = &fstest.MapFile{Data: contents(t, migration)}
	}
	for name, file := range files {
		if bytes.Contains(file.Data, []byte(w.Home)) || bytes.Contains(file.Data, []byte(strings.TrimPrefix(w.Ollama.URL, "http://"))) {
			t.Fatalf("%s names a place on this machine", name)
		}
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, err := range []error{archive.AddFS(files), archive.Close(), os.MkdirAll(fixtures, 0o750)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	writeFile(t, path, packed.Bytes())
}

func packedFile(t *testing.T, fixture fs.FS, name string) []byte {
	data, err := fs.ReadFile(fixture, name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkMigrationsUnchanged(t *testing.T, fixture fs.FS) {
	plain := func(script []byte) string { return strings.ReplaceAll(string(script), "\r", "") }
	names, _ := fs.Glob(fixture, "*.sql")
	for _, name := range names {
		if plain(packedFile(t, fixture, name)) != plain(contents(t, filepath.Join(migrationFiles, name))) {
			t.Errorf("%s was released and has been edited; put the change in a new migration", name)
		}
	}
}

func checkOpensWhole(t *testing.T, fixture fs.FS) {
	w := newWorld(t, twoModels)
	writeFile(t, w.DB, packedFile(t, fixture, "blackboard.db"))
	w.execSQL("UPDATE projects SET root = ?", w.Repo)
	out, _ := w.Exits(0, "check")
	mustContain(t, out, "8 runs checked")
	checkHolds(t, "printed", gjson.Parse(w.printed()), gjson.ParseBytes(packedFile(t, fixture, "printed.json")))
	equal(t, "runs that name what superseded them", w.countRows("runs WHERE instr(reason, superseded_by)"), 1)

	// What was left open can still be finished.
	for _, r := range w.allRuns() {
		switch r.Status {
		case run.Pending:
			w.Exits(0, "ratify", r.ID, "--yes", "--accept-degraded", "--package=1", "--hash", r.Hash)
		case run.SeatUnfilled:
			equal(t, "status once resumed", w.Run(0, "resume", r.ID).Status, run.Pending)
		}
	}
	w.Exits(0, "check")
}

// checkHolds requires that got has all of want. Objects may have gained fields.
func checkHolds(t *testing.T, path string, got, want gjson.Result) {
	switch {
	case want.IsObject():
		for key, value := range want.Map() {
			checkHolds(t, path+"."+key, got.Get(gjson.Escape(key)), value)
		}
	case want.IsArray() && len(got.Array()) == len(want.Array()):
		items := got.Array()
		for i, value := range want.Array() {
			checkHolds(t, fmt.Sprint(path, ".", i), items[i], value)
		}
	case got.Raw != want.Raw:
		t.Errorf("%s is %.200s, and was %.200s", path, got.Raw, want.Raw)
	}
}
