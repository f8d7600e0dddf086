package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
)

// The modes of a tree's entries that are not plain files.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// An entry is a path in a tree. The zero entry is a path that is not there.
type entry struct{ mode, blob string }

func (e entry) isBlob() bool { return e.mode != "" && e.mode != submoduleMode }

// A difference is a path that is not the same in two trees.
type difference struct {
	path          string
	before, after entry
}

// emptyTree is the id of the tree with no files, in a repository whose ids are like the given one.
func emptyTree(like string) string {
	if len(like) > 40 {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}

// mostPaths is for the changed paths that are listed at once. A few trees that name each other can hold billions.
const mostPaths = 3_000_000

var errTooManyPaths = fmt.Errorf("it lists over %d changed paths; choose a shorter window or range", mostPaths)

// differences compares each pair of trees, written "BEFORE AFTER", or each commit with its parent.
func (r Repository) differences(ctx context.Context, pairs []string) (all [][]difference, err error) {
	err = r.feed(ctx, pairs, func(out *bufio.Reader) error {
		for listed := 0; listed <= mostPaths; listed++ {
			start, err := out.Peek(1)
			if err != nil {
				return err
			}
			if start[0] != ':' || all == nil { // git repeats a pair on a line, and a commit in a field
				end := byte(0)
				if strings.Contains(pairs[0], " ") {
					end = '\n'
				}
				if _, err := out.ReadString(end); err != nil {
					return err
				}
				all = append(all, nil)
				continue
			}
			d, err := parseDifference(out)
			if err != nil {
				return err
			}
			all[len(all)-1] = append(all[len(all)-1], d)
		}
		return errTooManyPaths
	}, "diff-tree", "--stdin", "-r", "-z", "--root", "--always", "--no-renames", "--no-abbrev")
	if err == nil && len(all) != len(pairs) {
		err = fmt.Errorf("the clone in %s lacks the lists of some commits' files", r.dir)
	}
	return all, err
}

// parseDifference reads ":MODE MODE BLOB BLOB STATUS" and a path.
func parseDifference(out *bufio.Reader) (d difference, err error) {
	header, err := field(out)
	words := strings.Fields(strings.TrimPrefix(header, ":"))
	if err != nil || len(words) != 5 {
		return d, errors.New("unexpected output")
	}
	if words[4] != "A" {
		d.before = entry{words[0], words[2]}
	}
	if words[4] != "D" {
		d.after = entry{words[1], words[3]}
	}
	d.path, err = field(out)
	return d, err
}
