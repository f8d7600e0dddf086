package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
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

// reviewed serves a page about the project and window that a request names.
// A window that cannot be read gets the form back, with what was typed and why it was refused.
func (s *Server) reviewed(f frame, serve func(http.ResponseWriter, *http.Request, reviewView) error) handler {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		v := reviewView{frame: f, Period: periodOf(r)}
		if v.picker, err = s.pick(r); err != nil {
			return err
		}
		if v.Project.ID == 0 {
			return refuse(http.StatusNotFound, "there is no project yet; run `dissonance retro` in a repository")
		}
		v.Root = v.Project.Root
		if _, err := v.Period.window(s.Settings()); err != nil {
			v.Warnings = []string{capital(err.Error()) + "."}
			return s.render(w, http.StatusBadRequest, "unread-window", v)
		}
		if v.review, err = s.reviewOf(r.Context(), v.Project, v.Period); err != nil {
			return err
		}
		v.asked, v.Warnings = v.Period, v.review.warnings
		v.Period.Window = cmp.Or(v.Period.Window, v.review.settings.Retrospective.Window.String())
		return serve(w, r, v)
	}
}

// query names the project, and the window that lies so many back.
func (v reviewView) query(back int) string {
	window := v.review.window
	until := window.Until.Add(-time.Duration(back) * window.Until.Sub(window.Since))
	spelt := until.Format(time.RFC3339Nano)
	if until.Equal(until.Truncate(24 * time.Hour)) {
		spelt = until.Format(time.DateOnly)
	}
	return url.Values{"project": {v.Project.Root}, "until": {spelt}, "window": {v.Period.Window}}.Encode()
}

func (s *Server) retrospectivePage(w http.ResponseWriter, r *http.Request, v reviewView) error {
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

// dates spells a window by its first and last day, with both years where they differ.
func dates(w telemetry.Window) string {
	last, layout := w.Until.Add(-time.Millisecond), "2 Jan"
	if last.Year() != w.Since.Year() {
		layout = "2 Jan 2006"
	}
	return w.Since.Format(layout) + " to " + last.Format("2 Jan 2006")
}
