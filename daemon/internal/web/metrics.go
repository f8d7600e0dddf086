package web

import (
	"context"
	"database/sql"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

const scrapeTimeout = 10 * time.Second

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	events   prometheus.Counter
}

func newMetrics(board *blackboard.Board) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "dissonance_http_requests_total", Help: "Requests to the API that had a token or needed none.",
		}, []string{"route", "code"}),
		events: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "dissonance_events_received_total", Help: "New events that came through the API.",
		}),
	}
	m.registry.MustRegister(m.requests, m.events, newRunCollector(board),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) count(route string, next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(prometheus.Labels{"route": route}), next)
}

func (m *metrics) serve(w http.ResponseWriter, r *http.Request) error {
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}

// A runCollector reads the blackboard at each scrape, so that it counts other processes' runs too.
type runCollector struct {
	board                                 *blackboard.Board
	runs, waiting, calls, tokens, seconds *prometheus.Desc
}

func newRunCollector(board *blackboard.Board) runCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("dissonance_"+name, help, labels, nil)
	}
	return runCollector{
		board:   board,
		runs:    describe("runs", "Runs on the blackboard.", "status"),
		waiting: describe("oldest_pending_seconds", "The age of the oldest run that awaits a decision, or 0."),
		calls:   describe("model_calls_total", "Model calls of all runs."),
		tokens:  describe("model_tokens_total", "Tokens of all runs.", "direction"),
		seconds: describe("model_seconds_total", "Time that all runs spent in model calls."),
	}
}

func (c runCollector) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{c.runs, c.waiting, c.calls, c.tokens, c.seconds} {
		out <- description
	}
}

func (c runCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	runs, err := assembly.List(ctx, c.board, blackboard.Project{})
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.runs, err)
		return
	}
	var used run.Usage
	var waiting time.Duration
	counts := map[run.Status]float64{}
	for _, r := range runs {
		counts[r.Status]++
		used.Calls += r.Usage.Calls
		used.PromptTokens += r.Usage.PromptTokens
		used.OutputTokens += r.Usage.OutputTokens
		used.ModelSeconds += r.Usage.ModelSeconds
		if r.Status == run.Pending {
			waiting = max(waiting, time.Since(r.Created))
		}
	}
	for _, status := range statuses() {
		out <- prometheus.MustNewConstMetric(c.runs, prometheus.GaugeValue, counts[status], string(status))
	}
	out <- prometheus.MustNewConstMetric(c.waiting, prometheus.GaugeValue, waiting.Seconds())
	out <- prometheus.MustNewConstMetric(c.calls, prometheus.CounterValue, float64(used.Calls))
	out <- prometheus.MustNewConstMetric(c.tokens, prometheus.CounterValue, float64(used.PromptTokens), "prompt")
	out <- prometheus.MustNewConstMetric(c.tokens, prometheus.CounterValue, float64(used.OutputTokens), "output")
	out <- prometheus.MustNewConstMetric(c.seconds, prometheus.CounterValue, used.ModelSeconds)
}

type health struct {
	Status string `json:"status"`
}

// getHealth needs no token, so it says only whether the blackboard can be read.
func (s *Server) getHealth(w http.ResponseWriter, r *http.Request) error {
	err := s.Board.Read(r.Context(), func(tx *sql.Tx) error {
		return tx.QueryRowContext(r.Context(), "PRAGMA schema_version").Scan(new(int))
	})
	if err != nil {
		s.report(r, err)
		return refuse(http.StatusServiceUnavailable, "the blackboard cannot be read; the daemon's log says why")
	}
	return reply(w, http.StatusOK, health{"ok"})
}
