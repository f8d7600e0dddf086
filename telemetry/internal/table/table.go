// Package table reads the data files that are embedded in the program.
package table

import "strings"

// Rows splits a data file into lines of tab-separated fields, leaving out blank lines and comments.
func Rows(text string) [][]string {
	var rows [][]string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && line[0] != '#' {
			rows = append(rows, strings.Split(line, "\t"))
		}
	}
	return rows
}
