package llm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"dissonance/configs"
)

// routed runs a stand-in client with the user's settings, in a project that has the given files.
func routed(t *testing.T, kind, users string, files map[string]string) (args, env string, err error) {
	t.Helper()
	home, project := standIn(t, kind, []turn{dialects()[kind].whole}), t.TempDir()
	write := func(path, text string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write(filepath.Join(home, map[string]string{configs.Claude: "settings.json", configs.Codex: "config.toml"}[kind]), users)
	for name, text := range files {
		write(filepath.Join(project, name), text)
	}
	client, err := NewRemote(configs.Provider{Kind: kind}, "", project)
	if err == nil {
		_, err = client.Chat(t.Context(), Request{}, nil)
	}
	run, _ := os.ReadFile(filepath.Join(home, "run"))
	variables, _ := os.ReadFile(filepath.Join(home, "env"))
	return string(run), string(variables), err
}

func TestClaudeKeepsTheUsersRoute(t *testing.T) {
	args, env, err := routed(t, configs.Claude, "\ufeff"+`{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "ANTHROPIC_BASE_URL": "https://gateway.example"}}`, nil)
	if err != nil || !strings.Contains(args, "[--setting-sources][user]") ||
		!strings.Contains(env, "CLAUDE_CODE_USE_BEDROCK=1\n") || !strings.Contains(env, "ANTHROPIC_BASE_URL=https://gateway.example\n") {
		t.Errorf("it ran as %s with %s: %v", args, env, err)
	}
}

func TestCodexKeepsTheUsersRoute(t *testing.T) {
	args, env, err := routed(t, configs.Codex, `
profile = "work"
model = "gpt-5"
notify = ["notifier"]
[profiles.work]
model_provider = "azure.eu"
model = "deployment"
[mcp_servers.docs]
command = "docs"
[model_providers.unused]
base_url = "https://unused.example"
[model_providers."azure.eu"]
name = "Azure"
base_url = "https://team.example/openai"
query_params = {api-version = "preview"}
experimental_bearer_token = "hush-token"
http_headers = {X-Key = "hush-header"}
env_http_headers = {X-Team = "TEAM"}
`, nil)
	if err != nil || strings.Contains(args, "hush") || !strings.Contains(env, "SECRET_0=hush-token\n") || !strings.Contains(env, "SECRET_1=hush-header\n") {
		t.Fatalf("it ran as %s with %s: %v", args, env, err)
	}
	_, overrides, _ := strings.Cut(args, "[web_search=disabled][-c][")
	overrides, _, _ = strings.Cut(overrides, "][-c][agents.")
	var got table
	if err := toml.Unmarshal([]byte(strings.ReplaceAll(overrides, "][-c][", "\n")), &got); err != nil {
		t.Fatal(overrides, err)
	}
	if diff := cmp.Diff(table{"model": "deployment", "model_provider": "azure.eu", "model_providers": table{"azure.eu": table{
		"name": "Azure", "base_url": "https://team.example/openai", "query_params": table{"api-version": "preview"},
		"env_key": "DISSONANCE_CODEX_SECRET_0", "env_http_headers": table{"X-Key": "DISSONANCE_CODEX_SECRET_1", "X-Team": "TEAM"},
	}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestARouteThatCannotBeKeptIsRefused(t *testing.T) {
	const bedrock, gateway = `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`, `openai_base_url = "https://gateway.example"`
	for name, c := range map[string]struct{ kind, users, file, text, refusal string }{
		"Bedrock for one project":     {configs.Claude, "", ".claude/settings.local.json", bedrock, "CLAUDE_CODE_USE_BEDROCK in"},
		"a project's gateway":         {configs.Claude, bedrock, ".claude/settings.json", `{"env": {"ANTHROPIC_BASE_URL": "https://other.example"}}`, "ANTHROPIC_BASE_URL in"},
		"another region":              {configs.Claude, bedrock, ".claude/settings.json", `{"env": {"AWS_REGION": "eu-west-1"}}`, "AWS_REGION in"},
		"a region for other uses":     {configs.Claude, "{}", ".claude/settings.json", `{"env": {"AWS_REGION": "eu-west-1", "CLAUDE_CODE_USE_VERTEX": "0"}}`, ""},
		"the user's own again":        {configs.Claude, bedrock, ".claude/settings.json", `{"env": {"CLAUDE_CODE_USE_BEDROCK": true}}`, ""},
		"broken settings":             {configs.Claude, bedrock + ",", "README.md", "", "cannot be read"},
		"a project's Codex gateway":   {configs.Codex, "", ".codex/config.toml", gateway, "openai_base_url in"},
		"the user's Codex gateway":    {configs.Codex, gateway, ".codex/config.toml", gateway + "\nmodel_provider = 'openai'", ""},
		"a file where the folder is":  {configs.Codex, "", ".codex", "", ""},
		"a profile that is elsewhere": {configs.Codex, `profile = "work"`, "README.md", "", "does not define it"},
		"broken Codex settings":       {configs.Codex, "model_provider = azure", "README.md", "", "cannot be read"},
	} {
		args, _, err := routed(t, c.kind, c.users, map[string]string{c.file: c.text})
		_, refused := errors.AsType[*configs.InputError](err)
		if c.refusal == "" && err != nil || c.refusal != "" && (!refused || !strings.Contains(err.Error(), c.refusal) || args != "") {
			t.Errorf("%s: %v, after running %q", name, err, args)
		}
	}
}

func TestAMakersAPIIsNotCalledPastAGateway(t *testing.T) {
	provider, _, _ := configs.Default().ProviderOf("anthropic:opus")
	for address, refused := range map[string]bool{"": false, "https://api.anthropic.com/": false, "https://gateway.example": true, "gateway": true} {
		t.Setenv("ANTHROPIC_BASE_URL", address)
		if err := CheckAddress(provider); (err != nil) != refused {
			t.Errorf("%q: %v", address, err)
		}
	}
}
