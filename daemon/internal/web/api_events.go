package web

import (
	"context"
	"net/http"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// A receipt says that a batch is on disk.
type receipt struct {
	Read  int `json:"read" jsonschema:"The events in the batch."`
	Added int `json:"added" jsonschema:"Those that were new."`
}

func (s *Server) postEvents(w http.ResponseWriter, r *http.Request) error {
	return s.receive(w, r, func(project blackboard.Project, batch []byte) error {
		events, err := ingest.DecodeEvents(r.Context(), batch)
		if err != nil {
			return err
		}
		if len(events) == 0 {
			return configs.Invalidf("the body holds no event; send JSON Lines or a JSON array, with a time and a kind in each")
		}
		added, err := s.store(r.Context(), project, events)
		if err != nil {
			return err
		}
		return reply(w, http.StatusOK, receipt{Read: len(events), Added: added})
	})
}

// receive reads a batch once there is room for it in memory.
func (s *Server) receive(w http.ResponseWriter, r *http.Request, use func(blackboard.Project, []byte) error) error {
	project, err := s.project(r)
	if err != nil {
		return err
	}
	select {
	case s.batches <- struct{}{}:
		defer func() { <-s.batches }()
	case <-r.Context().Done():
		return r.Context().Err()
	}
	batch, err := readBody(w, r, maxBatch)
	if err != nil {
		return err
	}
	return use(project, batch)
}

// store returns once the events are synced to disk, all of them or none.
func (s *Server) store(ctx context.Context, project blackboard.Project, events []telemetry.Event) (added int, err error) {
	if len(events) == 0 {
		return 0, nil
	}
	delivery := blackboard.NewDelivery(project, events)
	s.storing.Lock()
	defer s.storing.Unlock()
	if added, err = s.Board.Deliver(ctx, delivery); err != nil {
		return 0, refuse(http.StatusServiceUnavailable, "the batch was not stored: %w; send it again", err)
	}
	s.metrics.events.Add(float64(added))
	return added, nil
}
