package configs

import "time"

// Retrospective says what the figures cover.
type Retrospective struct {
	Window Duration `toml:"window" json:"window"`
}

// Signals tunes or mutes signals.
type Signals struct {
	// Mute lists kinds ("topic") or single signals ("topic:BD_BRANCH") to leave out.
	Mute []string `toml:"mute" json:"mute,omitempty"`
	// MinCases replaces a kind's minimum number of cases.
	MinCases map[string]int `toml:"min_cases" json:"min_cases,omitempty"`
}

// Sources says where events come from.
type Sources struct{}

func defaultRetrospective() Retrospective {
	return Retrospective{Window: Duration(7 * 24 * time.Hour)}
}

func (s Settings) validateTelemetry() error {
	if s.Retrospective.Window <= 0 {
		return &keyError{"retrospective.window", `must be a positive time, such as "7d"`}
	}
	return nil
}
