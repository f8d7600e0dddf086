// Package web serves the HTTP API and the inbox.
//
// The API takes a bearer token, and the pages take the cookies that a single-use link sets.
// Only the owner's token, or a link that it asked for, leads to a decision.
// Nothing here polls while no request is being served.
package web

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

const (
	headerTimeout   = 5 * time.Second
	bodyTimeout     = time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
	maxHeaderBytes  = 64 << 10
	// mostBatches is how many batches of events or spans are in memory at once. Others wait.
	mostBatches = 4
)

// Options are what a server needs of the daemon.
type Options struct {
	Board *blackboard.Board
	// Settings returns those that hold now.
	Settings func() configs.Settings
	// Listen is the address that was asked for. Its host is allowed in the Host header.
	Listen string
	// Project is the one meant by a request that names none. It may be zero.
	Project blackboard.Project
	// Start holds a queued run in the background.
	Start func(*assembly.Sitting)
	// Served, if set, is called after each request.
	Served func()
	Log    *slog.Logger
}

// A Server is the API and the inbox of one blackboard.
type Server struct {
	Options
	tokens  configs.Tokens
	metrics *metrics
	traces  ingest.TraceReceiver
	batches chan struct{}
	// templates are parsed for the first page, so that an idle daemon does not hold them.
	templates func() (*template.Template, error)
	// decoding lets one export in protobuf be decoded at a time, since it may take a hundred megabytes.
	decoding sync.Mutex
	// storing queues this process's batches, which SQLite would have poll for its lock.
	storing sync.Mutex
	// stopping is closed when the shutdown begins, to end the streams.
	stopping chan struct{}

	// links are the unused ones, by their codes.
	linking sync.Mutex
	links   map[string]unusedLink
	// agentRuns are the runs that were started with the agents' token.
	queuing   sync.Mutex
	agentRuns map[string]bool
	// pressing has a second press of a button wait for the first. carriedOut is the hash of the last plan that one applied.
	pressing   sync.Mutex
	carriedOut string
	refused    refusedForms
}

// New makes a server, and the blackboard's tokens if it has none.
func New(options Options) (*Server, error) {
	tokens, err := configs.LoadTokens(options.Board.Path())
	if err != nil {
		return nil, err
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Server{
		Options: options, tokens: tokens, metrics: newMetrics(options.Board), templates: sync.OnceValues(parseTemplates),
		batches: make(chan struct{}, mostBatches), stopping: make(chan struct{}),
		links: map[string]unusedLink{}, agentRuns: map[string]bool{},
	}, nil
}

// Serve answers requests until ctx ends, and then gives those under way a few seconds to finish.
// It may be called once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	handler := s.handler()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.Served != nil {
				defer s.Served()
			}
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	close(s.stopping)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close() // what is cut off was never acknowledged
}

// A handler answers a request, or returns why it cannot.
type handler func(http.ResponseWriter, *http.Request) error

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	api := http.NewServeMux()
	for _, route := range s.routes() {
		api.Handle(route.pattern(), s.metrics.count(route.pattern(), s.endpoint(route)))
	}
	for _, path := range []string{"/v1/", "/healthz", "/metrics"} {
		mux.Handle(path, s.authenticate(api))
	}
	s.addPages(mux)
	return s.guard(mux)
}
