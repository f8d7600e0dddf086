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
	Kinds []string
	Why   string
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
		return fmt.Sprintf("%d of the %d earlier commits that it takes", earlier, minBaseline)
	}
	return ""
}

// needsFiles speaks up where most of a window's commits name no files, as in a clone that has no trees.
func needsFiles(h *history.History, w history.Window) string {
	return lacking(h, w, "list of files", func(k *history.Commit) bool { return k.Source == history.Git && len(k.Files) == 0 })
}

func needsDiffs(h *history.History, w history.Window) string {
	return lacking(h, w, "diff", func(k *history.Commit) bool { return k.Patch.Commit == "" || k.Patch.Skipped != "" })
}

// lacking says what most of a window's commits lack, if they do.
func lacking(h *history.History, w history.Window, what string, lacks func(*history.Commit) bool) string {
	const fewCommits = 10 // too few to hide a finding that is worth a line
	all, without := 0, 0
	for _, k := range h.Log.In(w) {
		if k.Kind == history.Merge {
			continue
		}
		all++
		if lacks(k) {
			without++
		}
	}
	if 2*without > all && without >= fewCommits {
		return fmt.Sprintf("no %s for %d of %s", what, without, count.Of(all, "commit"))
	}
	return ""
}
