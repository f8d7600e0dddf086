package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
)

// A reviewView is a page about one project's window, which the reader may change.
type reviewView struct {
	frame
	picker
	Period   period
	Warnings []string
	review   review
}

func (s *Server) reviewView(r *http.Request, f frame) (v reviewView, err error) {
	v.frame, v.Period = f, periodOf(r)
	if v.picker, err = s.pick(r); err != nil {
		return v, err
	}
	if v.Project.ID == 0 {
		return v, refuse(http.StatusNotFound, "there is no project yet; run `dissonance retro` in a repository")
	}
	v.review, err = s.reviewOf(r.Context(), v.Project, v.Period)
	v.Period.Window = cmp.Or(v.Period.Window, v.review.settings.Retrospective.Window.String())
	v.Warnings = v.review.warnings
	return v, err
}

// query names the project, and the window that lies so many back.
func (v reviewView) query(back int) string {
	window := v.review.window
	length := window.Until.Sub(window.Since)
	until := window.Until.Add(-time.Duration(back) * length)
	spelt := until.Format(time.RFC3339)
	if until.Equal(until.Truncate(24 * time.Hour)) {
		spelt = until.Format(time.DateOnly)
	}
	return url.Values{"project": {v.Project.Root}, "until": {spelt}, "window": {configs.Duration(length).String()}}.Encode()
}

func (s *Server) retrospectivePage(w http.ResponseWriter, r *http.Request) error {
	v, err := s.reviewView(r, frame{Title: "Retrospective", Section: "/retrospective"})
	if err != nil {
		return err
	}
	retro, err := s.Board.Retrospective(r.Context(), v.Project, v.review.window, v.review.settings)
	if err != nil {
		return err
	}
	news, err := assembly.ViewNews(r.Context(), s.Board, v.Project, v.review.settings, retro.Window.Until)
	if err != nil {
		return err
	}
	view := struct {
		reviewView
		News           run.News
		Retro          retroView
		Earlier, Later string
	}{reviewView: v, News: news, Retro: newRetroView(retro, "/retrospective/events?"+v.query(0)+"&of="), Earlier: "/retrospective?" + v.query(1)}
	if retro.Window.Until.Before(time.Now()) {
		view.Later = "/retrospective?" + v.query(-1)
	}
	return s.render(w, http.StatusOK, "retrospective", view)
}

// An eventsView is the events behind a signal or a figure.
type eventsView struct {
	frame
	telemetry.Explanation
	Signal *signalView
	// Back is the retrospective that the figure is part of, and Within its heading.
	Back, Within string
	// Changed is set where the blackboard no longer gives the signal that a run froze.
	Changed bool
}

func (s *Server) eventsPage(w http.ResponseWriter, r *http.Request) error {
	of := r.URL.Query().Get("of")
	v, err := s.reviewView(r, frame{Title: of, Section: "/retrospective"})
	if err != nil {
		return err
	}
	view := eventsView{frame: v.frame, Back: "/retrospective?" + v.query(0), Within: v.Project.Name + " · " + dates(v.review.window)}
	if view.Explanation, err = s.Board.Explain(r.Context(), v.Project, v.review.window, v.review.settings, of, eventsShown); err != nil {
		return recast(err, http.StatusNotFound)
	}
	return s.render(w, http.StatusOK, "events", view)
}

func (s *Server) frozen(r *http.Request) (run.Run, error) {
	found, err := s.run(r, assembly.Find)
	if err == nil && found.Evidence == nil {
		err = refuse(http.StatusNotFound, "run %s has frozen no evidence", found.ID)
	}
	return found, err
}

func (s *Server) evidencePage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.frozen(r)
	if err != nil {
		return err
	}
	v := newRunView(found, "Evidence · ")
	return s.render(w, http.StatusOK, "evidence", struct {
		runView
		Retro retroView
	}{v, newRetroView(found.Evidence.Retrospective, v.events())})
}

// citationPage shows a fact as the run froze it, and the events behind it.
func (s *Server) citationPage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.frozen(r)
	if err != nil {
		return err
	}
	project, err := s.findProject(r.Context(), found.Root)
	if err != nil {
		return err
	}
	of := r.URL.Query().Get("of")
	v := eventsView{frame: newRunView(found, of+" · ").frame, Back: "/runs/" + found.ID, Within: found.Heading()}
	signal, isSignal := found.Evidence.Signal(of)
	name := of
	if isSignal { // a late import can change the signal's rank, and with that its id
		name, v.Signal = string(signal.Kind)+":"+signal.Subject, new(newSignalView(signal, ""))
	}
	v.Explanation, err = s.Board.Explain(r.Context(), project, found.Evidence.Retrospective.Window, s.Settings(), name, eventsShown)
	if err != nil && (!isSignal || statusOf(err) != http.StatusBadRequest) {
		return recast(err, http.StatusNotFound)
	}
	v.ID, v.Changed = of, isSignal && v.Summary != signal.Summary
	return s.render(w, http.StatusOK, "events", v)
}

// examplesInBrief is how many of a signal's cases are shown beside a package.
const examplesInBrief = 3

type signalView struct {
	telemetry.Signal
	// Link leads to the events behind it.
	Link string
}

// newSignalView takes the address of the events behind a name, less the name.
func newSignalView(signal telemetry.Signal, events string) signalView {
	if events == "" {
		return signalView{Signal: signal}
	}
	return signalView{signal, events + url.QueryEscape(signal.ID)}
}

// Brief returns the most telling cases, less one that is quoted as the cause.
func (s signalView) Brief() []telemetry.Example {
	return slices.DeleteFunc(slices.Clone(s.Examples[:min(len(s.Examples), examplesInBrief)]), func(e telemetry.Example) bool {
		return s.Cause != nil && e.Ref == s.Cause.Ref && e.Text == s.Cause.Text
	})
}

// dates spells a window by its first and last day.
func dates(w telemetry.Window) string {
	return w.Since.Format("2 Jan") + " to " + w.Until.Add(-time.Millisecond).Format("2 Jan 2006")
}
