package configs

import "slices"

// Seat limits who may take the seat. The model itself is never a setting.
type Seat struct {
	// Avoid adds lineages to those found in the team's own work.
	Avoid []string `toml:"avoid" json:"avoid,omitempty"`
	// MinimumTier forbids the tiers below it.
	MinimumTier string `toml:"minimum_tier" json:"minimum_tier"`
}

// Ollama describes the server, including what its API does not reveal.
type Ollama struct {
	// Host is used when OLLAMA_HOST is not set.
	Host string `toml:"host" json:"host,omitempty"`
	// Slots is the server's OLLAMA_NUM_PARALLEL.
	Slots int `toml:"slots" json:"slots"`
	// KVType is the server's OLLAMA_KV_CACHE_TYPE.
	KVType string `toml:"kv_type" json:"kv_type"`
}

// Machine overrides the hardware probe.
type Machine struct{}

func defaultOllama() Ollama { return Ollama{Slots: 1, KVType: "f16"} }

func (s Settings) validateModels() error {
	if !slices.Contains([]string{"independent", "unverified", "in-lineage", "rules-only"}, s.Seat.MinimumTier) {
		return &keyError{"seat.minimum_tier", "must be independent, unverified, in-lineage or rules-only"}
	}
	return nil
}
