package agent

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/guard"
	"dissonance/configs"
)

// A Plan is what connecting a client, or undoing that, would change.
type Plan struct {
	Changes  []Change `json:"changes"`
	Warnings []string `json:"warnings"`
	// Outcome is what to tell the user once it is applied.
	Outcome string `json:"outcome"`
}

// Connect plans the change to a client's settings. It reads every file, so that a broken one stops it before any is written.
func Connect(name string, paths Paths, undo bool) (Plan, error) {
	c, known := clientNamed(name)
	if !known {
		return Plan{}, configs.Invalidf("%w; any other MCP client can run `dissonance mcp`", unknownClient(name))
	}
	plan := Plan{Changes: []Change{}, Warnings: []string{}}
	launch, err := paths.launch()
	if err != nil && !undo {
		return plan, err
	}
	for _, change := range c.changes(launch, undo) {
		if err := change.prepare(); err != nil {
			return plan, err
		}
		if change.Diff != "" {
			plan.Changes = append(plan.Changes, change)
		}
	}
	if !undo {
		plan.Warnings = append(plan.Warnings, c.warnings(paths)...)
	}
	plan.Outcome = c.outcome(undo, len(plan.Changes) > 0)
	return plan, nil
}

func unknownClient(name string) error {
	return fmt.Errorf("dissonance connects to %s, not %q", english.WordSeries(Clients(), "or"), name)
}

func (c client) warnings(paths Paths) (list []string) {
	if file := c.turnedOff(c.hooks); file != "" {
		list = append(list, file+" turns all hooks off, so the guard will not run until you remove "+c.off)
	}
	if runtime.GOOS == "windows" && c.events.after != "" {
		list = append(list, c.title+" runs PowerShell on Windows, and the guard reads only Bash and zsh; connect it inside WSL instead")
	}
	if err := paths.checkSettings(); err != nil {
		list = append(list, err.Error())
	}
	return list
}

// Apply makes the changes.
func (p Plan) Apply() error {
	for _, change := range p.Changes {
		if err := change.apply(); err != nil {
			return fmt.Errorf("%w\nRun this again once that is mended: what is done already will be kept", err)
		}
	}
	return nil
}

func (c client) changes(launch []string, undo bool) []Change {
	hooks, server := c.addHooks, c.addServer
	if undo {
		hooks, server = c.removeHooks, c.removeServer
	}
	if c.hooks == c.servers {
		return []Change{{Path: c.hooks, edit: c.editJSON(launch, hooks, server)}}
	}
	editServers := c.editJSON(launch, server)
	if filepath.Ext(c.servers) == ".toml" {
		editServers = func(text string) (string, error) {
			return editTOMLServers(text, append(slices.Clone(launch), "mcp"), undo)
		}
	}
	return []Change{{Path: c.hooks, edit: c.editJSON(launch, hooks)}, {Path: c.servers, edit: editServers}}
}

func (c client) outcome(undo, changed bool) string {
	switch {
	case undo && changed:
		return c.title + " is disconnected. The blackboard is untouched."
	case undo:
		return c.title + " is not connected, so nothing was changed."
	case changed:
		return fmt.Sprintf("%s is connected. %s\n`dissonance connect %s --undo` takes it out again.", c.title, c.next, c.name)
	}
	return c.title + " is connected already, so nothing was changed."
}

func (paths Paths) checkSettings() error {
	settings, err := configs.Load(paths.Config)
	return errors.Join(err, guard.Policy{Allow: settings.Guard.Allow}.Validate())
}

// launch is the start of the command line that a client runs. It names every path that came from a
// flag or the environment, since a client may start from a desktop, and Codex passes few variables on.
func (paths Paths) launch() ([]string, error) {
	program, err := installedProgram()
	launch := []string{filepath.ToSlash(program)}
	if paths.DB != configs.BlackboardPath() || os.Getenv("DISSONANCE_DB")+os.Getenv("XDG_DATA_HOME") != "" {
		launch = append(launch, "--db", filepath.ToSlash(absolute(paths.DB)))
	}
	if paths.Config != configs.SettingsPath() || os.Getenv("DISSONANCE_CONFIG")+os.Getenv("XDG_CONFIG_HOME") != "" {
		launch = append(launch, "--config", filepath.ToSlash(absolute(paths.Config)))
	}
	return launch, err
}

// installedProgram prefers the name on the PATH, which outlasts an upgrade where it is a link.
func installedProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if dir := filepath.ToSlash(filepath.Dir(program)); strings.Contains(dir, "/go-build") {
		return "", configs.Invalidf("%s is a temporary build; install dissonance, and run that", program)
	}
	if onPath, err := exec.LookPath("dissonance"); err == nil && slices.Contains(withTargets(onPath), program) {
		return absolute(onPath), nil
	}
	return program, nil
}
