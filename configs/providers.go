package configs

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// The kinds of provider. Each is also a provider's name, which needs no table of its own.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
	Claude    = "claude"
	Codex     = "codex"
)

// A Provider serves models other than Ollama's. Settings name one of them as "provider:model".
type Provider struct {
	// Kind is the protocol that it speaks. A provider named after a kind has that kind, and any other is OpenAI's.
	Kind string `toml:"kind" json:"kind"`
	URL  string `toml:"url" json:"url,omitempty"`
	// KeyEnv is the environment variable that holds the key. The key itself is never a setting.
	KeyEnv string `toml:"key_env" json:"key_env,omitempty"`
	// Context is the most tokens that a prompt and its reply may hold.
	Context int `toml:"context" json:"context,omitempty"`
	// Parallel is how many calls may be under way at once.
	Parallel int `toml:"parallel" json:"parallel,omitempty"`
	// InputPrice and OutputPrice are dollars for a million tokens.
	InputPrice  *float64 `toml:"input_price" json:"input_price,omitempty"`
	OutputPrice *float64 `toml:"output_price" json:"output_price,omitempty"`
}

// Budget stops a run before a call that would take it past a limit. Zero is no limit.
type Budget struct {
	Time    Duration `toml:"time" json:"time"`
	Tokens  int      `toml:"tokens" json:"tokens"`
	Dollars float64  `toml:"dollars" json:"dollars"`
}

// ProviderOf splits a model setting such as "anthropic:claude-sonnet-4-6" into its provider, with
// the defaults filled in, and the model's name there. It reports false for a model of Ollama's.
func (s Settings) ProviderOf(setting string) (provider Provider, model string, ok bool) {
	name, model, _ := strings.Cut(strings.TrimSpace(setting), ":")
	for key, listed := range s.Providers {
		if strings.EqualFold(key, name) {
			provider, ok = listed, true
		}
	}
	name = strings.ToLower(name)
	if isKind(name) {
		provider.Kind, ok = cmp.Or(provider.Kind, name), true
	}
	provider.Kind = cmp.Or(strings.ToLower(provider.Kind), OpenAI)
	provider.Context, provider.Parallel = cmp.Or(provider.Context, 128_000), cmp.Or(provider.Parallel, 4)
	// A maker's key goes to the maker's own address only, unless the user names it for another.
	if provider.URL == "" && provider.Kind == OpenAI {
		provider.URL, provider.KeyEnv = "https://api.openai.com/v1", cmp.Or(provider.KeyEnv, "OPENAI_API_KEY")
	} else if provider.URL == "" && provider.Kind == Anthropic {
		provider.URL, provider.KeyEnv = "https://api.anthropic.com", cmp.Or(provider.KeyEnv, "ANTHROPIC_API_KEY")
	}
	return provider, model, ok
}

// IsCommand reports whether the provider is an agent's own client, and not an address.
func (p Provider) IsCommand() bool { return p.Kind == Claude || p.Kind == Codex }

// Where names the place that prompts are sent.
func (p Provider) Where() string {
	if address, err := url.Parse(p.URL); err == nil && !p.IsCommand() {
		return address.Host
	}
	return "the " + p.Kind + " command"
}

// RouteVariables names the variables with which a user sends an agent's client to a gateway, or to a cloud of their own. None holds a key.
func RouteVariables() []string {
	return []string{
		"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE",
		"CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", "CLAUDE_CODE_USE_MANTLE", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
		"CLAUDE_CODE_USE_ANTHROPIC_AWS", "ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_AWS_WORKSPACE_ID", "AWS_REGION", "AWS_PROFILE",
		"CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION",
		"CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE",
		"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_USE_GATEWAY",
	}
}

func isKind(name string) bool {
	return slices.Contains([]string{OpenAI, Anthropic, Claude, Codex}, name)
}

func (s Settings) validateProviders() error {
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		given, key := s.Providers[name], "providers."+name
		p, _, _ := s.ProviderOf(name)
		address, err := url.Parse(p.URL)
		switch {
		case !isKind(p.Kind):
			return &keyError{key + ".kind", "must be openai, anthropic, claude or codex"}
		case given.URL == "" && given.Kind == "" && !isKind(strings.ToLower(name)):
			return &keyError{key, `needs a url, such as "http://127.0.0.1:1234/v1"`}
		case !p.IsCommand() && (err != nil || address.Host == "" || address.User != nil || !strings.HasPrefix(address.Scheme, "http")):
			return &keyError{key + ".url", "must start with http:// or https://, and hold no password"}
		case strings.Trim(p.KeyEnv, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "":
			return &keyError{key + ".key_env", "must be the name of an environment variable, in capitals, and never the key itself"}
		case p.Context < 2048 || p.Parallel < 1:
			return &keyError{key, "must have a context of at least 2048 and a parallel of at least 1"}
		case (p.InputPrice == nil) != (p.OutputPrice == nil) || p.InputPrice != nil && min(*p.InputPrice, *p.OutputPrice) < 0:
			return &keyError{key, "needs both input_price and output_price, neither below zero, or neither"}
		}
	}
	models := map[string]string{"members.model": s.Members.Model}
	for role, model := range s.Roles {
		models["roles."+role] = model
	}
	for _, key := range slices.Sorted(maps.Keys(models)) {
		if p, model, ok := s.ProviderOf(models[key]); ok && model == "" && !p.IsCommand() {
			return &keyError{key, `must name a model after its provider, as in "anthropic:claude-sonnet-4-6"`}
		}
	}
	if s.Budget.Tokens < 0 || s.Budget.Dollars < 0 {
		return &keyError{"budget", "must not be below zero"}
	}
	return nil
}
