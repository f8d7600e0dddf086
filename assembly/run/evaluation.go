package run

import "dissonance/selector"

// Eval measures the other protocols on items whose answers are known.
const Eval Protocol = "eval"

// An Evaluation is what an eval run measured.
type Evaluation struct {
	// HeldOut is set where the seed draws on scenarios that no prompt was tuned on.
	HeldOut  bool               `json:"held_out"`
	Machine  string             `json:"machine"`
	Trials   []Trial            `json:"trials"`
	Audition *selector.Audition `json:"audition,omitempty"`
	Cases    *CaseTrial         `json:"cases,omitempty"`
}

// A Trial is one set of items, with one model as the members and one in the seat.
type Trial struct {
	Set     string `json:"set"`
	Members string `json:"members"`
	Seat    string `json:"seat"`
	Items   int    `json:"items"`
	Arms    []Arm  `json:"arms"`
	// Contrasts set the arm under test against each of the others.
	Contrasts []Contrast `json:"contrasts,omitempty"`
	Baseline  *Baseline  `json:"baseline,omitempty"`
	// SameMistake is how often the two models gave the same answer, where both were wrong.
	SameMistake *Estimate   `json:"same_mistake,omitempty"`
	Judgements  []Judgement `json:"judgements,omitempty"`
	NotMeasured []string    `json:"not_measured,omitempty"`
}

// An Estimate is a share, or a difference of shares, with its 95% interval. Of is the fewest cases behind any part of it.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Of    int     `json:"of"`
}

// Rates say how well a critic tells flawed from sound. One that no item bears on is nil.
type Rates struct {
	Found       *Estimate `json:"found"`
	FalseAlarms *Estimate `json:"false_alarms"`
	// Score is Found less FalseAlarms, and so zero for a critic that guesses or always objects.
	Score *Estimate `json:"score"`
	// Right is the share of exact answers: the right kind of flaw, step or number, or rightly none.
	Right *Estimate `json:"right"`
}

// An Arm is one way of going about a trial's items.
type Arm struct {
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	Rates
	// Decided is the share of the members' decisions that were right after this arm's objections.
	Decided     *Estimate `json:"decided_right"`
	TurnedRight *Estimate `json:"turned_right"`
	TurnedWrong *Estimate `json:"turned_wrong"`
	// Failed counts the items with no valid reply. They are in no figure.
	Failed       int `json:"failed"`
	PromptTokens int `json:"prompt_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// A Contrast is one arm's rates less another's, on the items that both answered.
type Contrast struct {
	Arm     string `json:"arm"`
	Against string `json:"against"`
	Rates
}

// A Baseline is the one answer that is right most often.
type Baseline struct {
	Answer string   `json:"answer"`
	Right  Estimate `json:"right"`
}

// A Judgement is how often a blind judge preferred one arm's words to another's. Words are totals over the items.
type Judgement struct {
	Judge        string       `json:"judge"`
	Arm          string       `json:"arm"`
	Against      string       `json:"against"`
	Items        int          `json:"items"`
	Words        int          `json:"words"`
	WordsAgainst int          `json:"words_against"`
	Criteria     []Preference `json:"criteria"`
}

// A Preference is a judge's on one criterion. A half is no preference.
type Preference struct {
	Criterion string    `json:"criterion"`
	Preferred *Estimate `json:"preferred"`
}
