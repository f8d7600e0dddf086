// Package notify tells the user that a run needs them: on the desktop, by webhook and by command.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gen2brain/beeep"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
)

const (
	timeout  = 10 * time.Second
	attempts = 3
)

// The library takes the sender's name only from this variable.
func init() { beeep.AppName = "dissonance" }

// news is what the webhook and the command get.
type news struct {
	Status run.Status `json:"status"`
	// Text is one line for a person. Desktops and chat services read markup in it, and on
	// Windows it passes through PowerShell, so it holds nothing that a model or an agent wrote.
	Text   string      `json:"text"`
	Reason string      `json:"reason,omitempty"`
	Due    time.Time   `json:"due,omitzero"`
	Run    run.Summary `json:"run"`
}

func newsOf(r run.Run) (news, bool) {
	var what string
	switch r.Status {
	case run.Pending:
		what = "a recommendation awaits your decision. Read it with: dissonance show "
	case run.SeatUnfilled:
		what = "no model could take the seat. Try again with: dissonance resume "
	case run.Failed:
		what = "a run failed. See why with: dissonance show "
	default:
		return news{}, false
	}
	r = withoutQuotations(r)
	text := "Project " + plain(r.Project) + ": " + what + r.ID
	return news{Status: r.Status, Text: text, Reason: telemetry.Redact(r.Reason), Due: r.Due, Run: r.Summary()}, true
}

// withoutQuotations clears whatever in a run's news could repeat a conversation: the title of a package
// that rests on one, and the account of a model's failure, which may show some of its reply.
func withoutQuotations(r run.Run) run.Run {
	if r.Evidence == nil || !slices.ContainsFunc(r.Evidence.Retrospective.Signals, quotesConversation) {
		return r
	}
	const failed = "gave no valid reply"
	if before, _, found := strings.Cut(r.Reason, failed); found {
		r.Reason = before + failed
	}
	r.Seat.Replaced, r.Packages = slices.Clone(r.Seat.Replaced), slices.Clone(r.Packages)
	for i := range r.Seat.Replaced {
		r.Seat.Replaced[i].Reason = "it " + failed
	}
	for i, p := range r.Packages {
		if slices.ContainsFunc(p.Cases, func(c telemetry.Case) bool { return c.Conversation != "" }) {
			r.Packages[i].Title, r.Packages[i].Unsupported = fmt.Sprintf("A finding in conversations (%s)", p.Metric.Kind), nil
		}
	}
	return r
}

func quotesConversation(s telemetry.Signal) bool {
	return slices.ContainsFunc(s.Examples, func(e telemetry.Example) bool { return e.Conversation != "" })
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || strings.ContainsRune(" .-_", r) {
			return r
		}
		return '_'
	}, name)
}

// Send tells of a run that is pending or has failed, and reports whether it was one.
// Each way of telling is tried, whatever becomes of the others.
func Send(ctx context.Context, settings configs.Notify, r run.Run) (bool, error) {
	n, needed := newsOf(r)
	if !needed {
		return false, nil
	}
	body, err := json.Marshal(n)
	if err != nil {
		return true, err
	}
	body = append(body, '\n')
	var (
		sending  sync.WaitGroup
		failures [3]error
	)
	if settings.Desktop {
		sending.Go(func() { failures[0] = blame("notify.desktop", desktop(ctx, n.Text)) })
	}
	if settings.Webhook != "" {
		sending.Go(func() { failures[1] = blame("notify.webhook", webhook(ctx, settings.Webhook, body)) })
	}
	if len(settings.Command) > 0 {
		sending.Go(func() { failures[2] = blame("notify.command", settings.Command.Feed(ctx, "", body)) })
	}
	sending.Wait()
	return true, errors.Join(failures[:]...)
}

func blame(setting string, err error) error {
	if err != nil {
		return fmt.Errorf("%s failed (%w); mend it or turn it off in the settings", setting, err)
	}
	return nil
}

func desktop(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	shown := make(chan error, 1)
	go func() { shown <- beeep.Notify("dissonance", text, "") }() // it takes no context
	select {
	case err := <-shown:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// webhook posts the news, and tries again after a fault that may pass, such as a network that is still waking.
func webhook(ctx context.Context, address string, body []byte) error {
	for attempt := 1; ; attempt++ {
		mayPass, err := post(ctx, address, body)
		if !mayPass || attempt == attempts {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt*attempt*attempt) * time.Second):
		}
	}
}

func post(ctx context.Context, address string, body []byte) (mayPass bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return false, errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	// A redirect would send the news to a host that the user did not name.
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return true, failure.Err // without the address, which is often a secret
	} else if err != nil {
		return true, err
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		return code/100 == 5 || code == http.StatusTooManyRequests, fmt.Errorf("it answered %d %s", code, http.StatusText(code))
	}
	return false, nil
}
