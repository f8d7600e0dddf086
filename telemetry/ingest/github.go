package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/git"
)

func githubFormat() format {
	return format{
		name: telemetry.SourceGitHub,
		recognises: func(h head) bool {
			if h.hasEvents() {
				return false
			}
			// gh sorts its fields, and a long one may fill the head before the reviews come.
			if slices.ContainsFunc([]string{"body", "comments", "commits", "files", "latestreviews"}, func(key string) bool { return h.keys[key] }) &&
				len(h.text) > headSize/2 && !namesEvent(slices.Collect(maps.Keys(h.keys))) && !h.has("kind") {
				return true
			}
			return h.has("reviews") || h.has("node_id", "user") || h.has("state", "submittedat") || h.has("state", "submitted_at") ||
				!h.has("kind") && (h.has("number") || h.has("additions") || h.has("author", "body") || h.has("body", "comments") ||
					h.has("data") && (bytes.Contains(h.text, []byte(`"pullRequest`)) || bytes.Contains(h.text, []byte(`"reviews"`))))
		},
		read: readGitHub,
	}
}

func readGitHub(in *input) error {
	r := reviewReader{in: in, former: map[string]string{}}
	err := in.values(func(value raw) error {
		r.visit(gjson.ParseBytes(value), "")
		return nil
	})
	r.emitDismissed()
	switch {
	case err == nil && !r.found && in.skipped == 0:
		return fmt.Errorf("%s has no field of reviews; save them with `gh pr list --state all --json number,reviews`", in.path)
	case r.unnumbered:
		in.warnings = append(in.warnings, in.path+": its reviews have no pull request number, so they belong to no task; add number to --json")
	}
	return err
}

// A reviewReader finds reviews wherever the shape of the file puts them.
type reviewReader struct {
	in                *input
	found, unnumbered bool
	// A dismissed review no longer has its state, which only the event of its dismissal gives: former has those, by review.
	dismissed []dismissedReview
	former    map[string]string
}

type dismissedReview struct {
	telemetry.Event
	ids []string
}

// idsOf is what an event of a timeline may know a review by.
func idsOf(review gjson.Result) (ids []string) {
	for _, field := range [...]string{"id", "node_id", "databaseId", "review_id", "submittedAt"} {
		if id := review.Get(field).String(); id != "" {
			ids = append(ids, strings.Clone(id))
		}
	}
	return ids
}

func (r *reviewReader) emitDismissed() {
	for _, review := range r.dismissed {
		for _, id := range review.ids {
			review.Outcome = cmp.Or(reviewOutcome(r.former[id]), review.Outcome)
		}
		r.in.emit(review.Event)
	}
}

func reviewOutcome(state string) telemetry.Outcome {
	switch strings.ToUpper(state) {
	case "CHANGES_REQUESTED":
		return telemetry.Block
	case "APPROVED":
		return telemetry.Pass
	}
	return ""
}

var pullURL = regexp.MustCompile(`/pulls?/(\d+)`)

func (r *reviewReader) visit(value gjson.Result, pull string) {
	if value.IsObject() {
		if m := pullURL.FindStringSubmatch(firstOf(value, "pull_request_url", "html_url", "url").Str); m != nil {
			pull = m[1]
		}
		pull = cmp.Or(firstOf(value, "number", "pullRequest.number").String(), pull)
		if state := firstOf(value, "previousReviewState", "dismissed_review.state").Str; state != "" {
			for _, id := range idsOf(firstOf(value, "review", "dismissed_review")) {
				r.former[id] = strings.Clone(state)
			}
		}
		if state, at := value.Get("state").Str, firstOf(value, "submittedAt", "submitted_at").Str; state != "" && at != "" {
			r.found = true
			if err := r.read(value, strings.ToUpper(state), at, pull); err != nil {
				r.in.skip([]byte(value.Raw), err)
			}
			return
		}
	}
	value.ForEach(func(key, member gjson.Result) bool {
		r.found = r.found || key.Str == "reviews"
		if member.Type == gjson.JSON && key.Str != "latestReviews" && key.Str != "comments" {
			r.visit(member, pull)
		}
		return true
	})
}

func (r *reviewReader) read(review gjson.Result, state, submitted, pull string) error {
	at, err := telemetry.ParseTime(submitted)
	if err != nil {
		return err
	}
	login := firstOf(review, "author.login", "user.login").Str
	e := telemetry.Event{
		Time: at, Kind: telemetry.Verdict, Author: strings.TrimSuffix(login, "[bot]"), Commit: firstOf(review, "commit.oid", "commit_id").Str,
		Task: "#" + pull, Detail: openingOf(review.Get("body").Str),
	}
	if agent, _ := git.Identify(login, ""); agent != "" || review.Get("author.__typename").Str == "Bot" {
		e.Agent = e.Author
	}
	if pull == "" {
		r.unnumbered, e.Task, pull = true, "", firstOf(review, "node_id", "id").String()
	}
	// Not every shape has the review's id, but all have these. A dismissed review stays the verdict that it was.
	e.ID = "github:" + telemetry.Digest(fmt.Sprint(pull, " ", e.Author, " ", at.Unix()))
	if state == "DISMISSED" { // only a block or a pass can be
		said, _ := verdictIn(review.Get("body").Str, true)
		e.Outcome = cmp.Or(said, telemetry.Unknown)
		r.dismissed = append(r.dismissed, dismissedReview{e, idsOf(review)})
		return nil
	}
	e.Outcome = reviewOutcome(state)
	if e.Outcome == "" {
		e.Kind, e.Subject, e.Detail = telemetry.Note, "review comment", ""
	}
	r.in.emit(e)
	return nil
}

// openingOf is a review's first line of prose.
func openingOf(body string) string {
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.ContainsAny(line[:1], "<>#|`") {
			return strings.Clone(strings.ReplaceAll(line, "**", ""))
		}
	}
	return ""
}

// fetchReviews imports the reviews of the pull requests that changed last, by running gh in the project.
func (im *importer) fetchReviews(ctx context.Context, project blackboard.Project) error {
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	out, err := gh(limited, project, "pr", "list", "--state", "all", "--search", "sort:updated-desc", "--limit", "300", "--json", "number,reviews")
	if err != nil {
		im.report.warnf("no reviews were fetched: gh: %v; install gh and run `gh auth login`, or change sources.github", err)
		return ctx.Err()
	}
	if string(bytes.TrimSpace(out)) == "[]" {
		return nil
	}
	return im.run(ctx, []job{{path: "gh pr list", project: project, stream: bytes.NewReader(out), format: new(githubFormat())}})
}

// gh runs GitHub's command in the project, and returns what it prints.
func gh(ctx context.Context, project blackboard.Project, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir, cmd.WaitDelay = project.Root, time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, telemetry.Excerpt(string(exit.Stderr), 300))
	}
	return out, err
}
