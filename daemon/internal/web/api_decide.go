package web

import (
	"context"
	"net/http"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/configs"
)

type ratification struct {
	Packages       []int  `json:"packages,omitempty" jsonschema:"Those to ratify. The default is the adopted ones."`
	AcceptDegraded bool   `json:"accept_degraded,omitempty" jsonschema:"Required where the seat was not independent."`
	Reason         string `json:"reason,omitempty" jsonschema:"A note on what is ratified, for the hand-off and for later assemblies."`
	Hash           string `json:"hash,omitempty" jsonschema:"Refuses any other text."`
}

type rejection struct {
	Reason string `json:"reason" jsonschema:"Later assemblies read it."`
	Hash   string `json:"hash,omitempty" jsonschema:"Refuses any other text."`
}

func (s *Server) postRatify(w http.ResponseWriter, r *http.Request) error {
	asked, err := readJSON[ratification](w, r)
	if err != nil {
		return err
	}
	if asked.Packages != nil && len(asked.Packages) == 0 {
		return configs.Invalidf("packages is empty; name some, leave it out for the adopted ones, or reject the run")
	}
	return s.replyDecision(w, r, ratify.Choice{
		Verdict: run.Ratified, Packages: asked.Packages, AcceptDegraded: asked.AcceptDegraded, Reason: asked.Reason, Hash: asked.Hash,
	})
}

func (s *Server) postReject(w http.ResponseWriter, r *http.Request) error {
	asked, err := readJSON[rejection](w, r)
	if err != nil {
		return err
	}
	return s.replyDecision(w, r, ratify.Choice{Verdict: run.Rejected, Reason: asked.Reason, Hash: asked.Hash})
}

func (s *Server) replyDecision(w http.ResponseWriter, r *http.Request, choice ratify.Choice) error {
	found, err := s.run(r, assembly.FindRecommendation)
	if err != nil {
		return err
	}
	warnings, err := assembly.Overtaken(r.Context(), s.Board, found)
	if err != nil {
		return err
	}
	choice.Via, choice.Advice = "API", ratify.Advice{
		Reason:         `give it with "reason"`,
		AcceptDegraded: `add "accept_degraded": true to ratify it all the same`,
		Packages:       `name those that you want with "packages", or reject it`,
	}
	decided, err := s.decide(r.Context(), found, choice)
	if err != nil {
		return err
	}
	decided.Warnings = warnings
	return reply(w, http.StatusOK, decided)
}

// decide is the one way from a request to a decision.
func (s *Server) decide(ctx context.Context, found run.Run, choice ratify.Choice) (run.Run, error) {
	choice.OnRatify = s.Settings().Hooks.OnRatify
	decided, err := ratify.Decide(context.WithoutCancel(ctx), s.Board, found.ID, choice)
	if err != nil && found.Status != run.Pending {
		err = recast(err, http.StatusConflict)
	}
	if err == nil {
		s.Log.Info("decided", "run", decided.ID, "verdict", decided.Status, "via", choice.Via)
	}
	return decided, err
}
