package daemon

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kardianos/service"
)

const serviceAdvice = "it needs a session in which `systemctl --user status` works, or else run `dissonance daemon` from your own init system"

// manage takes systemd whatever the library detected, since no other init system has user services there.
func manage(config *service.Config) (service.Service, error) {
	for _, system := range service.AvailableSystems() {
		if system.String() == "linux-systemd" {
			return system.New(nil, config)
		}
	}
	return nil, service.ErrNoServiceSystemDetected
}

// tailor writes the unit. The library's own is wanted by a target that user sessions never
// reach, and lets systemd expand % and $ in paths. Its lines go in as data, not as a template.
func tailor(config *service.Config, _ func() (string, error)) error {
	start := "ExecStart=" + unitWord(config.Executable)
	for _, argument := range config.Arguments {
		start += " " + unitWord(strings.ReplaceAll(argument, "$", "$$"))
	}
	lines := []string{"[Unit]", "Description=" + config.Description, "", "[Service]", start, "ExecReload=kill -HUP $MAINPID"}
	for _, name := range slices.Sorted(maps.Keys(config.EnvVars)) {
		lines = append(lines, "Environment="+unitWord(name+"="+config.EnvVars[name]))
	}
	// With KillMode=mixed a private Ollama outlives the signal, so a stopped run is interrupted and not failed.
	lines = append(lines, "KillMode=mixed", "Restart=on-failure", "RestartSec=30", "", "[Install]", "WantedBy=default.target")
	config.Dependencies, config.Option["SystemdScript"] = lines, "{{range Dependencies}}{{.}}\n{{end}}"
	return nil
}

// unitWord quotes text for a unit file, which reads C's escapes.
func unitWord(text string) string { return strconv.Quote(strings.ReplaceAll(text, "%", "%%")) }

func unitPath() string {
	home, _ := os.UserHomeDir() // without one the library fails first, and says so
	return filepath.Join(home, ".config", "systemd", "user", serviceName+".service")
}

// installed looks for the file: the library takes a systemd that it cannot reach for one with no such unit.
func installed(service.Service) bool {
	_, err := os.Stat(unitPath())
	return err == nil
}

// removeRemains deletes the unit that the library leaves behind when systemctl fails.
func removeRemains() error {
	if err := os.Remove(unitPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
