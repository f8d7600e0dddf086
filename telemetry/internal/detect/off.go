package detect

import (
	"fmt"
	"slices"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// A Gap is some kinds of finding that could not be looked for, and why.
type Gap struct {
	Kinds []string `json:"kinds"`
	Why   string   `json:"why"`
}

// Gaps asks each detector whether it is off, in a window that has work of its kind. Those with one reason share a gap.
func Gaps(h *history.History, w history.Window, settings configs.Signals) (gaps []Gap) {
	for _, d := range All() {
		if d.Off == nil || settings.Mutes(d.Kind, "") || h.Total(w, d.Work) == 0 {
			continue
		}
		why := d.Off(h, w)
		if i := slices.IndexFunc(gaps, func(gap Gap) bool { return gap.Why == why }); i >= 0 {
			gaps[i].Kinds = append(gaps[i].Kinds, d.Kind)
		} else if why != "" {
			gaps = append(gaps, Gap{[]string{d.Kind}, why})
		}
	}
	return gaps
}

func needsBaseline(h *history.History, w history.Window) string {
	if earlier := (&Survey{History: h, Window: w}).totalBefore(history.Commits); earlier < minBaseline {
		return fmt.Sprintf("%d earlier commits are needed, and the four windows before have %d", minBaseline, earlier)
	}
	return ""
}

// needsDiffs speaks up where most of a window's commits have no diff.
func needsDiffs(h *history.History, w history.Window) string {
	all, lacking := 0, 0
	for _, k := range h.Log.In(w) {
		if k.Kind == history.Merge {
			continue
		}
		if all++; k.Patch.Commit == "" || k.Patch.Skipped != "" {
			lacking++
		}
	}
	if 2*lacking > all {
		return fmt.Sprintf("there is no diff for %d of %s", lacking, count.Of(all, "commit"))
	}
	return ""
}
