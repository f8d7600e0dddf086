package ratify

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"dissonance/assembly/internal/amend"
	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/checks"
	"dissonance/telemetry/ingest"
)

// ErrFilesChanged marks a refusal to apply, because a file is no longer as it was when its diff was shown.
var ErrFilesChanged = amend.ErrChanged

// An Order asks for ratified packages to be written into their project, or taken out again.
type Order struct {
	// Packages default to all that were ratified, or for undoing to all that are applied.
	Packages []int
	Undo     bool
	// Dir picks the checkout, if it lies in one of the project's. Files are those that a new rule goes to, in place of the usual ones.
	Dir   string
	Files []string
	// Watched says that a person reads the plan before it is carried out. Without that, nobody else's checks are trusted.
	Watched bool
	// Via says how the person asked, such as "command line".
	Via string
}

// A Plan is all that carrying an order out would do.
type Plan struct {
	Run      string `json:"run"`
	Packages []int  `json:"packages"`
	Undo     bool   `json:"undo"`
	// Root is the checkout, and Changes has each file of it that is written.
	Root    string       `json:"root"`
	Changes []FileChange `json:"changes"`
	// Trusts says that the file of checks, as it will be, is trusted from then on.
	// Others are its checks that no trusted version and none of the packages accounts for.
	Trusts bool              `json:"trusts"`
	Others []telemetry.Check `json:"other_checks,omitempty"`
	Notes  []string          `json:"notes,omitempty"`
	// Hash names the files before and after.
	Hash string `json:"hash"`
	Done bool   `json:"done"`

	draft *amend.Draft
	via   string
	// backs has the work that undoes each package, and checked the file of checks as it will be.
	backs   map[int]run.Work
	checked []byte
}

// A FileChange is a unified diff, with any secrets in its lines redacted.
type FileChange struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// Prepare works an order out, and changes nothing.
func Prepare(ctx context.Context, board *blackboard.Board, id string, order Order) (Plan, error) {
	r, err := store.Get(ctx, board, id)
	if err == nil {
		err = store.RequireRatified(r, order.Packages, "applied")
	}
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Run: r.ID, Undo: order.Undo, Changes: []FileChange{}, via: order.Via, backs: map[int]run.Work{}}
	if p.Root, err = checkout(ctx, r, order.Dir); err != nil {
		return p, err
	}
	p.draft = amend.New(p.Root, team(r))
	var own []telemetry.Check
	checked := false
	err = board.Read(ctx, func(tx *sql.Tx) error {
		for _, pkg := range order.chosen(r) {
			work, err := p.take(ctx, tx, pkg, order)
			if err != nil {
				return fmt.Errorf("package %d: %w", pkg.Number, err)
			}
			own, checked = append(own, work.Checks...), checked || len(work.Checks)+len(work.Lifts) > 0
		}
		return nil
	})
	switch {
	case err != nil:
		return p, err
	case len(p.Packages) == 0 && order.Undo:
		return p, configs.Invalidf("nothing of run %s that you named is applied, so there is nothing to undo; `dissonance ledger` shows what is", r.ID)
	case len(p.Packages) == 0:
		return p, configs.Invalidf("nothing of run %s that you named changes the project's files; `dissonance show %[1]s --handoff` says what to do", r.ID)
	case checked:
		err = p.weighTrust(checks.StoreOf(board.Path(), p.Root), own, order.Watched)
	}
	p.describe()
	return p, err
}

// chosen gives the packages in the order in which they are done, or undone.
func (o Order) chosen(r run.Run) []run.Package {
	packages := slices.DeleteFunc(r.Ratified(), func(p run.Package) bool { return len(o.Packages) > 0 && !slices.Contains(o.Packages, p.Number) })
	if o.Undo {
		slices.Reverse(packages)
	}
	return packages
}

// take drafts one package, and returns the work that it came to.
func (p *Plan) take(ctx context.Context, tx *sql.Tx, pkg run.Package, order Order) (run.Work, error) {
	work := pkg.Work()
	work.In = order.Files
	if work.Empty() {
		p.Notes = append(p.Notes, fmt.Sprintf("Package %d changes nothing in the project; the hand-off says what to do with it.", pkg.Number))
		return work, nil
	}
	placed, earlier, err := ledger.Placed(ctx, tx, run.PackageRef{Run: p.Run, Package: pkg.Number})
	if err != nil || order.Undo && !placed {
		return run.Work{}, err
	} else if order.Undo {
		work = *cmp.Or(earlier, new(work.Reverse()))
	}
	back, err := p.draft.Do(work)
	if earlier != nil && !back.Empty() { // a part that had gone missing is put back, and undoing still takes the rest
		back = run.Work{
			Remove: cmp.Or(back.Remove, earlier.Remove), In: slices.Concat(back.In, earlier.In), Edits: slices.Concat(back.Edits, earlier.Edits),
			Checks: slices.Concat(back.Checks, earlier.Checks), Lifts: slices.Concat(back.Lifts, earlier.Lifts),
		}
	}
	p.Packages, p.backs[pkg.Number] = append(p.Packages, pkg.Number), back
	return work, err
}

// checkout is the one around dir if that is the run's project's, and otherwise the project's own.
func checkout(ctx context.Context, r run.Run, dir string) (string, error) {
	root := ingest.WorkFolder(ctx, blackboard.Project{Root: r.Root})
	if around, _ := checks.Find(dir); dir != "" && ingest.Root(around.Root) == r.Root && exists(around.Root, ".git") && !exists(around.Root, ".bare") {
		root = around.Root // a fault in its file of checks is met later, if that file is needed
	}
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", configs.Invalidf("the project of run %s is not at %s any more; run this in its folder", r.ID, r.Root)
	}
	if exists(root, "HEAD") && exists(root, "objects") && !exists(root, ".git") {
		return "", configs.Invalidf("%s is a bare repository; run this in a worktree of it", root)
	}
	return root, nil
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// team names the sources and agents of the run's window.
func team(r run.Run) (names []string) {
	if r.Evidence == nil {
		return nil
	}
	for _, source := range r.Evidence.Retrospective.Coverage {
		names = append(names, source.Source)
	}
	for _, agent := range r.Evidence.Retrospective.Agents {
		names = append(names, agent.Name)
	}
	return names
}

// weighTrust extends trust only to checks that were trusted, or ratified, or are shown to the person.
func (p *Plan) weighTrust(trust checks.Store, own []telemetry.Check, watched bool) error {
	file, err := p.draft.ChecksFile()
	if err != nil {
		return err
	}
	p.checked = []byte(file.After)
	if file.After == "" || trust.Trusts(p.checked) {
		return nil
	}
	if !trust.Trusts([]byte(file.Before)) {
		if p.Others, err = checks.Parse(p.checked); err != nil {
			return err
		}
		p.Others = slices.DeleteFunc(p.Others, func(c telemetry.Check) bool {
			return !p.Undo && slices.ContainsFunc(own, func(other telemetry.Check) bool { return reflect.DeepEqual(c, other.WithID()) })
		})
	}
	p.Trusts = len(p.Others) == 0 || watched && !p.Undo
	if !p.Trusts {
		p.Notes = append(p.Notes, file.Path+" has checks that you have not trusted, so none of it is enforced until you run `dissonance trust`, which shows them.")
	}
	return nil
}

func (p *Plan) describe() {
	slices.Sort(p.Packages)
	p.Notes = append(p.Notes, p.draft.Notes...)
	named := fmt.Sprintf("%q %v %v %q %q", p.Run, p.Packages, p.Undo, p.Root, p.checked)
	for _, file := range p.draft.Changed() {
		from, to := "a/"+file.Path, "b/"+file.Path
		if !file.Exists {
			from = "/dev/null"
		} else if file.After == "" {
			to = "/dev/null"
		}
		diff := strings.ReplaceAll(udiff.Unified(from, to, file.Before, file.After), "\r\n", "\n")
		p.Changes = append(p.Changes, FileChange{file.Path, telemetry.Redact(strings.ReplaceAll(diff, "\ufeff", ""))})
		named += fmt.Sprintf(" %q %q %q", file.Path, file.Before, file.After)
	}
	p.Hash = telemetry.Digest(named)
}

// Require refuses a plan other than the one whose hash, or the start of it, a person was shown.
func (p *Plan) Require(hash string) error {
	if len(hash) < shortestHash {
		return configs.Invalidf("give at least %d characters of the hash", shortestHash)
	} else if !strings.HasPrefix(p.Hash, strings.ToLower(hash)) {
		return fmt.Errorf("%w, so nothing was written; read the diff as it is now", ErrFilesChanged)
	}
	return nil
}

// CarryOut writes the files, trusts the checks, and starts or ends each review period: all of that or none. It never commits.
func (p *Plan) CarryOut(ctx context.Context, board *blackboard.Board) error {
	ctx, written := context.WithoutCancel(ctx), false // an interrupt must not part the files from the record
	err := board.Write(ctx, func(tx *sql.Tx) error {
		if err := p.record(ctx, tx); err != nil {
			return err
		}
		if err := p.draft.Write(); err != nil {
			return err
		}
		written = true
		if p.Trusts {
			return checks.StoreOf(board.Path(), p.Root).Trust(p.checked)
		}
		return nil
	})
	if err != nil && written {
		err = errors.Join(err, p.draft.Restore())
	}
	p.Done = err == nil
	if err != nil {
		return err
	}
	return ledger.Preserve(ctx, board, p.Run)
}

// record leaves a package that was in place already with the time that it has.
func (p *Plan) record(ctx context.Context, tx *sql.Tx) (err error) {
	for _, number := range p.Packages {
		ref, back := run.PackageRef{Run: p.Run, Package: number}, p.backs[number]
		switch {
		case p.Undo:
			err = errors.Join(err, ledger.Withdraw(ctx, tx, ref, time.Now(), p.via))
		case back.Empty():
			err = errors.Join(err, ledger.Place(ctx, tx, ref, time.Now(), p.via, false, nil))
		default:
			err = errors.Join(err, ledger.Place(ctx, tx, ref, time.Now(), p.via, true, &back))
		}
	}
	return err
}
