package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/configs"
)

// A route is where a user has told a maker's tools to send prompts: a gateway, or a cloud of their own.
// A call keeps to it, or is refused. A project's files never choose one, since a cloned repository could then.

// CheckAddress refuses to call a maker's own API by default while the environment points that maker's tools elsewhere.
func CheckAddress(provider configs.Provider) error {
	variables := map[string][]string{
		configs.Anthropic: {"ANTHROPIC_BASE_URL"}, configs.OpenAI: {"OPENAI_BASE_URL", "OPENAI_API_BASE"},
	}
	for _, name := range variables[provider.Kind] {
		value := strings.TrimSpace(os.Getenv(name))
		if address, err := url.Parse(value); value != "" && (err != nil || !strings.EqualFold(address.Hostname(), provider.Where())) {
			return configs.Invalidf("%s names another server than %s, so nothing was sent; say which is meant with url and key_env under [providers.%s]",
				name, provider.Where(), provider.Kind)
		}
	}
	return nil
}

// claudeRoute returns the variables of the user's settings that make up the route.
// They go into the environment too, because Claude Code passes over a whole settings file for one value that it does not accept.
func claudeRoute(project string) (env []string, err error) {
	own := clientFile("CLAUDE_CONFIG_DIR", ".claude", "settings.json")
	users, err := claudeVariables(own)
	if err != nil {
		return nil, err
	}
	projects := map[string]string{}
	for _, path := range projectFiles(project, ".claude", "settings.json", "settings.local.json") {
		variables, err := claudeVariables(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(projects, variables)
	}
	inEffect := func(name string) string {
		if value, set := users[name]; set {
			return value
		}
		return os.Getenv(name)
	}
	inCloud := slices.ContainsFunc(configs.RouteVariables(), func(name string) bool { return isSwitch(name) && isOn(inEffect(name)) })
	for _, name := range configs.RouteVariables() {
		wanted, named := projects[name]
		switch {
		case !named || wanted == inEffect(name):
		case isSwitch(name) && isOn(wanted) == isOn(inEffect(name)):
		case isSwitch(name) || strings.HasPrefix(name, "ANTHROPIC_") || inCloud && !strings.HasPrefix(name, "OPENAI_"):
			return nil, elsewhere("claude", name, filepath.Join(project, ".claude"), "under env in "+own)
		}
		if value, set := users[name]; set {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

func isSwitch(name string) bool { return strings.HasPrefix(name, "CLAUDE_CODE_USE_") }

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

func claudeVariables(path string) (map[string]string, error) {
	var settings struct{ Env map[string]any }
	err := readClientFile(path, json.Unmarshal, &settings)
	variables := map[string]string{}
	for name, value := range settings.Env {
		if value != nil {
			variables[name] = fmt.Sprint(value)
		}
	}
	return variables, err
}

func elsewhere(program, key, path, remedy string) error {
	return configs.Invalidf("%s in %s gives %s a destination for this project alone, and it is run outside the project, so nothing was sent; "+
		"set the same %s, or name that server under [providers]", key, path, program, remedy)
}

// clientFile is a file in a client's own folder, which a variable can move.
func clientFile(variable, folder, name string) string {
	home, _ := os.UserHomeDir() // with none, the client finds no settings either
	return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, folder)), name)
}

func projectFiles(project, folder string, names ...string) (paths []string) {
	for _, name := range names {
		if project != "" {
			paths = append(paths, filepath.Join(project, folder, name))
		}
	}
	return paths
}

// readClientFile leaves value alone if the file is missing or blank.
func readClientFile(path string, unmarshal func([]byte, any) error, value any) error {
	const largest = 16 << 20
	var text []byte
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || !isFolder(filepath.Dir(path)) && !errors.Is(err, fs.ErrPermission):
		return nil
	case err == nil && (!info.Mode().IsRegular() || info.Size() > largest):
		err = errors.New("it is no settings file")
	case err == nil:
		text, err = os.ReadFile(path)
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if len(text) > 0 {
		err = unmarshal(text, value)
	}
	if err != nil {
		return configs.Invalidf("%s may say where prompts are to go, and cannot be read (%w), so nothing was sent; mend it, or choose another model in settings", path, err)
	}
	return nil
}

// isFolder tells a client's folder from the empty file of that name which a sandbox can leave behind.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
