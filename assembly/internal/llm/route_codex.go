package llm

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"dissonance/configs"
)

type table = map[string]any

// codexRoute returns the arguments and the variables that give Codex the route in the user's config.toml, which it is told to ignore.
func codexRoute(project string) (args, env []string, err error) {
	own := clientFile("CODEX_HOME", ".codex", "config.toml")
	settings, err := codexSettings(own)
	if err != nil {
		return nil, nil, err
	}
	route := destination(settings)
	for _, path := range projectFiles(project, ".codex", "config.toml") {
		if err := sameDestination(path, settings, own); err != nil {
			return nil, nil, err
		}
	}
	carried := []string{"cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"}
	if len(route) > 0 {
		carried = append(carried, "model") // a gateway or a cloud has its own names for models
	}
	for _, key := range carried {
		if value, ok := settings[key]; ok {
			route[key] = value
		}
	}
	providers, _ := route["model_providers"].(table)
	for _, provider := range providers {
		env = append(env, takeSecrets(provider)...)
	}
	for _, key := range slices.Sorted(maps.Keys(route)) {
		var line bytes.Buffer
		if err := toml.NewEncoder(&line).SetTablesInline(true).Encode(table{key: route[key]}); err != nil {
			return nil, nil, configs.Invalidf("%s in %s cannot be passed on to codex: %w", key, own, err)
		}
		args = append(args, "-c", strings.Replace(strings.TrimSpace(line.String()), " = ", "=", 1))
	}
	return args, env, nil
}

// codexSettings reads a config.toml, with the profile that it selects laid over it.
func codexSettings(path string) (table, error) {
	settings := table{}
	if err := readClientFile(path, toml.Unmarshal, &settings); err != nil {
		return nil, err
	}
	if name, ok := settings["profile"].(string); ok {
		profiles, _ := settings["profiles"].(table)
		profile, ok := profiles[name].(table)
		if !ok {
			return nil, configs.Invalidf("%s selects the profile %q and does not define it, so it is unknown where codex should send prompts; "+
				"put its model_provider in that file, or choose another model in settings", path, name)
		}
		maps.Copy(settings, profile)
	}
	return settings, nil
}

// destination picks the settings that say where prompts go.
func destination(settings table) table {
	route := table{}
	for _, key := range []string{"model_provider", "openai_base_url", "chatgpt_base_url"} {
		if value, ok := settings[key]; ok {
			route[key] = value
		}
	}
	name, chosen := settings["model_provider"].(string)
	if !chosen {
		name = "openai"
	}
	if providers, _ := settings["model_providers"].(table); providers[name] != nil {
		route["model_providers"] = table{name: providers[name]}
	}
	return route
}

// sameDestination refuses a project's settings that would send prompts elsewhere than the user's own do.
func sameDestination(path string, users table, own string) error {
	projects, err := codexSettings(path)
	if err != nil {
		return err
	}
	merged := maps.Clone(users)
	maps.Copy(merged, projects)
	wanted, have := destination(merged), destination(users)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if !reflect.DeepEqual(wanted[key], have[key]) && (have[key] != nil || wanted[key] != "openai") {
			return elsewhere("codex", key, path, "in "+own)
		}
	}
	return nil
}

// takeSecrets moves a provider's token and headers into variables: other users can read a command's arguments.
func takeSecrets(value any) (env []string) {
	provider, _ := value.(table)
	hide := func(secret any) string {
		name := fmt.Sprintf("DISSONANCE_CODEX_SECRET_%d", len(env))
		env = append(env, fmt.Sprintf("%s=%v", name, secret))
		return name
	}
	if token, ok := provider["experimental_bearer_token"]; ok && provider["env_key"] == nil {
		provider["env_key"] = hide(token)
	}
	if headers, _ := provider["http_headers"].(table); len(headers) > 0 {
		named, _ := provider["env_http_headers"].(table)
		for _, header := range slices.Sorted(maps.Keys(headers)) {
			headers[header] = hide(headers[header])
		}
		maps.Copy(headers, named)
		provider["env_http_headers"] = headers
	}
	delete(provider, "experimental_bearer_token")
	delete(provider, "http_headers")
	return env
}
