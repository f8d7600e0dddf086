package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/guard"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/ingest"
)

// Guard reads the payload of a call that is about to be made. It returns an error for a denial, unless the client, which
// need not be named, reads that from out. What the project's checks only warn of is written there too.
func Guard(ctx context.Context, in io.Reader, out io.Writer, paths Paths, client string) error {
	p, err := readPayload(in, client)
	if err != nil {
		return p.client.decide(out, unreadable(err))
	}
	return p.client.decide(out, paths.judge(ctx, p, out))
}

func unreadable(cause error) error {
	return fmt.Errorf("denied, because %w. `dissonance connect` sets the guard up as a PreToolUse hook", cause)
}

// judge returns nil only if the call may go ahead. Settings that cannot be read allow nothing. The project's checks come second.
func (paths Paths) judge(ctx context.Context, p payload, out io.Writer) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("denied, because the guard failed: %v", failure)
		}
	}()
	action, err := p.action()
	if err != nil {
		return unreadable(err)
	}
	settings, unread := configs.Load(paths.Config)
	policy := paths.policy(p, settings.Guard)
	switch denial, denied := policy.Check(action); {
	case denied:
		if !p.echo {
			_ = paths.record(p, denial) // the verdict stands without its record
		}
		return errors.Join(explain(denial), unread, policy.Validate())
	case p.echo:
		return nil
	}
	return paths.enforce(ctx, p, action, policy.Dir, out)
}

func (paths Paths) policy(p payload, settings configs.Guard) guard.Policy {
	home, _ := os.UserHomeDir() // the rules know the usual places of a home as well
	policy := guard.Policy{Dir: paths.dirOf(p), Home: home, Env: os.Environ(), Allow: settings.Allow}
	policy.Projects = paths.projectsOf(p)
	if here := checkoutAround(policy.Dir); !isScratch(here) || slices.Contains(policy.Projects, here) || slices.Contains(policy.Projects, ingest.Root(here)) {
		policy.Repository = here
	}
	policy.Own = withTargets(slices.Compact([]string{absolute(paths.DB), absolute(configs.BlackboardPath()), absolute(paths.Config), absolute(configs.SettingsPath())})...)
	for _, c := range clients() {
		policy.Hooks = append(policy.Hooks, withTargets(c.hooks)...)
	}
	return policy
}

// projectsOf lists the checkouts that the agent started in, and the repositories that they are worktrees of.
func (paths Paths) projectsOf(p payload) (roots []string) {
	started := p.homes()
	if len(started) == 0 {
		started = append(started, cmp.Or(p.Dir, absolute(paths.Project)))
	}
	if paths.Project != "." {
		started = append(started, absolute(paths.Project))
	}
	for _, dir := range slices.Compact(started) {
		root := cmp.Or(checkoutAround(dir), dir)
		roots = append(roots, root, ingest.Root(root))
	}
	return slices.Compact(roots)
}

// checkoutAround is the nearest folder with a .git, if there is one.
func checkoutAround(dir string) string {
	for at := dir; filepath.IsAbs(at) && at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return ""
}

// isScratch reports whether a folder is among the temporary ones, where agents make repositories to try things in.
func isScratch(dir string) bool {
	return slices.ContainsFunc(withTargets(filepath.Clean(os.TempDir()), "/tmp"), func(temporary string) bool {
		return strings.HasPrefix(dir, temporary+string(filepath.Separator))
	})
}

// withTargets adds where symbolic links lead.
func withTargets(files ...string) (all []string) {
	for _, file := range files {
		if file == "" {
			continue
		}
		all = append(all, file)
		if !exists(file) {
			continue // which spares a look at each folder on the way
		}
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			all = append(all, target)
		}
	}
	return all
}

func explain(d guard.Denial) error {
	override := fmt.Sprintf("If it is needed, ask the user, who can run it or add %q to guard.allow in dissonance's settings.", d.Rule)
	if d.Critical {
		override = "The rule is CRITICAL: no setting allows this."
	}
	return fmt.Errorf("denied by the rule %s: %.200s\n%s\n%s", d.Rule, term.Line(d.Text), d.Reason, override)
}

// record keeps a denial as a note. The transcript already holds the failed call, which must not count twice.
func (paths Paths) record(p payload, d guard.Denial) error {
	return paths.note(p, telemetry.Event{
		Time: time.Now(), Kind: telemetry.Note,
		Subject: "guard denied " + d.Rule, Detail: fmt.Sprintf("%.40s: %.1000s", p.Tool, d.Text),
	})
}

func (paths Paths) note(p payload, notes ...telemetry.Event) error {
	var lines bytes.Buffer
	for _, note := range notes {
		if err := json.NewEncoder(&lines).Encode(note); err != nil {
			return err
		}
	}
	return paths.detach(p, lines.Bytes(), "record")
}
