package configs

// Guard loosens `dissonance guard`.
type Guard struct {
	// Allow names the rules that agents may break. A critical rule holds regardless.
	Allow []string `toml:"allow" json:"allow,omitempty"`
}
