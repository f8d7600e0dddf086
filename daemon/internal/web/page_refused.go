package web

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
)

// mostRefusedForms is how many are kept for their pages to show.
const mostRefusedForms = 8

// A refusedForm is a form that could not be carried out, with why.
type refusedForm struct {
	code string
	// page is the path that shows it, and act the last part of the one that it was sent to.
	page, act string
	status    int
	problem   string
	fields    url.Values
}

type refusedForms struct {
	mutex sync.Mutex
	forms []refusedForm
}

func (f *refusedForms) keep(form refusedForm) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.forms = append(slices.Delete(f.forms, 0, max(0, len(f.forms)+1-mostRefusedForms)), form)
}

// drop forgets those of a page that have been made good, so that the browser's history does not repeat them.
func (f *refusedForms) drop(page, act string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.forms = slices.DeleteFunc(f.forms, func(form refusedForm) bool {
		return form.page == page && (form.act == act || decides(form.act) && decides(act))
	})
}

// shownBy returns the form that a page's address names. With none, only the status is set.
func (f *refusedForms) shownBy(r *http.Request) refusedForm {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	code := r.URL.Query().Get("refused")
	if i := slices.IndexFunc(f.forms, func(form refusedForm) bool { return form.code == code && form.page == r.URL.Path }); i >= 0 {
		return f.forms[i]
	}
	return refusedForm{status: http.StatusOK}
}

func decides(act string) bool { return act == "ratify" || act == "reject" }

// act sends the browser back to a form's page when the form is refused. That page shows
// why, with all that was typed, at an address that can be reloaded.
func (s *Server) act(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		page, act := pageOf(r.URL.Path), path.Base(r.URL.Path)
		err := handle(w, r)
		if err == nil {
			s.refused.drop(page, act)
			return nil
		}
		form := refusedForm{rand.Text(), page, act, s.report(r, err), err.Error(), r.PostForm}
		s.refused.keep(form)
		query := url.Values{"refused": {form.code}}
		for _, name := range map[string][]string{"apply": {"package", "undo"}, "convene": {"project"}}[act] { // what the page was asked for
			query[name] = r.PostForm[name]
		}
		http.Redirect(w, r, (&url.URL{Path: page, RawQuery: query.Encode()}).String(), http.StatusSeeOther)
		return nil
	}
}

// pageOf is the page that holds the form with this address.
func pageOf(address string) string {
	rest, ofRun := strings.CutPrefix(address, "/act/runs/")
	switch id, act, _ := strings.Cut(rest, "/"); {
	case !ofRun:
		return "/"
	case act == "apply":
		return "/runs/" + id + "/apply"
	default:
		return "/runs/" + id
	}
}

// leaveAct takes a browser that asks for a form's address to the form's page.
func leaveAct(w http.ResponseWriter, r *http.Request) error {
	http.Redirect(w, r, (&url.URL{Path: pageOf(r.URL.Path)}).String(), http.StatusSeeOther)
	return nil
}
