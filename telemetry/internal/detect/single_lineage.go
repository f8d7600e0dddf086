package detect

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"dissonance/selector"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
)

// minorShare is the share under which a lineage is too small to count as a second one.
const minorShare = 0.05

// singleLineage finds a team whose models all descend from one family.
func singleLineage() Detector {
	return Detector{Kind: "single-lineage", MinCases: 20, Cost: 0.1, Work: history.Events, Standing: true, Level: outsideLineage, Find: findSingleLineage}
}

// outsideLineage splits the events of known lineage into those of any other, and those of this one.
func outsideLineage(h *history.History, lineage string, w, _ history.Window) (outside, inside int) {
	counts, known := h.ByLineage(w)
	return known - counts[lineage], counts[lineage]
}

func findSingleLineage(s *Survey) []Finding {
	counts, known := s.ByLineage(s.Window)
	if known < s.Min {
		return nil
	}
	top := count.Commonest(counts, 1)[0]
	if float64(counts[top])/float64(known) <= 1-minorShare {
		return nil
	}
	earlier := 0
	for back := 1; back <= EarlierWindows; back++ {
		_, inside := outsideLineage(s.History, top, s.Window.Back(back), s.Window)
		earlier += inside
	}
	named := func(bucket history.Bucket) bool { return bucket.Model != "" }
	f := Finding{
		Subject: top, Count: counts[top], Earlier: s.perWindow(earlier, named), Behind: s.OfLineage(top),
		Summary: fmt.Sprintf("%s of the %s with a known model came from one lineage, %s.", humanize.Comma(int64(counts[top])), count.Of(known, "event"), selector.Title(top)),
		Unit:    "events from another lineage than " + selector.Title(top), Value: known - counts[top], Rises: true,
	}
	models := map[string]int{}
	s.Each(s.Window, named, func(bucket history.Bucket, n int) {
		for model := range strings.SplitSeq(bucket.Model, history.ModelSeparator) {
			models[model] += n
		}
	})
	for _, model := range count.Commonest(models, maxExamples) {
		f.Examples = append(f.Examples, Example{Ref: model, Text: redact.Clip(model+": "+count.Of(models[model], "event"), longestExample)})
	}
	if all := s.Total(s.Window, history.Events); 10*(all-known) >= all {
		f.Against = []Example{{Ref: "lineages", Text: fmt.Sprintf("%s of %s name no known model", humanize.Comma(int64(all-known)), count.Of(all, "event"))}}
	}
	if s.blockedOften() {
		f.Cures = []Cure{foreignReview(selector.Title(top))}
	}
	return []Finding{f}
}

func foreignReview(lineage string) Cure {
	return Cure{
		Name: "foreign-review", Action: AddRule, Title: "Have a model from outside " + lineage + " review risky changes",
		Text: "Our agents all run on " + lineage + " models, which share blind spots. Before you merge a change that is hard to undo " +
			"(a migration, a public interface, security, a release), have a model of another maker review the diff with no author named. " +
			"Then log it: `dissonance record --kind verdict --agent outside-reviewer --model <its model> --task <task> --outcome <pass or block>`.",
		Weakness: Weakness{
			"unverified assumption", "The figures show one lineage and many blocks, but not that the one caused the other.",
			"Have another maker's model review five changes that passed, and count the real faults that it finds.",
		},
	}
}
