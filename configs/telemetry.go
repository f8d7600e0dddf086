package configs

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Retrospective says what the figures cover.
type Retrospective struct {
	Window Duration `toml:"window" json:"window"`
	// Deliberation is a regular expression for the skills and subagents whose calls are deliberations.
	Deliberation string `toml:"deliberation" json:"deliberation"`
	// Aliases gives each agent's other names, such as the name that it commits under.
	Aliases map[string][]string `toml:"aliases" json:"aliases,omitempty"`
}

// Signals tunes or mutes signals.
type Signals struct {
	// Mute lists kinds ("topic") or single signals ("topic:BD_BRANCH") to leave out.
	Mute []string `toml:"mute" json:"mute,omitempty"`
	// MinCases replaces a kind's minimum number of cases.
	MinCases map[string]int `toml:"min_cases" json:"min_cases,omitempty"`
}

// Mutes reports whether a signal is left out.
func (s Signals) Mutes(kind, subject string) bool {
	return slices.ContainsFunc(s.Mute, func(entry string) bool {
		return strings.EqualFold(entry, kind) || strings.EqualFold(entry, kind+":"+subject)
	})
}

// Sources says where events come from.
type Sources struct {
	// Branch is the branch whose commits count. Empty means HEAD.
	Branch string `toml:"branch" json:"branch,omitempty"`
	// KeepText is how long the text of a conversation is kept after its import. Zero keeps none.
	KeepText Duration `toml:"keep_text" json:"keep_text"`
	// GitHub lists the folders of the projects whose reviews and CI results are fetched by running gh.
	GitHub []string `toml:"github" json:"github,omitempty"`
	// Files are read again at each import.
	Files []FileSource `toml:"files" json:"files,omitempty"`
	// SQLite are other frameworks' blackboards.
	SQLite []SQLiteSource `toml:"sqlite" json:"sqlite,omitempty"`
}

// FileSource is a file or folder of events, in any known format, and the folder of its project.
type FileSource struct {
	Project string `toml:"project" json:"project"`
	Path    string `toml:"path" json:"path"`
}

// SQLiteSource is a database and a query whose columns are named as an event's fields.
type SQLiteSource struct {
	// Project is the folder of the project that the rows belong to. Without it they are read only by `import PATH`.
	Project string `toml:"project" json:"project,omitempty"`
	Path    string `toml:"path" json:"path"`
	Query   string `toml:"query" json:"query"`
}

func defaultRetrospective() Retrospective {
	return Retrospective{Window: Duration(7 * 24 * time.Hour), Deliberation: `council|critic(s|[^a-z]|$)|critique|dissent`}
}

func (s Settings) validateTelemetry() error {
	if s.Retrospective.Window <= 0 || s.Retrospective.Window > Duration(3660*day) {
		return &keyError{"retrospective.window", `must be a positive time of ten years at most, such as "7d"`}
	}
	if err := cmp.Or(s.Retrospective.Window.checkPeriod("retrospective.window"), s.Sources.KeepText.checkPeriod("sources.keep_text")); err != nil {
		return err
	}
	if _, err := regexp.Compile(s.Retrospective.Deliberation); err != nil {
		return &keyError{"retrospective.deliberation", "must be a regular expression: " + err.Error()}
	}
	if err := s.Signals.validate(); err != nil {
		return err
	}
	return s.Sources.validate()
}

// signalKinds is generated from the list of detectors.
//
//go:embed signal-kinds.txt
var signalKinds string

func (s Signals) validate() error {
	kinds := strings.Fields(signalKinds)
	unknown := func(key, kind string) error {
		return &keyError{key, fmt.Sprintf("names %q, which is no kind of signal; the kinds are %s", kind, strings.Join(kinds, ", "))}
	}
	for _, entry := range s.Mute {
		if kind, _, _ := strings.Cut(entry, ":"); !slices.Contains(kinds, strings.ToLower(kind)) {
			return unknown("signals.mute", kind)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(s.MinCases)) {
		if !slices.Contains(kinds, kind) {
			return unknown("signals.min_cases", kind)
		}
		if s.MinCases[kind] < 1 {
			return &keyError{"signals.min_cases." + kind, "must be at least 1"}
		}
	}
	return nil
}

// anchor makes relative paths start from the settings file's folder, so that they mean the same wherever a command runs.
func (s *Sources) anchor(dir string) {
	from := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !filepath.IsAbs(*path) && !strings.HasPrefix(*path, "~") {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	for i := range s.GitHub {
		from(&s.GitHub[i])
	}
	for i := range s.Files {
		from(&s.Files[i].Project, &s.Files[i].Path)
	}
	for i := range s.SQLite {
		from(&s.SQLite[i].Project, &s.SQLite[i].Path)
	}
}

func (s Sources) validate() error {
	for _, file := range s.Files {
		if file.Project == "" || file.Path == "" {
			return &keyError{"sources.files", "needs a project and a path in each entry"}
		}
	}
	for _, database := range s.SQLite {
		if database.Path == "" || database.Query == "" {
			return &keyError{"sources.sqlite", "needs a path and a query in each entry"}
		}
	}
	return nil
}
