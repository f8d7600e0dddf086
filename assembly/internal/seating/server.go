package seating

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/ollama/ollama/envconfig"

	"dissonance/configs"
)

// ErrNoServer means that no Ollama answers and none could be started.
var ErrNoServer = errors.New("no Ollama server")

const greetTimeout = 5 * time.Second

// Server is an Ollama that answers.
type Server struct {
	URL     *url.URL
	Version string
	// stop is set for a private server.
	stop func()
}

// Private reports whether the server was started for this command.
func (s *Server) Private() bool { return s.stop != nil }

// Close stops a private server, and leaves any other alone.
func (s *Server) Close() error {
	if s != nil && s.stop != nil {
		s.stop()
	}
	return nil
}

// Connect finds Ollama at OLLAMA_HOST, or else where settings say, or else at its default address.
// If nobody named a host and nothing answers, it starts a private server from Ollama's program.
func Connect(ctx context.Context, settings configs.Settings) (*Server, error) {
	host, err := address(settings)
	if err != nil {
		return nil, configs.Invalidf("%w", err)
	}
	return connect(ctx, host, NamedBy(settings), settings.Ollama)
}

func address(settings configs.Settings) (*url.URL, error) {
	if NamedBy(settings) == hostSetting {
		return settings.Ollama.URL()
	}
	return envconfig.ConnectableHost(), nil
}

const hostVariable, hostSetting = "OLLAMA_HOST", "ollama.host"

// NamedBy is the variable or the setting that gives Ollama's address, or is empty if neither does.
func NamedBy(settings configs.Settings) string {
	switch {
	case envconfig.Var(hostVariable) != "":
		return hostVariable
	case settings.Ollama.Host != "":
		return hostSetting
	}
	return ""
}

func connect(ctx context.Context, host *url.URL, namedBy string, settings configs.Ollama) (*Server, error) {
	version, err := greet(ctx, host)
	switch {
	case err == nil:
		return &Server{URL: host, Version: version}, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case namedBy != "":
		return nil, fmt.Errorf("%w answers at %s (%w); start it with `ollama serve`, or correct %s",
			ErrNoServer, host.Redacted(), cause(err), namedBy)
	}
	for _, name := range []string{"ollama", filepath.Join(configs.CachePath(), "ollama", "bin", "ollama")} {
		if program, err := exec.LookPath(name); err == nil {
			return startPrivate(ctx, program, settings)
		}
	}
	return nil, fmt.Errorf("%w answers at %s, and Ollama is not installed; get it from https://ollama.com/download", ErrNoServer, host)
}

// greet asks for the version, which tells Ollama from another server on its port.
func greet(ctx context.Context, host *url.URL) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	version, err := Client(host).Version(ctx)
	if err == nil && version == "" {
		err = errors.New("what answers there is not Ollama")
	}
	return version, err
}

// cause drops the request and the address that net/http wraps around a failure.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
