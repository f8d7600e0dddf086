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
	return rowsOf(string(text))
}

func rowsOf(table string) (rows [][]string) {
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows[1:]
}
