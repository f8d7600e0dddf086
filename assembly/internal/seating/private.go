package seating

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"dissonance/configs"
)

const (
	// startTimeout leaves time for Ollama to look for GPUs, which it does before it answers.
	startTimeout = 90 * time.Second
	stopTimeout  = 10 * time.Second
)

// startPrivate serves the user's own models on a free loopback port, until the server is closed.
func startPrivate(ctx context.Context, program string, settings configs.Ollama) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		err = listener.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("%w could be started: %w", ErrNoServer, err)
	}
	host := &url.URL{Scheme: "http", Host: listener.Addr().String()}

	// The server outlasts an interrupt, so that the command can still unload models as it ends.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var log lastWords
	command := exec.CommandContext(life, program, "serve")
	command.Env = append(os.Environ(), "OLLAMA_HOST="+host.Host, "OLLAMA_NO_CLOUD=1",
		"OLLAMA_NUM_PARALLEL="+strconv.Itoa(settings.Slots), "OLLAMA_KV_CACHE_TYPE="+settings.KVType)
	command.Stderr, command.WaitDelay = &log, stopTimeout
	tether(command)

	exited := make(chan struct{})
	var failure error
	go func() {
		runtime.LockOSThread() // Linux signals the child when the thread that started it ends
		defer runtime.UnlockOSThread()
		failure = command.Run()
		close(exited)
	}()
	server := &Server{URL: host, stop: func() { end(); <-exited }}
	if server.Version, err = await(ctx, host, exited); err == nil {
		return server, nil
	}
	server.stop()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("%w: `%s serve` %w (%s); run it yourself to see why", ErrNoServer, program, err, log.or(failure))
}

func await(ctx context.Context, host *url.URL, exited <-chan struct{}) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if version, err := greet(ctx, host); err == nil {
			return version, nil
		}
		select {
		case <-exited:
			return "", errors.New("ended at once")
		case <-ctx.Done():
			return "", fmt.Errorf("did not answer in %s", startTimeout)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// lastWords keeps the last line of a log.
type lastWords struct{ line string }

func (w *lastWords) Write(p []byte) (int, error) {
	if text := strings.TrimSpace(string(p)); text != "" {
		w.line = text[strings.LastIndexByte(text, '\n')+1:]
	}
	return len(p), nil
}

func (w *lastWords) or(err error) string {
	if w.line == "" && err != nil {
		return err.Error()
	}
	return w.line
}
