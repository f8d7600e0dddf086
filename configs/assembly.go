package configs

// Assembly sizes a run.
type Assembly struct {
	// Reflectors is the most agents that reflect on their week.
	Reflectors int `toml:"reflectors" json:"reflectors"`
	// Context is the number of tokens that each local model is loaded with.
	Context int `toml:"context" json:"context"`
	// TimeBudget is how long a run may be expected to take.
	TimeBudget Duration `toml:"time_budget" json:"time_budget"`
	// ReviewPeriod is how long a change is given to show its effect.
	ReviewPeriod Duration `toml:"review_period" json:"review_period"`
}

// Members chooses the model that plays the assembly's members.
type Members struct {
	// Model is an installed Ollama model, or "provider:model". Empty leaves the choice to the selector.
	Model string `toml:"model" json:"model,omitempty"`
	// SendText lets the text of conversations into prompts that leave this machine.
	SendText bool `toml:"send_text" json:"send_text,omitempty"`

	at string // the file and line that set Model
}

// Refuse returns an [InputError] that names the setting, with a clause on what is wrong with its model.
func (m Members) Refuse(why string) error {
	return Invalidf("%smembers.model is %q, %s", m.at, m.Model, why)
}

func (s Settings) validateAssembly() error {
	switch a := s.Assembly; {
	case a.Reflectors < 2 || a.Reflectors > 12:
		return &keyError{"assembly.reflectors", "must be from 2 to 12"}
	case a.Context < 2048:
		return &keyError{"assembly.context", "must be at least 2048 tokens"}
	case a.TimeBudget <= 0:
		return &keyError{"assembly.time_budget", `must be a positive time, such as "1h"`}
	case a.ReviewPeriod < Duration(day):
		return &keyError{"assembly.review_period", `must be at least a day, such as "4w" or "1mo"`}
	}
	return nil
}
