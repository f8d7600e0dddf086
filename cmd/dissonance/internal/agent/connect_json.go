package agent

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// A hook is one that dissonance sets in a client.
type hook struct {
	client                     client
	event, matcher, subcommand string
}

type (
	hookGroup struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}
	handler struct {
		Type    string `json:"type"`
		Matcher string `json:"matcher,omitempty"`
		Command string `json:"command,omitempty"`
		Bash    string `json:"bash,omitempty"`
	}
	stdioServer struct {
		Type    string            `json:"type"`
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
		Tools   []string          `json:"tools,omitempty"`
		Timeout int               `json:"timeout,omitempty"`
	}
)

func (c client) guardHook() hook { return hook{c, c.events.before, c.guarded, "guard"} }

func (c client) wantedHooks() []hook {
	return slices.DeleteFunc([]hook{
		{c, c.events.start, "", "hook"}, c.guardHook(), {c, c.events.after, c.changing, "hook"}, {c, c.events.failed, c.changing, "hook"}, {c, c.events.end, "", "hook"},
	}, func(h hook) bool { return h.event == "" })
}

// command names a client whose replies are its own, so that even a payload that cannot be read gets one that it understands.
func (h hook) command(launch []string) string {
	words := append(slices.Clone(launch), h.subcommand)
	if h.client.events.after != "" {
		words = append(words, "--client", h.client.name)
	}
	return shellWords(words...)
}

// entry is what the list of the hook's event gains.
func (h hook) entry(command string) any {
	switch h.client.flat {
	case "bash":
		return handler{Type: "command", Matcher: h.matcher, Bash: command}
	case "command":
		return handler{Type: "command", Matcher: h.matcher, Command: command}
	}
	return hookGroup{h.matcher, []handler{{Type: "command", Command: command}}}
}

// find returns the path to the hook's command, wherever the program was when it was set, or nil.
func (h hook) find(d *document, command string) []string {
	for _, at := range h.commands(d) {
		found := d.get(at...).Str
		words, err := shell.Fields(found, nil)
		if found != "" && found == command || err == nil && len(words) > 1 && slices.Contains(words[1:], h.subcommand) &&
			strings.TrimSuffix(path.Base(words[0]), ".exe") == "dissonance" {
			return at
		}
	}
	return nil
}

// commands lists the paths to all the commands of the hook's event. The first three parts of each lead to its matcher's object.
func (h hook) commands(d *document) (paths [][]string) {
	for _, entry := range d.members("hooks", h.event) {
		if h.client.flat != "" {
			paths = append(paths, []string{"hooks", h.event, entry.key, h.client.flat})
		}
		for _, handler := range d.members("hooks", h.event, entry.key, "hooks") {
			paths = append(paths, []string{"hooks", h.event, entry.key, "hooks", handler.key, "command"})
		}
	}
	return paths
}

// addHooks adds those that are missing. Of one that is there it mends only the command, and keeps the user's matcher and timeout.
func (c client) addHooks(d *document, launch []string) {
	if _, versioned := d.find("version"); c.flat != "" && !versioned {
		d.set(1, "version")
	}
	for _, h := range c.wantedHooks() {
		command := h.command(launch)
		if at := h.find(d, command); at != nil {
			d.set(command, at...)
		} else {
			d.push(h.entry(command), "hooks", h.event)
		}
	}
}

func (c client) removeHooks(d *document, launch []string) {
	kept := 0
	if c.flat != "" {
		kept = 1 // such a file is not valid without its object of hooks
	}
	for _, h := range c.wantedHooks() {
		for at := h.find(d, h.command(launch)); at != nil; at = h.find(d, h.command(launch)) {
			at = at[:len(at)-1]
			if len(at) > 3 && len(d.members(at[:4]...)) == 1 {
				at = at[:3] // its group goes with it
			}
			d.remove(kept, at...)
		}
	}
}

// addServer keeps whatever else the user has given the server, such as its environment.
func (c client) addServer(d *document, launch []string) {
	server := c.server
	server.Type, server.Command, server.Args = "stdio", launch[0], append(slices.Clone(launch[1:]), "mcp")
	if _, present := d.find("mcpServers", "dissonance"); present {
		d.set(server.Command, "mcpServers", "dissonance", "command")
		d.set(server.Args, "mcpServers", "dissonance", "args")
	} else {
		d.set(server, "mcpServers", "dissonance")
	}
}

func (client) removeServer(d *document, _ []string) { d.remove(0, "mcpServers", "dissonance") }

// editJSON makes one edit of several. It refuses comments in a file whose client would.
func (c client) editJSON(launch []string, edits ...func(*document, []string)) func(string) (string, error) {
	return func(text string) (string, error) {
		if err := checkJSON(text); err != nil && !c.commented {
			return "", err
		}
		d := newDocument(text)
		for _, edit := range edits {
			edit(d, launch)
		}
		return d.result()
	}
}
