package web

import (
	"fmt"
	"net/http"
	"strconv"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
)

// A caseListView is a package's cases, to be marked.
type caseListView struct {
	run.CaseList
	Run string
	// Open is set where a person has just marked one of them.
	Open bool
}

// addCases sets the person's marks beside the run's packages.
func (s *Server) addCases(r *http.Request, v *runView) error {
	docket, err := assembly.Docket(r.Context(), s.Board, v.Run, s.Settings())
	if err != nil {
		return err
	}
	for i := range v.Packages {
		p := &v.Packages[i]
		p.List = caseListView{docket.Packages[i], v.Run.ID, r.URL.Query().Get("cases") == strconv.Itoa(p.Number)}
	}
	return nil
}

// A caseView is the page of one case among its steps.
type caseView struct {
	frame
	Run   run.Run
	Case  run.ListedCase
	List  run.CaseList
	Scene telemetry.Scene
	Event *telemetry.Event
	// Previous and Next are the numbers of its neighbours in the package, or 0.
	Previous, Next int
}

func (s *Server) casePage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	docket, err := assembly.Docket(r.Context(), s.Board, found, s.Settings())
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(r.PathValue("number")) // 0 is refused as no case's number
	v := caseView{frame: newRunView(found, fmt.Sprintf("Case %d · ", number)).frame, Run: found}
	if v.Case, v.List, err = docket.Case(number); err != nil {
		return recast(err, http.StatusNotFound)
	}
	project, err := s.Board.Project(r.Context(), found.Root)
	if err != nil {
		return err
	}
	if v.Scene, v.Event, err = s.Board.Surroundings(r.Context(), project, v.Case.Case); err != nil {
		return err
	}
	if number > v.List.Cases[0].Number {
		v.Previous = number - 1
	}
	if number < v.List.Cases[len(v.List.Cases)-1].Number {
		v.Next = number + 1
	}
	return s.render(w, http.StatusOK, "case", v)
}

// actMark takes the one button that was pressed: its name is the mark, and its value the case's number.
func (s *Server) actMark(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	number, called, err := markIn(r)
	if err != nil {
		return err
	}
	_, list, err := found.Docket(nil, configs.Signals{}).Case(number)
	if err == nil {
		err = ratify.Mark(r.Context(), s.Board, found.ID, map[int]telemetry.Called{number: called})
	}
	if err != nil {
		return err
	}
	back := fmt.Sprintf("/runs/%s?cases=%d#case-%d", found.ID, list.Package, number)
	if r.PostFormValue("alone") != "" {
		back = fmt.Sprintf("/runs/%s/cases/%d", found.ID, number)
	}
	http.Redirect(w, r, back, http.StatusSeeOther)
	return nil
}

func markIn(r *http.Request) (number int, called telemetry.Called, err error) {
	pressed := 0
	for name, mark := range map[string]telemetry.Called{"right": telemetry.Right, "wrong": telemetry.Wrong, "clear": telemetry.Unmarked} {
		for _, value := range r.PostForm[name] {
			number, _ = strconv.Atoi(value) // 0 is refused as no case's number
			called, pressed = mark, pressed+1
		}
	}
	if pressed != 1 {
		return 0, "", configs.Invalidf("the form must mark exactly one case; reload the recommendation")
	}
	return number, called, nil
}
