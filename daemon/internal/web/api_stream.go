package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

const (
	// streamPoll is how often a stream reads its run, which another process may be holding.
	streamPoll = 500 * time.Millisecond
	// streamPing is the longest that a stream stays silent.
	streamPing = 15 * time.Second
)

// News is where a run stands. Each is whole, so a client that reconnects has missed nothing.
type news struct {
	ID       string       `json:"id"`
	Status   run.Status   `json:"status"`
	Reason   string       `json:"reason,omitempty"`
	Progress run.Progress `json:"progress,omitzero"`
	Calls    int          `json:"calls"`
}

// getStream sends a progress event for each change of a run, and an end event once no process is at work on it.
func (s *Server) getStream(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	stream := http.NewResponseController(w)
	w.Header().Set("Content-Type", mediaStream)
	var told news
	for last := time.Now(); ; {
		now := news{found.ID, found.Status, found.Reason, found.Progress, found.Usage.Calls}
		switch {
		case !now.Status.Active():
			tell(w, "end", now)
			return nil
		case now != told:
			tell(w, "progress", now)
			told, last = now, time.Now()
		case time.Since(last) > streamPing:
			fmt.Fprint(w, ": still at work\n\n")
			last = time.Now()
		}
		_ = stream.Flush() // a broken connection ends the request's context
		select {
		case <-r.Context().Done():
			return nil
		case <-s.stopping:
			return nil
		case <-time.After(streamPoll):
		}
		if found, err = assembly.Find(r.Context(), s.Board, blackboard.Project{}, found.ID); err != nil {
			s.report(r, err)
			tell(w, "error", failure{err.Error()})
			return nil
		}
	}
}

func tell[T news | failure](w http.ResponseWriter, event string, data T) {
	text, _ := json.Marshal(data) // both have a JSON form, which holds no line break
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, text)
}
