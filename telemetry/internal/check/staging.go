package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/project"
)

// stagingOf reads what a line does to git's index before the commit that ends it.
func stagingOf(line []act) (s project.Staging, err error) {
	for i, a := range line {
		switch given := operands(a.Words); {
		case a.away:
		case a.Is("git", "add") || a.Is("git", "stage"):
			err = cmp.Or(err, add(&s, a))
		case a.does(BeforeCommit) && i < len(line)-1:
			s, err = project.Staging{Alone: true}, nil
		case a.does(BeforeCommit):
			err = cmp.Or(err, take(&s, a))
		case slices.ContainsFunc(a.Writes, inProject),
			a.Is("git") && len(given) > 1 && slices.Contains(strings.Fields("rm mv reset restore stash apply merge cherry-pick revert rebase pull"), given[1]):
			err = fmt.Errorf("what the commit takes in depends on %s", code(opening(a.String())))
		}
	}
	return s, err
}

func add(s *project.Staging, a act) error {
	specs, err := pathspecs(a, operands(a.Words)[2:])
	if len(specs) == 0 && a.Has("-A", "--all", "-u", "--update") {
		specs = []string{"."}
	}
	s.Tracked = append(s.Tracked, specs...)
	if !a.Has("-u", "--update") {
		s.Untracked = append(s.Untracked, specs...)
	}
	return err
}

// take reads the arguments of git commit.
func take(s *project.Staging, a act) error {
	var named []string
	for i := 2; i < len(a.Words); i++ {
		switch word := a.Words[i]; {
		case !strings.HasPrefix(word, "-"):
			named = append(named, word)
		case slices.Contains(strings.Fields("--message --file --author --date --fixup --squash --trailer --template --cleanup --reuse-message"), word):
			i++
		case word == "--all":
			s.Tracked = append(s.Tracked, ".")
		case !strings.HasPrefix(word, "--"):
			valued := strings.IndexAny(word+"m", "mFCct")
			if strings.Contains(word[:valued], "a") {
				s.Tracked = append(s.Tracked, ".")
			}
			if valued == len(word)-1 {
				i++
			}
		}
	}
	specs, err := pathspecs(a, named)
	if len(specs) > 0 && !a.Has("-i", "--include") {
		s.Alone, s.Tracked = true, nil
	}
	s.Amend, s.Tracked = a.Has("--amend"), append(s.Tracked, specs...)
	return err
}

var errUnnamed = errors.New("the files that the commit takes in cannot be told from the line")

func pathspecs(a act, words []string) (specs []string, err error) {
	if a.Has("-p", "--patch") || slices.ContainsFunc(a.Via, func(wrapper []string) bool { return wrapper[0] == "xargs" }) {
		return nil, errUnnamed
	}
	for _, word := range words {
		spec := shell.Resolve(a.Dir, word)
		if strings.Contains(spec, shell.Unknown) || strings.ContainsAny(word, "{:") {
			return nil, errUnnamed
		}
		specs = append(specs, cmp.Or(spec, "."))
	}
	return specs, nil
}
