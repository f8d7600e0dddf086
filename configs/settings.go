// Package configs reads the user's settings and says where the product keeps its files.
//
// Every setting has a default, so a missing file is no error. A file that is
// present is read strictly: an unknown key or a bad value is an [InputError].
package configs

import (
	"errors"
	"time"
)

// Settings is the whole settings file. Each field is one of its tables.
type Settings struct {
	Retrospective Retrospective `toml:"retrospective" json:"retrospective"`
	Signals       Signals       `toml:"signals" json:"signals"`
	Sources       Sources       `toml:"sources" json:"sources"`
	Assembly      Assembly      `toml:"assembly" json:"assembly"`
	Ledger        Ledger        `toml:"ledger" json:"ledger"`
	Seat          Seat          `toml:"seat" json:"seat"`
	Members       Members       `toml:"members" json:"members"`
	// Roles gives a model to roles of the protocols that run on demand.
	Roles     map[string]string   `toml:"roles" json:"roles,omitempty"`
	Providers map[string]Provider `toml:"providers" json:"providers,omitempty"`
	Budget    Budget              `toml:"budget" json:"budget"`
	Ollama    Ollama              `toml:"ollama" json:"ollama"`
	Machine   Machine             `toml:"machine" json:"machine"`
	Schedule  Schedule            `toml:"schedule" json:"schedule"`
	Daemon    Daemon              `toml:"daemon" json:"daemon"`
	Notify    Notify              `toml:"notify" json:"notify"`
	Hooks     Hooks               `toml:"hooks" json:"hooks"`
	Guard     Guard               `toml:"guard" json:"guard"`
	// Lineages names the lineages of models that the built-in table cannot place.
	Lineages map[string][]string `toml:"lineages" json:"lineages,omitempty"`
}

// Default returns the settings that hold when there is no file.
func Default() Settings {
	return Settings{
		Retrospective: defaultRetrospective(),
		Sources:       Sources{KeepText: Duration(90 * day)},
		Assembly:      Assembly{Reflectors: 6, Context: 8192, TimeBudget: Duration(time.Hour), ReviewPeriod: Duration(28 * day)},
		Ledger:        Ledger{KillEndorsed: 3, KillRuns: 10},
		Seat:          Seat{MinimumTier: "rules-only"},
		Budget:        Budget{Time: Duration(3 * time.Hour)},
		Ollama:        defaultOllama(),
		Schedule:      Schedule{Cron: "0 9 * * mon", Wait: Duration(15 * time.Minute)},
		Daemon:        Daemon{Listen: "127.0.0.1:7433", ImportEvery: Duration(15 * time.Minute)},
		Notify:        Notify{Desktop: true},
	}
}

func (s Settings) validate() error {
	return errors.Join(s.validateTelemetry(), s.validateModels(), s.validateAssembly(), s.Ledger.validate(), s.validateProviders(), s.validateDaemon())
}

// keyError is a value that parses but cannot be used. Load adds its file and line.
type keyError struct {
	key     string // dotted, as in "assembly.context"
	problem string
}

func (e *keyError) Error() string { return e.key + " " + e.problem }
