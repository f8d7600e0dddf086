package agent

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// A hook is one that dissonance sets. Both clients write hooks in the same way.
type hook struct {
	event, matcher, subcommand string
	launch                     []string
}

type (
	hookGroup struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}
	handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	}
	stdioServer struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
)

func (c client) wantedHooks(launch []string) []hook {
	return []hook{{"SessionStart", "", "hook", launch}, {"PreToolUse", c.guarded, "guard", launch}, {"SessionEnd", "", "hook", launch}}
}

func (h hook) command() string { return shellWords(h.launch...) + " " + h.subcommand }

// owns reports whether a command is this hook, wherever the program was when it was set.
func (h hook) owns(command string) bool {
	words, err := shell.Fields(command, nil)
	return command == h.command() || err == nil && len(words) > 1 && slices.Contains(words[1:], h.subcommand) &&
		strings.TrimSuffix(path.Base(words[0]), ".exe") == "dissonance"
}

// find returns the path to the hook's handler, or nil.
func (h hook) find(d *document) []string {
	for _, group := range d.members("hooks", h.event) {
		for _, handler := range d.members("hooks", h.event, group.key, "hooks") {
			if h.owns(handler.value.Get("command").Str) {
				return []string{"hooks", h.event, group.key, "hooks", handler.key}
			}
		}
	}
	return nil
}

// editHooks adds the hooks that are missing. Of one that is there it mends only the command, and keeps the user's matcher and timeout.
func editHooks(text string, hooks []hook, undo bool) (string, error) {
	d := newDocument(text)
	for _, h := range hooks {
		switch at := h.find(d); {
		case undo:
			for ; at != nil; at = h.find(d) {
				if len(d.members(at[:4]...)) == 1 {
					at = at[:3] // its group goes with it
				}
				d.remove(at...)
			}
		case at == nil:
			d.push(hookGroup{h.matcher, []handler{{"command", h.command()}}}, "hooks", h.event)
		default:
			d.set(h.command(), append(at, "command")...)
		}
	}
	return d.result()
}

// editJSONServers keeps whatever else the user has given the server, such as its environment.
func editJSONServers(text string, command []string, undo bool) (string, error) {
	d := newDocument(text)
	switch _, present := d.find("mcpServers", "dissonance"); {
	case undo:
		d.remove("mcpServers", "dissonance")
	case present:
		d.set(command[0], "mcpServers", "dissonance", "command")
		d.set(command[1:], "mcpServers", "dissonance", "args")
	default:
		d.set(stdioServer{"stdio", command[0], command[1:]}, "mcpServers", "dissonance")
	}
	return d.result()
}
