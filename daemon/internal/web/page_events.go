package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"dissonance/telemetry"
)

// An eventsView is one page of the events behind a signal or a figure.
type eventsView struct {
	frame
	telemetry.Explanation
	Signal *signalView
	// Name is the figure in words. Back is the retrospective that it is part of, and Within that one's heading.
	Name, Back, Within string
	// Earlier and Later are the pages on either side, where there are any.
	Earlier, Later string
	// Changed warns that the blackboard no longer gives what a run froze.
	Changed string
}

func (s *Server) eventsPage(w http.ResponseWriter, r *http.Request, v reviewView) error {
	of := r.URL.Query().Get("of")
	v.Title = inWords(of)
	view := eventsView{frame: v.frame, Name: inWords(of), Back: "/retrospective?" + v.query(0), Within: v.Project.Name + " · " + dates(v.review.window)}
	if err := s.explain(r, &view, v.review, of); err != nil {
		return err
	}
	return s.render(w, http.StatusOK, "events", view)
}

// explain fills in the page of events that the request asks for.
func (s *Server) explain(r *http.Request, v *eventsView, in review, of string) error {
	skip, err := number(r, "skip", 0)
	if err != nil {
		return err
	}
	if v.Explanation, err = s.Board.ExplainPage(r.Context(), in.project, in.window, in.settings, of, skip, eventsShown); err != nil {
		return recast(err, http.StatusNotFound)
	}
	skipping := func(n int) string {
		query := r.URL.Query()
		query.Set("skip", strconv.Itoa(n))
		return r.URL.Path + "?" + query.Encode()
	}
	all := max(v.Total, v.TotalCases)
	if all-skip > eventsShown {
		v.Earlier = skipping(skip + eventsShown)
	}
	if skip > 0 {
		v.Later = skipping(max(0, min(skip, all)-eventsShown))
	}
	return nil
}

// Shown says which of the events are on this page, where that is not all of them.
func (v eventsView) Shown() string {
	last := v.Total - v.Skip
	switch len(v.Events) {
	case v.Total:
		return ""
	case 0:
		return ", none of them this far back"
	}
	return fmt.Sprintf(", showing %s to %s", grouped(last-len(v.Events)+1), grouped(last))
}

// inWords turns "errors,agent=builder" into "errors · agent builder".
func inWords(of string) string {
	figure, narrowing, narrowed := strings.Cut(of, ",")
	if !narrowed {
		return of
	}
	return strings.ReplaceAll(figure, "_", " ") + " · " + strings.Replace(narrowing, "=", " ", 1)
}

// citationPage shows a fact as the run froze it, and the events behind it now.
func (s *Server) citationPage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.frozen(r)
	if err != nil {
		return err
	}
	then, of := found.Evidence.Retrospective, r.URL.Query().Get("of")
	in := review{window: then.Window, settings: s.Settings()}
	if in.project, err = s.findProject(r.Context(), found.Root); err != nil {
		return err
	}
	v := eventsView{frame: newRunView(found, inWords(of)+" · ").frame, Name: inWords(of), Back: "/runs/" + found.ID, Within: found.Heading()}
	signal, isSignal := found.Evidence.Signal(of)
	if isSignal { // a late import can change the signal's rank, and with that its id
		of, v.Signal = string(signal.Kind)+":"+signal.Subject, new(newSignalView(signal, ""))
	}
	if err := s.explain(r, &v, in, of); err != nil && (!isSignal || statusOf(err) != http.StatusNotFound) {
		return err
	}
	if !isSignal {
		v.Back, v.Changed = v.Back+"/evidence", figureChanged(then.Sheet().Figures(), v.Explanation)
	} else if v.Summary != signal.Summary {
		v.Changed = changedSince + "this signal. Above is what the assembly saw, and below is what the blackboard gives now."
	}
	return s.render(w, http.StatusOK, "events", v)
}

const changedSince = "The events or the settings have changed since the run froze "

// figureChanged compares a figure with what a run froze. A count that is as it was may still be of other events, if others have moved.
func figureChanged(frozen []telemetry.Figure, now telemetry.Explanation) string {
	at := slices.IndexFunc(frozen, func(f telemetry.Figure) bool { return f.Of == now.ID })
	switch {
	case at >= 0 && frozen[at].Value != now.Count():
		return fmt.Sprintf("%sthis figure. The assembly saw %s, and the blackboard now gives %s. A late import, a change of branch or a prune does that.",
			changedSince, frozen[at].Text, humanize.Comma(now.Count()))
	case !slices.Equal(frozen, now.Retrospective.Sheet().Figures()):
		return changedSince + "its evidence. Below is what the blackboard gives now, which may not be the very events that were counted."
	}
	return ""
}
