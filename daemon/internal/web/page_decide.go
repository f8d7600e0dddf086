package web

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// hookPatience is a little longer than on_ratify may run.
const hookPatience = 70 * time.Second

// A decisionForm is what a person has entered, kept so that a refusal loses none of it.
type decisionForm struct {
	Chosen         []int
	AcceptDegraded bool
	Note, Reason   string
	Edits          []ratify.Edit
	// Refused is set once it has been sent in vain, and Rejecting if that was to reject.
	Refused, Rejecting bool
	// warned are the packages that the page showed as decided on in another run.
	warned []int
}

func decisionFormIn(fields url.Values, found run.Run) decisionForm {
	return decisionForm{
		Chosen: packageNumbers(fields["package"]), AcceptDegraded: fields.Get("accept_degraded") != "", Note: fields.Get("note"), Reason: fields.Get("reason"),
		Edits: editsIn(fields, found), warned: packageNumbers(fields["warned"]),
	}
}

func packageNumbers(texts []string) (numbers []int) {
	for _, text := range texts {
		number, _ := strconv.Atoi(text) // 0 is refused as no package's number
		numbers = append(numbers, number)
	}
	return numbers
}

// Has reports whether a package is ticked.
func (f decisionForm) Has(number int) bool { return slices.Contains(f.Chosen, number) }

// Typed is all that was written in the form, for a run that no longer has one.
func (v runView) Typed() string {
	texts := []string{v.Form.Note, v.Form.Reason}
	for _, p := range v.Run.Packages {
		if e := v.Form.Edit(p); e.Open {
			texts = append(texts, e.Text, e.Checks)
		}
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }), "\n\n")
}

// addForm fills the form as it was refused, or else ticks the adopted packages that have not been decided on in another run.
func (s *Server) addForm(ctx context.Context, v *runView, refused refusedForm) (err error) {
	if v.Run.Status == run.Pending {
		v.Elsewhere, err = assembly.DecidedElsewhere(ctx, s.Board, v.Run)
	}
	v.Form.Chosen = slices.DeleteFunc(v.Run.Adopted(), func(number int) bool { return v.Elsewhere[number].Run != "" })
	if decides(refused.act) && len(refused.fields) > 0 { // one that could not be read has none
		v.Form = decisionFormIn(refused.fields, v.Run)
	}
	v.Form.Refused, v.Form.Rejecting = decides(refused.act), refused.act == "reject"
	return err
}

func (s *Server) actRatify(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	form := decisionFormIn(r.PostForm, found)
	if found.Status == run.Pending {
		if err := s.checkTicks(r.Context(), found, form); err != nil {
			return err
		}
	}
	edits := slices.DeleteFunc(form.Edits, func(e ratify.Edit) bool { return !form.Has(e.Package) })
	return s.settle(w, r, found, ratify.Choice{Verdict: run.Ratified, Packages: form.Chosen, AcceptDegraded: form.AcceptDegraded, Reason: form.Note, Edits: edits})
}

// checkTicks refuses a form with no tick, which must not stand for the adopted packages,
// and one that ticks a package that was decided on in another run after the page was shown.
func (s *Server) checkTicks(ctx context.Context, found run.Run, form decisionForm) error {
	if len(form.Chosen) == 0 {
		return configs.Invalidf("tick at least one package, or reject the recommendation")
	}
	elsewhere, err := assembly.DecidedElsewhere(ctx, s.Board, found)
	for _, number := range slices.Sorted(maps.Keys(elsewhere)) {
		if other := elsewhere[number]; form.Has(number) && !slices.Contains(form.warned, number) {
			return refuse(http.StatusConflict, "package %d has been %s meanwhile, in run %s; untick it, or press again to ratify it all the same", number, other.Fate, other.Run)
		}
	}
	return err
}

func (s *Server) actReject(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	return s.settle(w, r, found, ratify.Choice{Verdict: run.Rejected, Reason: r.PostFormValue("reason")})
}

// settle records a decision on the text that the page showed. Asking again for the one on record is no failure.
func (s *Server) settle(w http.ResponseWriter, r *http.Request, found run.Run, choice ratify.Choice) error {
	choice.Via, choice.Hash = "inbox", r.PostFormValue("hash")
	if choice.Hash == "" {
		return configs.Invalidf("the form does not name the text that it decides on; read the recommendation, and send it again")
	}
	choice.Advice = ratify.Advice{AcceptDegraded: "tick the box that accepts this to ratify it all the same", Packages: "tick those that you want, or reject it"}
	if _, err := s.decide(r.Context(), found, choice); err != nil && !choice.Made(s.afresh(r, found)) {
		return err
	}
	return toRun(w, r, found.ID)
}

// afresh is a run as it is now, or as it was if it cannot be read.
func (s *Server) afresh(r *http.Request, was run.Run) run.Run {
	if now, err := assembly.Find(r.Context(), s.Board, blackboard.Project{}, was.ID); err == nil {
		return now
	}
	return was
}

// addDelivery says that on_ratify is still at work on a run's hand-off, or why it did not take it.
func (s *Server) addDelivery(ctx context.Context, v *runView) error {
	if v.Run.Status != run.Ratified {
		return nil
	}
	list, err := ratify.UndeliveredSince(ctx, s.Board, v.Run.Decision.Time)
	for _, u := range list {
		switch {
		case u.Run != v.Run.ID:
		case u.Failure == "" && time.Since(u.Time) < hookPatience:
			v.Delivering = true
		default:
			v.Undelivered = u.String()
		}
	}
	return err
}
