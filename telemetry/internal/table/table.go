// Package table reads the embedded data files of telemetry and its readers.
package table

import "strings"

// Rows splits text into lines of tab-separated fields, leaving out blank lines and comments.
func Rows(text string) [][]string {
	var rows [][]string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			rows = append(rows, strings.Split(line, "\t"))
		}
	}
	return rows
}
