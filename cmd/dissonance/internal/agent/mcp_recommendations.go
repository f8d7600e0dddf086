package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
)

type listing struct {
	All   bool `json:"all,omitempty" jsonschema:"Also list critiques, quiet weeks and unfinished runs."`
	Limit uint `json:"limit,omitempty" jsonschema:"The most to list. The default is 20."`
}

type summary struct {
	ID       string       `json:"id"`
	Protocol run.Protocol `json:"protocol"`
	Status   run.Status   `json:"status"`
	Created  time.Time    `json:"created"`
	Subject  string       `json:"subject"`
	Titles   []string     `json:"titles,omitempty"`
}

type summaries struct {
	Runs  []summary `json:"runs"`
	Total int       `json:"total" jsonschema:"How many there are, whatever the limit."`
}

func (s *server) listRecommendations(ctx context.Context, v visit, in listing) (summaries, error) {
	runs, err := assembly.List(ctx, s.board, v.project)
	runs = slices.DeleteFunc(runs, func(r run.Run) bool {
		return !in.All && !slices.Contains([]run.Status{run.Pending, run.Ratified, run.Rejected, run.Superseded}, r.Status)
	})
	out := summaries{Runs: []summary{}, Total: len(runs)}
	for _, r := range runs[:min(uint(len(runs)), cmp.Or(in.Limit, 20))] {
		out.Runs = append(out.Runs, summary{r.ID, r.Protocol, r.Status, r.Created, r.Subject(), r.Summary().Titles})
	}
	return out, err
}

func (s *server) readRecommendation(ctx context.Context, v visit, in runID) (report, error) {
	r, err := assembly.FindRecommendation(ctx, s.board, v.project, in.ID)
	if err != nil {
		return report{}, err
	}
	return reportOf(r)
}

type handoff struct {
	ID       string `json:"id"`
	Packages []int  `json:"packages" jsonschema:"Those still to be applied."`
	Handoff  string `json:"handoff" jsonschema:"Markdown."`
}

type handoffs struct {
	Handoffs []handoff `json:"handoffs"`
}

func (s *server) fetchHandoffs(ctx context.Context, v visit, _ struct{}) (handoffs, error) {
	backlog, err := assembly.Backlog(ctx, s.board, v.project)
	if err != nil {
		return handoffs{}, err
	}
	list := []handoff{}
	for _, e := range backlog.Unapplied {
		if len(list) == 0 || list[len(list)-1].ID != e.Run {
			list = append(list, handoff{ID: e.Run})
		}
		list[len(list)-1].Packages = append(list[len(list)-1].Packages, e.Package)
	}
	for i, h := range list {
		r, err := assembly.Find(ctx, s.board, v.project, h.ID)
		if err != nil {
			return handoffs{}, err
		}
		r.Packages = slices.DeleteFunc(r.Packages, func(p run.Package) bool { return !slices.Contains(h.Packages, p.Number) })
		list[i].Handoff = r.Handoff().Markdown()
	}
	return handoffs{list}, nil
}

type application struct {
	runID
	Packages []int `json:"packages,omitempty" jsonschema:"The default is all that were ratified."`
}

func (s *server) markApplied(ctx context.Context, v visit, in application) (application, error) {
	r, err := assembly.FindRecommendation(ctx, s.board, v.project, in.ID)
	if err == nil {
		err = assembly.Apply(ctx, s.board, r.ID, in.Packages, time.Time{}, "an agent, over MCP")
	}
	if err != nil {
		return in, err
	}
	in.ID = r.ID
	if len(in.Packages) == 0 {
		in.Packages = r.Decision.Packages
	}
	return in, nil
}
