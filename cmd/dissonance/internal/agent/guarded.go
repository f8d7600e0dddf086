package agent

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// Guarded lists the clients whose settings run the guard on every call that a check can stop, and says what is amiss with any other that names it.
func (paths Paths) Guarded(checkout string) (guarded, amiss []string) {
	for _, c := range clients() {
		files := []string{c.hooks}
		for _, file := range c.shared {
			files = append(files, filepath.Join(checkout, file))
		}
		for _, file := range files {
			d := newDocument(readSettings(file))
			at := c.guardHook().find(d, "")
			if at == nil {
				continue
			}
			if fault := c.faultIn(file, d, at, paths); fault != "" {
				amiss = append(amiss, c.title+"'s guard in "+file+" "+fault)
			} else {
				guarded = append(guarded, c.title)
			}
			break
		}
	}
	return guarded, amiss
}

func (c client) faultIn(file string, d *document, at []string, paths Paths) string {
	if c.turnedOff(file) != "" {
		return "is turned off by " + c.off
	}
	if matcher := d.get(at[:3]...).Get("matcher").Str; matcher != "" && matcher != "*" {
		for tool := range strings.SplitSeq(c.changing, "|") {
			if fits, _ := regexp.MatchString("^(?:"+matcher+")$", tool); !fits {
				return "is not asked about " + tool + "; add that to its matcher"
			}
		}
	}
	words, _ := shell.Fields(d.get(at...).Str, nil) // it has been read so before
	if i := slices.Index(words, "--db"); i >= 0 && i+1 < len(words) && absolute(words[i+1]) != absolute(paths.DB) {
		return "goes by what was trusted for the blackboard " + words[i+1]
	}
	return ""
}

// connected reports whether the user's settings have the guard as [Connect] sets it for a client with replies of its own.
func (c client) connected() bool {
	d := newDocument(readSettings(c.hooks))
	at := c.guardHook().find(d, "")
	return at != nil && strings.Contains(d.get(at...).Str, "--client")
}
