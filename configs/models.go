package configs

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
)

// Seat limits who may take the seat. The model itself is never a setting.
type Seat struct {
	// Avoid adds lineages to those found in the team's own work.
	Avoid []string `toml:"avoid" json:"avoid,omitempty"`
	// MinimumTier forbids the tiers below it.
	MinimumTier string `toml:"minimum_tier" json:"minimum_tier"`

	avoidAt string // the file and line that set Avoid
}

// CheckAvoid returns an [InputError] if Avoid has a lineage that known rejects.
// The table of lineages is not this package's, so Load cannot check it.
func (s Seat) CheckAvoid(known func(lineage string) error) error {
	for _, lineage := range s.Avoid {
		if err := known(lineage); err != nil {
			return Invalidf("%sseat.avoid: %w", s.avoidAt, err)
		}
	}
	return nil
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

// URL is Host as an address. As in OLLAMA_HOST, a host with no scheme has Ollama's own port.
func (o Ollama) URL() (*url.URL, error) {
	host, port := strings.TrimSpace(o.Host), ""
	if !strings.Contains(host, "://") {
		host, port = "http://"+host, "11434"
	}
	address, err := url.Parse(host)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, &keyError{"ollama.host", `must be an address, such as "http://127.0.0.1:11434"`}
	}
	name := address.Hostname()
	if net.ParseIP(name).IsUnspecified() { // a server listens on 0.0.0.0, but Windows cannot connect to it
		name = "localhost"
	}
	address.Host = strings.TrimSuffix(net.JoinHostPort(name, cmp.Or(address.Port(), port)), ":")
	return address, nil
}

// Machine overrides the hardware probe. Each size stands in for the memory that is free.
type Machine struct {
	RAM  Size `toml:"ram" json:"ram,omitzero"`
	VRAM Size `toml:"vram" json:"vram,omitzero"`
}

// CachePath is the folder for what can be fetched again: Ollama itself, and weights on their way into it.
func CachePath() string { return filepath.Join(xdg.CacheHome, "dissonance") }

func defaultOllama() Ollama { return Ollama{Slots: 1, KVType: "f16"} }

func (s Settings) validateModels() error {
	if err := cmp.Or(
		oneOf("seat.minimum_tier", s.Seat.MinimumTier, "independent", "unverified", "in-lineage", "rules-only"),
		oneOf("ollama.kv_type", s.Ollama.KVType, "f16", "q8_0", "q4_0"),
	); err != nil {
		return err
	}
	if s.Ollama.Slots < 1 || s.Ollama.Slots > 1024 {
		return &keyError{"ollama.slots", "must be from 1 to 1024"}
	}
	blank := func(lineage string) bool { return strings.TrimSpace(lineage) == "" }
	if slices.ContainsFunc(s.Seat.Avoid, blank) {
		return &keyError{"seat.avoid", "has an empty lineage"}
	}
	saysNothing := func(lineage string) bool { // it would count as a lineage of its own, and so as foreign to all
		return slices.Contains([]string{"", "its lineage", "unknown", "none", "n/a", "?", "-"}, strings.ToLower(strings.TrimSpace(lineage)))
	}
	for _, model := range slices.Sorted(maps.Keys(s.Lineages)) {
		if len(s.Lineages[model]) == 0 || slices.ContainsFunc(s.Lineages[model], saysNothing) {
			return &keyError{"lineages." + model, `must list lineages, such as ["qwen"]`}
		}
	}
	if s.Ollama.Host == "" {
		return nil
	}
	_, err := s.Ollama.URL()
	return err
}
