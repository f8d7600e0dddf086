package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"dissonance/assembly/guard"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry"
)

// Guard reads a PreToolUse payload, and returns nil only if the call may go ahead. Settings that cannot
// be read allow nothing. The project's checks come second, and what they only warn of is written to out.
func Guard(ctx context.Context, in io.Reader, out io.Writer, paths Paths) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("denied, because the guard failed: %v", failure)
		}
	}()
	p, err := readPayload(in)
	var action guard.Action
	if err == nil {
		action, err = p.action()
	}
	if err != nil {
		return fmt.Errorf("denied, because %w. `dissonance connect` sets the guard up as a PreToolUse hook", err)
	}
	settings, unread := configs.Load(paths.Config)
	policy := paths.policy(p, settings.Guard)
	denial, denied := policy.Check(action)
	if !denied {
		return paths.enforce(ctx, p, action, policy.Dir, out)
	}
	_ = paths.record(p, denial) // the verdict stands without its record
	return errors.Join(explain(denial), unread, policy.Validate())
}

func (paths Paths) policy(p payload, settings configs.Guard) guard.Policy {
	home, _ := os.UserHomeDir() // the rules know the usual places of a home as well
	policy := guard.Policy{Dir: p.Dir, Home: home, Env: os.Environ(), Allow: settings.Allow}
	if p.Dir == "" {
		policy.Dir = absolute(paths.Project)
	}
	policy.Repository = checkoutAround(policy.Dir)
	policy.Own = withTargets(absolute(paths.DB), absolute(paths.Config), absolute(configs.BlackboardPath()), absolute(configs.SettingsPath()))
	for _, c := range clients() {
		policy.Hooks = append(policy.Hooks, withTargets(c.hooks)...)
	}
	return policy
}

// checkoutAround is the nearest folder with a .git, or else dir.
func checkoutAround(dir string) string {
	for at := dir; filepath.IsAbs(at) && at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}

// withTargets adds where symbolic links lead.
func withTargets(files ...string) (all []string) {
	for _, file := range files {
		if file == "" {
			continue
		}
		all = append(all, file)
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
