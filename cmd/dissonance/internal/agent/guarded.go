package agent

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// Guarded lists the clients whose settings run the guard on every call that a check can stop, and says what is amiss with any other that names it.
func (paths Paths) Guarded(checkout string) (guarded, amiss []string) {
	for _, c := range clients() {
		local := filepath.Join(checkout, "."+c.name)
		for _, file := range []string{c.hooks, filepath.Join(local, filepath.Base(c.hooks)), filepath.Join(local, "settings.local.json")} {
			text, _ := os.ReadFile(file) // one that cannot be read sets no hook
			d := newDocument(string(text))
			at := hook{event: "PreToolUse", subcommand: "guard"}.find(d)
			if at == nil {
				continue
			}
			if fault := c.faultIn(d, at, paths); fault != "" {
				amiss = append(amiss, c.title+"'s guard in "+file+" "+fault)
			} else {
				guarded = append(guarded, c.title)
			}
			break
		}
	}
	return guarded, amiss
}

func (c client) faultIn(d *document, at []string, paths Paths) string {
	servers, _ := os.ReadFile(c.servers) // Codex turns hooks off there
	if c.turnsHooksOff(d.text) || c.turnsHooksOff(string(servers)) {
		return "is turned off by " + c.off
	}
	group, _ := d.find(at[:3]...)
	if matcher := group.value.Get("matcher").Str; matcher != "" && matcher != "*" {
		for tool := range strings.SplitSeq(c.guarded, "|") {
			if fits, _ := regexp.MatchString("^(?:"+matcher+")$", tool); !fits && slices.Contains([]string{"Bash", "Edit", "Write", "apply_patch"}, tool) {
				return "is not asked about " + tool + "; add that to its matcher"
			}
		}
	}
	handler, _ := d.find(at...)
	words, _ := shell.Fields(handler.value.Get("command").Str, nil) // it has been read so before
	if i := slices.Index(words, "--db"); i >= 0 && i+1 < len(words) && absolute(words[i+1]) != absolute(paths.DB) {
		return "goes by what was trusted for the blackboard " + words[i+1]
	}
	return ""
}
