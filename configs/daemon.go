package configs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no time zone files
)

// Schedule says when the daemon convenes.
type Schedule struct {
	// Cron is five cron fields, a word such as @weekly, or @every and a length of time.
	Cron string `toml:"cron" json:"cron"`
	// Timezone is an IANA name. Empty means the machine's own.
	Timezone string `toml:"timezone" json:"timezone,omitempty"`
	// Wait is how long a scheduled run waits for Ollama or the GPU.
	Wait Duration `toml:"wait" json:"wait"`
}

// Daemon is the background process.
type Daemon struct {
	// Listen is the host and port of the pages and the API.
	Listen string `toml:"listen" json:"listen"`
	// ImportEvery is the time between imports. Zero leaves importing to the runs.
	ImportEvery Duration `toml:"import_every" json:"import_every"`
}

// Notify says how the daemon tells of a run that is pending or has failed.
// The webhook and the command may hold secrets, so they are left out of JSON.
type Notify struct {
	Desktop bool    `toml:"desktop" json:"desktop"`
	Webhook string  `toml:"webhook" json:"-"`
	Command Command `toml:"command" json:"-"`
}

// Hooks are commands that follow a decision.
type Hooks struct {
	// OnRatify gets the hand-off on its standard input.
	OnRatify Command `toml:"on_ratify" json:"-"`
}

// CheckListen refuses what is not a host and a port.
func CheckListen(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("is %q, and must be a host and a port, such as %q", address, Default().Daemon.Listen)
	}
	return nil
}

func (s Settings) validateDaemon() error {
	if _, err := time.LoadLocation(s.Schedule.Timezone); err != nil {
		return &keyError{"schedule.timezone", fmt.Sprintf(`is %q, and must name a time zone, such as "America/New_York"`, s.Schedule.Timezone)}
	}
	if err := CheckListen(s.Daemon.Listen); err != nil {
		return &keyError{"daemon.listen", err.Error()}
	}
	if every := time.Duration(s.Daemon.ImportEvery); every != 0 && every < time.Second {
		return &keyError{"daemon.import_every", `must be a second or more, or "0s" for never`}
	}
	if hook, err := url.Parse(s.Notify.Webhook); s.Notify.Webhook != "" &&
		(err != nil || hook.Hostname() == "" || hook.Scheme != "http" && hook.Scheme != "https") {
		return &keyError{"notify.webhook", "must be an address that starts with http:// or https://"}
	}
	return errors.Join(s.Notify.Command.check("notify.command"), s.Hooks.OnRatify.check("hooks.on_ratify"))
}

// A Command is a program that the user named, and its arguments. No shell reads them.
type Command []string

const (
	commandTimeout = time.Minute
	outputKept     = 400 // bytes
)

func (c Command) check(key string) error {
	if len(c) > 0 && strings.TrimSpace(c[0]) == "" {
		return &keyError{key, `must start with a program, as in ["sh", "-c", "cat >> log"]`}
	}
	return nil
}

// Feed runs the command in dir, for a minute at most, with input on its standard input.
// Its output is dropped, except that an error quotes the end of it.
func (c Command) Feed(ctx context.Context, dir string, input []byte) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var output tail
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, bytes.NewReader(input), &output, &output
	cmd.WaitDelay = time.Second // a child that it leaves running may keep the pipes open
	err := cmd.Run()
	switch said := strings.Join(strings.Fields(strings.ToValidUTF8(string(output), "")), " "); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s was stopped after a minute; have it start long work in the background", c[0])
	case said != "":
		return fmt.Errorf("%s: %w: %s", c[0], err, said)
	}
	return fmt.Errorf("%s: %w", c[0], err)
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-outputKept):]
	return len(p), nil
}
