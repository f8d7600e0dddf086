package checks

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/git"
	"dissonance/telemetry/internal/project"
)

// The ways in which a check comes out of a verification.
const (
	Kept     = "kept"
	Broken   = "broken"
	Unjudged = "unjudged"
)

// A Verification is what git alone can say of a change.
type Verification struct {
	// From says where the checks were read.
	From   string     `json:"from"`
	Checks []Verified `json:"checks"`
	// Notes are for the blackboard: the waivers that were used.
	Notes []telemetry.Event `json:"-"`
}

// Verified is a check and how it came out: kept, broken, waived or unjudged.
type Verified struct {
	Check
	Status string `json:"status"`
	Why    string `json:"why,omitempty"`
}

// VerifyStaged judges the staged change by the checks of the last commit, so that a change cannot loosen its own.
// Where that has no file of checks, the working folder's holds.
func VerifyStaged(ctx context.Context, blackboard, dir string) (Verification, error) {
	root := checkoutOf(dir)
	differ, err := differOf(ctx, root)
	if err != nil {
		return Verification{}, err
	}
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" && checkoutOf(".") == root { // as under git commit -a
		differ.Index = resolved(index)
	}
	from := "HEAD:" + FileName
	text, found, err := differ.FileAt(ctx, differ.Tip(ctx, "HEAD"), FileName, check.LongestFile+1)
	if _, broken := check.Parse(text); !found || broken != nil { // or no commit could mend it
		var f File
		f, err = read(root)
		from, text = f.Path(), f.Text
	}
	if err != nil {
		return Verification{}, err
	}
	checks, err := parseNamed(from, text)
	if err != nil {
		return Verification{}, err
	}
	differ.Lines = slices.ContainsFunc(checks, readsLines)
	staged := sync.OnceValues(func() ([]project.Change, error) { return differ.Pending(ctx, project.Staging{}) })
	v, err := verify(from, checks, func(c Check) (string, error) {
		if c.Per == check.PerBranch {
			return judged(c)(differ.Pending(ctx, project.Staging{Branch: true}))
		}
		return judged(c)(staged())
	})
	for i, c := range v.Checks {
		if c.Status == Broken && StoreOf(blackboard, root).spend(c.ID) {
			v.Checks[i].Status, v.Notes = string(Waived), append(v.Notes, noteOf(c.ID, Waived, c.Why))
		}
	}
	return v, err
}

// VerifyRange judges what BASE..TIP changes since the two parted, by the checks of BASE. TIP defaults to HEAD.
// A later commit can mend an earlier one, except in its size.
func VerifyRange(ctx context.Context, dir, span string) (Verification, error) {
	differ, err := differOf(ctx, checkoutOf(dir))
	if err != nil {
		return Verification{}, err
	}
	first, second, _ := strings.Cut(strings.Replace(span, "...", "..", 1), "..")
	base, tip := differ.Tip(ctx, cmp.Or(first, "HEAD")), differ.Tip(ctx, cmp.Or(second, "HEAD"))
	if base == "" || tip == "" || span == "" {
		return Verification{}, configs.Invalidf("%q is no range of this clone's commits; give one such as origin/main..HEAD, and in CI fetch the whole history", span)
	}
	fork := differ.MergeBase(ctx, base, tip)
	if fork == "" {
		return Verification{}, configs.Invalidf("this clone has no commit that both ends of %s share; fetch the whole history", span)
	}
	text, _, err := differ.FileAt(ctx, base, FileName, check.LongestFile+1)
	if err != nil {
		return Verification{}, err
	}
	from := cmp.Or(first, "HEAD") + ":" + FileName
	checks, err := parseNamed(from, text)
	if err != nil {
		return Verification{}, err
	}
	differ.Lines = slices.ContainsFunc(checks, readsLines)
	whole := sync.OnceValues(func() ([]project.Change, error) { return differ.Between(ctx, fork, tip) })
	return verify(from, checks, func(c Check) (string, error) {
		if c.Kind == check.MaxFiles && c.Per != check.PerBranch {
			return eachCommit(ctx, differ.Repository, c, base, tip)
		}
		return judged(c)(whole())
	})
}

func differOf(ctx context.Context, root string) (git.Differ, error) {
	repository, err := git.Open(ctx, root)
	if err != nil {
		err = configs.Invalidf("verify needs a git repository: %w", err)
	}
	return git.Differ{Repository: repository}, err
}

func judged(c Check) func([]project.Change, error) (string, error) {
	return func(changes []project.Change, err error) (string, error) { return c.JudgeChanges(changes), err }
}

func eachCommit(ctx context.Context, repository git.Repository, c Check, base, tip string) (why string, err error) {
	hashes, err := repository.Range(ctx, base, tip)
	for _, hash := range hashes {
		parent := repository.Tip(ctx, hash+"^")
		if parent == "" {
			continue // another history begins here, and was merged in
		}
		if why, err = judged(c)(git.Differ{Repository: repository}.Between(ctx, parent, hash)); why != "" || err != nil {
			return hash[:7] + ": " + why, err
		}
	}
	return "", err
}

// verify asks a judge what is wrong by each check that git alone can judge.
func verify(from string, checks []Check, judge func(Check) (why string, err error)) (v Verification, err error) {
	v = Verification{From: from, Checks: []Verified{}}
	for _, c := range checks {
		result := Verified{c, Unjudged, "only an agent's conversation shows this"}
		if !c.NeedsConversation() {
			if result.Why, err = judge(c); err != nil {
				return v, err
			}
			result.Status = Kept
			if result.Why != "" {
				result.Status = Broken
			}
		}
		v.Checks = append(v.Checks, result)
	}
	return v, nil
}
