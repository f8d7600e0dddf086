package llm

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// FaultKind says what a caller can do about a fault.
type FaultKind string

// The kinds of fault.
const (
	Unavailable FaultKind = "unavailable" // down, busy or rate-limited: worth another try
	Account     FaultKind = "account"     // billing or login
	Overflow    FaultKind = "overflow"    // the prompt is longer than the context
	CutOff      FaultKind = "cut off"     // the reply reached its limit
	Empty       FaultKind = "empty"       // the reply has no content
	Refused     FaultKind = "refused"     // the model declined
	TimedOut    FaultKind = "timed out"
	Broken      FaultKind = "broken" // the model or the request cannot work
)

// ThoughtAnyway is in the fault of a reply that ran out of room because the model thought, although it was told not to.
const ThoughtAnyway = "it cannot be kept from thinking"

// A Fault is a call that gave no whole reply.
type Fault struct {
	Kind FaultKind
	Err  error
	// RetryAfter is how long the server asked us to wait.
	RetryAfter time.Duration
}

func (f *Fault) Error() string { return string(f.Kind) + ": " + f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// KindOf returns the kind of the fault in err, or "" if there is none.
func KindOf(err error) FaultKind {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Kind
	}
	return ""
}

func faultf(kind FaultKind, message string) *Fault {
	return &Fault{Kind: kind, Err: errors.New(message)}
}

func kindOfStatus(status int) FaultKind {
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return Account
	case http.StatusRequestEntityTooLarge:
		return Overflow
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return Unavailable
	}
	return Broken
}

const (
	tries        = 4
	firstBackoff = 500 * time.Millisecond
	longestWait  = 2 * time.Minute
)

// withRetries repeats call while it is unavailable, waiting twice as long each time or as
// long as the server asks. A cancelled context is returned as it is: it is no fault of the model.
func withRetries(ctx context.Context, backoff time.Duration, call func() (Reply, error)) (Reply, error) {
	for try := 1; ; try++ {
		reply, err := call()
		if err != nil && ctx.Err() != nil {
			return reply, endedBy(ctx)
		}
		fault, ok := errors.AsType[*Fault](err)
		if !ok || fault.Kind != Unavailable || try == tries || fault.RetryAfter > longestWait {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, endedBy(ctx)
		case <-time.After(max(backoff, fault.RetryAfter)):
			backoff *= 2
		}
	}
}

func endedBy(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return faultf(TimedOut, "no whole reply came before the deadline")
	}
	return context.Cause(ctx)
}
