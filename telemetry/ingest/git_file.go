package ingest

import (
	"context"
	"strconv"
	"strings"
	"time"

	"dissonance/telemetry/blackboard"
)

// HeldSince returns the time of the commit from which something has held of a file's text without a break.
// It is zero if that does not hold at HEAD, or if git cannot say.
func HeldSince(ctx context.Context, project blackboard.Project, file string, holds func(text string) bool) (since time.Time) {
	if !isRepository(project) {
		return since
	}
	repo := repository(project.Root)
	for line := range strings.Lines(repo.ask(ctx, "log", "--first-parent", "--no-show-signature", "--max-count=200", "--format=%H %ct", "--", file)) {
		hash, stamp, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || !holds(repo.ask(ctx, "cat-file", "blob", hash+":"+file)) {
			break
		}
		since = time.Unix(seconds, 0).UTC()
	}
	return since
}
