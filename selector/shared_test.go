package selector

import (
	"os"
	"strings"
	"testing"
)

// sharedRows reads a table of outside readings, without its heading.
func sharedRows(t *testing.T, name string) [][]string {
	t.Helper()
	text, err := os.ReadFile("../../shared/selector/" + name)
	if err != nil {
		t.Skipf("the outside readings are absent: %v", err)
	}
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\n"), "\t"))
	}
	return rows[1:]
}
