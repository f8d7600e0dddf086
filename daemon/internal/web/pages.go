package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"dissonance/assembly/run"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed static
	staticFiles embed.FS
)

func (s *Server) addPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /enter/{code}", s.enter)
	for pattern, handle := range map[string]handler{
		"GET /{$}":                       s.inboxPage,
		"GET /history":                   s.historyPage,
		"GET /ledger":                    s.ledgerPage,
		"GET /seating":                   s.reviewed(frame{Title: "Seating", Section: "/seating"}, s.seatingPage),
		"GET /retrospective":             s.reviewed(frame{Title: "Retrospective", Section: "/retrospective"}, s.retrospectivePage),
		"GET /retrospective/events":      s.reviewed(frame{Title: "Events", Section: "/retrospective"}, s.eventsPage),
		"GET /rules":                     s.reviewed(frame{Title: "Rules", Section: "/rules"}, s.rulesPage),
		"GET /runs/{id}":                 s.runPage,
		"GET /runs/{id}/apply":           s.applyPage,
		"GET /runs/{id}/cases/{number}":  s.casePage,
		"GET /runs/{id}/events":          s.getStream,
		"GET /runs/{id}/transcript":      s.transcriptPage,
		"GET /runs/{id}/evidence":        s.evidencePage,
		"GET /runs/{id}/evidence/events": s.citationPage,
		"GET /act/":                      leaveAct,
		"GET /static/{file}":             serveStatic,
		"/":                              noPage,
	} {
		mux.Handle(pattern, s.page(toRead, handle))
	}
	for pattern, handle := range map[string]handler{
		"POST /act/convene":           s.actConvene,
		"POST /act/runs/{id}/mark":    s.actMark,
		"POST /act/runs/{id}/ratify":  s.actRatify,
		"POST /act/runs/{id}/reject":  s.actReject,
		"POST /act/runs/{id}/apply":   s.actApply,
		"POST /act/runs/{id}/applied": s.actApplied,
		"POST /act/runs/{id}/cancel":  s.actCancel,
		"POST /act/runs/{id}/resume":  s.actResume,
	} {
		mux.Handle(pattern, s.page(toAct, s.act(handle)))
	}
}

func (s *Server) page(needs pass, handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.holds(r, needs) {
			s.locked(w, r, "This browser has not been let in")
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		if err := handle(w, r); err != nil {
			status := s.report(r, err)
			s.renderOrFail(w, r, status, "problem", problemView{frame{Title: http.StatusText(status)}, err.Error()})
		}
	})
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	// The types are stated, since the system's table may be wrong and browsers are told not to guess.
	media := map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	text, err := staticFiles.ReadFile("static/" + r.PathValue("file"))
	if err != nil {
		return noPage(w, r)
	}
	send(w, http.StatusOK, media[path.Ext(r.URL.Path)], text)
	return nil
}

func noPage(_ http.ResponseWriter, r *http.Request) error {
	return refuse(http.StatusNotFound, "there is no page at %.80s", r.URL.Path)
}

// A frame is what the layout needs of every page.
type frame struct {
	Title string
	// Section is the path of the navigation's current link.
	Section string
	// Follow is the id of a run whose news refreshes the page.
	Follow string
	// Root is the page's project, if it has one, and asked the window that its reader chose. The top links keep both.
	Root  string
	asked period
}

type problemView struct {
	frame
	Problem string
}

// lockedStyle is inline, because the style sheet needs a pass too.
const lockedStyle = "body{max-width:34rem;margin:20vh auto 0;padding:0 1.5rem;font:1.05rem/1.6 system-ui,sans-serif}" +
	"h1{font:600 1.7rem/1.2 Charter,Georgia,serif}"

func (s *Server) locked(w http.ResponseWriter, r *http.Request, why string) {
	hash := sha256.Sum256([]byte(lockedStyle))
	w.Header().Set("Content-Security-Policy",
		strings.Replace(contentPolicy, "style-src 'self'", "style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'", 1))
	s.renderOrFail(w, r, http.StatusUnauthorized, "locked", struct {
		Why    string
		Style  template.CSS
		Posted bool
	}{why, lockedStyle, r.Method == http.MethodPost})
}

func parseTemplates() (*template.Template, error) {
	return template.New("").Funcs(templateFunctions()).ParseFS(templateFiles, "templates/*.html")
}

// render sends a whole page or nothing.
func (s *Server) render(w http.ResponseWriter, status int, name string, view any) error {
	templates, err := s.templates()
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, name, view); err != nil {
		return err
	}
	send(w, status, "text/html", bytes.Map(visible, page.Bytes()))
	return nil
}

func (s *Server) renderOrFail(w http.ResponseWriter, r *http.Request, status int, name string, view any) {
	if err := s.render(w, status, name, view); err != nil {
		s.fail(w, r, err)
	}
}

// visible exposes the characters that could hide or reorder the text that a person decides on.
func visible(r rune) rune {
	if !unicode.IsSpace(r) && run.Printable(string(r)) == "" {
		return utf8.RuneError
	}
	return r
}
