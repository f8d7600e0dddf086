package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// seated scripts a seat that believes in the excerpts that hold any of these words, and in no others.
func seated(words ...string) script {
	return func(c chat) string {
		switch {
		case !c.OneToken:
			return c.Reply()
		case slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.Excerpt(), word) }):
			return "BELIEF 0.95"
		}
		return "BELIEF 0.02"
	}
}

func TestAFindingFromConversationsComesWithItsCases(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "").naggingWeek()
	out, _ := w.Exits(0, "convene", troubledUntil, "--json")
	equal(t, "the check", gjson.Get(out, "packages.0.checks.0.[kind,commands,paths]|@ugly").Raw, `["run-before",["go test ./..."],["**/*.go"]]`)
	equal(t, "the replay", gjson.Get(out, "packages.0.replay.[occasions,stops,cases_caught]|@ugly").Raw, "[12,7,5]")
	for i, c := range gjson.Get(out, "packages.0.cases").Array() {
		equal(t, "a case", c.Get("[conversation,quote,doubted]|@ugly").Raw, fmt.Sprintf(`["nagged-%d",%q,false]`, i, naggings[i]))
	}
	mustLack(t, gjson.Get(out, "packages.0.change").Str, naggings...)
	explained, _ := w.Exits(0, "retro", troubledUntil, "--explain=F1")
	mustContain(t, explained, "F1: 5 cases", "ran git commit -m 'step 3' > 12:04 person tests are broken 12:05 edited cart/total.go")
}

func TestTheSeatDoubtsAndCodeStrikes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels).naggingWeek()
	w.Ollama.Script(seated("tests"))
	r := w.Convene(0)
	p, o := r.Packages[0], r.Objections[0]
	equal(t, "the struck cases", fmt.Sprint(len(p.Struck()), p.Struck()[0].Quote, *p.Struck()[0].Belief), fmt.Sprint(1, naggings[4], 0.02))
	equal(t, "the objection", fmt.Sprint(o.Kind, o.Severity, o.Status, p.Disposition), fmt.Sprint(run.WeakEvidence, run.Minor, run.Upheld, run.Adopt))
	equal(t, "calls for an answer, when there is nothing to choose", len(w.Ollama.Chats("response")), 0)
	report, _ := w.Exits(0, "show")
	mustContain(t, report, "It doubted 1 case.", "read 5 of the 5 cases of F1 among 4 decoys", "toy volcano")
	w.Exits(0, "check")
}

func TestASeatThatLeansToNoStrikesOnlyWhatItPutsAmongTheDecoys(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels).naggingWeek()
	w.Ollama.Script(func(c chat) string { return strings.Replace(seated("tests")(c), "0.95", "0.3", 1) })
	struck := w.Convene(0).Packages[0].Struck()
	equal(t, "the struck cases", fmt.Sprint(len(struck), struck[0].Quote), fmt.Sprint(1, naggings[4]))
}

func TestASmallModelsMembersVoteUntilTheRestCouldChangeNothing(t *testing.T) {
	t.Parallel()
	for confidence, want := range map[string]string{"high": "2 [strategist]", "low": "3 []"} {
		w := newWorld(t, twoModels).naggingWeek()
		w.Ollama.Script(func(c chat) string {
			if c.Asks("vote") {
				return fmt.Sprintf(`{"vote": "adopt", "confidence": %q, "facts": ["F1"]}`, confidence)
			}
			return seated("tests")(c)
		})
		vote := w.Convene(0).Packages[0].Vote
		equal(t, "votes and spared members, with "+confidence+" confidence", fmt.Sprint(len(vote.Votes), vote.Spared), want)
		w.Exits(0, "check")
	}
}

func TestASmallModelVotesAgainOnlyWhereTheDissentGivesCause(t *testing.T) {
	t.Parallel()
	for models, carried := range map[string]bool{twoModels: true, largeModels: false} {
		w := newWorld(t, models).naggingWeek()
		w.Ollama.Script(seated("tests"))
		p := w.Convene(0).Packages[0]
		calls := len(p.Control.Votes)
		if !carried {
			calls += len(p.Vote.Votes)
		}
		equal(t, "whether the vote is carried over, and its calls", fmt.Sprint(p.Vote.Carried, len(w.Ollama.Chats("vote"))), fmt.Sprint(carried, calls))
		w.Exits(0, "check")
	}
}

func TestASeatThatTakesDecoysForCasesCountsForNothing(t *testing.T) {
	t.Parallel()
	for name, seat := range map[string]script{"all": nil, "none": seated(), "the wrong ones": seated("the basket", "euros", "slow", "logo", "orders", "shelves")} {
		w := newWorld(t, twoModels).naggingWeek()
		w.Ollama.Script(func(c chat) string {
			if seat == nil && !strings.Contains(c.Prompt, "would have stopped") {
				return c.Reply()
			} else if seat == nil {
				return seated()(c)
			}
			return seat(c)
		})
		r := w.Convene(0)
		equal(t, "with a seat that believes "+name+", what it changed", fmt.Sprint(len(r.Packages[0].Struck()), r.SeatEffect.Changed, r.Objections[0].Status), "0 falseuntested")
		report, _ := w.Exits(0, "show")
		mustContain(t, report, "count for nothing: it could not tell them from decoys", "The weakest case is")
	}
}

func TestAStopIsHeldAgainstWhatFollowedIt(t *testing.T) {
	t.Parallel()
	// Only three of the seven stops are read, so the seat goes by a word that every stop of a sort has.
	for word, want := range map[string]run.ObjectionStatus{"harmless ": run.Upheld, "step ": run.Refuted} {
		w := newWorld(t, twoModels).naggingWeek()
		w.Ollama.Script(func(c chat) string {
			if strings.Contains(c.Prompt, "would have stopped") {
				return seated(word)(c)
			}
			return seated("test")(c)
		})
		r := w.Convene(0)
		p, o := r.Packages[0], r.Objections[0]
		equal(t, "the objection", fmt.Sprint(o.Kind, o.Severity, o.Status), fmt.Sprint(run.SideEffect, run.Minor, want))
		equal(t, "whether it was answered", p.Answer != nil, false)
	}
}

func TestTheStrategistNarrowsACheckAndCodeReplaysIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	for i, report := range naggings[:4] {
		w.converse(fmt.Sprint("nagged-", i), 20*i, fmt.Sprint("say make shelf number ", i), "edit a.go", "run git commit -m one", "run git push", "say "+report, "run go test ./...")
	}
	w.converse("calm", 100, "say sort the shelves", "edit a.go", "run git commit -m harmless", "run go test ./...", "run git push")
	w.Ollama.Script(func(c chat) string {
		if strings.Contains(c.Prompt, "would have stopped") {
			return seated("harmless")(c)
		}
		return seated("test")(c)
	})
	p := w.Convene(0).Packages[0]
	equal(t, "the narrowed check", fmt.Sprint(p.Checks[0].Before, p.ReplayBefore.Stops, p.Replay.Stops, p.Replay.CasesCaught), "push5 4 4")
	report, _ := w.Exits(0, "show")
	mustContain(t, report, "It narrowed package 1.", "Run `go test ./...` before each push", "may wait until `git push`", "down from 5")
	equal(t, "whether the first vote stands for a narrowed check", p.Vote.Carried, false)
}

func TestAFindingWithTooFewCasesLeftGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels).naggingWeek()
	w.Ollama.Script(func(c chat) string {
		if c.OneToken && slices.Contains(naggings[2:], c.Excerpt()) {
			return "BELIEF 0.02"
		}
		return seated("tests are failing", "failing tests")(c)
	})
	r := w.Convene(0)
	fallen := r.Packages[slices.IndexFunc(r.Packages, func(p run.Package) bool { return p.Domain == "reported-failure" })]
	equal(t, "the packages, and the fallen one", fmt.Sprint(len(r.Packages), fallen.Disposition, fallen.Vote == nil), "4drop"+fmt.Sprint(true))
	equal(t, "what is adopted", len(r.Adopted()), 3)
	w.Exits(0, "check")
}

func TestAServerWithNoProbabilitiesGivesPlainAnswers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels).naggingWeek()
	w.Ollama.Script(func(c chat) string {
		if c.OneToken {
			return "<think>"
		}
		return c.Reply("answer", map[bool]string{true: `"yes"`, false: `"no"`}[strings.Contains(c.Excerpt(), "tests") && !strings.Contains(c.Excerpt(), "git")])
	})
	struck := w.Convene(0).Packages[0].Struck()
	equal(t, "the struck cases", slices.EqualFunc(struck, naggings[4:], func(c telemetry.Case, quote string) bool { return c.Quote == quote }), true)
	equal(t, "tries at one token", len(slices.DeleteFunc(w.Ollama.Chats(), func(c chat) bool { return !c.OneToken })), 1)
}

func TestAnObjectionAboutNothingGivesWay(t *testing.T) {
	t.Parallel()
	for _, objection := range []string{"This could lead to privacy violations for customers.", "The rule leaves the cause in place."} {
		w := troubled(t, twoModels)
		w.Ollama.Script(func(c chat) string {
			return c.Reply("objection", fmt.Sprintf("%q", objection), "answer", `"no"`, "case", "1")
		})
		r := w.Convene(0)
		equal(t, "objections asked for", len(w.Ollama.Chats("objection")), 2*len(r.Packages))
		equal(t, "its severity", r.Objections[0].Severity, run.Minor)
		mustContain(t, r.Objections[0].Text, "The weakest case is T-")
	}
}

func TestTheReportSaysWhoOverruledWhom(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(func(c chat) string { return c.Reply("answer", `"no"`, "response", `"drop"`) })
	report, _ := w.Exits(0, "convene", troubledUntil)
	mustContain(t, report, "The members overruled the strategist, who would drop it, and voted to adopt it.", "It changed no case, no check and no outcome.")
}

const largeModels = "gemma3:12b 12 gemma3\nllama3.1:8b 8 llama\n"

// numberOf finds an excerpt in a numbered list.
func numberOf(c chat, excerpt string) string {
	before, _, _ := strings.Cut(c.Prompt, ". "+excerpt)
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func TestALargeModelMayBringAFindingOfItsOwn(t *testing.T) {
	t.Parallel()
	said := []string{"the prices file is made by a script", "you changed prices.json yourself", "prices.json got overwritten overnight"}
	for _, row := range []struct{ lastQuote, check, want string }{
		{said[2], `kind = \"never-edit\"\npaths = [\"prices.json\"]\nby_hand = true`, "Never edit `prices.json` by hand."},
		{"prices.json got lost", `kind = \"never-edit\"\npaths = [\"prices.json\"]`, "not taken: it quotes 2 different"},
		{said[2], `kind = \"run-script\"`, "not taken: its check is not one valid check"},
		{said[2], `kind = \"never-edit\"\npaths = [\"other.json\"]\nby_hand = true`, "not taken: its check stopped nothing"},
	} {
		w := newWorld(t, largeModels).naggingWeek()
		for i, message := range said {
			w.converse(fmt.Sprint("prices-", i), 5+i, "edit prices.json", "say "+message)
		}
		w.Ollama.Script(func(c chat) string {
			if !c.Asks("findings") {
				return c.Reply()
			}
			return fmt.Sprintf(`{"findings": [{"cases": [{"number": %s, "quote": %q}, {"number": %s, "quote": %q}, {"number": %s, "quote": %q}], `+
				`"question": "Is this about prices?", "title": "Leave the prices to their script", "rule": "Do not edit prices.json.", "check": "%s"}]}`,
				numberOf(c, said[0]), said[0], numberOf(c, said[1]), said[1], numberOf(c, said[2]), row.lastQuote, row.check)
		})
		report, _ := w.Exits(0, "convene", troubledUntil)
		mustContain(t, report, row.want)
		if !strings.HasPrefix(row.want, "not taken") {
			listed, _ := w.Exits(0, "cases", "--wrong=1,2,3,4,5,6,7")
			mustContain(t, listed, "Of the 3 cases of M1 you marked 2 wrong, which leaves 1. That is too few")
		}
	}
}

func TestAMemberWordsARuleFromCasesThatCodeVerifies(t *testing.T) {
	t.Parallel()
	said := []string{"always use British spelling in the labels", "remember, never drop British spelling here", "you must always keep British spelling, as I said"}
	const rule = "Write every label in British spelling."
	for _, row := range []struct {
		quote, verdict, lesson string
		packages               int
	}{
		{"British spelling", "trouble", rule, 2},
		{"American spelling", "trouble", rule, 1},
		{"British spelling", "routine", rule, 1},
		{"British spelling", "trouble", "Adopt a rigorous review process.", 1},
		{"British spelling", "trouble", "Do always use British spelling in the labels please.", 1},
	} {
		w := newWorld(t, largeModels).naggingWeek()
		for i, message := range said {
			w.converse(fmt.Sprint("spelling-", i), 5+i, "edit label.txt", "say "+message)
		}
		w.Ollama.Script(func(c chat) string {
			return c.Reply("quote", fmt.Sprintf("%q", row.quote), "verdict", fmt.Sprintf("%q", row.verdict), "lesson", fmt.Sprintf("%q", row.lesson))
		})
		if r := w.Convene(0); len(r.Packages) != row.packages {
			t.Errorf("with %v, and the reflections %+v:\n%s", row, r.Reflections, r.Report().Markdown())
		}
	}
}

func TestARemoteMemberGetsNoConversationUnlessAllowed(t *testing.T) {
	t.Parallel()
	for setting, sent := range map[string]bool{"": false, "send_text = true\n": true} {
		w := newWorld(t, twoModels).naggingWeek()
		provider := w.withProvider(remoteMembers + setting)
		w.Ollama.Script(seated("tests"))
		plan, _ := w.Exits(0, "convene", troubledUntil, "--dry-run", "--json")
		w.Convene(0)
		for name, text := range map[string]string{"shown by a dry run": plan, "sent": strings.Join(texts(provider.chats), "\n")} {
			quoted := slices.ContainsFunc(append([]string{"rename the basket page"}, naggings...), func(said string) bool { return strings.Contains(text, said) })
			equal(t, "with "+setting+", whether a message is "+name, quoted, sent)
		}
	}
}
